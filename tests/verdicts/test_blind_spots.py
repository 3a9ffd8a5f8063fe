"""Faults that could slip between the checks, and harmless differences that could pass for faults."""

import numpy as np
import pandas as pd
import pytest

from tests.harness import audit_frames

CONFIG = {"patient": "id", "time": {"column": "t", "step": 1}, "variables": ["x"], "metrics": []}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def panel(values, times=None, **columns):
    patients, steps = values.shape
    times = np.tile(np.arange(steps) if times is None else times, patients)
    return pd.DataFrame({"id": np.arange(patients).repeat(steps), "t": times, "x": values.ravel(), **columns})


def walks(rng, patients, steps):
    return 0.7 * (rng.normal(size=(patients, 1)) + rng.normal(size=(patients, steps)))


def audit(real, other, checks, **config):
    return audit_frames(real, {"other": other}, CONFIG | {"checks": checks} | config)


def finding(real, other, check, **config):
    findings = audit(real, other, [check], **config).findings
    return findings[findings.variable == ("(all)" if check == "copies" else "x")].iloc[0]


@pytest.mark.parametrize("steps", [3, 7, 9])
@pytest.mark.parametrize("patients", [1_000, 8_000])
def test_a_narrow_generator_is_not_accused_of_copying(rng, steps, patients):
    real, other = (panel(rng.normal(5, sd, (size, steps)).round()) for sd, size in ((1.2, 4_000), (0.9, patients)))
    assert finding(real, other, "copies").verdict != "differs"


@pytest.mark.parametrize("steps", [3, 5])
def test_short_copies_are_caught_after_rounding(rng, steps):
    real = panel(walks(rng, 1_000, steps))
    assert finding(real, real.round(4), "copies").effect == pytest.approx(1, abs=0.05)


def test_the_share_of_near_copies_is_of_all_patients(rng):
    long = panel(walks(rng, 200, 10))
    real, other = (pd.concat([own, panel(walks(rng, 1_800, 2)).eval("id = id + 200")]) for own in (long, long.round(3)))
    assert finding(real, other, "copies").effect == pytest.approx(200 / 2_000, abs=0.01)


def test_single_values_are_caught_with_their_covariates(rng):
    real, other = (panel(rng.integers(0, 40, (2_000, 1)), g=rng.integers(0, 50, 2_000)) for _ in range(2))
    findings = audit(real, other, ["copies"], covariates=["g"], baselines=["bootstrap"]).findings
    assert findings.query("verdict == 'differs'").dataset.tolist() == ["bootstrap"]


def test_nothing_is_recommended_where_copies_could_not_be_seen(rng):
    once = panel(walks(rng, 500, 10))
    twice = pd.concat([once, once.eval("id = id + 500")])
    for real, other in [(twice, once), (once, panel(walks(rng, 1, 10)))]:
        result = audit(real, other, ["copies"])
        assert (result.about["verdicts"]["other"], result.datasets.recommended.any()) == ("unclear", False)


def test_a_flag_that_is_always_blank_differs(rng):
    real = panel(1.0 * (rng.random((500, 6)) < 0.02), y=1.5)
    found = finding(real, real.assign(x=np.nan), "visits", variables={"x": {"kind": "flag"}, "y": {}})
    assert (found.verdict, found.claim) == ("differs", "x: no usable values")


@pytest.mark.parametrize("step", [0, 12, 29])
def test_a_missing_step_differs(rng, step):
    real, other = (panel(walks(rng, 300, 30)) for _ in range(2))
    found = finding(real, other.assign(x=other.x.where(other.t != step)), "series")
    assert found.summary == f"x: the share of patients with a value is 0% in other against 100% in real at t {step}"


def test_spread_sees_each_of_a_few_uneven_visits(rng):
    real, other = (panel(walks(rng, 2_000, 5), [0, 30, 90, 180, 1_460]) for _ in range(2))
    other.loc[other.t == 180, "x"] *= 0.7
    found = finding(real, other, "spread")
    assert (found.verdict, found.first_step, found.last_step, found.n_real) == ("differs", 180, 180, 2_000)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: (37 + 0.15 * walks(rng, 2_000, 3)).round(1),
        lambda rng: rng.integers(20, 90, (2_000, 1)) + np.arange(6) / 12,
        lambda rng: np.full((500, 4), 0.1),
    ],
)
@pytest.mark.parametrize("single", [0, 1])
def test_single_precision_is_no_difference(rng, make, single):
    sides = [panel(make(rng).astype(np.float32 if side == single else float)) for side in (0, 1)]
    findings = audit(*sides, ["spread", "trend", "dtw", "clusters"], clusters={"sample": 40}).findings
    assert findings.query("verdict == 'differs'").summary.tolist() == []


def test_the_size_of_the_weights_does_not_matter(rng):
    real, other = (panel(1.0 * (rng.random((1_000, 5)) < share), w=w) for share, w in ((0.3, 5_000), (0.45, 1)))
    assert finding(real, other, "series", weight="w").verdict == "differs"


def test_another_unit_is_not_called_a_smaller_spread(rng):
    real, other = (panel((5 + walks(rng, 500, 6)) * factor) for factor in (1, 18))
    findings = audit(real, other, ["series", "spread", "dynamics"]).findings
    assert not findings.summary.str.contains("robust SD").any()
    assert "series" in set(findings.query("verdict == 'differs'").check)


def test_nothing_is_no_base_for_a_percentage(rng):
    real, other = panel(np.zeros((300, 4))), panel(np.full((300, 4), 2.0))
    found = finding(real, other, "series", variables={"x": {"kind": "amount"}})
    assert found.summary == "x: other runs 2 higher than real"


def test_likely_mistakes_get_a_note_and_no_recommendation(rng):
    real, other = (panel(37 + walks(rng, 200, 3), sex=sex) for sex in ("F", "female"))
    result = audit(real, other.eval("x = 1.8 * x + 32"), ["validity", "copies"], covariates=["sex"])
    assert [note.partition(":")[0] for note in result.about["notes"]] == ["Check the units", "Check the spelling"]
    assert not result.datasets.recommended.any()
    assert audit(real, real, ["validity"], covariates=["sex"]).about["notes"] == []
    assert "`patient`" in audit(real.assign(id=1), other.assign(id=1), ["series"]).about["notes"][0]


@pytest.mark.parametrize(
    ("fault", "check"), [(lambda x: x + 0.5, "series"), (lambda x: x / 2, "spread")], ids=["shifted", "narrowed"]
)
def test_the_plainest_check_makes_the_headline(rng, fault, check):
    real, other = panel(walks(rng, 4_000, 6)), panel(fault(walks(rng, 4_000, 6)))
    findings = audit(real, other, ["series", "spread", "trend", "dynamics"]).findings
    assert findings.check[findings.headline].tolist() == [check]
