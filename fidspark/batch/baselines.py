"""Datasets made from the real one, as yardsticks (Bhanot 2021, section 2.1; Budu 2024, section III-C).

A batch is a random share of the patients, so values are drawn and exchanged within it and no second shuffle is needed.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fidspark.batch.batch import Batch
from fidspark.batch.levels import Levels
from fidspark.batch.recipe import OTHER_CATEGORY, ZERO_FILLED, Recipe


@dataclass(frozen=True)
class Baseline:
    name: str
    recipe: Recipe
    one_row_each: bool  # as in a survey, where time is a column like any other
    extremes: np.ndarray  # [spec variable, 2]: the real minimum and maximum

    def of(self, real: Batch) -> Batch:
        rng = self.generator(real.keys)
        if self.name == "bootstrap":
            return _bootstrap(real, rng)
        sources = np.array(self.recipe.sources)
        values, owner = real.values.copy(), real.owner
        for source in np.unique(sources):
            rows = np.flatnonzero(sources == source)
            own = values[rows[0] : rows[-1] + 1]
            seen = np.flatnonzero(~np.isnan(own[0]))
            if self.name == "random":
                own[:, seen] = self.random_values(source, len(seen), rng)
            else:
                own[:, seen] = own[:, seen[self.variable_donors(owner[seen], real.steps[seen], rng)]]
        if not self.name.startswith("permute"):
            return replace(real, values=values)
        covariates = {
            name: Levels(names, codes[self.column_donors(real.size, rng)])
            for name, (names, codes) in real.covariates.items()
        }
        at = self.column_donors(len(real.steps), rng) if self.one_row_each else slice(None)
        weights = real.weights[self.column_donors(real.size, rng)]
        return replace(
            real, values=values, covariates=covariates, weights=weights, steps=real.steps[at], ticks=real.ticks[at]
        )

    def generator(self, keys: np.ndarray) -> np.random.Generator:
        return np.random.default_rng([self.recipe.spec.seed, zlib.crc32(self.name.encode()), int(keys[0])])

    def variable_donors(self, patient: np.ndarray, step: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each of a variable's values, the index of the value that takes its place."""
        if self.name == "shuffle-time":
            return _exchange(patient, 1, rng)
        return _exchange(np.zeros_like(step) if self.one_row_each else step, self._share, rng)

    def column_donors(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return _exchange(np.zeros(size, int), self._share, rng)

    def random_values(self, source: int, size: int, rng: np.random.Generator) -> np.ndarray:
        kind, (low, high) = self.recipe.spec.variables[source].kind, self.extremes[source]
        if kind == "category":
            names = self.recipe.categories[source]
            return np.arange(len(names))[:, None] == rng.integers(0, len(set(names) - {OTHER_CATEGORY}) or 1, size)
        if kind in ZERO_FILLED or low > high:
            low, high = min(low, 0), max(high, 0)  # steps with no event count as well
        if kind in ("binary", "flag", "count"):
            return rng.integers(int(low), int(high), (1, size), endpoint=True)
        return rng.uniform(low, high, (1, size))

    @property
    def _share(self) -> float:
        return int(self.name.removeprefix("permute-")) / 100


def is_destructive(name: str) -> bool:
    return name != "bootstrap"


def draw_patients(size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(0, size, size)


def new_ids(keys: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise("b", pa.array(keys).cast(pa.string()), "")


def _bootstrap(real: Batch, rng: np.random.Generator) -> Batch:
    # Each draw takes over one real patient's key, which puts it in a random group, and gets a new id from that key.
    drawn = real.take(draw_patients(real.size, rng))
    return replace(drawn, keys=real.keys, ids=new_ids(real.keys))


def _exchange(pool: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Chooses a share of the indices and permutes those that are in the same pool."""
    donors = np.arange(len(pool))
    shuffled = rng.permutation(len(pool))[: round(share * len(pool))]
    chosen = np.sort(shuffled)
    donors[chosen[np.argsort(pool[chosen], kind="stable")]] = shuffled[np.argsort(pool[shuffled], kind="stable")]
    return donors
