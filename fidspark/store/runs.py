"""A run's tables as Parquet files, out and back in."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fidspark.errors import InputError
from fidspark.remote_table import RemoteTable
from fidspark.store.claim import Claim
from fidspark.store.folder import Folder
from fidspark.store.manifest import INTERNAL, MANIFEST, Manifest, decode, read_manifest
from fidspark.tables import SCHEMAS, Tables, table, to_arrow


@dataclass(frozen=True)
class StoredRun:
    folder: Folder
    manifest: Manifest

    @property
    def about(self) -> dict[str, Any]:
        return {key: value for key, value in self.manifest.items() if key not in ("format", "format_version", "files")}

    def table(self, name: str) -> pd.DataFrame:
        """The table with today's columns. One that the run's release did not have is empty or null."""
        if _file(name) not in self.manifest["files"]:
            return table(name, [])
        try:
            stored = pq.ParquetFile(pa.BufferReader(self.folder.read(_file(name)))).read()
        except (OSError, pa.ArrowException):
            raise InputError(
                f"{self.folder.location}/{_file(name)} is missing, damaged or not yours to read.",
                "restore it, run as its owner, or repeat that audit.",
            ) from None
        return table(name, [stored.to_pandas()])

    def tables(self) -> Tables:
        """Every table but `patients`. Only a run that was compared with another has `changes`."""
        return {name: self.table(name) for name in SCHEMAS if name != "changes" or "previous" in self.manifest}


def open_run(folder: Folder) -> StoredRun:
    if not folder.exists(MANIFEST):
        raise InputError(f"{folder.location} holds no finished run.", f"name a folder that has a {MANIFEST}.")
    return StoredRun(folder, read_manifest(folder))


def open_previous(folder: Folder, out: Folder | None = None) -> StoredRun | None:
    """The run in the folder, or the latest one directly under it. None for the first run of a schedule."""
    if folder.exists(MANIFEST):
        return open_run(folder)
    others = [folder.at(name) for name in folder.children()]
    others = [other for other in others if out is None or other.location != out.location]
    runs = [open_run(other) for other in others if other.exists(MANIFEST) and decode(other.read(MANIFEST))]
    if runs:
        return max(runs, key=lambda run: run.manifest["run"]["time"])
    if out is not None and folder.location in (out.location, out.at("..").location):
        return None
    return open_run(folder)


def stage_tables(claim: Claim, tables: Tables, run: Mapping[str, str]) -> None:
    for name, frame in tables.items():
        stored = to_arrow(name, [frame])
        for column, value in _stamp(run).items():
            stored = stored.append_column(column, pa.repeat(value, len(stored)))
        sink = pa.BufferOutputStream()
        pq.write_table(stored, sink)
        claim.stage(_file(name), sink.getvalue().to_pybytes())


def stage_patients(claim: Claim, patients: RemoteTable, run: Mapping[str, str]) -> None:
    claim.stage_parts(_file("patients"), patients.with_constants(_stamp(run)))


def _stamp(run: Mapping[str, str]) -> dict[str, pa.Scalar]:
    time = pa.scalar(dt.datetime.fromisoformat(run["time"]), pa.timestamp("us", "UTC"))
    return {"run_id": pa.scalar(run["id"]), "run_time": time}


def _file(name: str) -> str:
    return f"{INTERNAL}/{name}.parquet"
