"""Pieces of SQL. Frames are built from expressions as text, since a Column costs a JVM call for each operator.

Users' text never reaches the parser: columns go by position, and text goes through `literal`.
"""

from collections.abc import Iterable, Sequence
from functools import reduce

from pyspark.sql import DataFrame, Row
from pyspark.sql.functions import expr

INTEGERS = ("tinyint", "smallint", "int", "bigint")
FLOATS = ("float", "double")
NULL_NUMBER = "CAST(NULL AS DOUBLE)"
UNREADABLE = "CAST('NaN' AS DOUBLE)"


def literal(text: str) -> str:
    """Hex is immune to quotes, to backslashes and to Spark's substitution of ${...}."""
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def matches(value: str, pattern: str) -> str:
    return f"({value} RLIKE {literal(f'^(?:{pattern})$')})"


def group(value: str, pattern: str, number: int) -> str:
    return f"regexp_extract({value}, {literal(pattern)}, {number})"


def replace(value: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({value}, {literal(pattern)}, {literal(replacement)})"


def is_in(value: str, texts: Iterable[str]) -> str:
    return f"({value} IN ({', '.join(map(literal, texts))}))"


def any_of(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions) or 'FALSE'})"


def all_of(conditions: Iterable[str]) -> str:
    return f"({' AND '.join(conditions) or 'TRUE'})"


def case(branches: Iterable[tuple[str, object]], otherwise: object = "NULL") -> str:
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in branches)
    return f"(CASE {whens} ELSE {otherwise} END)" if whens else str(otherwise)


def aggregate(frame: DataFrame, keys: list[str], facts: dict[str, str]) -> list[Row]:
    return frame.groupBy(*keys).agg(*(expr(fact).alias(name) for name, fact in facts.items())).collect()


def stack(frames: Sequence[DataFrame]) -> DataFrame:
    """A union by name, blank where a frame lacks a column. Spark's own choice of a common type depends on ANSI."""
    if len(frames) == 1:
        return frames[0]
    schemas = [dict(frame.dtypes) for frame in frames]
    names = dict.fromkeys(name for schema in schemas for name in schema)
    types = {name: _common_type({schema[name] for schema in schemas if name in schema}) for name in names}
    aligned = [
        frame.selectExpr(*(f"CAST({name if name in schema else 'NULL'} AS {types[name]}) AS {name}" for name in names))
        for frame, schema in zip(frames, schemas, strict=True)
    ]
    return reduce(lambda left, right: left.union(right), aligned)


def _common_type(types: set[str]) -> str:
    if len(types) == 1:
        return types.pop()
    return "bigint" if types <= {*INTEGERS} else "double" if types <= {*INTEGERS, *FLOATS} else "string"
