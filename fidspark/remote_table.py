"""A table that is too large for the driver."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fidspark.workers import Work, map_batches

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class RemoteTable:
    """Its rows are made in the Python workers, which can then write them without a trip through the JVM."""

    source: "DataFrame"
    schema: pa.Schema
    make: Work  # from one partition of the source

    @classmethod
    def of(cls, frame: "DataFrame") -> "RemoteTable":
        from pyspark.sql.pandas.types import to_arrow_schema

        # Newer PySparks must be told the zone that older ones assume.
        zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
        schema = to_arrow_schema(frame.schema, **zone)
        return cls(
            frame, schema, lambda batches: (own for b in batches for own in pa.table(b).cast(schema).to_batches())
        )

    @property
    def frame(self) -> "DataFrame":
        from pyspark.sql.pandas.types import from_arrow_schema

        return map_batches(self.source, self.make, from_arrow_schema(self.schema))

    def with_constants(self, constants: Mapping[str, pa.Scalar]) -> "RemoteTable":
        schema = pa.schema([*self.schema, *((name, value.type) for name, value in constants.items())])
        make = self.make  # the workers cannot be sent `self`, which holds a DataFrame

        def extended(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for rows in make(batches):
                added = [pa.repeat(value, len(rows)) for value in constants.values()]
                yield pa.record_batch([*rows.columns, *added], schema=schema)

        return RemoteTable(self.source, schema, extended)
