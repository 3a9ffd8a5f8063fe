import numpy as np
import pandas as pd
import pytest

from fidspark.demo import simulate
from fidspark.demo.faults import FAULTS

REAL, FAITHFUL = simulate(3_000, 1), simulate(3_000, 2)


def faulty(name):
    return FAULTS[name](FAITHFUL, REAL, np.random.default_rng(0))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_keeps_the_layout_and_leaves_its_input_alone(name):
    before = FAITHFUL.copy()
    frame = faulty(name)
    assert frame.dtypes.equals(before.dtypes)
    assert frame.notna().all(axis=None)
    assert not frame.equals(before)
    assert FAITHFUL.equals(before)


def test_a_subgroup_shift_has_its_size_and_stays_in_its_subgroup():
    moved = FAULTS["subgroup_shift"].sized(0.25)(FAITHFUL, REAL, np.random.default_rng(0)).sbp - FAITHFUL.sbp
    np.testing.assert_allclose(moved, 0.25 * REAL.sbp.std() * (FAITHFUL.region == "islands"))


def test_a_reversed_trend_falls_as_fast_as_it_rose():
    elderly = faulty("trend_reversed").query("age >= 65")
    assert np.polyfit(elderly.month, elderly.sbp, 1)[0] == pytest.approx(-0.9, abs=0.2)


def test_smoothing_is_a_mean_over_three_visits():
    visits = pd.DataFrame({"patient": [1, 1, 1, 2], "month": [0, 1, 3, 0], "heartrate": [60.0, 90, 60, 100]})
    assert FAULTS["over_smoothed"](visits, visits, np.random.default_rng(0)).heartrate.tolist() == [70, 70, 70, 100]


def test_shuffling_keeps_each_patients_values():
    sums = [frame.groupby("patient").temperature.sum() for frame in (faulty("time_shuffled"), FAITHFUL)]
    np.testing.assert_allclose(*sums)


def test_decoupling_removes_most_of_a_strong_correlation():
    assert faulty("decoupled").dbp.corr(FAITHFUL.sbp) < 0.15 < 0.6 < FAITHFUL.dbp.corr(FAITHFUL.sbp)


def test_a_doubled_flag_is_twice_as_common():
    assert faulty("flag_doubled").infection.mean() == pytest.approx(2 * 0.02, abs=0.005)


@pytest.mark.parametrize(("name", "copied"), [("exact_copies", 0.05 * 3_000), ("noisy_copies", 0)])
def test_only_exact_copies_equal_real_patients(name, copied):
    frame = faulty(name)
    assert frame.patient.nunique() == 3_000
    assert frame.merge(REAL.drop(columns="patient")).patient.nunique() == copied
