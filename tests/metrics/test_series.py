from itertools import pairwise
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fidspark.errors import InputError
from tests.tiny import audit, cohort

ONLY_SERIES = {"metrics": ["series"], "checks": []}


def test_the_four_scores_are_the_papers_arithmetic():
    result = audit(cohort([2, 4, 8]), cohort([4, 2, 9]), **ONLY_SERIES)
    r = (14 / 3 - 2 + (14 / 3 - 4) * 3 + (8 - 14 / 3) * 4) / sqrt(56 / 3 * 26)
    assert result.score("rmse", "x").value == pytest.approx(1 / (1 + sqrt((4 + 4 + 1) / 3)))
    assert result.score("rmse", "x").distance == pytest.approx(sqrt(3))
    assert result.score("pearson", "x").value == pytest.approx((r + 1) / 2)
    assert result.score("ds", "x").value == 1 / 2
    assert result.score("sts", "x").value == pytest.approx(1 / (1 + sqrt(4**2 + 3**2)))


def test_a_missing_period_costs_coverage_and_slopes_span_the_gap():
    result = audit(cohort([2, 4, 8, 9]), cohort([2, None, 4]), **ONLY_SERIES)
    assert result.score("coverage", "x").value == 2 / 4
    assert result.score("sts", "x").distance == pytest.approx((6 - 2) / 2)


def test_rises_and_falls_do_not_cancel_and_a_constant_side_is_named():
    result = audit(cohort([2, 11, 2]), cohort([2, 2, 2]), checks=[])
    assert result.score("sts", "x").distance == pytest.approx(9 * sqrt(2))
    assert result.score("dtw_mean", "x").value > 0
    assert np.isnan(result.score("pearson", "x").value)
    assert result.score("pearson", "x").note == "the series of x is constant in other"


def test_a_difference_at_rounding_level_is_no_direction():
    result = audit(cohort([0.1 + 0.2, 0.3, 0.1 + 0.2]), cohort([2, 3, 2]), **ONLY_SERIES)
    assert result.score("ds", "x").value == 1
    assert "constant in the real data" in result.score("pearson", "x").note


def test_a_level_on_one_side_is_reported_and_the_others_line_up():
    real, other = cohort([2, 4], [6, 8], g=["a", "b"]), cohort([3, 5], [6, 8], g=["a", "c"])
    result = audit(real, other, covariates=["g"], **ONLY_SERIES)
    assert result.score("rmse", "x", "a").value == result.score("rmse", "x", "(mean)").value == 1 / 2
    assert "missing from other" in result.score("rmse", "x", "b").note
    assert "invented" in result.score("rmse", "x", "c").note
    assert result.score("rmse", "x", "(mean)").note == "the mean of 1 of 3 levels"


def test_weights_weigh_the_series_and_a_patient_without_one_is_counted():
    real = cohort([10], [20], [99], w=[1, 3, None])
    result = audit(real, real, weight="w", **ONLY_SERIES)
    assert result.series[["value", "patients"]].values.tolist() == [[17.5, 2]] * 2
    assert result.quality[["problem", "count"]].values.tolist() == [["no positive weight", 1]] * 2


def test_dominance_bounds_the_share_of_the_two_largest():
    values = [500, 400, 3, 2, 1, 0]
    (point,) = (
        audit(*[cohort(*([x] for x in values))] * 2, **ONLY_SERIES).series.query("dataset == 'real'").itertuples()
    )
    assert 900 / 906 <= point.dominance <= 1
    assert (point.nonzero, point.sd) == (5, pytest.approx(np.std(values)))


def test_no_steps_in_common_is_refused():
    with pytest.raises(InputError, match=r"'other'.*no steps in common"):
        audit(cohort([2, 3]), cohort([2, 3]).assign(t=[7, 8]))


def twin(real, other, fewest):
    x, y = (frame.dropna().groupby("t").x.agg(["mean", "size"]).query(f"size >= {fewest}") for frame in (real, other))
    steps = sorted(set(x.index) & set(y.index))
    pairs = [(x["mean"][b] - x["mean"][a], y["mean"][b] - y["mean"][a], b - a) for a, b in pairwise(steps)]
    return {
        "rmse": 1 / (1 + sqrt(np.mean([(x["mean"][t] - y["mean"][t]) ** 2 for t in steps]))) if steps else np.nan,
        "ds": np.mean([dx * dy >= -1e-20 for dx, dy, _ in pairs]) if pairs else np.nan,
        "sts": 1 / (1 + sqrt(sum(((dy - dx) / dt) ** 2 for dx, dy, dt in pairs))) if pairs else np.nan,
        "coverage": len(steps) / len(x) if len(x) else np.nan,
    }


cohorts = st.lists(st.lists(st.none() | st.integers(2, 50), max_size=6).map(lambda x: [7, *x]), min_size=1, max_size=9)


@settings(max_examples=25)
@given(cohorts, cohorts, st.integers(1, 3))
def test_scores_agree_with_a_slow_twin_in_every_level(real, other, fewest):
    real, other = (cohort(*own, g=[i % 2 for i in range(len(own))]) for own in (real, other))
    result = audit(real, other, covariates=["g"], min_patients=fewest, **ONLY_SERIES)
    for level, (x, y) in {"(all)": (real, other), "0": (real[real.g == 0], other[other.g == 0])}.items():
        for metric, expected in twin(x, y, fewest).items():
            row = result.score(metric, "x", level)
            assert row.value == pytest.approx(expected, nan_ok=True)
            assert pd.isna(row.note) != np.isnan(expected)
