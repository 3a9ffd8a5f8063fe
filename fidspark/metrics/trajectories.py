"""One variable's trajectories in a batch, in each form that metrics ask for. Each form is worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fidspark.batch.batch import Batch
from fidspark.kernels.identity import fingerprints
from fidspark.kernels.ragged import Ragged
from fidspark.kernels.steps import fill_gaps, observed_part
from fidspark.metrics.setting import WHOLE, Scale, Setting


@dataclass
class Patients:
    """A batch, with what its variables share."""

    dataset: str
    batch: Batch
    setting: Setting

    def of(self, scale: Scale) -> "Trajectories":
        return Trajectories(self, scale)

    @cached_property
    def distinct_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Each position's index among the distinct steps, and those steps."""
        return pd.factorize(self.batch.steps, sort=True)

    @cached_property
    def period(self) -> np.ndarray:
        index, steps = self.distinct_steps
        return self.setting.periods.of(steps)[index]

    @cached_property
    def standard(self) -> np.ndarray:
        """Batch.values, clipped and in real SDs from the real mean."""
        out = np.empty_like(self.batch.values)
        for scale in self.setting.scales:
            row = np.clip(self.batch.values[scale.row], scale.floor, scale.ceiling, out=out[scale.row])
            row -= scale.mean
            row /= scale.sd
        return out

    def together(self, scales: Sequence[Scale]) -> Ragged:
        """Scaled multivariate trajectories. A gap takes the patient's last value, or else the real mean."""
        rows = np.array([scale.row for scale in scales], np.int64)
        low, high, mean = np.array([(scale.low, scale.high, scale.mean) for scale in scales], float).T.copy()
        return Ragged(*fill_gaps(self.batch.values, self.batch.offsets, rows, low, high - low, mean))


@dataclass
class Trajectories:
    """Every patient of the batch has a trajectory, which may be empty."""

    patients: Patients
    scale: Scale

    @property
    def batch(self) -> Batch:
        return self.patients.batch

    @cached_property
    def _observed(self) -> tuple[np.ndarray | slice, np.ndarray]:
        if self.scale.kind == WHOLE:
            return slice(None), self.batch.offsets
        at, offsets = observed_part(self.batch.values[self.scale.row], self.batch.offsets)
        return (slice(None) if len(at) == len(self.batch.steps) else at), offsets

    def pick(self, by_position: np.ndarray) -> np.ndarray:
        """The entries of an array over the batch's positions at which this variable was observed."""
        return by_position[self._observed[0]]

    @property
    def offsets(self) -> np.ndarray:
        return self._observed[1]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def steps(self) -> np.ndarray:
        return self.pick(self.batch.steps)

    @cached_property
    def raw(self) -> Ragged:
        """In the variable's own units."""
        return Ragged(self.pick(self.batch.values[self.scale.row]), self.offsets)

    @cached_property
    def standard(self) -> np.ndarray:
        return self.pick(self.patients.standard[self.scale.row])

    @cached_property
    def scaled(self) -> Ragged:
        """What DTW and clustering see."""
        if self.scale.kind == WHOLE:
            return self.patients.together(self.patients.setting.numeric)
        return Ragged((self.raw.values - self.scale.low) / (self.scale.high - self.scale.low), self.offsets)

    @cached_property
    def distinct(self) -> tuple[Ragged, np.ndarray | slice]:
        """`scaled` without repeats, and each patient's place in it. Most patients share a rare flag's trajectory."""
        if self.scale.kind not in ("binary", "flag", "count"):
            return self.scaled, slice(None)
        bits = self.raw.values.astype(np.float32).view(np.uint32)[None]
        place, prints = pd.factorize(fingerprints(bits, np.zeros(len(self.steps), np.int64), self.offsets))
        examples = np.empty(len(prints), np.int64)
        examples[place] = np.arange(len(place))
        return self.scaled.take(examples), place

    def first_scaled(self, count: int) -> Ragged:
        """The scaled trajectories of the first patients that have one. Key order makes them a seeded sample."""
        return self.scaled.take(np.flatnonzero(self.scaled.lengths)[:count])

    def total(self, by_point: np.ndarray) -> np.ndarray:
        """Each patient's sum of an array over the points."""
        totals, filled = np.zeros(len(self.lengths)), np.flatnonzero(self.lengths)
        totals[filled] = np.add.reduceat(by_point, self.offsets[filled], dtype=float)
        return totals
