"""Every shape through every way of using fidspark."""

from collections.abc import Callable
from pathlib import Path

from scripts.bench import process
from scripts.bench.data import Store
from scripts.bench.shapes import SHAPES
from scripts.markdown import show

ROUTES: dict[str, Callable[[Path, Path], process.Command]] = {
    "floor": lambda config, _: process.program("floor", config),
    "cli": process.audit,
    "spark-submit": process.submit,
    "api": lambda config, out: process.program("api", config, out),
    "udfs": lambda config, _: process.program("udfs", config),
}


def width(store: Store, shapes: list[str], routes: list[str], scale: float) -> None:
    """Unusual shapes through the CLI, spark-submit, the Python API and the public UDFs."""
    note = (
        "Seconds for the default audit with its reports, and in brackets the multiple of the floor. The floor makes no "
        "baselines. `udfs` is no audit: it is entropy, slope and one DTW distance for every trajectory."
    )
    show("Width", note, (_row(store, name, routes, scale) for name in shapes))


def _row(store: Store, name: str, routes: list[str], scale: float) -> dict[str, str]:
    shape, patients = SHAPES[name]
    patients = max(round(patients * scale), 20)
    config = store.config(f"width-{name}", shape(store, patients))
    row = {"Shape": f"`{name}`: {shape.__doc__}", "Patients a dataset": f"{patients:,}"}
    runs: dict[str, process.Run] = {}
    for route in (route for route in ROUTES if route in routes):
        out = store.out(f"width-{name}-{route}")
        try:
            runs[route] = process.run(ROUTES[route](config, out), out)
        except process.Failed as failure:  # one broken route should not hide the others
            row[route] = str(failure)
            continue
        row[route] = f"{runs[route].seconds:.1f}"
        if route != "floor" and "floor" in runs:
            row[route] += f" ({runs[route].seconds / runs['floor'].seconds:.1f}x)"
    peaks = {role: max((run.megabytes[role] for run in runs.values()), default=0) for role in process.ROLES}
    return row | process.Run(0, peaks).memory()
