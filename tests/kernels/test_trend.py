import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fidspark.kernels.ragged import Ragged
from fidspark.kernels.trend import quadratic
from tests.kernels import twins
from tests.kernels.batches import batch, each, quick, seeds


@quick
@given(seeds, st.sampled_from([0, -50, 20_000, 1_700_000_000]), st.integers(1, 40))
def test_trends_agree_with_polyfit(seed, origin, widest_gap):
    x = batch(seed, 12, 20)
    steps = origin + np.random.default_rng(seed).integers(1, widest_gap + 1, len(x.values)).cumsum()
    expected = [twins.quadratic(*pair) for pair in zip(each(Ragged(steps, x.offsets)), each(x), strict=True)]
    assert_allclose(np.transpose(quadratic(steps, x)), expected, rtol=1e-9, atol=1e-12)


def test_a_parabola_far_from_step_zero_is_recovered():
    time = np.array([0, 1, 2, 7, 10])
    slope, curvature = quadratic(20_000 + time, Ragged.of([3 * time**2 - 4 * time + 80]))
    assert_allclose([slope[0], curvature[0]], [6 * 5 - 4, 6], rtol=1e-13)


def test_a_constant_has_exactly_no_trend():
    results = np.ravel(quadratic(np.array([3, 4, 9, 11, 30]), Ragged.of([[0.1] * 5])))
    assert results.tolist() == [0, 0]
    assert not np.signbit(results).any()


@pytest.mark.parametrize("steps", [[], [1, 2], [5, 5, 5], [0.1, 0.1, 0.7], [1, 1, 1, 4, 4]])
def test_fewer_than_three_distinct_steps_are_undefined(steps):
    assert np.isnan(quadratic(np.array(steps), Ragged.of([np.arange(len(steps))]))).all()


def test_each_value_needs_a_step():
    with pytest.raises(ValueError, match="a step for each value"):
        quadratic(np.arange(2), Ragged.of([[1, 2, 3]]))
