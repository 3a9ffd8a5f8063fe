"""The distribution of DTW distances from every patient to a few real ones.

A row of the DTW matrix is such a distribution. Taking a few rows in full, where `dtw_matrices` takes a sample of rows
and columns, covers every patient and level and gives a state that merges.
"""

from collections.abc import Mapping

import numpy as np

from fidspark.kernels import dtw
from fidspark.kernels.kmeans import resample
from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.estimates import Bins
from fidspark.metrics.trajectories import Trajectories

_LANDMARK_QUANTILES = np.array([0.15, 0.5, 0.85])  # a low, a middling and a high trajectory
_LANDMARK_POINTS = 12  # keeps the cost linear in a trajectory's length
_BINS = 10


class Dtw(Metric):
    name = "dtw"
    aspect = "dynamics"
    derived = True

    def applies(self) -> bool:
        return self.setting.warps(self.scale)

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        sample = real.first_scaled(200)
        long_enough = np.flatnonzero(sample.lengths >= np.median(sample.lengths)) if sample.size else np.empty(0, int)
        by_height = long_enough[np.argsort([sample.at(i).mean() for i in long_enough.tolist()], kind="stable")]
        chosen = by_height[np.unique((_LANDMARK_QUANTILES * len(by_height)).astype(int))] if sample.size else by_height
        self.landmarks = resample(sample.take(chosen), _LANDMARK_POINTS)
        rounding = self.scale.rounding / (self.scale.high - self.scale.low)
        self.bins = [Bins.fitted(row, _BINS, rounding) for row in self._distances(real)]
        self.first_slots = np.cumsum([0, *map(len, self.bins)])
        self.slot_count = max(1, self.first_slots[-1])

    def _distances(self, x: Trajectories) -> np.ndarray:
        distinct, place = x.distinct
        return dtw.matrix(self.landmarks, distinct, *self.setting.warping)[:, place]

    def measure(self, x: Trajectories) -> Terms:
        rows = zip(self.bins, self._distances(x), self.first_slots, strict=False)
        return Terms.some_each([bins.of(row, first) for bins, row, first in rows] or [np.full(x.batch.size, -1)])

    def readings(self, state: State) -> list[Reading]:
        return [
            bins.reading("DTW distance to a real patient", state.sums[..., first : first + len(bins), 0])
            for bins, first in zip(self.bins, self.first_slots, strict=False)
        ]
