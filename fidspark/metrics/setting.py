"""What was fitted on the real data, for every metric to read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fidspark.batch.recipe import Recipe
from fidspark.spec import Spec
from fidspark.tables import ALL

WHOLE = "whole"  # the kind of the variable "(all)", which stands for whole patients
ZERO_ONE = ("binary", "flag", "share")
NUMERIC = ("number", "binary", "flag", "amount", "count")


@dataclass(frozen=True)
class Scale:
    """A variable and where its real values lie."""

    name: str = ALL
    kind: str = WHOLE
    row: int = -1  # in Batch.values
    source: int = -1  # in spec.variables
    unit: str | None = None
    low: float = 0  # low and high scale to 0 and 1
    high: float = 1
    floor: float = 0  # moments are taken of values clipped to these, so that one wild value cannot swamp them
    ceiling: float = 1
    mean: float = 0
    sd: float = 1
    observed: tuple[float, float] = (0, 1)  # what low and high are when no range is declared

    @property
    def rounding(self) -> float:
        """How far storage in single precision can move a value. It must not pass for a difference."""
        return min(2.5e-7 * max(abs(self.floor), abs(self.ceiling)), 1e-4 * self.sd)


@dataclass(frozen=True)
class Periods:
    """Runs of steps that hold about equal shares of the real data. Short series have a period for each step."""

    first: np.ndarray
    last: np.ndarray
    depth: np.ndarray  # the most steps that a real patient has in the period

    def __len__(self) -> int:
        return len(self.first)

    def of(self, steps: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.first[1:], steps, side="right")


@dataclass(frozen=True)
class Setting:
    recipe: Recipe
    scales: list[Scale]
    periods: Periods
    patients: dict[str, float]  # about how many each dataset has, the real one first
    sampled: dict[str, float]  # the share of each dataset's patients that its sample holds

    @property
    def spec(self) -> Spec:
        return self.recipe.spec

    @property
    def others(self) -> list[str]:
        return list(self.patients)[1:]

    @cached_property
    def numeric(self) -> list[Scale]:
        return [scale for scale in self.scales if scale.kind in NUMERIC]

    @property
    def warping(self) -> tuple[int | None, bool]:
        """The arguments that the DTW kernels take after the trajectories."""
        return self.spec.dtw.window, self.spec.dtw.cost == "absolute"

    @property
    def fewest(self) -> int:
        """The fewest patients behind anything that is judged."""
        return max(self.spec.min_patients, 5)

    def warps(self, scale: Scale) -> bool:
        """Whether DTW applies: to each numeric variable, and to all together if there are several."""
        return len(self.numeric) > 1 if scale.kind == WHOLE else scale.kind in NUMERIC
