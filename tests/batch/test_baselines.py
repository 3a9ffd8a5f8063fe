from collections import Counter

import numpy as np
import pandas as pd
import pytest

from fidspark.batch.baselines import Baseline
from tests.tiny import batch_of, trajectories

PATIENTS, STEPS = 400, 5


def made(name, one_row_each=False):
    """Every value tells its patient and its step."""
    patient, step = np.divmod(np.arange(PATIENTS * STEPS), STEPS)
    events = pd.DataFrame({"patient": patient, "time": step * 1.0, "v0": patient * 10.0 + step, "c0": patient % 7})
    real, recipe = batch_of(events[step == patient % STEPS] if one_row_each else events, covariates=["g"])
    return real, Baseline(name, recipe, one_row_each, np.array([[-5.0, 5.0]])).of(real)


def test_the_bootstrap_draws_whole_patients_under_new_ids():
    real, drawn = made("bootstrap")
    originals = {tuple(own.items()) for own in trajectories(real).values()}
    draws = Counter(tuple(own.items()) for own in trajectories(drawn).values())
    assert draws.total() == PATIENTS
    assert set(draws) < originals
    assert len(draws) / PATIENTS == pytest.approx(1 - 1 / np.e, abs=0.06)
    assert not set(map(str, real.ids.to_pylist())) & set(drawn.ids.to_pylist())


@pytest.mark.parametrize("percent", [10, 90])
def test_permute_moves_that_share_of_values_between_patients_within_a_step(percent):
    real, permuted = made(f"permute-{percent}")
    assert sorted(permuted.values[0]) == sorted(real.values[0])
    assert (permuted.values[0] % 10 == real.steps).all()
    assert np.mean(permuted.values != real.values) == pytest.approx(percent / 100, abs=0.01)
    assert sorted(permuted.covariates["g"].codes) == sorted(real.covariates["g"].codes)
    assert (permuted.covariates["g"].codes != real.covariates["g"].codes).any()


def test_permute_moves_time_too_where_each_patient_has_one_row():
    real, permuted = made("permute-90", one_row_each=True)
    assert sorted(permuted.steps) == sorted(real.steps)
    assert np.mean(permuted.values[0] % 10 == permuted.steps) < 0.3


def test_shuffle_time_keeps_each_patients_values():
    real, shuffled = made("shuffle-time")
    assert (np.sort(shuffled.values.reshape(-1, STEPS)) == real.values.reshape(-1, STEPS)).all()
    assert np.mean(shuffled.values == real.values) == pytest.approx(1 / STEPS, abs=0.04)


def test_random_is_uniform_between_the_extremes_on_the_real_times():
    real, random = made("random")
    assert (random.steps == real.steps).all()
    assert np.quantile(random.values, [0, 0.25, 0.5, 1]) == pytest.approx([-5, -2.5, 0, 5], abs=0.35)
