"""A remote table as a folder of Parquet files on the driver's disk."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fidspark.remote_table import RemoteTable
from fidspark.session import runs_on_this_machine
from fidspark.workers import map_batches

_BYTES_PER_GROUP = 64_000_000


def write_parts(table: RemoteTable, folder: Path) -> None:
    folder.mkdir(parents=True)
    if runs_on_this_machine(table.source.sparkSession):
        _write_in_the_workers(table, folder)
    else:
        _write_through_the_driver(table, folder)


def _write_in_the_workers(table: RemoteTable, folder: Path) -> None:
    """Several times quicker than turning Arrow's columns into Spark's rows, and those into Parquet's columns."""
    from pyspark import TaskContext

    schema, make = table.schema, table.make

    def write(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        _write(make(batches), schema, folder / f"part-{task.partitionId() if task else 0:05}.parquet")
        yield from ()

    map_batches(table.source, write, "nothing INT").collect()


def _write_through_the_driver(table: RemoteTable, folder: Path) -> None:
    """Executors on other machines cannot reach this disk, so their rows come here, a partition at a time."""
    make = table.make

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for rows in make(batches):
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
                stream.write_batch(rows)
            yield pa.record_batch([pa.array([sink.getvalue().to_pybytes()])], names=["packed"])

    packed = map_batches(table.source, pack, "packed BINARY").toLocalIterator()
    batches = (rows for row in packed for rows in pa.ipc.open_stream(row.packed))
    _write(batches, table.schema, folder / "part-00000.parquet")


def _write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, path: Path) -> None:
    # Looking for repeats among measurements and ids would take most of the time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type) and field.name != "patient"]
    with pq.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        waiting, size = [], 0
        for rows in batches:
            waiting.append(rows)
            size += rows.nbytes
            if size > _BYTES_PER_GROUP:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting, size = [], 0
        if size:
            writer.write_table(pa.Table.from_batches(waiting))
