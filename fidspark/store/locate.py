"""From what the user typed to a folder."""

import datetime as dt
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from fidspark.errors import InputError
from fidspark.session import get_spark, is_connect
from fidspark.store.folder import Folder
from fidspark.store.local import LocalFolder

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PLACEHOLDERS = {"date": "%Y-%m-%d", "month": "%Y-%m", "time": "%H%M%S"}


def expand_placeholders(location: str, now: dt.datetime) -> str:
    def expand(match: re.Match[str]) -> str:
        if match[1] not in _PLACEHOLDERS:
            raise InputError(f"{match[0]} in {location} is not a placeholder.", "use {date}, {month} or {time}.")
        return now.strftime(_PLACEHOLDERS[match[1]])

    return re.sub(r"\{([^{}]*)\}", expand, location)


def locate(location: str | os.PathLike[str], spark: "SparkSession | None" = None) -> Folder:
    """A plain path is on Spark's default filesystem, as it would be for Spark. Only a URI needs Spark started."""
    text = os.fspath(location)
    if not text:
        raise InputError("The folder's name is empty.", "name a folder; in a script, check that its variable is set.")
    if text.startswith("file:"):
        return LocalFolder(Path(re.sub(r"^file:(//)?", "", text)))
    is_uri = bool(re.match(r"[A-Za-z][\w+.-]+:/", text))
    if not is_uri and (spark is None or is_connect(spark)):
        return LocalFolder(Path(text))
    spark = spark or get_spark()
    if is_connect(spark):
        raise InputError(
            f"Spark Connect gives no access to the filesystem of {text}.",
            "use a path that this machine can open, such as a mounted volume, or run through spark-submit.",
        )
    from fidspark.store.hadoop import HadoopFolder, default_filesystem

    # Databricks mounts these on every node, and its default filesystem would take them for its own.
    if not is_uri and (default_filesystem(spark).startswith("file:") or text.startswith(("/Volumes/", "/dbfs/"))):
        return LocalFolder(Path(text))
    try:
        return HadoopFolder(spark, text)
    except OSError as error:
        raise InputError(
            f"Spark cannot open {text}: {error}", "check the address, and that Spark has its connector and credentials."
        ) from None
