import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fidspark.kernels import dtw
from fidspark.kernels.ragged import Ragged
from tests.kernels import twins
from tests.kernels.batches import batch, each, quick, seeds, variables, windows


def test_a_worked_example():
    left, right = Ragged.of([[0, 3, 3, 5]]), Ragged.of([[1, 1, 3, 7], [2], []])
    assert_allclose(dtw.matrix(left, right), [[(1 + 1 + 0 + 0 + 4) ** 0.5, (4 + 1 + 1 + 9) ** 0.5, np.nan]])
    assert_allclose(dtw.matrix(left, right, absolute=True), [[1 + 1 + 0 + 0 + 2, 2 + 1 + 1 + 3, np.nan]])
    assert_allclose(dtw.matrix(left, right, window=0)[0, 0], (1 + 4 + 0 + 4) ** 0.5)


@quick
@given(seeds, st.integers(0, 3), st.integers(0, 70), variables, windows, st.booleans())
def test_matrix_agrees_with_its_twin(seed, rows, columns, variables, window, absolute):
    left, right = batch(seed, rows, 12, variables), batch(seed + 1, columns, 12, variables)
    expected = np.reshape([twins.dtw(a, b, window, absolute) for a in each(left) for b in each(right)], (rows, columns))
    assert_allclose(dtw.matrix(left, right, window, absolute), expected, rtol=1e-12)
    assert_allclose(dtw.matrix(right, left, window, absolute), expected.T, rtol=1e-12)


@quick
@given(seeds, variables, windows)
def test_matrix_agrees_with_tslearn(seed, variables, window):
    metrics = twins.tslearn("metrics")
    left, right = batch(seed, 3, 60, variables, shortest=1), batch(seed + 1, 6, 60, variables, shortest=1)
    band = {} if window is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": window}
    expected = [[metrics.dtw(a, b, **band) for b in each(right)] for a in each(left)]
    assert_allclose(dtw.matrix(left, right, window), expected, rtol=1e-9)


@quick
@given(seeds, st.integers(1, 100), st.integers(1, 40), variables, windows, st.booleans())
def test_a_pair_gives_the_same_bits_in_any_company(seed, size, longest, variables, window, absolute):
    x = Ragged.join([batch(seed, size, longest, variables), batch(seed + 1, seed % 3, 300, variables)])
    full = dtw.matrix(x, x, window, absolute)
    assert_array_equal(full, full.T)
    assert_array_equal(np.diag(full), np.where(x.lengths > 0, 0, np.nan))
    assert_array_equal(dtw.within(x, window, absolute), full)

    rows, columns = np.random.default_rng(seed).integers(x.size, size=(2, 75))
    assert_array_equal(dtw.paired(x, x, rows, columns, window, absolute), full[rows, columns])
    assert dtw.matrix(x.take(rows[:1]), x.take(columns[:1]), window, absolute) == pytest.approx(
        full[rows[0], columns[0]], rel=0, abs=0, nan_ok=True
    )


def test_one_very_long_trajectory_costs_little_memory():
    short, long = batch(0, 2000, 10), batch(1, 1, 10_000, shortest=10_000)
    x, centres = Ragged.join([short, long]), batch(2, 2, 3, shortest=3)
    dtw.matrix(centres, x)
    tracemalloc.start()
    distances = dtw.matrix(x, centres)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size * 10_000 * 8 / 100  # a hundredth of padding them all
    assert_allclose(distances[-1], [twins.dtw(long.values, centre) for centre in each(centres)], rtol=1e-12)


def test_nothing_to_compare_gives_empty_results():
    nothing, none = Ragged.of([]), np.empty(0, np.int64)
    assert dtw.within(nothing).shape == (0, 0)
    assert dtw.matrix(nothing, batch(0, 4, 5, 3)).shape == (0, 4)
    assert dtw.paired(nothing, nothing, none, none).shape == (0,)


def test_values_of_any_layout_or_type_are_accepted():
    values = np.asfortranarray(np.arange(8, dtype=np.float32).reshape(4, 2))
    assert dtw.within(Ragged(values, np.array([0, 2, 4], np.int32)), absolute=True)[0, 1] == 4 * 4


def test_bad_arguments_are_refused_before_memory_is_read():
    x = batch(0, 3, 5, shortest=1)
    with pytest.raises(ValueError, match="same variables"):
        dtw.matrix(x, batch(0, 3, 5, 2, shortest=1))
    with pytest.raises(ValueError, match="window"):
        dtw.within(x, window=-1)
    with pytest.raises(IndexError):
        dtw.paired(x, x, np.array([-1]), np.array([0]))
    with pytest.raises(ValueError, match="as many"):
        dtw.paired(x, x, np.array([0, 1]), np.array([0]))


def test_the_reference_pair(public_data):
    folder = public_data / "reference_values"
    query, reference = (Ragged.of([np.loadtxt(folder / f"dtw_{name}.csv")]) for name in ("query", "reference"))
    assert dtw.matrix(query, reference, absolute=True)[0, 0] == pytest.approx(24.697996105, abs=1e-9)
