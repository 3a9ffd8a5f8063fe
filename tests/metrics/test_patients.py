"""The per-patient metrics of the second paper, through the whole audit."""

from math import log, sqrt

import numpy as np
import pytest

from fidspark.metrics import dtw_matrices, pair_statistics
from tests.harness import audit_frames
from tests.kernels import twins
from tests.tiny import CONFIG, audit, cohort

SCALED = {"variables": {"x": {"range": [0, 100]}}, "checks": []}


def test_each_metric_uses_the_patients_who_are_long_enough_and_says_how_many():
    real = cohort([5], [5, 6], [2, 4, 6, 8, 10, 12, 14])
    result = audit(real, real, **SCALED)
    assert result.series.query("dataset == 'real'").patients.tolist() == [3, 2, 1, 1, 1, 1, 1]
    slope = result.score("slope", "x")
    assert (slope.value, slope.n_real) == (pytest.approx(2), 1)
    assert result.score("slope_scaled", "x").value == pytest.approx(2 / 100)
    assert result.score("dtw_mean", "x").n_real == result.score("cluster_balance", "x").n_real == 3


def test_slope_and_curvature_are_the_quadratics_at_the_middle_of_the_span():
    result = audit(cohort([0, 1, None, 9, 16]), cohort([16, 9, 4, 1, 0]), **SCALED)
    slope = result.score("slope", "x")
    assert (slope.reference, slope.value) == pytest.approx((2 * 2, -2 * 2))
    assert result.score("curvature", "x").value == pytest.approx(2)
    assert result.score("slope_sign", "x").value == 0


def test_undefined_entropy_is_left_out_and_counted():
    # The last patient repeats (10, 20) and (20, 10) in four pairs, and two of them go on to match a third step.
    real = cohort([2, 30, 9, 70, 41], [5, 5, 5, 5, 5], [10, 20, 10, 20, 10, 20, 90])
    result = audit(real, cohort([2, 30, 9, 70, 41]), entropy={"r": 0.5, "absolute": True}, **SCALED)
    matches, longer = 3 + 1, 1 + 1
    assert result.score("sampen", "x").reference == pytest.approx((0 + log(matches / longer)) / 2)
    assert result.score("sampen_pooled", "x").reference == pytest.approx(log((3 + matches) / (3 + longer)))
    assert result.score("sampen_undefined", "x").reference == pytest.approx(1 / 3)
    assert result.score("sampen_undefined", "x").value == 1
    assert np.isnan(result.score("sampen", "x").value)
    assert "repeated pattern" in result.score("sampen", "x").note
    assert result.patients.query("dataset == 'other'").sampen.isna().all()


def test_dtw_leaves_out_only_the_blank_and_a_patients_distance_to_itself():
    result = audit(cohort([61, None, 64, 70], [61, 64, 74]), cohort([61, 64, 70]), **SCALED)
    assert [result.score(f"dtw_{name}", "x").value for name in ("min", "mean", "max")] == pytest.approx([0, 0.02, 0.04])
    assert result.score("dtw_min", "x").reference == pytest.approx(0.04)


def test_a_gap_in_the_multivariate_trajectory_takes_the_last_value_or_else_the_real_mean():
    real = cohort([10, None], [30, 20]).assign(y=[None, 60, 20, 40])
    other = cohort([10, 10]).assign(y=[(60 + 20 + 40) / 3, 60])
    variables = {name: {"range": [0, 100]} for name in "xy"}
    result = audit(real, other, variables=variables, checks=[])
    assert result.score("dtw_min", "(all)").value == pytest.approx(0, abs=1e-3)
    assert result.score("dtw_max", "(all)").value == pytest.approx(sqrt(3 * 0.2**2 + 0.1**2), abs=1e-3)


def test_a_named_cohort_needs_consecutive_visits_of_one_patient():
    real = cohort([90, 95, 10], [90, 10, 95], [95, 10, 10], [91, 92, 93])
    rule = {"variable": "x", "above": 80, "consecutive": 2}
    row = audit(real, cohort([80, 80], [81, 81]), dtw={"cohorts": {"high": rule}}, **SCALED).score(
        "dtw_max", "x", "high"
    )
    assert (row.covariate, row.n_real, row.n_dataset) == ("(cohort)", 2, 1)


def test_all_pairs_in_tiles_and_blocks_agree_with_the_twin(monkeypatch):
    monkeypatch.setattr(dtw_matrices, "_TILE_PATIENTS", 8)
    monkeypatch.setattr(pair_statistics, "BLOCK", 4)
    rng = np.random.default_rng(0)
    real, other = ([rng.integers(0, 100, rng.integers(1, 6)) for _ in range(size)] for size in (23, 17))
    result = audit(cohort(*real), cohort(*other), dtw={"sample": "all"}, metrics=["dtw"], **SCALED)
    across = [twins.dtw(a / 100, b / 100) for a in real for b in other]
    within = [twins.dtw(a / 100, b / 100) for i, a in enumerate(real) for b in real[:i]]
    for name, statistic in {"dtw_mean": np.mean, "dtw_min": min, "dtw_max": max}.items():
        row = result.score(name, "x")
        assert (row.value, row.reference) == pytest.approx((statistic(across), statistic(within)))
        assert (row.n_real, row.n_dataset) == (23, 17)


def test_cluster_shares_are_adjusted_for_size_and_every_patient_is_assigned():
    def mixture(low, high, seed):
        return cohort(*np.repeat([20, 80], [low, high])[:, None] + np.random.default_rng(seed).random((low + high, 4)))

    config = CONFIG | SCALED | {"clusters": {"sample": 30}, "metrics": ["clusters"]}
    result = audit_frames(mixture(50, 50, 0), {"other": mixture(240, 60, 1)}, config)
    assert result.silhouettes.k.tolist() == list(range(2, 9))
    assert result.silhouettes.query("chosen").k.tolist() == [2]
    assert result.clusters[["n_real", "n_dataset"]].values.tolist() == [[50, 240], [50, 60]]
    assert result.clusters.dataset_share.tolist() == pytest.approx([0.8 / (0.8 + 0.5), 0.2 / (0.2 + 0.5)])
    assert [centre.mean() for centre in result.clusters.centre] == pytest.approx([0.205, 0.805], abs=0.01)
    assert result.score("cluster_balance", "x").value == pytest.approx(1 - 0.3)
