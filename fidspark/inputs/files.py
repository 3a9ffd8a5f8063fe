"""Find the files behind a path, through Spark so that every file system works, and tell their format."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from fidspark.errors import InputError
from fidspark.spec.secrets import hide_in_path
from fidspark.spec.sources import is_uri

FORMATS = {
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
    **dict.fromkeys(["csv", "tsv", "psv", "tab"], "csv"),
    **dict.fromkeys(["json", "jsonl", "ndjson"], "json"),
    "orc": "orc",
    "avro": "avro",
}
UNREADABLE_FILES = ("xlsx", "xls", "ods", "zip", "7z", "xz", "sas7bdat", "xpt", "dta", "sav", "rds", "pkl", "feather")


@dataclass(frozen=True)
class Files:
    format: str
    paths: list[str]  # as Spark's readers take them
    options: dict[str, str]


def extension(file: str) -> str:
    name = re.sub(r"\.(gz|bz2|zst|lz4|snappy|deflate)$", "", file.lower())
    return PurePosixPath(name).suffix.lstrip(".")


def escaped(path: str) -> str:
    return re.sub(r"([\[\]{}*?\\])", r"\\\1", path)


def list_files(spark: SparkSession, path: str) -> list[str]:
    """Every file in or under the path, in order, but for hidden ones. A glob is a glob unless a file has its name."""
    reader = spark.read.format("binaryFile").option("recursiveFileLookup", True)
    try:
        # Given a single glob, Spark looks for a stream's log under it and logs a stack trace.
        return sorted({unquote(file) for file in reader.load([_pattern(path)] * 2).inputFiles()})
    except AnalysisException:
        return []


def locate(spark: SparkSession, path: str, named_format: str | None) -> Files:
    if named_format not in (None, *FORMATS.values()):
        return Files(str(named_format), [path], {})
    files = list_files(spark, path)
    if not files:
        raise InputError(
            f"There is no file with data at {hide_in_path(path)}.",
            "Check the path; in a config it is relative to the config. Spark skips names that start with _ or a dot.",
        )
    if named_format is None and _is_delta(spark, path, files):
        return Files("delta", [path], {})
    form = named_format or _format_of(files, path)
    chosen = [file for file in files if FORMATS.get(extension(file)) == form] or files
    is_partitioned = any("=" in PurePosixPath(file).parent.name for file in chosen)
    root = re.split(r"/[^/]*[*?\[{=]", path)[0]
    options = {"basePath": root} if is_partitioned else {}
    if len(chosen) < len(files) or form == "csv" or re.search(r"[*?\[{]", path):
        return Files(form, [escaped(file) for file in chosen], options)
    return Files(form, [_pattern(path)], options or {"recursiveFileLookup": "true"})


def _pattern(path: str) -> str:
    return escaped(path) if not is_uri(path) and Path(path).exists() else path


def _is_delta(spark: SparkSession, path: str, files: list[str]) -> bool:
    """Read as plain Parquet, a Delta table would bring back its deleted rows."""
    if extension(path) or extension(files[0]) != "parquet":
        return False
    return bool(list_files(spark, f"{path}/_delta_log/*")) if is_uri(path) else Path(path, "_delta_log").is_dir()


def _format_of(files: list[str], path: str) -> str:
    extensions = {extension(file) for file in files}
    formats = sorted({FORMATS[name] for name in extensions if name in FORMATS})
    if len(formats) > 1:
        raise InputError(
            f"{hide_in_path(path)} holds {' and '.join(formats)} files.",
            f"Choose one kind with `format: {formats[0]}`, or with a glob.",
        )
    if not formats and (unreadable := sorted(extensions.intersection(UNREADABLE_FILES))):
        raise InputError(f"Spark does not read .{unreadable[0]} files.", "Save the table as CSV or Parquet.")
    return formats[0] if formats else "csv"
