"""A metric's rows of the `scores` table, each with the band that chance alone would put it in."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from fidspark.metrics.base import Columns, Metric, Score, State
from fidspark.metrics.groups import NOISE_SHUFFLES, noise_range
from fidspark.tables import MEAN
from fidspark.verdicts.comparison import Comparison


def score_rows(metric: Metric, wanted: list[str], comparisons: Iterable[Comparison]) -> Columns:
    count = 0 if metric.setting.spec.checks == () else NOISE_SHUFFLES
    blocks: dict[str, list[dict[str, np.ndarray]]] = defaultdict(list)
    for comparison in comparisons:
        real, other = comparison.reshuffled(count, metric.score_terms)
        scores = metric.scores(real, other)
        for name in wanted:
            columns = _columns(scores[name], real, other, comparison, metric.scale.name)
            blocks[name].append({key: own[..., not comparison.is_first_block :] for key, own in columns.items()})
    rows = []
    for name, own in blocks.items():
        columns = _with_means(_join(own))
        gap, reference = columns.pop("gap"), columns["reference"]
        low, high = noise_range(gap) if count else (np.nan, np.nan)
        # The band is that of the gap to the reference, which is 1 for the scores that compare the two datasets.
        band = {"noise_low": reference + low, "noise_high": reference + high}
        rows.append(columns | band | {"metric": np.full(len(reference), name, object)})
    return _join(rows)


def _join(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]}


def _columns(score: Score, real: State, other: State, comparison: Comparison, variable: str) -> dict[str, np.ndarray]:
    def finite(values: np.ndarray | float) -> np.ndarray:
        return np.broadcast_to(np.where(np.isfinite(values), values, np.nan), score.value.shape)

    value, reference, dataset = finite(score.value), finite(score.reference), comparison.dataset
    reasons = [
        (other.everyone == 0, f"the level is missing from {dataset}"),
        (real.everyone == 0, f"the level is invented: it is in {dataset} and not in the real data"),
        (other.observed == 0, f"{variable} has no usable values in {dataset}"),
        (real.observed == 0, f"{variable} has no usable values in the real data"),
        *((where, why.replace("{dataset}", dataset)) for where, why in score.undefined),
        (True, "undefined on this data"),
    ]
    note = np.full(value.shape[1], None, object)
    for where, why in reversed(reasons):
        applies = np.broadcast_to(where, value.shape)[0]
        note[applies & np.isnan(reference[0])] = why if "real data" in why else f"in the real data, {why}"
        note[applies & np.isnan(value[0])] = why
    n_real, n_dataset = score.sizes or (real.observed, other.observed)
    return {
        "covariate": comparison.names[:, 0],
        "level": comparison.names[:, 1],
        "value": value[0],
        "reference": reference[0],
        "n_real": n_real[0],
        "n_dataset": n_dataset[0],
        "note": note,
        "distance": np.where(
            np.isnan(value[0]), np.nan, finite(np.nan if score.distance is None else score.distance)[0]
        ),
        "gap": (value - reference)[1:],
    }


def _with_means(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """After each covariate's levels, the plain mean over those of them that are defined on both sides."""
    covariates = columns["covariate"]
    parts = [{key: own[..., :1] for key, own in columns.items()}]
    for covariate in dict.fromkeys(covariates[1:]):
        levels = {key: own[..., covariates == covariate] for key, own in columns.items()}
        defined = ~np.isnan(levels["value"] + levels["reference"])
        note = f"the mean of {defined.sum()} of {len(defined)} levels" if defined.any() else "no level has a score"
        mean = {"covariate": [covariate], "level": [MEAN], "note": [None if defined.all() else note]}
        row = {key: np.array(own, object) for key, own in mean.items()}
        for key in ("n_real", "n_dataset"):
            row[key] = levels[key][defined].sum(keepdims=True)
        for key in ("value", "reference", "distance", "gap"):
            own = levels[key][..., defined]
            row[key] = np.nansum(own, -1, keepdims=True) / np.isfinite(own).sum(-1, keepdims=True)
        parts += [levels, row]
    return _join(parts)
