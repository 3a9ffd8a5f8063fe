"""Two datasets' states by patient group, and the versions of them that bands and tests need."""

from typing import NamedTuple

import numpy as np

from fidspark.metrics.base import State


class Side(NamedTuple):
    """The last group holds the patients that the test leaves out, and is usually empty."""

    sums: np.ndarray  # [group, level, slot, term]
    counts: np.ndarray  # [group, level, 2]: all patients, and those with a value
    covered: float  # the share of patients in the other groups


class Comparison(NamedTuple):
    dataset: str
    real: Side
    other: Side
    slots: np.ndarray
    names: np.ndarray  # [level, 2]: covariate and level; a block of them, led by the whole population
    shuffles: np.ndarray  # [shuffle, group]: true where the group goes to the other dataset
    is_first_block: bool
    all_levels: int

    @property
    def groups(self) -> tuple[int, int]:
        return len(self.real.sums) - 1, len(self.other.sums) - 1

    def reshuffled(self, count: int, terms: int | None) -> tuple[State, State]:
        """The real and the other state: version 0 as they are, and then after each of `count` shuffles."""
        to_other = self.shuffles[:count].astype(float)

        def versions(real: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
            groups = np.concatenate([real[:-1], other[:-1]])
            return [
                np.concatenate([own.sum(0)[None], np.tensordot(labels, groups, 1)])
                for own, labels in ((real, 1 - to_other), (other, to_other))
            ]

        sums = versions(self.real.sums[..., :terms], self.other.sums[..., :terms])
        counts = versions(self.real.counts, self.other.counts)
        return self._state(sums[0], counts[0]), self._state(sums[1], counts[1])

    def left_out(self) -> State:
        """The real and the other state; then each less one of its groups; then both pooled, less each group."""

        def versions(real: np.ndarray, other: np.ndarray) -> np.ndarray:
            x, y = real.sum(0)[None], other.sum(0)[None]
            groups = np.concatenate([real[:-1], other[:-1]])
            return np.concatenate([x, y, x - real[:-1], y - other[:-1], groups.sum(0) - groups])

        return self._state(versions(self.real.sums, self.other.sums), versions(self.real.counts, self.other.counts))

    def _state(self, sums: np.ndarray, counts: np.ndarray) -> State:
        return State(sums, counts[..., 0], counts[..., 1], self.slots)
