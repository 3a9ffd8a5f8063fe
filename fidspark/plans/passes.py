"""The main pass, which shuffles each dataset once, and the two small ones that read what it leaves."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import DataFrame

from fidspark.plans import parcels
from fidspark.plans.keys import evenly, in_shards, keyed
from fidspark.remote_table import RemoteTable
from fidspark.session import HAND_OVER
from fidspark.stages import patients
from fidspark.stages.fit import Design
from fidspark.stages.measure import PATIENTS, Piece, measure
from fidspark.stages.merge import Merged, merge

if TYPE_CHECKING:
    from fidspark.inputs.dataset import Dataset

_FEWEST_MERGE_TASKS, _MOST_MERGE_TASKS = 2, 2_000
_TOPICS_PER_TASK = 12
_ARROW_VALUES = 500_000  # in one batch from the JVM
# A row is now a whole state, and a worker should hold only a few at a time.
MERGE_SETTINGS = {"spark.sql.execution.arrow.maxRecordsPerBatch": "16"}


def settings(frames: Sequence[DataFrame]) -> dict[str, str]:
    """For handing these frames' rows to Python."""
    columns = max(len(frame.columns) for frame in frames)
    return {**HAND_OVER, "spark.sql.execution.arrow.maxRecordsPerBatch": str(_ARROW_VALUES // columns)}


def measure_all(design: Design, datasets: Sequence["Dataset"]) -> DataFrame:
    frames = [
        parcels.map_to_parcels(
            in_shards(keyed(dataset, design.setting.spec.seed), design.splits[dataset.name]),
            partial(measure, design, dataset.name),
        )
        for dataset in datasets
    ]
    return parcels.union(frames)


def merge_all(design: Design, pieces: DataFrame) -> list[Merged]:
    topics, shards = len(design.topics), sum(2**split.shard_bits for split in design.splits.values())
    wanted = topics if design.setting.spec.dtw.sample == "all" else max(shards // 4, topics // _TOPICS_PER_TASK)
    tasks = min(max(wanted, _FEWEST_MERGE_TASKS), topics, _MOST_MERGE_TASKS)
    by_topic = pieces.where(f"topic != {PATIENTS}").repartition(tasks, evenly("topic", tasks))
    merged = parcels.map_to_parcels(by_topic.sortWithinPartitions("topic", "dataset", "rank"), partial(_merge, design))
    return [parcel[3] for parcel in parcels.collect(merged)]


def _merge(design: Design, batches: Iterable[pa.RecordBatch]) -> Iterator[parcels.Parcel]:
    return ((merged.topic, 0, 0, merged) for merged in merge(design, map(Piece._make, parcels.unpack(batches))))


def patient_rows(design: Design, pieces: DataFrame) -> RemoteTable:
    return RemoteTable(pieces.where(f"topic = {PATIENTS}"), patients.SCHEMA, partial(_patient_rows, list(design.roles)))


def _patient_rows(names: list[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    # Read first, or the rows would be held back in their larger form.
    for _, dataset, _, rows in parcels.unpack(list(batches)):
        yield from rows.table(names[dataset]).to_batches()
