"""Where and how the tables are written."""

import contextlib
import os
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from fidspark.errors import InputError
from fidspark.remote_table import RemoteTable
from fidspark.store.folder import Folder
from fidspark.store.local import LocalFolder
from fidspark.store.locate import locate
from fidspark.store.parts import write_parts

SETTINGS = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",  # Spark 3 otherwise refuses very early dates
}


def unused_folder(out: str | os.PathLike[str], spark: SparkSession | None) -> Folder:
    folder = locate(out, spark)
    if folder.exists("."):
        raise InputError(f"{folder.location} already exists.", "Remove it, or choose another --out.")
    return folder


def save(tables: dict[str, DataFrame], out: Folder) -> None:
    suffix = ".csv" if out.location.lower().endswith(".csv") else ".parquet"
    names = {"." if len(tables) == 1 else name + suffix: frame for name, frame in tables.items()}
    if suffix == ".csv":
        names = {name: _as_text(frame) for name, frame in names.items()}
    if isinstance(out, LocalFolder):
        _save_locally(names, Path(out.location), suffix)
        return
    for name, frame in names.items():
        if suffix == ".csv":
            frame.write.csv(out.at(name).location, header=True, escape='"')
        else:
            out.write_parts(name, RemoteTable.of(frame))


def _as_text(frame: DataFrame) -> DataFrame:
    numbered = frame.toDF(*(f"_{i}" for i in range(len(frame.columns))))
    return numbered.selectExpr(*(f"CAST({name} AS STRING)" for name in numbered.columns)).toDF(*frame.columns)


def _save_locally(tables: dict[str, DataFrame], out: Path, suffix: str) -> None:
    """The work is done in a private folder beside `out`, so that `out` is never half written or open to others."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fidspark-", dir=out.parent) as scratch:
        done = Path(scratch, "done")
        for number, (name, frame) in enumerate(tables.items()):
            parts, table = Path(scratch, str(number)), done / name
            write_parts(RemoteTable.of(frame), parts)
            table.parent.mkdir(exist_ok=True)
            if suffix == ".csv":
                _join_as_csv(parts, frame.columns, table)
            else:
                parts.rename(table)
        with contextlib.suppress(PermissionError):  # mounted volumes have access rules of their own
            for path in (done, *done.rglob("*")):
                path.chmod(0o700 if path.is_dir() else 0o600)
        done.rename(out)


def _join_as_csv(parts: Path, header: list[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        pd.DataFrame(columns=header).to_csv(file, index=False)
        for part in sorted(parts.glob("*.parquet")):
            for batch in pq.ParquetFile(part).iter_batches():
                batch.to_pandas().to_csv(file, header=False, index=False)
