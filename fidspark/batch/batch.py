"""Whole patients as flat arrays."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from fidspark.batch.levels import Levels, check_level_count, intersect, read_levels
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows
from fidspark.batch.timeline import Problems, lay_out
from fidspark.batch.values import combine
from fidspark.events import EVENT
from fidspark.kernels.ragged import gather


@dataclass(frozen=True)
class Batch:
    keys: np.ndarray  # ascending
    ids: pa.Array
    weights: np.ndarray  # NaN leaves the patient out of the series
    covariates: dict[str, Levels]  # without the intersections
    events: np.ndarray  # how many each patient has, set aside or not
    usable: np.ndarray  # [spec variable, patient]: how many events were usable
    problems: Problems
    offsets: np.ndarray  # patient i owns the positions offsets[i]:offsets[i + 1] of the arrays below
    steps: np.ndarray
    ticks: np.ndarray
    moments: np.ndarray  # distinct event times in the step; 0 for an enrolled step with no event
    values: np.ndarray  # [variable, position]; NaN where unobserved

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def owner(self) -> np.ndarray:
        """The patient of each position."""
        return np.repeat(np.arange(self.size), np.diff(self.offsets))

    def problem(self, column: str, problem: str) -> np.ndarray:
        return self.problems.get((column, problem), np.zeros(self.size))

    def levels(self, recipe: Recipe) -> dict[str, Levels]:
        """Every covariate, in the config's order."""
        levels = {
            covariate.name: intersect([self.covariates[part] for part in covariate.cross])
            if covariate.cross
            else self.covariates[covariate.name]
            for covariate in recipe.spec.covariates
        }
        for name, (_, codes) in levels.items():
            check_level_count(name, int(np.count_nonzero(np.bincount(codes))))
        return levels

    def take(self, patients: np.ndarray) -> "Batch":
        positions, offsets = gather(self.offsets, patients)
        return replace(
            self,
            keys=self.keys[patients],
            ids=self.ids.take(patients),
            weights=self.weights[patients],
            covariates={name: Levels(names, codes[patients]) for name, (names, codes) in self.covariates.items()},
            events=self.events[patients],
            usable=self.usable[:, patients],
            problems={problem: counts[patients] for problem, counts in self.problems.items()},
            offsets=offsets,
            steps=self.steps[positions],
            ticks=self.ticks[positions],
            moments=self.moments[positions],
            values=self.values.take(positions, axis=1),
        )


def prepare(rows: Rows, recipe: Recipe) -> Batch:
    timeline = lay_out(rows, recipe)
    values, usable, problems = combine(rows, timeline, recipe)
    weights = np.ones(rows.size)
    if rows.has("weight"):
        weights = rows.per_patient("weight")
        weights[~(np.isfinite(weights) & (weights > 0))] = np.nan
        problems[recipe.spec.weight or "weight", "no positive weight"] = np.isnan(weights)
    return Batch(
        keys=rows.keys,
        ids=rows.ids,
        weights=weights,
        covariates=read_levels(rows, recipe, timeline.start),
        events=rows.count(rows.role == EVENT),
        usable=usable,
        problems={key: counts for key, counts in (timeline.problems | problems).items() if counts.any()},
        offsets=timeline.offsets,
        steps=timeline.steps,
        ticks=timeline.ticks,
        moments=timeline.moments,
        values=values,
    )
