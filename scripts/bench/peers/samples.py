"""The work on samples, which both peers do in one Python process: DTW matrices and k-means.

tslearn's `n_jobs` is left alone: on ten steps, two jobs are several times slower than one.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import silhouette_score
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import cdist_dtw

from fidspark.demo.clinic import SPEC, VARIABLES
from scripts.bench.peers.clock import Clock
from scripts.bench.peers.patient import VIEWS

DTW_SAMPLE, DTW_TIMED = 1_000, 250
CLUSTER_SAMPLE, REPEATS, KS = 500, 5, range(2, 9)


class Clusters(NamedTuple):
    low: np.ndarray
    span: np.ndarray
    centres: dict[str, np.ndarray]

    def assign(self, trajectories: np.ndarray) -> dict[str, np.ndarray]:
        """Each view's nearest centre, for a patients-by-visits-by-variables array."""
        scaled = (trajectories - self.low) / self.span
        return {
            f"cluster_{view}": cdist_dtw(scaled[:, :, columns], self.centres[view]).argmin(axis=1)
            for view, columns in VIEWS.items()
        }


def stacked(events: pd.DataFrame) -> np.ndarray:
    """Patients by visits by variables, from ordered events. Equal lengths spare the peers any padding."""
    return events[VARIABLES].to_numpy(float).reshape(events["patient"].nunique(), -1, len(VARIABLES))


def compare_samples(samples: list[np.ndarray], clock: Clock) -> Clusters:
    real, synthetic = samples
    low, high = np.transpose(
        [
            options.get("range") or np.percentile(real[:, :, index], [1, 99])
            for index, options in enumerate(SPEC["variables"].values())
        ]
    )
    span = np.where(high > low, high - low, 1)
    real, synthetic = (real - low) / span, (synthetic - low) / span

    def distances(size: int) -> list[tuple[float, ...]]:
        return [_distances(real[:size, :, view], synthetic[:size, :, view]) for view in VIEWS.values()]

    timed = min(DTW_TIMED, len(real))
    clock.scaled(f"DTW matrices, {timed} a side of {DTW_SAMPLE:,}", (DTW_SAMPLE / timed) ** 2, distances, 2, timed)

    def cluster(view: str, times: int) -> np.ndarray:
        def work(size: int) -> np.ndarray:
            return _cluster(real[:size, :, VIEWS[view]], synthetic[:size, :, VIEWS[view]])

        return clock.scaled(f"k-means, {view}", times, work, max(KS) + 2, CLUSTER_SAMPLE)

    # One variable is clustered and stands for the seven. Assigning the others to its centres costs the same.
    centres = dict.fromkeys(VARIABLES, cluster(VARIABLES[0], len(VARIABLES))) | {"all": cluster("all", 1)}
    return Clusters(low, span, centres)


def _distances(real: np.ndarray, synthetic: np.ndarray) -> tuple[float, ...]:
    across, within = cdist_dtw(real, synthetic), cdist_dtw(real)[np.triu_indices(len(real), 1)]
    return tuple(statistic(matrix) for matrix in (across, within) for statistic in (np.mean, np.min, np.max))


def _cluster(real: np.ndarray, synthetic: np.ndarray) -> np.ndarray:
    distances = cdist_dtw(real)
    k = max(KS, key=lambda k: silhouette_score(distances, _kmeans(real, k, 0).labels_, metric="precomputed"))
    pooled = np.concatenate([real, synthetic])
    return min((_kmeans(pooled, k, seed) for seed in range(REPEATS)), key=lambda fit: fit.inertia_).cluster_centers_


def _kmeans(trajectories: np.ndarray, k: int, seed: int) -> TimeSeriesKMeans:
    # As few rounds as fidspark takes; tslearn's defaults would do many times the work.
    gain = 2e-3 * trajectories.var(axis=0).sum()
    return TimeSeriesKMeans(k, metric="dtw", max_iter=30, max_iter_barycenter=1, tol=gain, random_state=seed).fit(
        trajectories
    )
