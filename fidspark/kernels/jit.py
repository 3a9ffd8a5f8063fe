"""The one way kernels are compiled: single-threaded, without the GIL, and cached on disk where that is safe."""

import contextlib
import functools
import hashlib
import inspect
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, codegen, config


def kernel(function: Callable[..., Any] | None = None, *, fastmath: bool | set[str] = False) -> Any:
    """Compile on first call, as `@kernel` or `@kernel(fastmath=...)`. NaN and infinity are honoured by default."""
    if function is None:
        return functools.partial(kernel, fastmath=fastmath)
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": fastmath}
    compiled: Any = numba.njit(**options)(function)
    if cache_folder() is not None:
        # With no source to fingerprint, or a numba that caches differently, each process compiles for itself.
        with contextlib.suppress(OSError, TypeError, AttributeError, RuntimeError):
            compiled._cache = _Cache(function)
    return compiled


def frozen(array: np.ndarray, dtype: type) -> np.ndarray:
    """A read-only C-order view. numba would compile again for each layout, and for Arrow's read-only buffers."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


@functools.cache
def cpu_features() -> str:
    """The instruction sets that kernels are compiled for, in LLVM's form: "+avx2,-avx512f,..."."""
    chosen = getattr(config, "CPU_FEATURES", None)
    return str(codegen.get_host_cpu_features() if chosen is None else chosen)


@functools.cache
def cache_folder() -> Path | None:
    """The first usable folder that no other user can write to: cached kernels are code, and are run on loading."""
    for folder in _candidate_folders():
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(folder):
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


def _candidate_folders() -> Iterator[Path]:
    name = f"fidspark-kernels-{os.getuid()}" if hasattr(os, "getuid") else "fidspark-kernels"
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        if os.environ.get(variable):
            yield Path(os.environ[variable]).absolute() / name
    with contextlib.suppress(RuntimeError):  # containers often run as a user with no home
        yield Path.home() / ".cache" / name
    with contextlib.suppress(OSError):
        yield Path(tempfile.gettempdir()) / name


def _is_private(folder: Path) -> bool:
    if not hasattr(os, "getuid"):  # Windows keeps these folders per user
        return True
    shared = stat.S_IWGRP | stat.S_IWOTH
    own, parent = folder.lstat(), folder.parent.stat()
    replaceable = parent.st_uid not in (0, os.getuid()) or (
        parent.st_mode & shared and not parent.st_mode & stat.S_ISVTX
    )
    return stat.S_ISDIR(own.st_mode) and own.st_uid == os.getuid() and not own.st_mode & shared and not replaceable


def _fingerprint(module_name: str) -> str:
    """A hash of a module and of the kernel modules it draws on, whose code is compiled into its own."""
    names, pending = {__name__, module_name}, [module_name]
    while pending:
        for value in list(vars(sys.modules[pending.pop()]).values()):
            source = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if isinstance(source, str) and source.startswith(f"{__package__}.") and source not in names:
                names.add(source)
                pending.append(source)
    sources = [inspect.getsource(sys.modules[name]) for name in sorted(names)]
    platform = [numba.__version__, np.__version__, cpu_features()]  # unlike machines may share a home
    return hashlib.sha256("".join(platform + sources).encode()).hexdigest()[:16]


class _Locator(caching._CacheLocator):
    """Files kernels by their source, not their path, so a zip that Spark ships anew for each run is compiled once."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file  # numba names it in warnings
        self._line = function.__code__.co_firstlineno
        self._stamp = _fingerprint(function.__module__)

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator | None":
        return cls(py_func, py_file) if py_func.__module__ in sys.modules else None

    def get_cache_path(self) -> str:
        return f"{cache_folder()}{os.sep}{self._stamp}"

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return str(self._line)


class _CacheFormat(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFormat

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk should cost a recompile, not the audit
            super().save_overload(sig, data)
