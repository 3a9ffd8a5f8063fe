"""States in their travelling form: a row for each level, cell and slot that anything was added to.

A cell is a range of patient keys. Every group of every comparison is a run of whole cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fidspark.batch.levels import Levels
from fidspark.batch.rows import starts_of_runs
from fidspark.kernels.ragged import offsets_of
from fidspark.kernels.sums import sum_runs
from fidspark.metrics.base import Terms
from fidspark.tables import ALL


class LevelIndex(dict[tuple[str, str], int]):
    """Numbers each (covariate, level) as it is met, so no pass over the data is needed to list them."""

    def __init__(self) -> None:
        super().__init__({(ALL, ALL): 0})

    def __missing__(self, level: tuple[str, str]) -> int:
        self[level] = len(self)
        return self[level]


class Sums(NamedTuple):
    level: np.ndarray
    cell: np.ndarray
    slot: np.ndarray
    sums: np.ndarray  # [row, term]

    @classmethod
    def merge(cls, parts: Sequence["Sums"]) -> "Sums":
        """One row for each level, slot and cell, in that order. Parts are added in the order given."""
        level, cell, slot, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
        rank, slots = pd.factorize(slot, sort=True)
        key = (level.astype(np.int64) * len(slots) + rank) * (int(cell.max(initial=0)) + 1) + cell
        order = np.argsort(key, kind="stable")
        runs = np.flatnonzero(starts_of_runs(key[order]))
        firsts = order[runs]
        added = np.add.reduceat(sums[order], runs) if len(runs) < len(order) else sums[order]
        return cls(level[firsts], cell[firsts], slot[firsts], added)

    def by_group(self, levels: np.ndarray, group_of_cell: np.ndarray, groups: int, slots: np.ndarray) -> np.ndarray:
        """[group, level, slot, term] for the chosen levels and slots, from merged sums."""
        place = np.full(max(self.level.max(initial=0), levels.max()) + 1, -1)
        place[levels] = np.arange(len(levels))
        rows = np.flatnonzero(place[self.level] >= 0)
        at = np.searchsorted(slots, self.slot[rows]).clip(max=len(slots) - 1)
        rows, at = (array[slots[at] == self.slot[rows]] for array in (rows, at))
        index = (group_of_cell[self.cell[rows]] * len(levels) + place[self.level[rows]]) * len(slots) + at
        dense = np.zeros((groups * len(levels) * len(slots), self.sums.shape[1]))
        runs = np.flatnonzero(starts_of_runs(index))  # a group's cells lie next to each other
        dense[index[runs]] = np.add.reduceat(self.sums[rows], runs) if len(runs) < len(rows) else self.sums[rows]
        return dense.reshape(groups, len(levels), len(slots), -1)


class Tally:
    """Adds one batch's terms up: first over strata of patients who share a cell and all levels, then by level."""

    def __init__(self, cell: np.ndarray, covariates: dict[str, Levels], index: LevelIndex) -> None:
        stratum = cell
        for names, codes in covariates.values():
            stratum = pd.factorize(stratum * len(names) + codes)[0]
        self.strata = _Runs.of(stratum)
        typical = self.strata.members[self.strata.offsets[:-1]]

        levels = [np.zeros(len(typical), np.int64)]
        for covariate, (names, codes) in covariates.items():
            present, place = np.unique(codes[typical], return_inverse=True)
            levels.append(np.array([index[covariate, names[code]] for code in present])[place])
        cells = int(cell.max()) + 1
        self.by_covariate = [_Runs.of(own * cells + cell[typical]) for own in levels]
        labels = np.concatenate([runs.labels for runs in self.by_covariate])
        self.level, self.cell = (part.astype(np.int32) for part in np.divmod(labels, cells))

    def add(self, terms: Terms) -> Sums:
        slots, count = np.asarray(terms.slots, np.int64), int(terms.slots.max(initial=0)) + 1
        values = np.ascontiguousarray(terms.terms, float)
        by_stratum = sum_runs(self.strata.offsets, self.strata.members, terms.offsets, slots, values, count)
        parts = [sum_runs(runs.offsets, runs.members, *by_stratum, count) for runs in self.by_covariate]
        lengths = np.concatenate([offsets[1:] - offsets[:-1] for offsets, _, _ in parts])
        slots, sums = np.concatenate([part[1] for part in parts]), np.concatenate([part[2].T for part in parts])
        labelled = slots if terms.labels is None else terms.labels[slots]
        return Sums(np.repeat(self.level, lengths), np.repeat(self.cell, lengths), labelled, np.ascontiguousarray(sums))


class _Runs(NamedTuple):
    """Those with the label labels[r] are members[offsets[r]:offsets[r + 1]]."""

    labels: np.ndarray
    offsets: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> "_Runs":
        distinct, counts = np.unique(labels, return_counts=True)
        return cls(distinct, offsets_of(counts), np.argsort(labels, kind="stable"))


class Growing:
    """Sums that arrive in parts, merged whenever the waiting parts outweigh what is already merged."""

    def __init__(self) -> None:
        self.parts: list[Sums] = []

    def add(self, part: Sums) -> None:
        self.parts.append(part)
        if sum(waiting.sums.size for waiting in self.parts[1:]) > max(self.parts[0].sums.size, 100_000):
            self.parts = [self.merged()]

    def merged(self) -> Sums:
        return Sums.merge(self.parts)
