import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidspark.kernels.entropy import match_counts, sample_entropy
from fidspark.kernels.ragged import Ragged
from tests.kernels import twins
from tests.kernels.batches import batch, each, quick, seeds


def counts(trajectories, *arguments):
    return list(zip(*match_counts(Ragged.of(trajectories), *arguments), strict=True))


@quick
@given(seeds, st.sampled_from([6, 20, 75]), st.integers(1, 4), st.sampled_from([0.31, 1.07]), *[st.booleans()] * 2)
def test_counts_agree_with_their_twin(seed, longest, m, r, relative, rounded):
    trajectories = [values.round() if rounded else values for values in each(batch(seed, 5, longest))]
    assert counts(trajectories, m, r, relative) == [twins.match_counts(x, m, r, relative) for x in trajectories]


@pytest.mark.parametrize("m", [1, 2, 13, 32])
def test_matches_are_followed_from_one_word_of_bits_to_the_next(m):
    rare_events = (np.random.default_rng(m).random(150) < 0.04).astype(float)
    assert counts([rare_events], m, 0.3) == [twins.match_counts(rare_events, m, 0.3)]


def test_a_difference_equal_to_the_tolerance_is_no_match():
    # Of the templates 0, 1, 0, 1 two pairs match; the zeros go on to 1 and 1, the ones to 0 and 5.
    assert counts([[0, 1, 0, 1, 5]], 1, 1.0, False) == [(1, 2)]


@pytest.mark.parametrize("values", [[0.0] * 60, [0.1] * 7, [-1e9] * 4, [0.3, 0.1 + 0.2, 0.3, 0.3, 0.1 + 0.2]])
def test_every_pair_matches_in_a_constant_trajectory(values):
    pairs = math.comb(len(values) - 2, 2)
    assert counts([values], 2, 0.3) == [(pairs, pairs)]


def test_short_trajectories_have_no_pairs():
    assert counts([[], [1], [1, 1, 1]], 2, 0.3) == [(0, 0)] * 3


def test_a_long_trajectory_counts_past_32_bits():
    assert counts([[0, 1] * 50_000], 2, 0.3) == [(2 * math.comb(49_999, 2),) * 2]


def test_entropy_is_undefined_without_a_match_and_never_negative_zero():
    entropies = sample_entropy(np.array([1, 3, 0, 0]), np.array([2, 3, 4, 0]))
    np.testing.assert_allclose(entropies, [math.log(2), 0, np.nan, np.nan])
    assert not np.signbit(entropies[1])


@pytest.mark.parametrize(("m", "r"), [(0, 0.3), (33, 0.3), (2, 0), (2, math.nan)])
def test_bad_parameters_are_refused(m, r):
    with pytest.raises(ValueError, match="sample entropy needs"):
        counts([[1, 2, 3, 4]], m, r)


@pytest.mark.parametrize(("m", "expected"), [(1, 2.224817), (2, 2.197225), (3, 2.155202), (4, 2.315008), (5, math.nan)])
def test_physionet_published_values(public_data, m, expected):
    x = Ragged.of([np.loadtxt(public_data / "reference_values" / "sampentest.txt")])
    assert sample_entropy(*match_counts(x, m, 0.2))[0] == pytest.approx(expected, abs=1e-6, nan_ok=True)
