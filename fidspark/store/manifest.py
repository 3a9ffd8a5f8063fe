"""manifest.json: the record of a finished run, and of the files that fidspark wrote for it."""

import json
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from typing import Any

from fidspark import __version__
from fidspark.errors import InputError
from fidspark.store.folder import Folder

MANIFEST, INTERNAL, RELEASE = "manifest.json", "internal", "release"
FORMAT = "fidspark-run"
FORMAT_VERSION = 1  # every later release must open every earlier version; see tests/store/test_formats.py

Manifest = dict[str, Any]


def encode(about: Mapping[str, Any], files: Iterable[str]) -> bytes:
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, **about, "files": sorted(files)}
    return json.dumps(manifest, indent=2, default=str).encode() + b"\n"


def read_manifest(folder: Folder, name: str = MANIFEST) -> Manifest:
    manifest = decode(folder.read(name))
    where = f"{folder.location}/{name}"
    if manifest is None:
        raise InputError(f"{where} is damaged or was not written by fidspark.", "choose another folder, or move it.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{where} was written by a newer fidspark.", "upgrade fidspark.")
    return manifest


def decode(content: bytes) -> Manifest | None:
    """The manifest, or None if this is anything else."""
    try:
        manifest = json.loads(content)
        sound = manifest["format"] == FORMAT and manifest["format_version"] >= 1
        if sound and manifest["format_version"] <= FORMAT_VERSION:
            sound = all(map(is_run_file, manifest["files"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return manifest if sound else None


def is_run_file(name: str) -> bool:
    """A listed file is deleted when its run is replaced, so no name may lead out of the run."""
    top, *rest = name.replace("\\", "/").split("/")
    return top in (INTERNAL, RELEASE) and bool(rest) and not {"", ".", ".."} & set(rest)


def versions(spark_version: str) -> dict[str, str]:
    found = {"fidspark": __version__, "python": platform.python_version(), "spark": spark_version}
    for package in ("numpy", "pandas", "pyarrow", "numba", "scipy"):
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return found
