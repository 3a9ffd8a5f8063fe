"""The scans before the shuffle: a seeded sample of whole patients from each dataset, and the real extremes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import KEY_SPACE, Rows
from fidspark.batch.values import extremes_of
from fidspark.inputs.dataset import Dataset
from fidspark.plans import parcels
from fidspark.plans.keys import keyed
from fidspark.stages.fit import Sample, sample_fraction


def take_samples(datasets: Sequence[Dataset], seed: int) -> list[Sample]:
    """One job for all the datasets."""
    fractions = [sample_fraction(dataset.role, dataset.rows, dataset.patients) for dataset in datasets]
    frames = [
        parcels.map_to_parcels(
            keyed(dataset, seed).where(f"key <= {int(fraction * KEY_SPACE) - 1}"), partial(_as_parcels, number)
        )
        for number, (dataset, fraction) in enumerate(zip(datasets, fractions, strict=True))
    ]
    collected = parcels.collect(parcels.union(frames))
    tables = [pa.Table.from_batches([p[3] for p in collected if p[1] == number]) for number in range(len(datasets))]
    return [
        Sample(dataset.name, dataset.role, table, fraction, dataset.rows)
        for dataset, table, fraction in zip(datasets, tables, fractions, strict=True)
    ]


def _as_parcels(dataset: int, batches: Iterable[pa.RecordBatch]) -> Iterator[parcels.Parcel]:
    return ((0, dataset, 0, batch) for batch in batches)


def scan_extremes(real: Dataset, recipe: Recipe) -> np.ndarray:
    found = parcels.collect(parcels.map_to_parcels(keyed(real, 0), partial(_extremes, recipe)))
    lows, highs = np.stack([parcel[3] for parcel in found]).T
    return np.column_stack([lows.min(1), highs.max(1)])


def _extremes(recipe: Recipe, batches: Iterable[pa.RecordBatch]) -> Iterator[parcels.Parcel]:
    # Patients need not be whole for this.
    return ((0, 0, 0, extremes_of(Rows(pa.table(batch)), recipe)) for batch in batches if len(batch))
