"""The mean, minimum and maximum of a DTW matrix, block by block, and how far chance moves them."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fidspark.kernels import dtw
from fidspark.kernels.ragged import Ragged
from fidspark.metrics.groups import FEWEST_GROUPS, NOISE_SHUFFLES, noise_range, shuffles

BLOCK = 2_048
Warping = tuple[int | None, bool]


class Statistics(NamedTuple):
    pairs: int = 0
    total: float = 0
    least: float = np.inf
    most: float = -np.inf

    @classmethod
    def of(cls, distances: np.ndarray) -> "Statistics":
        return cls(distances.size, distances.sum(), distances.min(initial=np.inf), distances.max(initial=-np.inf))

    @classmethod
    def merge(cls, parts: Iterable["Statistics"]) -> "Statistics":
        pairs, totals, least, most = zip(cls(), *parts, strict=True)
        return cls(sum(pairs), sum(totals), min(least), max(most))

    def summary(self) -> np.ndarray:
        return np.array([self.total / self.pairs, self.least, self.most]) if self.pairs else np.full(3, np.nan)


def across(left: Ragged, right: Ragged, warping: Warping) -> Statistics:
    columns = _blocks(right)
    return Statistics.merge(Statistics.of(dtw.matrix(a, b, *warping)) for a in _blocks(left, 256) for b in columns)


def within(x: Ragged, warping: Warping, known: np.ndarray | None = None) -> Statistics:
    """Each pair once, and no patient with itself. `known` is the whole matrix, if it is at hand."""
    blocks = _blocks(x)
    squares = [known] if known is not None else (dtw.within(block, *warping) for block in blocks)
    parts = [Statistics.of(square[np.tri(len(square), k=-1, dtype=bool)]) for square in squares]
    return Statistics.merge([*parts, *(across(a, b, warping) for a, b in combinations(blocks, 2))])


def _blocks(x: Ragged, size: int = BLOCK) -> list[Ragged]:
    return [x.take(np.arange(start, min(start + size, x.size))) for start in range(0, x.size, size)]


def band(real: np.ndarray, between: np.ndarray, other: np.ndarray, seed: int) -> np.ndarray:
    """[low or high, statistic]: the range of (real x other) - (real x real) when groups of patients change sides."""
    smaller = min(len(real), len(other))
    if smaller < 4:
        return np.full((2, 3), np.nan)
    size = max(1, smaller // FEWEST_GROUPS)
    real_groups, other_groups = (min(len(side) // size, 8 * FEWEST_GROUPS) for side in (real, other))
    r, o = real_groups * size, other_groups * size
    is_other = shuffles(real_groups, other_groups, seed)[:NOISE_SHUFFLES]
    is_real = ~is_other

    def by_group(how: np.ufunc, own_distance: float) -> np.ndarray:
        def reduce(matrix: np.ndarray) -> np.ndarray:
            rows = how.reduce(matrix.reshape(-1, size, matrix.shape[1]), axis=1)
            return how.reduce(rows.reshape(len(rows), -1, size), axis=2)

        np.fill_diagonal(real, own_distance)
        np.fill_diagonal(other, own_distance)
        mixed = reduce(between[:r, :o])
        return np.block([[reduce(real[:r, :r]), mixed], [mixed.T, reduce(other[:o, :o])]])

    most, least = by_group(np.maximum, -np.inf), by_group(np.minimum, np.inf)
    from_real = is_real @ by_group(np.add, 0)  # last, as it puts the diagonals back
    mean = (from_real * is_other).sum(1) / (r * o) - (from_real * is_real).sum(1) / (r * (r - 1))
    gaps = [mean, _extreme_gap(least, is_other), -_extreme_gap(-most, is_other)]
    return np.array(noise_range(np.column_stack(gaps)))


def _extreme_gap(least: np.ndarray, is_other: np.ndarray) -> np.ndarray:
    """For each shuffle, the least across the sides minus the least among the real side."""
    first, second = np.triu_indices(len(least))
    order = np.argsort(least[first, second], kind="stable")[:4_096]  # the answer is all but surely among these
    first, second = first[order], second[order]
    a, b, ascending = is_other[:, first], is_other[:, second], least[first, second]
    return ascending[(a != b).argmax(1)] - ascending[(~a & ~b).argmax(1)]
