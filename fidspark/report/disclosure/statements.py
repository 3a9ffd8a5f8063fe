"""Scores and findings. Each is released only if it is on a list here and the cells that it rests on were released."""

from typing import Any

import numpy as np
import pandas as pd

from fidspark.report.disclosure.digits import significant
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.points import WIDEST
from fidspark.report.disclosure.rescoring import RESCORED, rescore
from fidspark.report.policy import Policy
from fidspark.report.view import SERIES_METRICS, WHERE
from fidspark.tables import ALL, COHORT, DIFFERS, MEAN, REAL, Tables

TRAJECTORY_METRICS = ("sampen", "sampen_undefined", "sampen_pooled", "slope", "slope_sign", "curvature", "dtw_mean")
SERIES_CHECKS = ("series", "spread")
TRAJECTORY_CHECKS = ("entropy", "trend", "dtw", "clusters", "dynamics", "correlation", "visits")
CHECKS = (*SERIES_CHECKS, *TRAJECTORY_CHECKS, "validity", "mix", "copies")
SCORE_NUMBERS = ["value", "reference", "noise_low", "noise_high"]
FEW_STEPS = 3  # over so few, the mean of a flag's slopes or distances is a sum of a few exact counts


class Support:
    """What was released of each series, for asking whether a statement rests on it."""

    def __init__(
        self,
        tables: Tables,
        series: pd.DataFrame,
        shown: pd.Series,
        levels: pd.DataFrame,
        min_patients: int,
        policy: Policy,
    ) -> None:
        key = ["dataset", *WHERE]
        self._sizes = tables["datasets"].set_index("dataset").patients
        self._hidden_levels = set(levels[levels.suppressed].groupby(["dataset", "covariate", "level"]).indices)
        # The variables whose released points come from rounded counts.
        self.rounded = set(series.variable[(series.proportion & (series.nonzero > 0)) | (series.kind == "count")])
        steps = series[shown].groupby("variable").step.nunique()
        self.brief = self.rounded & set(steps.index[steps <= FEW_STEPS])
        self._with_outliers = _with_outliers(series)
        self._policy = policy
        gaps = series[~shown & (series.patients >= min_patients)]
        self._gaps = {at: gaps.step.to_numpy()[rows] for at, rows in gaps.groupby(key).indices.items()}
        crowded_gaps = gaps[gaps.patients >= policy.threshold]
        self._troubled = set(crowded_gaps.groupby(key).indices)
        self._seen = set(series[shown & (series.nonzero > 0)].groupby(key).indices)
        self._present = set(series[series.nonzero > 0].groupby(key).indices)

    def is_complete(self, row: Any, first: float = np.nan, last: float = np.nan) -> bool:
        """Every scored point was released on both sides, from `first` to `last` if they are given."""
        gaps = (self._gaps[at] for at in _sides(row, row.variable) if at in self._gaps)
        return all(((steps < first) | (steps > last)).all() for steps in gaps)

    def is_untroubled(self, row: Any) -> bool:
        """No point was hidden for a small numerator or a dominant patient, and no outlier could drive a mean."""
        sides = _sides(row, row.variable)
        return self._troubled.isdisjoint(sides) and self._with_outliers.isdisjoint(side[:2] for side in sides)

    def is_seen(self, row: Any, variable: str | None) -> bool:
        """On each side that has the variable at all, enough patients have it for some point to be released."""
        return all(at in self._seen or at not in self._present for at in _sides(row, variable))

    def shows_level(self, rows: pd.DataFrame) -> np.ndarray:
        """The level is hidden on neither side. Any statement about a hidden level would give its size."""
        places = zip(rows.dataset, rows.covariate, rows.level, strict=True)
        hidden = self._hidden_levels
        return np.array([place not in hidden and (REAL, *place[1:]) not in hidden for place in places], bool)

    def leaves_crowd(self, scores: pd.DataFrame) -> np.ndarray:
        """A cohort is not within a few patients of the whole dataset, or of another group with the same score."""
        cohorts, near = scores[scores.covariate == COHORT], set[int]()
        groups = scores[scores.covariate.isin([ALL, COHORT])]
        pairs = cohorts.reset_index().merge(groups, on=["dataset", "metric", "variable"], suffixes=("", "_other"))
        totals = {"n_real": self._sizes.get(REAL, np.nan), "n_dataset": self._sizes.reindex(pairs.dataset).to_numpy()}
        for size, total in totals.items():
            for other in (total, pairs[f"{size}_other"]):
                near.update(pairs["index"][self._policy.is_small(abs(pairs[size] - other))])
        return ~scores.index.isin(near)

    def has_crowd(self, rows: pd.DataFrame) -> np.ndarray:
        """Both sides' sizes are known and not small."""
        sizes = rows[["n_real", "n_dataset"]].to_numpy(float)
        return ~(np.isnan(sizes) | self._policy.is_small(sizes)).any(axis=1)

    def smallest(self, rows: pd.DataFrame) -> np.ndarray:
        sizes = rows[["n_real", "n_dataset"]].astype(float)
        return self._policy.rounded(sizes.where(sizes > 0).min(axis=1))


