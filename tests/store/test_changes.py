import pandas as pd
import pytest

from fidspark.tables import table
from fidspark.verdicts.changes import changes
from fidspark.verdicts.gate import tripped_by

ROLES = {"gan": "synthetic", "holdout": "holdout", "random": "baseline"}


def datasets(*verdicts):
    return table("datasets", [{"dataset": list(ROLES), "role": list(ROLES.values()), "verdict": verdicts or None}])


def finding(verdict, effect, margin=0.02, **where):
    row = {"dataset": "gan", "check": "series", "variable": "sbp", "covariate": "sex", "level": "F", **where}
    row |= {"verdict": verdict, "effect": effect, "effect_low": effect - margin, "effect_high": effect + margin}
    return [row | {"tolerance": 0.1, "summary": f"effect {effect}"}]


def compare(before, now):
    return changes(
        {"datasets": datasets(), "findings": table("findings", [pd.DataFrame(now)])},
        table("findings", [pd.DataFrame(before)]),
    )


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        pytest.param(finding("matches", 0.01), finding("differs", 0.3), ["new"], id="appears"),
        pytest.param([], finding("differs", 0.3), ["new"], id="not checked before"),
        pytest.param(finding("differs", 0.3), finding("differs", 0.5), ["worse"], id="grows"),
        pytest.param(finding("differs", 0.3, 0.15), finding("differs", 0.5, 0.15), [], id="grows within noise"),
        pytest.param(finding("differs", 0.3, 0), finding("differs", 0.301, 0), [], id="grows by a trifle"),
        pytest.param(finding("differs", 0.3), finding("matches", 0.01), ["fixed"], id="goes"),
        pytest.param(finding("differs", 0.3), finding("unclear", 0.05, 0.1), ["fixed"], id="falls below tolerance"),
        pytest.param(finding("differs", 0.3), finding("unclear", 0.3, 0.4), [], id="too few patients now"),
        pytest.param(finding("differs", 0.3), finding("matches", 0, variable="hr"), [], id="no longer checked"),
        pytest.param([], finding("differs", 0.3, dataset="random"), [], id="baseline"),
        pytest.param([], [], [], id="nothing judged"),
        pytest.param(finding("differs", 0.3), [], [], id="nothing judged now"),
        pytest.param(
            finding("differs", 0.3, check="mix", level="X"),
            finding("matches", 0, check="mix"),
            ["fixed"],
            id="invented level goes",
        ),
    ],
)
def test_a_change_is_reported_only_on_evidence(before, now, expected):
    assert compare(before, now)["change"].tolist() == expected


def test_a_fix_says_what_was_wrong():
    row = compare(finding("differs", 0.3), finding("matches", 0.01)).iloc[0]
    assert (row["effect"], row["previous_effect"], row["summary"]) == (0.01, 0.3, "effect 0.3")


@pytest.mark.parametrize(
    ("verdict", "trips"), [("matches", []), ("unclear", ["unclear"]), ("differs", ["unclear", "differs"])]
)
def test_only_a_synthetic_dataset_trips_the_gate(verdict, trips):
    judged = datasets(verdict, "differs", "differs")
    for fail_on in (None, "unclear", "differs"):
        assert tripped_by(judged, fail_on) == (["gan"] if fail_on in trips else [])
