"""One fault shows in many findings. This groups them, and picks the one that says it best."""

import numpy as np
import pandas as pd

from fidspark.metrics import METRICS
from fidspark.metrics.spread import ROBUST_SD
from fidspark.tables import ALL, DIFFERS

_WHOLE_POPULATION_FIRST = 1.1  # a level is named only if its evidence is this much stronger than everyone's
# These explain the others more often than the reverse. The rest of `spread` moves with the mean too.
_PLAIN_CHECKS = {"validity": 3, "trend": 1.55, "series": 1.5, "visits": 1.5, "spread": 1.1}
_PLAIN_MEASURES = {ROBUST_SD: 1.6}
_SEPARATE = 0.6  # a check that fires elsewhere with this share of the leader's evidence is a cause of its own
_WIDESPREAD = 3  # the same finding in so many variables has one cause


def find_causes(findings: pd.DataFrame) -> pd.DataFrame:
    """Fills in `cause` and `headline`."""
    findings = findings.assign(cause=np.nan, headline=False)
    for _, differing in findings[findings["verdict"] == DIFFERS].groupby("dataset"):
        leader = _leaders(differing)
        heads = differing.loc[leader.unique()]
        severity = (heads["effect"] / heads["tolerance"]).where(heads["check"] != "copies", np.inf)
        order = severity.sort_values(ascending=False, kind="stable").index
        findings.loc[leader.index, "cause"] = leader.map(dict(zip(order, range(1, len(order) + 1), strict=True)))
        findings.loc[order, "headline"] = True
    return findings


def _leaders(differing: pd.DataFrame) -> pd.Series:
    """For each finding, the index of the one that stands for it."""
    derived = differing["check"].isin([metric.name for metric in METRICS if getattr(metric, "derived", False)])
    evidence = differing["z"] * np.where(differing["covariate"] == ALL, _WHOLE_POPULATION_FIRST, 1)
    evidence *= differing["measure"].map(_PLAIN_MEASURES).fillna(differing["check"].map(_PLAIN_CHECKS)).fillna(1)
    ranked = differing.assign(derived=derived, evidence=evidence)
    ranked = ranked.sort_values(["derived", "evidence"], ascending=[True, False], kind="stable")

    # A fault in one level is diluted in the whole population and in other covariates' levels: its strongest place
    # speaks for each check of each variable.
    ranked["speaker"] = ranked.index.to_series().groupby([ranked["variable"], ranked["check"]]).transform("first")
    speakers = ranked.loc[ranked["speaker"].unique()].to_dict("index")
    heads: list[int] = []
    leader = {}
    for index, finding in speakers.items():
        leader[index] = next((head for head in heads if _explains(speakers[head], finding)), index)
        heads += [index] * (leader[index] == index)

    alike = ranked.loc[heads].groupby(["check", "measure", "covariate", "level"], sort=False).groups
    widespread = {head: group[0] for group in alike.values() if len(group) >= _WIDESPREAD for head in group}
    return ranked["speaker"].map(leader).map(lambda head: widespread.get(head, head))


def _explains(head: dict, finding: dict) -> bool:
    if {head["check"], finding["check"]} & {"copies", "mix"}:
        return head["check"] == "mix" and finding["check"] not in ("copies", "validity") and _is_weaker(head, finding)
    if head["variable"] == finding["variable"] and not (finding["derived"] and finding["variable"] == ALL):
        same_place = (head["covariate"], head["level"]) == (finding["covariate"], finding["level"])
        return same_place or finding["derived"] or finding["evidence"] < _SEPARATE * head["evidence"]
    if finding["check"] == "correlation":
        return finding["partner"] == head["variable"]
    if finding["derived"] and finding["variable"] == ALL:
        return True
    # Other visits make other trajectories.
    about_visits = head["check"] == "visits" and head["variable"] == ALL
    return about_visits and (finding["derived"] or finding["check"] in ("trend", "dynamics", "visits"))


def _is_weaker(head: dict, finding: dict) -> bool:
    """Another mix of levels moves everything but those levels themselves, a little."""
    return finding["covariate"] != head["covariate"] and finding["evidence"] < _SEPARATE * head["evidence"] / 2
