"""The two nearest real patients, among all of them, of a sample from each dataset."""

from collections.abc import Mapping

import numpy as np

from fidspark.kernels import dtw
from fidspark.kernels.identity import sketches
from fidspark.kernels.kmeans import resample
from fidspark.kernels.ragged import Ragged
from fidspark.metrics.setting import Setting
from fidspark.metrics.trajectories import Patients
from fidspark.tables import REAL

_MOST_VARIABLES, _MOST_POINTS, _SKETCH_SIZE = 8, 24, 24
_FEWEST_VALUES, _ENOUGH_VALUES = 3, 6  # short trajectories lie near each other innocently, so they must lie nearer
_TIED = 0.005  # where this share of real patients coincide with another, coinciding says nothing
_PAIR_BUDGET = 5e8  # probes of one dataset times real patients
_BLOCK, _CANDIDATES = 512, 3


class Probes:
    """DTW against every real patient would cost too much, so a matrix product over sketches picks a few to try."""

    def __init__(self, samples: Mapping[str, Patients], setting: Setting) -> None:
        real = samples[REAL]
        richest = sorted(setting.numeric, key=lambda scale: (scale.kind != "number", -len(real.of(scale).steps)))
        self.scales = [scale for scale in richest[:_MOST_VARIABLES] if scale.kind == richest[0].kind]
        size = int(np.clip(_PAIR_BUDGET / setting.patients[REAL], 500, 2_000))
        parts = {name: self._usable(patients, size) for name, patients in samples.items()}
        self.counts = {name: len(keys) for name, (keys, _) in parts.items()}
        self.usable = {name: self._long_enough(patients)[1].mean() for name, patients in samples.items() if self.scales}
        self.real_keys = parts[REAL][0]
        self.trajectories = Ragged.join([x for _, x in parts.values()])

    def _usable(self, patients: Patients, size: int | None = None) -> tuple[np.ndarray, Ragged]:
        if not self.scales:
            return np.empty(0, np.int64), Ragged.of([])
        x, is_usable = self._long_enough(patients)
        chosen = np.flatnonzero(is_usable)[:size]
        return patients.batch.keys[chosen], resample(x if len(chosen) == x.size else x.take(chosen), _MOST_POINTS)

    def _long_enough(self, patients: Patients) -> tuple[Ragged, np.ndarray]:
        x = patients.together(self.scales)
        return x, x.lengths * len(self.scales) >= _FEWEST_VALUES

    def _sketch(self, x: Ragged) -> np.ndarray:
        return sketches(x.values, x.offsets, _SKETCH_SIZE // len(self.scales)) - np.float32(0.5)

    def two_nearest(self, real: Patients) -> np.ndarray:
        """[probe, 2]: distances within one batch of real patients. A real probe does not find itself."""
        keys, x = self._usable(real)
        size = self.trajectories.size
        if not x.size or not size:
            return np.full((size, 2), np.inf)
        own, theirs = self._sketch(self.trajectories), self._sketch(x)
        own = np.column_stack([-2 * own, np.ones(size, np.float32)])
        theirs = np.column_stack([theirs, (theirs**2).sum(1)])
        itself = np.searchsorted(keys, self.real_keys).clip(max=len(keys) - 1)
        itself = np.where(keys[itself] == self.real_keys, itself, -1)

        width = min(_BLOCK, -(-x.size // (4 * _CANDIDATES)))
        starts, probes = range(0, x.size, width), np.arange(size)
        best, gaps = np.empty((len(starts), size), np.int64), np.empty((len(starts), size), np.float32)
        for block, start in enumerate(starts):
            squared = own @ theirs[start : start + width].T  # the squared distance, less the probe's own norm
            inside = np.flatnonzero((itself >= start) & (itself < start + width))
            squared[inside, itself[inside] - start] = np.inf
            nearest = squared.argmin(1)
            best[block], gaps[block] = start + nearest, squared[probes, nearest]
        blocks = np.argsort(gaps, axis=0, kind="stable")[:_CANDIDATES]
        tried = np.take_along_axis(best, blocks, 0)
        distances = dtw.paired(self.trajectories, x, np.tile(probes, len(tried)), tried.ravel()).reshape(tried.shape)
        distances[np.isinf(np.take_along_axis(gaps, blocks, 0))] = np.inf
        return np.sort(np.vstack([distances, np.full(size, np.inf)]), axis=0)[:2].T

    def nearness(self, found: list[np.ndarray]) -> dict[str, np.ndarray]:
        """Each dataset's ratios of the nearest distance to the second nearest; 1 where they are alike."""
        nearest, second = np.sort(np.hstack(found), axis=1)[:, :2].T
        ratios = np.where(np.isfinite(second) & (second > 0), nearest / second, 1)
        if np.count_nonzero(nearest[: self.counts[REAL]] == 0) > _TIED * self.counts[REAL]:
            ratios[nearest == 0] = 1
        # By chance, a ratio to the power of the number of values is about uniform.
        ratios **= np.minimum(self.trajectories.lengths * len(self.scales) / _ENOUGH_VALUES, 1)
        return dict(zip(self.counts, np.split(ratios, np.cumsum(list(self.counts.values()))[:-1]), strict=True))
