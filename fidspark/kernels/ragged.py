"""Many trajectories of different lengths in two flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def gather(offsets: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions of the chosen runs, one run after another, and their new offsets."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    packed = offsets_of(lengths)
    return np.repeat(offsets[chosen] - packed[:-1], lengths) + np.arange(packed[-1]), packed


class Ragged(NamedTuple):
    """Trajectory i is `values[offsets[i]:offsets[i + 1]]`, which may be empty."""

    values: np.ndarray  # finite float64, C order: [points] or [points, variables]
    offsets: np.ndarray  # int64 [trajectories + 1], from 0

    @classmethod
    def of(cls, trajectories: Sequence[Sequence[float] | np.ndarray]) -> "Ragged":
        arrays = [np.asarray(trajectory, np.float64) for trajectory in trajectories]
        values = np.concatenate(arrays) if arrays else np.empty(0)
        return cls(values, offsets_of(np.array([len(array) for array in arrays], np.int64)))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def at(self, index: int) -> np.ndarray:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, chosen: np.ndarray) -> "Ragged":
        positions, offsets = gather(self.offsets, chosen)
        return Ragged(self.values[positions], offsets)
