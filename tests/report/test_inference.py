"""Whole audits, in which a released number could be worked back to a few patients."""

import numpy as np
import pytest

from fidspark.report import disclose, first_screen, load_policy, release_files
from fidspark.report.charts.png import stand_ins, to_png
from fidspark.report.charts.shapes import Drawing, Text
from tests.report.made_up import audited, visits

CMS = load_policy("cms")


def released(real, other, **config):
    return disclose(*audited(real, other, **config), CMS).tables


def grouped(rows, first, name="C"):
    return rows.assign(g=np.select([rows.p < first, rows.p < 100, rows.p < 240], [name, "B", "A"], "Z"))


def test_nothing_is_said_of_a_level_that_hides_a_rare_one():
    tables = released(grouped(visits(0), 4), grouped(visits(1), 4), covariates=["g"], checks=["series", "dynamics"])
    for rows in (tables["scores"], tables["findings"]):
        assert rows[rows.level == "B"].suppressed.all()
        assert rows[rows.level == "B"].fewest_patients.isna().all()
        assert set(rows[rows.level == "A"].fewest_patients) == {240 - 100}


@pytest.mark.parametrize(("outside", "suppressed"), [(5, True), (50, False)])
def test_a_cohort_leaves_enough_patients_outside_it(outside, suppressed):
    real, other = visits(0, 150), visits(1, 150)
    real.loc[real.p < outside, "x"] = 59
    cohorts = {"cohorts": {"high": {"variable": "x", "above": 60}}}
    scores = released(real, other, metrics=["rmse", "dtw_mean"], dtw=cohorts)["scores"]
    assert list(scores.suppressed[scores.level == "high"]) == [suppressed]


@pytest.mark.parametrize(("patients", "steps"), [(300, [2]), (300, [0, 1, 2, 3]), (40, [0, 1, 2, 3])])
def test_an_extreme_value_cannot_be_read_from_a_mean_or_a_score(patients, steps):
    real = visits(0, patients)
    real.loc[(real.p == 5) & real.t.isin(steps), "x"] = 30 * patients  # a fifth of the sum, far from dominating it
    tables = released(real, visits(1))
    assert list(tables["series"].query("dataset == 'real' and suppressed").step) == steps
    assert tables["scores"].suppressed.all()
    assert not (tables["variables"].sd > 15).any()


def test_skewed_costs_and_a_noisy_generator_are_released():
    real, other = visits(0), visits(1)
    real["cost"], other["cost"] = np.random.default_rng(0).lognormal(5, 0.8, (2, len(real)))
    other["x"] = 120 + 3 * (other.x - 120)
    assert not released(real, other, variables=["x", "cost"])["series"].suppressed.any()


@pytest.mark.parametrize("declared", [{}, {"range": [3, 15]}, {"range": [0, 100]}])
def test_a_level_in_which_all_but_one_are_at_the_ceiling_is_hidden(declared):
    real = grouped(visits(0), 20)
    real["x"] = np.where(real.p < 20, 15.0, np.random.default_rng(0).integers(3, 16, len(real)))
    real.loc[real.p == 0, "x"] = 4
    points = released(real, real, covariates=["g"], variables={"x": declared})["series"]
    assert points[points.level == "C"].suppressed.all()
    assert not points[points.level == "Z"].suppressed.any()
    assert points.sd.isna().all()


@pytest.mark.parametrize(("exceptions", "suppressed"), [(3, True), (10, True), (11, False)])
def test_the_exceptions_to_a_constant_count_reach_the_threshold(exceptions, suppressed):
    real = visits(0, steps=1).assign(x=lambda rows: 1.0 + (rows.p < exceptions))
    assert set(released(real, real, variables={"x": {"kind": "count"}})["series"].suppressed) == {suppressed}


@pytest.mark.parametrize("kind", ["binary", "number"])
def test_scores_of_a_prevalence_come_from_its_rounded_counts(kind):
    real, other = visits(0, 100, 3), visits(1, 100, 3)
    real["x"], other["x"] = 1.0 * (real.p < 13 + 10 * real.t), 1.0 * (other.p < np.array([41, 59, 52])[other.t])
    tables = released(real, other, variables={"x": {"kind": kind}})
    x, y = np.array([0.15, 0.25, 0.35]), np.array([0.4, 0.6, 0.5])
    expected = {
        "rmse": 1 / (1 + np.sqrt(np.mean((x - y) ** 2))),
        "pearson": (1 + 0.5) / 2,
        "ds": 1 / 2,
        "sts": 1 / (1 + np.hypot(0.1, 0.2)),
    }
    assert tables["scores"].set_index("metric").value.to_dict() == pytest.approx(expected, abs=5e-4)
    assert tables["findings"].effect.isna().all()


def test_a_rare_name_does_not_decide_which_sentences_are_shown():
    other = visits(1).assign(x=lambda rows: rows.x + 9 * (rows.t >= 2))
    for name in ("2", "real"):
        found = released(grouped(visits(0), 4, name), grouped(other, 4, name), covariates=["g"])["findings"]
        assert list(found.verdict[found.level == "(all)"]) == ["differs"]


def test_a_name_is_not_taken_for_the_marker_and_a_figure_has_its_key():
    real = grouped(visits(0), 50, "[suppressed]").replace({"g": {"A": "東区", "B": "西区"}})
    files = release_files(*audited(real, real, covariates=["g"]), CMS)
    assert b"real,g,'[suppressed],50\n" in files["levels.csv"]
    assert all("stands for 西区" in files[name].decode() for name in ("index.csv", "report.html"))


def test_labels_that_the_font_lacks_can_be_told_apart():
    def drawing(*labels):
        return Drawing(200, 60, [Text(10, 20 * line, label) for line, label in enumerate(labels, 1)])

    assert stand_ins(drawing("g: 東区", "g: 西区", "Åland, °C")) == {"東区": "[1]", "西区": "[2]"}
    assert to_png(drawing("g: 東区", "g: 西区")) == to_png(drawing("g: [1]", "g: [2]"))


def test_a_note_on_the_settings_is_released():
    tables, about = audited(visits(0, steps=1), visits(1, steps=1))
    assert disclose(tables, about, CMS).about["notes"] == about["notes"] != []


def test_the_first_screen_says_how_many_variables_share_a_headline():
    real, other = (visits(seed).assign(y=visits(seed + 2).x, z=visits(seed + 4).x) for seed in (0, 1))
    other[["x", "y", "z"]] += 20
    assert "; likewise 2 other variables" in first_screen(*audited(real, other, variables=["x", "y", "z"]))
