"""DTW distances between real and other patients, and their mean, minimum and maximum (Budu 2024, section III-B)."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fidspark.batch.rows import KEY_SPACE
from fidspark.kernels import dtw
from fidspark.kernels.ragged import Ragged
from fidspark.metrics import pair_statistics
from fidspark.metrics.base import Columns, Pairing, Rows
from fidspark.metrics.estimates import affordable
from fidspark.metrics.pair_statistics import Statistics
from fidspark.metrics.setting import Scale
from fidspark.metrics.trajectories import Patients
from fidspark.tables import ALL, COHORT, REAL

_CELL_BUDGET = 4e9
_TILE_PATIENTS, _MOST_TILES = 15_000, 64
_PICTURE = 50


class Topic(NamedTuple):
    """One tile of one matrix. A sampled matrix is a single tile."""

    variable: str
    cohort: str
    row: int
    column: int


class Members(NamedTuple):
    tile: int
    ids: list[str]  # of the first few, for the picture
    trajectories: Ragged


class Tile(NamedTuple):
    rows: int  # real patients
    columns: int
    statistics: Statistics
    band: np.ndarray  # [2, statistic]: how far from the reference chance alone would put it
    picture: Columns


class DtwMatrices(Pairing):
    name = "dtw"
    score_names = ("dtw_mean", "dtw_min", "dtw_max")

    def fit(self, samples: Mapping[str, Patients]) -> None:
        setting, wanted = self.setting, self.setting.spec.dtw.sample
        self.scales = [scale for scale in [*setting.scales, Scale()] if setting.warps(scale)]
        self.cohorts = [ALL, *setting.spec.dtw.cohorts]
        self.tiles = (
            min(int(max(setting.patients.values()) // _TILE_PATIENTS) + 1, _MOST_TILES) if wanted == "all" else 1
        )
        names = [scale.name for scale in self.scales]
        self.topics = [Topic(*topic) for topic in product(names, self.cohorts, range(self.tiles), range(self.tiles))]
        self.sizes: dict[str, int | None] = dict.fromkeys(names)
        self.reach: dict[tuple[str, str, str], float] = {}  # the share of keys that is sure to hold a full sample
        for name, patients in samples.items() if wanted != "all" else ():
            cohorts = self._cohorts(patients)
            for scale in self.scales:
                x = patients.of(scale).scaled
                if name == REAL:
                    self.sizes[scale.name] = int(wanted or affordable(x.lengths, x.values[:1].size, 1000, _CELL_BUDGET))
                for cohort, members in cohorts.items():
                    seen = np.count_nonzero(members & (x.lengths > 0))
                    if (surely := seen - 4 * np.sqrt(seen)) > 0:
                        size = self.sizes[scale.name] or 0
                        self.reach[name, scale.name, cohort] = setting.sampled[name] * (1.3 * size + 50) / surely

    def _cohorts(self, patients: Patients) -> dict[str, np.ndarray]:
        members = {ALL: np.ones(patients.batch.size, bool)}
        for name, rule in self.setting.spec.dtw.cohorts.items():
            x = patients.of(next(scale for scale in self.setting.scales if scale.name == rule.variable))
            above, below = -np.inf if rule.above is None else rule.above, np.inf if rule.below is None else rule.below
            index = np.arange(len(x.steps))
            misses = np.where((x.raw.values > above) & (x.raw.values < below), -1, index)
            run = index - np.maximum.accumulate(np.maximum(misses, np.repeat(x.offsets[:-1] - 1, x.lengths)))
            members[name] = x.total(run >= rule.consecutive) > 0
        return members

    def share(self, patients: Patients) -> Iterable[tuple[Hashable, Any]]:
        keys, cohorts = patients.batch.keys, None
        for scale, cohort in product(self.scales, self.cohorts):
            if keys[0] / KEY_SPACE > self.reach.get((patients.dataset, scale.name, cohort), 1):
                continue
            cohorts = cohorts or self._cohorts(patients)
            x = patients.of(scale).scaled
            chosen = np.flatnonzero(cohorts[cohort] & (x.lengths > 0))[: self.sizes[scale.name]]
            for tile in range(self.tiles):
                own = chosen[keys[chosen] % self.tiles == tile]
                members = Members(tile, [str(id_) for id_ in patients.batch.ids.take(own[:_PICTURE])], x.take(own))
                for row, column in product(range(self.tiles), repeat=2):
                    if column == tile or (row == tile and patients.dataset == REAL):
                        yield Topic(scale.name, cohort, row, column), members

    def gather(self, topic: Topic, shares: Mapping[str, list[Members]]) -> dict[str, Tile]:
        def members(dataset: str, tile: int) -> tuple[list[str], Ragged]:
            parts = [part for part in shares.get(dataset, []) if part.tile == tile]
            x = Ragged.join([part.trajectories for part in parts]) if parts else Ragged.of([])
            x = x.take(np.arange(x.size)[: self.sizes[topic.variable]])
            return [id_ for part in parts for id_ in part.ids][: min(_PICTURE, x.size)], x

        warping, sampled = self.setting.warping, self.sizes[topic.variable] is not None
        real_ids, real = members(REAL, topic.row)
        # A matrix that is small enough to hold can have its groups reshuffled for a noise band.
        banded = sampled and self.setting.spec.checks != () and 0 < real.size <= pair_statistics.BLOCK
        within_real = dtw.within(real, *warping) if banded else None
        tiles = {}
        for dataset in self.setting.patients:
            ids, other = members(dataset, topic.column)
            band, picture = np.full((2, 3), np.nan), {}
            if not real.size or not other.size or (dataset == REAL and topic.row > topic.column):
                statistics = Statistics()
            elif dataset == REAL and topic.row == topic.column:
                statistics = pair_statistics.within(real, warping, within_real)
            elif within_real is not None and other.size <= pair_statistics.BLOCK:
                across = dtw.matrix(real, other, *warping)
                statistics = Statistics.of(across)
                band = pair_statistics.band(within_real, across, dtw.within(other, *warping), self.setting.spec.seed)
            else:
                statistics = pair_statistics.across(real, other, warping)
            if topic.row == topic.column == 0 and real_ids and ids:
                corner = dtw.matrix(real.take(np.arange(len(real_ids))), other.take(np.arange(len(ids))), *warping)
                picture = {
                    "real_patient": np.repeat(real_ids, len(ids)),
                    "patient": np.tile(ids, len(real_ids)),
                    "distance": corner.ravel(),
                }
            tiles[dataset] = Tile(real.size, other.size, statistics, band, picture)
        return tiles

    def conclude(self, gathered: Mapping[Topic, dict[str, Tile]]) -> Rows:
        for scale, cohort in product(self.scales, self.cohorts):
            topics = [Topic(scale.name, cohort, *at) for at in product(range(self.tiles), repeat=2)]
            tiles = {name: [gathered[topic][name] for topic in topics] for name in self.setting.patients}
            values = {name: Statistics.merge(tile.statistics for tile in own).summary() for name, own in tiles.items()}
            sizes = {name: sum(tile.columns for tile in own[: self.tiles]) for name, own in tiles.items()}
            for name, (first, *_) in tiles.items():
                if first.picture:
                    yield "dtw", {"dataset": name, "variable": scale.name, "cohort": cohort, **first.picture}
                if name == REAL:
                    continue
                note = "fewer than two real patients have a trajectory" if sizes[REAL] < 2 else None
                yield (
                    "scores",
                    {
                        "dataset": name,
                        "metric": list(self.score_names),
                        "variable": scale.name,
                        "covariate": ALL if cohort == ALL else COHORT,
                        "level": cohort,
                        "value": values[name],
                        "reference": values[REAL],
                        "n_real": sizes[REAL],
                        "n_dataset": sizes[name],
                        "note": note if sizes[name] else f"no patient of {name} has a trajectory",
                        "noise_low": np.maximum(values[REAL] + first.band[0], 0),
                        "noise_high": values[REAL] + first.band[1],
                        "distance": values[name] - values[REAL],
                    },
                )
