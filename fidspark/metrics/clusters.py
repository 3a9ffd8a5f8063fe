"""Whether real and other patients fall into the same groupings: k-means with DTW (Budu 2024, section III-B)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fidspark.kernels import dtw, kmeans
from fidspark.kernels.ragged import Ragged
from fidspark.metrics.base import Metric, Reading, Rows, Score, State, Terms, Totals
from fidspark.metrics.estimates import affordable
from fidspark.metrics.trajectories import Trajectories
from fidspark.tables import REAL

_CANDIDATES = range(2, 9)
_CELL_BUDGET = 1e9


class Pooled(NamedTuple):
    centres: Ragged  # of the best repeat, lowest first
    shares: np.ndarray  # [repeat, cluster]: the other dataset's share of the sample


class Clusters(Metric):
    name = "clusters"
    score_names = ("cluster_balance",)
    aspect = "groupings"
    derived = True

    def applies(self) -> bool:
        return self.setting.warps(self.scale)

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        options, values = self.setting.spec.clusters, real.scaled.values
        size = options.sample or affordable(real.scaled.lengths, values[:1].size, 500, _CELL_BUDGET)
        sample = real.first_scaled(size)
        self.sample_size = sample.size
        self.silhouettes = self._silhouettes(sample, sorted({*_CANDIDATES, options.k or 2}))
        defined = {k: width for k, width in self.silhouettes.items() if not np.isnan(width)}
        self.k = options.k or max(defined, key=defined.__getitem__, default=2)
        pooled = {name: self._pool(sample, other.first_scaled(size)) for name, other in others.items()}
        varies = bool((values != values[:1]).any())  # clusters of a constant would be clusters of rounding errors
        self.pooled = {name: result for name, result in pooled.items() if result and varies}

    def _silhouettes(self, sample: Ragged, candidates: list[int]) -> dict[int, float]:
        widths = dict.fromkeys(candidates, np.nan)
        if sample.size > 2:
            distances = dtw.within(sample, *self.setting.warping)
            for k in (k for k in candidates if k < sample.size):
                found = self._cluster(sample, k, 0)
                widths[k] = kmeans.silhouette(distances, found.labels) if found.centres.size == k else np.nan
        return widths

    def _cluster(self, sample: Ragged, k: int, repeat: int) -> kmeans.Clustering:
        return kmeans.fit(sample, k, self.setting.spec.seed * 100 + repeat, *self.setting.warping)

    def _pool(self, real: Ragged, other: Ragged) -> Pooled | None:
        size = min(real.size, other.size)
        if not size:
            return None
        both = Ragged.join([real.take(np.arange(size)), other.take(np.arange(size))])
        repeats = [self._cluster(both, self.k, repeat) for repeat in range(self.setting.spec.clusters.repeats)]
        best = min(repeats, key=lambda repeat: repeat.inertia).centres
        centres = best.take(np.argsort([best.at(i).mean() for i in range(best.size)], kind="stable"))
        shares = np.full((len(repeats), centres.size), np.nan)
        for row, repeat in zip(shares, repeats, strict=True):
            # Cluster numbers mean nothing across repeats, so each takes the number of the nearest best centre.
            labels = kmeans.assign(repeat.centres, centres, *self.setting.warping)[repeat.labels]
            row[:] = np.bincount(labels[size:], minlength=len(row)) / np.bincount(labels, minlength=len(row))
        return Pooled(centres, shares)

    def measure(self, x: Trajectories) -> Terms:
        """A real patient is assigned once for each comparison, as each has its own centres."""
        distinct, place = x.distinct
        labels = {
            name: kmeans.assign(distinct, pooled.centres, *self.setting.warping)[place]
            for name, pooled in self.pooled.items()
            if x.patients.dataset in (REAL, name)
        }
        nowhere = np.full(x.batch.size, -1)
        slots = [np.where(own < 0, -1, self._first_slot(name) + own) for name, own in labels.items()]
        own = labels.get(self.setting.others[0] if x.patients.dataset == REAL else x.patients.dataset, nowhere)
        return Terms.some_each(slots or [nowhere], cluster=np.where(own < 0, np.nan, own))

    def _first_slot(self, dataset: str) -> int:
        return self.setting.others.index(dataset) * self.k

    def slots(self, real: Totals, dataset: str) -> np.ndarray:
        return self._first_slot(dataset) + np.arange(self.k)

    def tables(self, own: Totals, real: Totals) -> Rows:
        if own.dataset == REAL:
            k, widths = np.array(list(self.silhouettes)), list(self.silhouettes.values())
            yield "silhouettes", {"k": k, "silhouette": widths, "chosen": k == self.k, "patients": self.sample_size}
        elif own.dataset in self.pooled:
            centres, shares = self.pooled[own.dataset]
            slots = self.slots(real, own.dataset)[: centres.size]
            n_real, n_own = real.overall(slots), own.overall(slots)
            share = n_own / n_own.sum() / (n_own / n_own.sum() + n_real / n_real.sum())
            spread = np.ma.masked_invalid(shares)
            yield (
                "clusters",
                {
                    "cluster": np.arange(centres.size),
                    "n_real": n_real,
                    "n_dataset": n_own,
                    "real_share": 1 - share,
                    "dataset_share": share,
                    "share_sd": spread.std(0).filled(np.nan),
                    "share_min": spread.min(0).filled(np.nan),
                    "share_max": spread.max(0).filled(np.nan),
                    "centre": [np.column_stack([centres.at(i)]).mean(1) for i in range(centres.size)],
                },
            )

    def scores(self, real: State, other: State) -> dict[str, Score]:
        sizes = real.sums.sum((-2, -1)), other.sums.sum((-2, -1))
        distance = np.abs(_shares(real) - _shares(other)).sum(-1) / 2
        return {"cluster_balance": Score(1 - distance, 1, distance, sizes, [(True, "there is nothing to cluster")])}

    def readings(self, state: State) -> list[Reading]:
        # The total variation distance is the largest difference in the share of any set of clusters.
        k = self.k
        sets = np.eye(k) if k > 8 else (np.arange(1, 2 ** (k - 1))[:, None] >> np.arange(k)) & 1
        details = [f"share in cluster {' or '.join(map(str, np.flatnonzero(members)))}" for members in sets]
        values, support = _shares(state) @ sets.T, state.sums[:2].sum(-2)
        measure = "share in some clusters"
        return [Reading(measure, values, "distribution", form="share", support=support, details=details)]


def _shares(state: State) -> np.ndarray:
    return state.sums[..., 0] / state.sums[..., 0].sum(-1, keepdims=True)
