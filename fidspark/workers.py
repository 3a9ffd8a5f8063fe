"""Runs a function on each partition's Arrow batches, in Spark's Python workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

Work = Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]


def map_batches(frame: "DataFrame", work: Work, schema: "StructType | str") -> "DataFrame":
    return frame.mapInArrow(partial(read_then_write, work), schema)


def read_then_write(work: Work, arriving: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Holds back what `work` makes until all of its input has arrived.

    Both travel on one TCP connection. When unread input overfills its buffer, recent Linux kernels drop the JVM's
    acknowledgements too, and a worker that is then writing waits for ever.
    """
    has_arrived = False

    def watched() -> Iterator[pa.RecordBatch]:
        nonlocal has_arrived
        yield from arriving
        has_arrived = True

    batches, held = watched(), deque[pa.RecordBatch]()
    for made in work(batches):
        held.append(made)
        while has_arrived and held:
            yield held.popleft()
    for _ in batches:  # a refusal leaves some unread
        pass
    yield from held
