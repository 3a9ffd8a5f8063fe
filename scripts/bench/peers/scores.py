"""The scores, from the small aggregated frames that both peers end with."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fidspark.demo.clinic import VARIABLES

COVARIATES = ["(all)", "sex", "age", "region"]
AGE_BINS, AGE_LEVELS = [-np.inf, 40, 65, np.inf], ["<40", "40-<65", "65+"]
LEVEL = ["covariate", "level"]
MIN_PATIENTS = 10


def scores(series: pd.DataFrame, means: pd.DataFrame) -> pd.DataFrame:
    """`series` has a row for each dataset, level and month, and `means` one for each dataset and level."""
    return pd.DataFrame(
        [*_series_scores(series), *_patient_scores(means)], columns=["metric", "variable", *LEVEL, "value"]
    )


def _series_scores(series: pd.DataFrame) -> Iterator[tuple]:
    for level, points in series[series["patients"] >= MIN_PATIENTS].groupby(LEVEL):
        sides = points.pivot(index="month", columns="dataset", values=VARIABLES).dropna()
        if not {"real", "synthetic"} <= set(points["dataset"]):
            continue
        for name in VARIABLES:
            x, y = sides[name, "real"].to_numpy(), sides[name, "synthetic"].to_numpy()
            dx, dy = np.diff(x), np.diff(y)
            constant = np.ptp(x) == 0 or np.ptp(y) == 0
            yield "rmse", name, *level, 1 / (1 + np.sqrt(np.mean((x - y) ** 2)))
            yield "pearson", name, *level, np.nan if constant else (np.corrcoef(x, y)[0, 1] + 1) / 2
            yield "ds", name, *level, np.mean(dx.round(10) * dy.round(10) >= 0)
            yield "sts", name, *level, 1 / (1 + np.linalg.norm((dy - dx) / np.diff(sides.index)))


def _patient_scores(means: pd.DataFrame) -> Iterator[tuple]:
    for _, row in means[means["dataset"] == "synthetic"].iterrows():
        for metric in ("sampen", "slope"):
            for name in VARIABLES:
                yield metric, name, *row[LEVEL], row[f"{metric}_{name}"]
