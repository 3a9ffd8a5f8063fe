"""One patient's metrics, from the libraries."""

import antropy
import numpy as np

from fidspark.demo.clinic import VARIABLES

MEASURES = [f"{metric}_{name}" for metric in ("sampen", "slope", "curvature") for name in VARIABLES]
# The columns that each DTW matrix and each clustering is about: every variable alone, then all together.
VIEWS = {name: [index] for index, name in enumerate(VARIABLES)} | {"all": list(range(len(VARIABLES)))}


def measures(months: np.ndarray, values: np.ndarray) -> np.ndarray:
    """MEASURES, from a visits-by-variables array in time order."""
    bend, slope, _ = np.polyfit(months - (months[0] + months[-1]) / 2, values, 2)
    trajectories = np.ascontiguousarray(values.T)
    entropy = np.array(
        [
            antropy.sample_entropy(trajectory, order=2, tolerance=0.3 * sd) if sd > 1e-12 else 0
            for trajectory, sd in zip(trajectories, trajectories.std(axis=1), strict=True)
        ]
    )
    return np.concatenate([np.where(np.isfinite(entropy), entropy, np.nan), slope, 2 * bend])
