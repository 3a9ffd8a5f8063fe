"""Series scores from the released points. Where those rest on rounded counts, exact scores would undo the rounding."""

import numpy as np
import pandas as pd

from fidspark.report.view import WHERE
from fidspark.tables import MEAN, REAL

SERIES = ["dataset", *WHERE]
RESCORED = ["rmse", "pearson", "ds", "sts"]


def rescore(scores: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """The value and band of each row of `scores`, given the released `points` that were scored."""
    pairs = points[points.dataset != REAL].merge(points[points.dataset == REAL], on=[*WHERE, "step"])
    pairs = pairs.rename(columns={"dataset_x": "dataset"}).sort_values("step")
    found = _scores(pairs).reindex(pd.MultiIndex.from_frame(scores[SERIES]))
    own = found[RESCORED].to_numpy(float)[np.arange(len(scores)), pd.Index(RESCORED).get_indexer(scores.metric)]
    rows = scores.assign(value=np.where(scores.value.notna(), own, np.nan), fewest=found.fewest.to_numpy(float))
    levels = rows.groupby(["dataset", "metric", *WHERE[:2]])
    averaged = rows.level == MEAN
    value = rows.value.mask(averaged, levels.value.transform("mean"))
    fewest = rows.fewest.mask(averaged, levels.fewest.transform("min"))
    # A band's ends are fractions of the exact number of patients, so they move outwards to a coarser grid.
    grid = 10 ** np.floor(np.log10(fewest))
    low, high = np.floor(rows.noise_low * grid) / grid, np.ceil(rows.noise_high * grid) / grid
    return pd.DataFrame({"value": value, "noise_low": low, "noise_high": high})


def _scores(pairs: pd.DataFrame) -> pd.DataFrame:
    """The formulas of docs/methods.md, for every series at once."""
    by_series = pairs.groupby(SERIES)
    dx, dy, dt = (by_series[name].diff() for name in ("value_x", "value_y", "step"))
    cx, cy = ((pairs[name] - by_series[name].transform("mean")).round(12) for name in ("value_x", "value_y"))
    terms = pairs[SERIES].assign(
        steps=1,
        gap=(pairs.value_x - pairs.value_y) ** 2,
        slope_gap=((dx - dy) / dt) ** 2,
        agree=dx * dy >= 0,
        xx=cx * cx,
        xy=cx * cy,
        yy=cy * cy,
    )
    sums = terms.groupby(SERIES).sum().astype(float)
    return pd.DataFrame(
        {
            "rmse": 1 / (1 + np.sqrt(sums.gap / sums.steps)),
            "pearson": (1 + sums.xy / np.sqrt(sums.xx * sums.yy)) / 2,
            "ds": sums.agree / (sums.steps - 1),
            "sts": 1 / (1 + np.sqrt(sums.slope_gap)),
            "fewest": by_series[["patients_x", "patients_y"]].min().min(axis=1),
        }
    )
