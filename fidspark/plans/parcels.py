"""Python objects as rows, so that they can travel between a job's tasks and to the driver."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from fidspark.workers import map_batches

_SCHEMA = pa.schema([("topic", pa.int32()), ("dataset", pa.int32()), ("rank", pa.int64()), ("content", pa.binary())])
_DDL = "topic INT, dataset INT, rank BIGINT, content BINARY"
_BYTES_PER_BATCH = 8_000_000

Parcel = tuple[int, int, int, Any]


def map_to_parcels(frame: DataFrame, work: Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel]]) -> DataFrame:
    return map_batches(frame, lambda batches: _pack(work(batches)), _DDL)


def _pack(parcels: Iterable[Parcel]) -> Iterator[pa.RecordBatch]:
    waiting, size = [], 0
    for *address, content in parcels:
        pickled = pickle.dumps(content, pickle.HIGHEST_PROTOCOL)
        waiting.append((*address, pickled))
        size += len(pickled)
        if size > _BYTES_PER_BATCH:
            yield pa.record_batch(list(zip(*waiting, strict=True)), schema=_SCHEMA)
            waiting, size = [], 0
    if waiting:
        yield pa.record_batch(list(zip(*waiting, strict=True)), schema=_SCHEMA)


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    for batch in batches:
        for topic, dataset, rank, content in zip(*batch.columns, strict=True):
            yield topic.as_py(), dataset.as_py(), rank.as_py(), pickle.loads(content.as_buffer())


def union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.union(right), frames)


def collect(parcels: DataFrame) -> list[Parcel]:
    return [(row.topic, row.dataset, row.rank, pickle.loads(row.content)) for row in parcels.collect()]
