"""A table of canonical events, ordered by patient and time."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fidspark.events import EVENT

# A patient's key is a seeded hash of the id. It decides the patient's batch, group and place in every sample.
KEY_BITS = 63
KEY_SPACE = 2.0**KEY_BITS


def numbers(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """The column as float64, with NaN for null."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def starts_of_runs(*columns: np.ndarray) -> np.ndarray:
    """True where any of the columns differs from the row before."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


class Rows:
    """The events of whole patients, in order of key and time. Rows without a time come first."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table = table.combine_chunks()
        patient = _number_patients(table)
        time = numbers(table["time"])
        ordered = np.where(np.isfinite(time), time, np.inf)
        if table["time"].null_count:
            ordered[table["time"].is_null().to_numpy()] = -np.inf
        rank, distinct = pd.factorize(ordered, sort=True)
        moment = patient * len(distinct) + rank
        self.order = np.argsort(moment)
        self.time, self.rank, self.moment = ordered[self.order], rank[self.order], moment[self.order]

        self.patient = patient[self.order]
        self.starts = np.flatnonzero(starts_of_runs(self.patient))
        self.size = len(self.starts)
        self.keys = table["key"].to_numpy()[self.order[self.starts]]
        self.ids = table["patient"].take(self.order[self.starts]).combine_chunks()

    def has(self, name: str) -> bool:
        return name in self.table.column_names

    def numbers(self, name: str) -> np.ndarray:
        return numbers(self.table[name])[self.order]

    def recorded(self, name: str) -> np.ndarray:
        column = self.table[name]
        return column.is_valid().to_numpy()[self.order] if column.null_count else np.ones(len(column), bool)

    @cached_property
    def role(self) -> np.ndarray:
        if self.has("role"):
            return self.table["role"].to_numpy()[self.order]
        return np.full(len(self.order), EVENT, np.int8)

    def earliest(self, codes: np.ndarray) -> np.ndarray:
        """Each patient's first code that is not negative, the lowest if there are several at once, or else -1."""
        base, nothing = int(codes.max()) + 2, np.iinfo(np.int64).max
        best = np.minimum.reduceat(np.where(codes >= 0, self.rank * base + codes, nothing), self.starts)
        return np.where(best == nothing, -1, best % base)

    def per_patient(self, name: str) -> np.ndarray:
        """Each patient's earliest number in a column, or NaN."""
        if not self.has(name):
            return np.full(self.size, np.nan)
        codes, distinct = pd.factorize(self.numbers(name), sort=True)
        return np.append(distinct, np.nan)[self.earliest(codes)]

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the chosen rows each patient has."""
        return np.bincount(self.patient[chosen], minlength=self.size)


def _number_patients(table: pa.Table) -> np.ndarray:
    """Each row's patient, in order of key. Among a hundred million patients two may share a key."""
    patient, keys = pd.factorize(table["key"].to_numpy(), sort=True)
    one_row = np.empty(len(keys), np.int64)
    one_row[patient] = np.arange(len(patient))
    if table["patient"].equals(table["patient"].take(one_row).take(patient)):
        return patient
    by_id = pc.rank(table["patient"], tiebreaker="dense").to_numpy().astype(np.int64)
    return pd.factorize(patient * (len(patient) + 1) + by_id, sort=True)[0]
