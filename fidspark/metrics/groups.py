"""Groups of patients of equal expected size, and reshuffles of them between two datasets."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

FEWEST_GROUPS, MOST_GROUPS = 32, 512
SHUFFLES, NOISE_SHUFFLES = 999, 399


class Grouping(NamedTuple):
    """Group g is the patients whose key, as a share of all keys, lies from g to g + 1 widths.

    A dataset that is far larger than its partner has more patients than the groups hold. The rest count in every
    estimate, and only the test leaves them out.
    """

    groups: int
    width: float

    @property
    def starts(self) -> np.ndarray:
        starts = np.arange(self.groups + 1) * self.width
        return starts[starts < 1 - 1e-12]

    @property
    def covered(self) -> float:
        return self.groups * self.width

    def of(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, positions, side="right") - 1


def pair_groupings(real: float, other: float) -> tuple[Grouping, Grouping]:
    """The real data is cut by powers of two, so that the groupings for all its comparisons nest in each other."""
    real_parts = FEWEST_GROUPS * 2 ** max(0, int(np.ceil(np.log2(0.9 * real / other))))
    other_parts = max(FEWEST_GROUPS, round(real_parts * other / real))
    return Grouping(min(real_parts, MOST_GROUPS), 1 / real_parts), Grouping(
        min(other_parts, MOST_GROUPS), 1 / other_parts
    )


@lru_cache(maxsize=32)
def shuffles(real_groups: int, other_groups: int, seed: int) -> np.ndarray:
    """[shuffle, group]: true where the group goes to the other dataset. Every check gets the same shuffles."""
    is_other = np.arange(real_groups + other_groups) >= real_groups
    return np.random.default_rng(seed).permuted(np.tile(is_other, (SHUFFLES, 1)), axis=1)


def noise_range(shuffled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The central 95% along the first axis, ignoring NaN; NaN if fewer than 39 values are left."""
    ordered = np.sort(shuffled, axis=0)
    count = np.isfinite(shuffled).sum(0, keepdims=True)
    tail = (count + 1) // 40
    low, high = (np.take_along_axis(ordered, at.clip(0, len(ordered) - 1), 0) for at in (tail - 1, count - tail))
    return np.where(tail > 0, low, np.nan)[0], np.where(tail > 0, high, np.nan)[0]
