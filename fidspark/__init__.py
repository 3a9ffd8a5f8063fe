"""Audit how faithfully synthetic patient data follows the real data over time and within subgroups."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fidspark.api import audit
    from fidspark.errors import InputError
    from fidspark.failures import SparkFailure
    from fidspark.metrics import Metric, register
    from fidspark.result import Result

__version__ = "0.1.0"
__all__ = ["InputError", "Metric", "Result", "SparkFailure", "audit", "register"]

# Every Python worker imports this package, so each name is loaded when it is first used.
_HOMES = {
    "audit": "api",
    "InputError": "errors",
    "Metric": "metrics",
    "register": "metrics",
    "Result": "result",
    "SparkFailure": "failures",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
