"""Read one source, of any kind, as a table."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.csv_files import read_csv
from fidspark.inputs.files import locate
from fidspark.inputs.session import Session
from fidspark.inputs.table import Field, Table, fold
from fidspark.spec import secrets
from fidspark.spec.sources import Source

FILE_SETTINGS = {
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # as pandas writes timestamps
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # site=007 is not site 7
}
PANDAS_SETTINGS = {
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.localRelationThreshold": "0",  # or the rows become part of every plan
}


def read_table(session: Session, source: Source, wanted: Collection[str] = ()) -> Table:
    """`wanted` are the config's column names, by which the header of a text file is recognised."""
    with failures_explained(label_of(source), source.options):
        table = _read(session, source, [*wanted, *source.columns.values()])
    renamed = {name: table.need(own, f"columns.{name}") for name, own in source.columns.items()}
    # A column that is renamed no longer answers to its old name, so two can swap.
    table = replace(table, fields=tuple(field for field in table.fields if field not in renamed.values()))
    return table.with_fields(
        *(field._replace(name=name) for name, field in renamed.items()),
        *(Field(name, sql.literal(value), "string") for name, value in source.constants.items()),
    )


def label_of(source: Source) -> str:
    if source.path:
        return secrets.hide_in_path(source.path).rstrip("/").rsplit("/", 1)[-1]
    if source.frame is not None:
        return "the DataFrame"
    return source.table or ("the query" if source.sql else f"the {source.format} source")


@contextmanager
def failures_explained(label: str, options: dict[str, str]) -> Iterator[None]:
    """Spark's analysis errors are about names. Its other errors may quote a record, so only their kind is passed on."""
    try:
        yield
    except AnalysisException as error:
        reason = secrets.scrub(first_sentence(error), options)
        raise InputError(
            f"Spark cannot open {label}: {reason}", "Check the source's name, format and options."
        ) from None
    except (PySparkException, Py4JError) as error:
        kinds = re.findall(r"\[([A-Z][A-Z_.]{8,})\]|\b(\w+(?:Exception|Error)):", str(error))
        reason = ", ".join(list(dict.fromkeys(code or name for code, name in kinds))[:4]) or type(error).__name__
        raise InputError(
            f"Spark cannot read {label} ({reason}).",
            "Check that it is whole, that its parts agree on column types, that its `format` and `options` are right, "
            "and that Spark has the connector or driver for it.",
        ) from None


def first_sentence(error: Exception) -> str:
    return re.split(r"\n|;| SQLSTATE", str(error).strip())[0]


def _read(session: Session, source: Source, wanted: list[str]) -> Table:
    spark, label = session.spark, label_of(source)
    if source.frame is not None:
        return Table.of(label, source, _from_memory(session, source.frame))
    session.set(FILE_SETTINGS)
    options = _options(source)
    if source.sql:
        return replace(Table.of(label, source, spark.sql(source.sql)), is_dear=True)
    if source.table:
        return Table.of(label, source, spark.read.options(**options).table(source.table))
    if not source.path:
        # Without this, JDBC reads a timestamp that has no zone in the zone of the machine.
        options = {"preferTimestampNTZ": "true", **options} if source.format == "jdbc" else options
        return replace(Table.of(label, source, spark.read.load(format=source.format, **options)), is_dear=True)
    files = locate(spark, source.path, source.format)
    options = {**files.options, **options}
    if files.format == "csv":
        return read_csv(session, label, source, replace(files, options=options), wanted)
    if files.format in ("parquet", "orc"):
        options = {"mergeSchema": "true", **options}
    paths = files.paths if len(files.paths) > 1 else files.paths[0]
    table = Table.of(label, source, spark.read.format(files.format).options(**options).load(paths))
    return _json_table(table) if files.format == "json" else table


def _json_table(table: Table) -> Table:
    broken = [field for field in table.fields if fold(field.name) == "corruptrecord"]
    if broken:
        raise InputError(
            f"{table.label} has lines that are not JSON objects.",
            "Write one object a line, or add `options: {multiLine: true}` for one array.",
        )
    return replace(table, is_dear=True)


def _options(source: Source) -> dict[str, Any]:
    try:
        return {key: secrets.expand(value) for key, value in source.options.items()}
    except ValueError as unset:
        raise InputError("An option refers to an environment variable that is not set.", f"First {unset}.") from None


def _from_memory(session: Session, frame: Any) -> DataFrame:
    if isinstance(frame, pd.DataFrame):
        return _from_pandas(session, frame)
    if not hasattr(frame, "selectExpr"):
        raise InputError(
            "The source is not a Spark or pandas DataFrame. A manifest records only that there was one.",
            "Pass the DataFrame to fidspark.audit(), or name a file or a table.",
        )
    return frame


def _from_pandas(session: Session, frame: pd.DataFrame) -> DataFrame:
    if frame.empty:
        raise InputError("The DataFrame has no rows.", "Pass one with at least one event.")
    session.set(PANDAS_SETTINGS)
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame
    columns = {f"_{i}": _for_arrow(frame.iloc[:, i].reset_index(drop=True)) for i in range(frame.shape[1])}
    return session.spark.createDataFrame(pd.DataFrame(columns)).toDF(*map(str, frame.columns))


def _for_arrow(column: pd.Series) -> pd.Series:
    """Mixed objects become text, as Arrow's error about them quotes the value. Spark has no unsigned integers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects()
    if column.dtype.kind == "u" and column.dtype.itemsize < 8:
        return column.astype("Int64")
    if column.dtype.kind == "f" and column.dtype.itemsize < 4:
        return column.astype("float32")
    return column if column.dtype.kind in "bifmM" else column.astype("string")