def _with_outliers(series: pd.DataFrame) -> set[tuple[str, str]]:
    """The datasets and variables in which one step strays further than all steps together usually do."""
    points = series[series.covariate == ALL]
    by_series = points.groupby(["dataset", "variable"])
    squares = points.patients * (points.sd.fillna(0) ** 2 + (points.value - by_series.value.transform("median")) ** 2)
    stray = points[squares > by_series.patients.transform("sum") * (WIDEST * points.usual_sd) ** 2]
    return {(row.dataset, name) for row in stray.itertuples() for name in (row.variable, ALL)}


def _sides(row: Any, variable: str | None) -> list[tuple[str | None, ...]]:
    return [(dataset, variable, row.covariate, row.level) for dataset in (REAL, row.dataset)]


def release_scores(
    scores: pd.DataFrame, released: Tables, scored: pd.DataFrame, support: Support, names: Names
) -> pd.DataFrame:
    """`scored` has the released values of the points that have enough patients to be scored."""
    of_trajectories = scores.metric.isin([*TRAJECTORY_METRICS, "cluster_balance"])
    listed = scores.metric.isin(SERIES_METRICS) | (of_trajectories & scores.covariate.isin([ALL, COHORT]))
    scores = scores[listed]
    whole_clusters = ~released["clusters"].groupby(["dataset", "variable"]).suppressed.any()
    entropies = released["distributions"].query("metric == 'sampen'")
    with_a_value = entropies[(entropies.low.notna() | entropies.high.notna()) & ~entropies.suppressed]
    defined, undefined = set(with_a_value.groupby(["dataset", "variable"]).indices), _undefined_shares(entropies)

    def rests_on_released(row: Any) -> bool:
        if row.metric in SERIES_METRICS:
            return support.is_complete(row)
        if row.metric == "cluster_balance":
            return bool(whole_clusters.get((row.dataset, row.variable), False))
        if row.metric.startswith("sampen"):
            needed = undefined if row.metric == "sampen_undefined" else defined
            return all((dataset, row.variable) in needed for dataset in (REAL, row.dataset))
        return row.variable not in support.brief and support.is_untroubled(row) and support.is_seen(row, row.variable)

    named, averaged = names.cover(scores), scores.level == MEAN
    shown = pd.Series([rests_on_released(row) for row in scores.itertuples()], scores.index, bool)
    shown &= named & (support.has_crowd(scores) | averaged) & support.shows_level(scores) & support.leaves_crowd(scores)
    # A mean over levels, less the levels that are shown, would give the others.
    parts_shown = shown | averaged | scores.value.isna()
    shown &= ~averaged | parts_shown.groupby([scores[key] for key in ("dataset", "metric", *WHERE[:2])]).transform(
        "all"
    )

    rows = scores[["dataset", "metric", *WHERE, *SCORE_NUMBERS]].copy()
    exact = shown & scores.metric.isin(RESCORED) & scores.variable.isin(support.rounded)
    if exact.any():
        coarse = rescore(scores[exact], scored[scored.variable.isin(support.rounded)])
        rows.loc[exact, coarse.columns] = coarse
    rows[SCORE_NUMBERS] = significant(rows[SCORE_NUMBERS], 3)
    is_share = rows.metric == "sampen_undefined"
    for column, datasets in (("value", rows.dataset), ("reference", pd.Series(REAL, rows.index))):
        keys = zip(datasets[is_share], rows.variable[is_share], strict=True)
        rows.loc[is_share, column] = np.array([undefined.get(key, np.nan) for key in keys], float)
    rows.loc[is_share, ["noise_low", "noise_high"]] = np.nan
    rows["fewest_patients"] = support.smallest(scores)
    rows.loc[~shown, [*SCORE_NUMBERS, "fewest_patients"]] = np.nan
    return rows.assign(blind=scores.blind, suppressed=~shown)[named]


