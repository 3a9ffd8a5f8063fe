"""One file a metric, and no Spark: what state it needs, and how states become numbers."""

from fidspark.metrics.base import Metric, Pairing, Reading, Score, State, Terms
from fidspark.metrics.clusters import Clusters
from fidspark.metrics.copies import Copies
from fidspark.metrics.correlation import Correlation
from fidspark.metrics.dtw import Dtw
from fidspark.metrics.dtw_matrices import DtwMatrices
from fidspark.metrics.dynamics import Dynamics
from fidspark.metrics.entropy import Entropy
from fidspark.metrics.mix import Mix
from fidspark.metrics.series import Series
from fidspark.metrics.spread import Spread
from fidspark.metrics.trajectories import Trajectories
from fidspark.metrics.trend import Trend
from fidspark.metrics.validity import Validity
from fidspark.metrics.visits import Visits

__all__ = ["METRICS", "Metric", "Pairing", "Reading", "Score", "State", "Terms", "Trajectories", "register"]

METRICS: list[type[Metric] | type[Pairing]] = [
    Series,
    Spread,
    Entropy,
    Trend,
    DtwMatrices,
    Dtw,
    Clusters,
    Dynamics,
    Correlation,
    Visits,
    Mix,
    Validity,
    Copies,
]


def register(metric: type[Metric]) -> type[Metric]:
    """Adds a metric to every later audit. Running a notebook cell again replaces the class of the same name."""
    METRICS[:] = [*(known for known in METRICS if known.name != metric.name), metric]
    return metric
