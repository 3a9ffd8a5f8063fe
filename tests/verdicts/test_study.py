"""A small run of the accuracy study. The limits leave room for chance at these numbers of audits."""

import pytest

from scripts import study

pytestmark = pytest.mark.slow


def test_false_alarms_are_rare_and_the_bands_cover():
    alarms, bands = (table.frame for table in study.false_alarms(20, sizes=[(100, 1_000, 1), (1_000, 300, 1)]))
    assert alarms["`differs` %"].iloc[-1] <= 5 / 40  # at a true 5%, more happens once in 70 studies
    covered = (bands["Inside the band %"] * bands["Scores"]).sum() / bands["Scores"].sum()
    assert 0.93 < covered < 0.98


def test_a_fault_just_above_tolerance_seldom_matches():
    [table] = study.false_comfort(2)
    assert table.frame["Finding matches %"].mean() <= 3 / 18


def test_every_fault_is_named():
    [table] = study.power(1)
    assert table.frame["Fault"][table.frame["Named %"] < 1].tolist() == []


def test_dynamics_catches_what_the_series_scores_miss():
    [table] = study.sparse_claims(1)
    rows = table.frame.set_index("Dataset")
    assert rows["`dynamics` differs %"].to_dict() == {"faithful": 0, "permute-90": 1}
    scores = rows[[f"`{metric}`" for metric in study.SERIES_METRICS]]
    assert (scores.loc["permute-90"] > scores.loc["faithful"] - 0.1).all()