def _undefined_shares(entropies: pd.DataFrame) -> dict[tuple[str, str], float]:
    """The share of undefined entropies, from the rounded histograms that show it."""
    shares = {}
    for key, bins in entropies.groupby(["dataset", "variable"]):
        undefined = bins.patients.iloc[-1]
        if not np.isnan(undefined) and bins.patients.iloc[:-1].sum() > 0:
            shares[key] = round(undefined / bins.patients.sum(), 3)
    return shares


def release_findings(findings: pd.DataFrame, support: Support, names: Names) -> pd.DataFrame:
    """Verdicts and sentences without numbers. An effect is kept only where the released series show it anyway.

    The rows keep their index. A sentence names nothing but its row's variable, level and partner.
    """
    findings = findings[findings.check.isin(CHECKS) & findings.verdict.notna() & names.cover(findings)]

    def rests_on_released(row: Any) -> bool:
        if row.check in SERIES_CHECKS:
            return support.is_complete(row, row.first_step, row.last_step)
        if row.check in TRAJECTORY_CHECKS:
            return support.is_seen(row, row.variable) and support.is_seen(row, row.partner)
        return True

    shown = np.array([rests_on_released(row) for row in findings.itertuples()], bool)
    shown &= support.has_crowd(findings) & support.shows_level(findings)
    has_effect = shown & (findings.check == "series") & (findings.measure == "mean")
    has_effect &= ~findings.variable.isin(support.rounded)
    has_steps = shown & findings.check.isin(SERIES_CHECKS)
    rows = findings[["dataset", "check", *WHERE]].assign(
        verdict=findings.verdict.where(shown),
        summary=findings.claim.where(shown),
        measure=findings.measure.where(shown & (findings.verdict == DIFFERS)),
        effect=np.where(has_effect, significant(findings.effect, 2), np.nan),
        tolerance=findings.tolerance.where(has_effect),
        first_step=findings.first_step.where(has_steps),
        last_step=findings.last_step.where(has_steps),
        fewest_patients=np.where(shown, support.smallest(findings), np.nan),
        cause=findings.cause.where(shown),
        suppressed=~shown,
    )
    # Where a cause's headline is suppressed, the next of its findings stands for it.
    ranked = rows.assign(headline=findings.headline.eq(True)).dropna(subset="cause")
    leading = ranked.sort_values("headline", ascending=False, kind="stable").drop_duplicates(["dataset", "cause"])
    # The original order is by severity, which would give away the verdict of a suppressed row.
    return rows.assign(headline=rows.index.isin(leading.index)).sort_values(
        ["dataset", "check", *WHERE, "suppressed"], key=_in_listed_order
    )


def _in_listed_order(column: pd.Series) -> pd.Series:
    return column.map(CHECKS.index) if column.name == "check" else column
