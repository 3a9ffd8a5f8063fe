"""Candidate findings into verdicts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fidspark.metrics.base import Columns
from fidspark.phrases import number
from fidspark.tables import DIFFERS, MATCHES, SCHEMAS, UNCLEAR, stack
from fidspark.verdicts.causes import find_causes
from fidspark.verdicts.sentences import subject

ALPHA = 0.05
KEY = ["dataset", "check", "variable", "covariate", "level"]
_NUMBERS = ["effect", "tolerance", "p_adjusted", "effect_low", "effect_high", "z", "statistic"]
_WORDED = ["verdict", "decided", "summary", "claim", "effect_high", "tolerance"]


def decide(candidates: Iterable[Columns], null: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """`null` has each dataset's largest statistic over every check, for each shuffle."""
    findings = stack([*SCHEMAS["findings"].names, "statistic", "alarm", "decided"], candidates)
    findings = findings.astype(dict.fromkeys(_NUMBERS, float) | {"alarm": bool, "decided": bool})
    for dataset, largest in null.items():
        own = (findings["dataset"] == dataset) & findings["statistic"].notna()
        # Shuffles that tie with the data differ from it only by single-precision rounding.
        smaller = np.searchsorted(np.sort(largest), findings.loc[own, "statistic"] * (1 - 1e-5) - 1e-6)
        findings.loc[own, "p_adjusted"] = (1 + len(largest) - smaller) / (1 + len(largest))

    findings = findings[~findings["alarm"] | (findings["p_adjusted"] < ALPHA)]
    findings = findings.sort_values("alarm", kind="stable").drop_duplicates(KEY, keep="last").sort_index()
    within = findings["decided"] & (findings["effect_high"] < findings["tolerance"])
    findings["verdict"] = np.select([findings["alarm"], within], [DIFFERS, MATCHES], UNCLEAR)
    words = [_words(finding) for finding in findings[[*KEY, *_WORDED]].to_dict("records")]
    findings["summary"], findings["claim"] = [own[0] for own in words], [own[1] for own in words]
    return find_causes(findings)


def _words(row: Mapping[Any, Any]) -> tuple[str, str]:
    """The summary and the claim."""
    if row["verdict"] == DIFFERS:
        summary, claim = row["summary"], row["claim"]
    elif row["verdict"] == MATCHES:
        claim = "within tolerance"
        summary = f"{claim}; at worst, {row['summary']}"
    elif row["decided"]:
        claim = "no difference was shown, but one above tolerance cannot be ruled out"
        reach = number(row["effect_high"] / row["tolerance"], 2)
        summary = f"unclear: a difference of up to {reach} times the tolerance could hide here; {row['summary']}"
    elif np.isfinite(row["tolerance"]):
        summary = claim = "no difference was shown; values this rare are left to the other checks"
    else:
        summary = claim = "too few patients or values to test"
    about = subject(row["variable"], row["covariate"], row["level"])
    return f"{about}: {summary}", f"{about}: {claim}"
