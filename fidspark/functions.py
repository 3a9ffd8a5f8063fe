"""Pandas UDFs over array columns, for your own Spark pipelines. They run the audit's kernels, a batch at a time.

Each takes columns, or their names, holding one trajectory a row as an array of numbers in time order. Nulls, NaN and
infinities inside an array are left out, and an undefined result is null. Executors need fidspark installed.

    from fidspark.functions import dtw, sample_entropy

    patients.select(sample_entropy("heartrate"), dtw("heartrate", "synthetic_heartrate", window=3))
"""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DoubleType

from fidspark.kernels import entropy, trend
from fidspark.kernels.dtw import paired
from fidspark.kernels.ragged import Ragged, offsets_of

__all__ = ["dtw", "sample_entropy", "trend_slope"]


def sample_entropy(col: Column | str, m: int = 2, r: float = 0.3) -> Column:
    """Sample entropy with templates of `m` steps and a tolerance of `r` population SDs of the trajectory.

    It is 0 for a constant trajectory, and null with fewer than m + 2 values or no match of m + 1 steps.
    """
    if not isinstance(m, Integral) or not 1 <= m <= entropy.LONGEST_TEMPLATE:
        raise ValueError(f"m must be a whole number from 1 to {entropy.LONGEST_TEMPLATE}, not {m!r}")
    if not isinstance(r, Real) or not 0 < r < math.inf:
        raise ValueError(f"r must be a number above 0, not {r!r}")

    def sample_entropy(arrays: pd.Series) -> pd.Series:
        return _column(entropy.sample_entropy(*entropy.match_counts(_trajectories(arrays), m, r)))

    return _apply(sample_entropy, col)


def dtw(a: Column | str, b: Column | str, window: int | None = None, cost: str = "squared") -> Column:
    """The DTW distance between a row's two trajectories, which may differ in length. Null if either is empty.

    `cost="squared"` is tslearn's distance, the root of the summed squared differences; `"absolute"` sums absolute
    differences. `window` is the radius of a Sakoe-Chiba band.
    """
    if cost not in ("squared", "absolute"):
        raise ValueError(f'cost must be "squared" or "absolute", not {cost!r}')
    if window is not None and (not isinstance(window, Integral) or window < 0):
        raise ValueError(f"window must be a whole number, 0 or more, or None, not {window!r}")

    def dtw(left: pd.Series, right: pd.Series) -> pd.Series:
        rows = np.arange(len(left))
        return _column(paired(_trajectories(left), _trajectories(right), rows, rows, window, cost == "absolute"))

    return _apply(dtw, a, b)


def trend_slope(values: Column | str, steps: Column | str | None = None) -> Column:
    """The slope, in units per step, of a least-squares quadratic at the middle of the trajectory's span.

    `steps` holds a number for each value. Without it a value's step is its place in the array, so a null leaves a gap.
    Null with fewer than three distinct steps, or when the two arrays differ in length.
    """
    if steps is None:

        def trend_slope(arrays: pd.Series) -> pd.Series:
            x = _unpacked(arrays)
            return _slopes(x, np.arange(len(x.values), dtype=np.float64))  # a slope does not depend on the origin

        return _apply(trend_slope, values)

    def trend_slope_at(arrays: pd.Series, step_arrays: pd.Series) -> pd.Series:
        x, at = _unpacked(arrays), _unpacked(step_arrays)
        matching = x.lengths == at.lengths
        x, at = (_keep(side, np.repeat(matching, side.lengths)) for side in (x, at))
        return _slopes(x, at.values)

    return _apply(trend_slope_at, values, steps)


def _apply(function: Callable[..., pd.Series], *columns: Column | str) -> Column:
    # Made on each call, because only then is it known whether the session is classic or Connect.
    udf: Any = F.pandas_udf(function, DoubleType())  # type: ignore[call-overload]
    return udf(*[(F.col(name) if isinstance(name, str) else name).cast(ArrayType(DoubleType())) for name in columns])


def _unpacked(arrays: pd.Series) -> Ragged:
    """The arrays as they are, with NaN for a null element and nothing for a null array."""
    lists = pa.array(arrays.to_numpy(object), pa.large_list(pa.float64()), from_pandas=True)
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    return Ragged(lists.flatten().to_numpy(zero_copy_only=False), offsets_of(lengths))


def _keep(x: Ragged, kept: np.ndarray) -> Ragged:
    return x if kept.all() else Ragged(x.values[kept], offsets_of(kept)[x.offsets])


def _trajectories(arrays: pd.Series) -> Ragged:
    x = _unpacked(arrays)
    return _keep(x, np.isfinite(x.values))


def _slopes(x: Ragged, steps: np.ndarray) -> pd.Series:
    usable = np.isfinite(x.values) & np.isfinite(steps)
    return _column(trend.quadratic(steps[usable], _keep(x, usable))[0])


def _column(results: np.ndarray) -> pd.Series:
    return pd.Series(np.where(np.isfinite(results), results, np.nan))  # Spark reads pandas' NaN as null
