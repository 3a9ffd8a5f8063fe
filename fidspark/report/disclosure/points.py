"""What each point of a series is made of, and whether its mean would speak for one or two patients."""

import numpy as np
import pandas as pd

from fidspark.report.disclosure import pooling
from fidspark.report.disclosure.pooling import BARRED, NONZERO, ROOM, SQUARES, TOP_TWO, TOTAL, ZERO
from fidspark.report.policy import Policy
from fidspark.report.view import PROPORTIONS
from fidspark.tables import ALL, REAL, Tables

# One value that makes the SD this many times the usual one stands out of the mean's noise, and can be read from it.
WIDEST = 2
NARROWEST = 0.05  # of the usual SD; below it, the mean is nearly every patient's own value
FEWEST_OFF_BOUND = 3
_BOUNDS = ("low", "high", "observed_low", "observed_high")
_SPARSE = 0.05  # the share of values other than 0


def described_points(tables: Tables) -> pd.DataFrame:
    """`series`, with the facts about each point's variable, and whether the point is a `proportion`."""
    series, variables = tables["series"], tables["variables"].set_index("variable")
    facts = variables[["kind", *_BOUNDS]].assign(usual_sd=_usual_sd(series, variables))
    points = series.join(facts, on="variable")
    # Only zeros and ones have both their sum and their sum of squares equal to the number that are not 0.
    moments = points.value, points.value**2 + points.sd**2
    zero_one = np.all([np.isclose(moment * points.patients, points.nonzero, 1e-7, 1e-9) for moment in moments], axis=0)
    return points.assign(proportion=points.kind.isin(PROPORTIONS) | zero_one)


def _usual_sd(series: pd.DataFrame, variables: pd.DataFrame) -> pd.Series:
    """The variable's SD without outliers."""
    real = series[(series.dataset == REAL) & (series.covariate == ALL)].groupby("variable")
    # Values between `low` and `high` cannot spread more than this, but those of a sparse variable lie above `high`.
    is_dense = (real.nonzero.sum() >= _SPARSE * real.patients.sum()).reindex(variables.index, fill_value=False)
    width = np.fmin(variables.high - variables.low, variables.observed_high - variables.observed_low)
    return np.fmin(variables.sd, (width / 2).where(is_dense))


def measures(points: pd.DataFrame, datasets: pd.DataFrame, policy: Policy) -> np.ndarray:
    """Each point as a cell for `pooling`."""
    patients, value, proportion = points.patients.fillna(0), points.value, points.proportion
    total = (value * patients).abs().fillna(0)
    numerator = total.round(6)  # it differs from `nonzero` under weights
    small_split = ~policy.allows(numerator) | ~policy.allows(patients - numerator)
    cells = pooling.plain_counts(patients.to_numpy())
    cells[:, NONZERO] = points.nonzero.fillna(0)
    cells[:, ZERO] = (patients - points.nonzero).where(proportion)
    cells[:, TOTAL] = total
    cells[:, TOP_TWO] = np.where(proportion, 0, total * points.dominance.fillna(1))
    # A lone patient's wild value leaves no trace in the SD of that patient's own cell.
    stray = (value - _typical(points, "value")).where(policy.is_small(patients), 0)
    cells[:, SQUARES] = (patients * (points.sd**2 + stray**2)).mask(proportion).fillna(0)
    cells[:, ROOM] = (patients * (WIDEST * _expected_sd(points, datasets)) ** 2).fillna(0)
    uniform = _is_nearly_constant(points, policy)
    cells[:, BARRED] = value.isna() | points.nonzero.isna() | np.where(proportion, small_split, uniform)
    return cells


def _typical(points: pd.DataFrame, column: str) -> pd.Series:
    """The median over the steps of the whole population, in each point's own dataset and variable."""
    return points[column].where(points.covariate == ALL).groupby([points.dataset, points.variable]).transform("median")


def _expected_sd(points: pd.DataFrame, datasets: pd.DataFrame) -> pd.Series:
    """The SD that a point may have without any outlier."""
    # Costs spread in proportion to their mean. One patient can raise a mean by no more than its standard error.
    others_mean = points.value - points.sd / np.sqrt(points.patients)
    growth = (others_mean / _typical(points, "value")).where(points.low >= 0).replace(np.inf, np.nan)
    expected = points.usual_sd * np.fmax(growth, 1)
    # A generator may be too noisy throughout. That is nobody's value, unless there is a real outlier to copy.
    whole = points[(points.dataset == REAL) & (points.covariate == ALL)]
    wild = whole.variable[whole.sd > WIDEST * whole.usual_sd]
    invented = points.dataset.isin(datasets.dataset[datasets.role == "synthetic"]) & ~points.variable.isin(wild)
    return expected.mask(invented, np.fmax(expected, _typical(points, "sd")))


def _is_nearly_constant(points: pd.DataFrame, policy: Policy) -> pd.Series:
    """All but a few patients share one value, so that the mean gives away both that value and the exceptions."""
    patients, total = points.patients, points.value * points.patients
    flat = points.sd <= np.fmax(NARROWEST * points.usual_sd, 1e-6 * points.value.abs())
    # Among whole numbers, k exceptions leave squared deviations that add up to at least k (1 - k / n).
    whole = ((total - total.round()).abs() < 1e-6).groupby([points.dataset, points.variable]).transform("all")
    few = np.minimum(policy.threshold - 1, patients / 2)
    few_exceptions = (whole | (points.kind == "count")) & (patients * points.sd**2 <= few * (1 - few / patients) + 1e-6)
    return flat | few_exceptions | (off_bound(points) < FEWEST_OFF_BOUND)


def off_bound(points: pd.DataFrame) -> pd.Series:
    """How many patients, at least, are not at the variable's floor or ceiling. Those not at 0 are counted exactly."""
    gaps = [(points.value - points[bound].where(points[bound] != 0)) ** 2 for bound in _BOUNDS]
    nearest = pd.Series(np.fmin.reduce(gaps), points.index)
    return points.patients * nearest / (nearest + points.sd**2)  # by Cauchy-Schwarz
