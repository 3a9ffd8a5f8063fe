"""What is new, fixed and worse since an earlier run."""

import pandas as pd

from fidspark.tables import DIFFERS, MATCHES, Tables, table

NEW, WORSE, FIXED = "new", "worse", "fixed"
_SUBJECT = ["dataset", "check", "variable", "covariate"]
_FINDING = [*_SUBJECT, "level"]
_GROWTH = 1.1  # with millions of patients the intervals are so narrow that any drift would leave them


def changes(tables: Tables, previous_findings: pd.DataFrame) -> pd.DataFrame:
    """The `changes` table. Losing the power to see a fault, or no longer looking for it, does not count as a fix."""
    datasets = tables["datasets"]
    compared = datasets["dataset"][datasets["role"] != "baseline"]
    now, before = (_worst(found[found["dataset"].isin(compared)]) for found in (tables["findings"], previous_findings))
    if now.empty and before.empty:  # pandas cannot merge two empty frames on several text columns
        return table("changes", [])
    both = now.merge(before, how="outer", on=_FINDING, suffixes=("", "_before"))
    still_checked = both[_SUBJECT].merge(now[_SUBJECT].drop_duplicates(), how="left", indicator=True)["_merge"]

    differs, differed = both["verdict"] == DIFFERS, both["verdict_before"] == DIFFERS
    shrank = (both["effect"] <= both["tolerance"]) & (both["effect"] < both["effect_low_before"])
    vanished = both["verdict"].isna() & (both["check"] == "mix") & (still_checked == "both")  # an invented level
    grew = (both["effect_low"] > both["effect_high_before"]) & (both["effect"] > _GROWTH * both["effect_before"])

    both["previous_effect"] = both["effect_before"]
    fixed = differed & ~differs & ((both["verdict"] == MATCHES) | shrank | vanished)
    parts = [
        both[differs & ~differed].assign(change=NEW),
        both[differs & differed & grew].assign(change=WORSE),
        both[fixed].assign(change=FIXED, summary=both["summary_before"][fixed]),
    ]
    return table("changes", [part.sort_values(["dataset", "severity"], ascending=[True, False]) for part in parts])


def _worst(findings: pd.DataFrame) -> pd.DataFrame:
    """One row for each place. An effect that has no interval is exact."""
    effect = findings["effect"]
    filled = findings.assign(
        effect_low=findings["effect_low"].fillna(effect),
        effect_high=findings["effect_high"].fillna(effect),
        severity=effect / findings["tolerance"],
        differs=findings["verdict"] == DIFFERS,
    )
    return filled.sort_values(["differs", "severity"], ascending=False, kind="stable").drop_duplicates(_FINDING)
