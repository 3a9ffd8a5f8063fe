"""What the findings and scores say about each dataset as a whole."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fidspark.batch.baselines import is_destructive
from fidspark.metrics import METRICS
from fidspark.phrases import number
from fidspark.spec.analysis import Ranking
from fidspark.tables import ALL, DIFFERS, MATCHES, UNCLEAR

_SUSPECT_Z = 2.5  # copies that are too few to prove still bar a recommendation
_BLIND = 0.5  # a check that could have missed this share of copies has not been made
_SCORE = ["metric", "variable", "covariate", "level"]


def summarise(
    findings: pd.DataFrame, roles: Mapping[str, str], sizes: Mapping[str, int], weights: Ranking
) -> pd.DataFrame:
    """The `datasets` table."""
    by_dataset = dict(list(findings.groupby("dataset")))
    rows = [
        {"dataset": name, "role": role, "patients": sizes[name]}
        | (_judge(by_dataset[name]) if name in by_dataset else {})
        for name, role in roles.items()
    ]
    datasets = pd.DataFrame(rows)
    if not by_dataset:
        return datasets
    rivals = datasets[datasets["role"] == "synthetic"].dropna(subset="verdict")
    weight = pd.Series(weights.model_dump())
    ranks = rivals.reindex(columns=weight.index).astype(float).rank(na_option="bottom")
    order = rivals.assign(differs=rivals["verdict"] == DIFFERS, mean_rank=ranks @ weight)
    order = order.sort_values(["copies", "differs", "mean_rank", "overall"], kind="stable")
    datasets["rank"] = pd.Series(np.arange(1, len(order) + 1), order.index)
    # Nothing is recommended unless it was checked for copies.
    is_clean = datasets["checked_for_copies"].eq(True) & datasets["copies"].eq(False)
    # A lone dataset that differs is the best of nothing.
    is_a_choice = (datasets["verdict"] != DIFFERS) | (len(rivals) > 1)
    datasets["recommended"] = (datasets["rank"] == 1) & is_clean & is_a_choice
    return datasets


def _judge(findings: pd.DataFrame) -> dict[str, Any]:
    findings = findings.assign(multiple=findings["effect"] / findings["tolerance"])
    aspects = {metric.name: metric.aspect for metric in METRICS if hasattr(metric, "aspect")}
    copies = findings[findings["check"] == "copies"]
    suspect = (copies["verdict"] == DIFFERS) | ((copies["multiple"] > 1) & (copies["z"] > _SUSPECT_Z))
    verdict, summary = _verdict(findings)
    return {
        "verdict": verdict,
        "summary": summary,
        "copies": bool(suspect.any()),
        "checked_for_copies": bool((copies["effect_high"] < _BLIND).any()),
        "overall": findings["multiple"].mean(),
        **findings["multiple"].groupby(findings["check"].map(aspects)).mean(),
    }


def _verdict(findings: pd.DataFrame) -> tuple[str, str]:
    headlines = findings[findings["headline"]].sort_values("cause")
    if len(headlines):
        checks = ", ".join(dict.fromkeys(headlines["check"]))
        return DIFFERS, f"Differs from the real data, beyond both chance and tolerance, chiefly in {checks}."
    # A check applies where there was something to test.
    whole = findings[(findings["covariate"] == ALL) & findings["effect"].notna()]
    about_values = whole[whole["check"] != "copies"]
    if len(about_values) == 0 and (len(whole) == 0 or findings["check"].nunique() > 1):
        return UNCLEAR, "There are too few patients to test anything."
    open_ = whole[(whole["verdict"] == UNCLEAR) & whole["decided"]]
    if not len(open_):
        return MATCHES, "Within tolerance on every check of the whole population, and no subgroup differs."
    reach = (open_["effect_high"] / open_["tolerance"]).sort_values()
    widest = open_.loc[reach.index[-1]]
    where = widest["check"] + (f" of {widest['variable']}" if widest["variable"] != ALL else "")
    return UNCLEAR, (
        f"No difference was found, but {len(open_)} of {len(whole)} checks of the whole population lacked patients: "
        f"a difference of up to {number(reach.iloc[-1], 2)} times the tolerance ({where}) could have gone unseen."
    )


def mark_blind(scores: pd.DataFrame, roles: Mapping[str, str]) -> pd.DataFrame:
    """Marks the scores on which no destructive baseline does worse than chance would."""
    destructive = [name for name, role in roles.items() if role == "baseline" and is_destructive(name)]
    own = scores[scores["dataset"].isin(destructive) & scores["value"].notna() & scores["noise_low"].notna()]
    if not len(own):
        return scores
    value, slack = own["value"], 1e-9 * own["value"].abs()
    worse = (value + slack < own[["noise_low", "reference"]].min(axis=1)) | (
        value - slack > own[["noise_high", "reference"]].max(axis=1)
    )
    blind = ~own.assign(blind=worse).groupby(_SCORE)["blind"].any()
    return scores.drop(columns="blind").join(blind, on=_SCORE)
