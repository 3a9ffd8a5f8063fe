import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidspark.demo import SPEC, simulate
from fidspark.demo.faults import FAULTS
from fidspark.metrics.groups import FEWEST_GROUPS, noise_range, pair_groupings
from tests.harness import audit_frames
from tests.tiny import audit, cohort

SBP = {**SPEC, "variables": {"sbp": {"unit": "mmHg"}}}


@given(st.floats(1, 1e9), st.floats(1, 1e9))
def test_groups_are_of_equal_size_and_the_smaller_side_has_enough(real, other):
    ours, theirs = pair_groupings(real, other)
    assert min(ours.groups, theirs.groups) >= FEWEST_GROUPS
    assert real * ours.width == pytest.approx(other * theirs.width, rel=0.12)


def test_the_noise_range_of_399_shuffles_is_the_tenth_from_each_end():
    shuffled = np.column_stack([np.arange(1.0, 400), np.r_[np.arange(38), np.full(361, np.nan)]])
    np.testing.assert_array_equal(noise_range(shuffled), [[10, np.nan], [390, np.nan]])


def test_a_finding_says_where_when_and_how_much():
    real, other = simulate(8_000, 0), simulate(8_000, 1)
    other.loc[(other.age >= 65) & (other.month >= 3), "sbp"] += 8
    findings = audit_frames(real, {"gan": other}, SBP).findings
    (headline,) = findings[findings.headline].itertuples()
    size = re.fullmatch(
        r"sbp, age 65\+: gan runs (.+) mmHg \((.+) SD\) higher than real from month 3 on", headline.summary
    )
    assert float(size[1]) == pytest.approx(8, abs=1)
    assert float(size[2]) == pytest.approx(8 / real.sbp.std(), abs=0.07)
    assert headline.effect_low < 8 / real.sbp.std() < headline.effect_high + 0.02
    assert (findings.cause[findings.verdict == "differs"] == 1).all()


def test_the_standard_error_of_a_mean_is_the_textbook_one():
    rng = np.random.default_rng(0)
    real, other = (cohort(*rng.normal(size=(size, 1))) for size in (3_000, 300))
    (finding,) = audit(real, other, checks=["series"], metrics=[]).findings.itertuples()
    error = abs(finding.dataset_value - finding.real_value) / finding.z
    assert error == pytest.approx(np.sqrt(1 / 3_000 + 1 / 300), rel=0.25)


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.05, "differs"), (0.4, "matches")])
def test_a_sure_difference_differs_only_above_the_tolerance(tolerance, verdict):
    rng = np.random.default_rng(1)
    real, other = (cohort(*rng.normal(mean, 1, (4_000, 2))) for mean in (0, 0.2))
    result = audit(real, other, checks=["series"], metrics=[], tolerances={"mean": tolerance})
    assert result.findings.p_adjusted.item() < 0.05
    assert result.about["verdicts"] == {"other": verdict}


def test_one_wild_real_value_does_not_widen_the_tolerance():
    rng = np.random.default_rng(2)
    real, other = (cohort(*rng.normal(mean, 0.05, (1_500, 4))) for mean in (7.4, 7.45))
    real.loc[0, "x"] = 735
    assert audit(real, other, checks=["series"], metrics=[]).about["verdicts"] == {"other": "differs"}


def test_unclear_says_how_large_a_difference_could_hide():
    result = audit_frames(simulate(50, 0), {"gan": simulate(50, 1)}, SBP)
    assert result.about["verdicts"] == {"gan": "unclear"}
    assert re.search(r"up to [\d.]+ times the tolerance", result.datasets.summary[1])


def test_a_handful_of_patients_never_match():
    assert audit(cohort([2, 3], [4, 5]), cohort([2, 4], [3, 5])).about["verdicts"] == {"other": "unclear"}


def test_the_ranking_follows_the_weights_and_never_recommends_a_copy():
    rng, real = np.random.default_rng(3), simulate(3_000, 0)
    config = {**SPEC, "variables": ["heartrate", "temperature"], "covariates": []}
    others = {name: FAULTS[name](simulate(3_000, rng), real, rng) for name in ("shift", "time_shuffled")}
    others |= {"copy": real, "holdout": simulate(3_000, rng)}
    nothing = dict.fromkeys(["groupings", "dynamics", "predictability", "direction", "series"], 0)
    for aspect, best in {"dynamics": "shift", "series": "time_shuffled"}.items():
        result = audit_frames(real, others, config | {"ranking": nothing | {aspect: 1}})
        datasets = result.datasets.set_index("dataset")
        assert datasets.index[datasets.recommended].tolist() == [best]
        assert (datasets["rank"]["copy"], datasets.copies["copy"]) == (3, True)
        assert np.isnan(datasets["rank"]["holdout"])
    assert not audit_frames(real, {"copy": real}, config).datasets.recommended.any()


def test_short_and_empty_trajectories_coincide_innocently():
    rng = np.random.default_rng(4)
    real, other = (cohort(*(rng.random((3_000, 12)) < 0.05)) for _ in range(2))
    result = audit(real, other, checks=["copies"], metrics=[], baselines=["bootstrap"])
    verdicts = result.findings.set_index("dataset").verdict
    assert (verdicts["other"] != "differs", verdicts["bootstrap"]) == (True, "differs")


def test_a_metric_that_no_destructive_baseline_moves_is_marked():
    # Exchanging values within a step leaves the whole population's series as it is, and breaks the levels'.
    result = audit_frames(simulate(2_000, 0), {}, SBP | {"baselines": ["bootstrap", "permute-90"]})
    assert result.score("rmse", "sbp", dataset="bootstrap").blind is True
    assert result.score("rmse", "sbp", "65+", "bootstrap").blind is False
