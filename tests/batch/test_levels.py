import pytest

from fidspark import limits
from fidspark.errors import InputError
from tests.tiny import audit, batch_of, cohort, seconds


def levels_of(rows, covariates, kind="number", **config):
    batch, recipe = batch_of([{"v0": 5.0} | row for row in rows], kind, covariates=covariates, **config)
    return {
        name: {patient: names[code] for patient, code in zip(batch.ids.to_pylist(), codes, strict=True)}
        for name, (names, codes) in batch.levels(recipe).items()
    }


def test_a_covariate_is_the_earliest_recorded_value_and_ties_go_by_value():
    values = [
        (1, 0.0, None),
        (1, 2.0, "b"),
        (1, 2.0, "a"),
        (1, 3.0, "0"),
        (2, 0.0, None),
        (3, 0.0, "-1"),
        (3, 1.0, "z"),
    ]
    rows = [{"patient": patient, "time": time, "c0": value} for patient, time, value in values]
    for ordered in (rows, rows[::-1]):
        assert levels_of(ordered, ["g"], missing=[-1]) == {"g": {1: "a", 2: "(missing)", 3: "z"}}


def test_bins_hold_their_lower_edge_and_cross_with_other_covariates():
    ages = [17.9, 18, 64.9, 65, None]
    rows = [{"patient": i, "time": 0.0, "c0": age, "c1": "F"} for i, age in enumerate(ages)]
    levels = levels_of(rows, {"age": {"bins": [18, 40, 65]}, "sex": {}, "both": {"cross": ["sex", "age"]}})
    assert levels["age"] == {0: "<18", 1: "18-<40", 2: "40-<65", 3: "65+", 4: "(missing)"}
    assert levels["both"][3] == "F & 65+"


def test_age_from_a_birth_date_turns_on_the_birthday():
    births = {1: "1955-06-15", 2: "1955-06-16"}
    rows = [{"patient": i, "time": seconds("2020-06-15"), "birth": seconds(day)} for i, day in births.items()]
    config = {"birth": "born", "time": {"column": "t", "step": "1d"}}
    assert levels_of(rows, {"age": {"from": "birth", "bins": [65]}}, "date", **config) == {"age": {1: "65+", 2: "<65"}}


@pytest.mark.parametrize("spelled", [[1.0, 2.0], ["1", "2"], ["1.0", " 2.00"]])
def test_a_number_is_one_level_however_it_is_stored(spelled):
    result = audit(
        cohort([3, 4], [5, 9], sex=[1, 2]), cohort([3, 4], [5, 9], sex=spelled), covariates=["sex"], checks=[]
    )
    assert set(result.levels.level) == {"(all)", "1", "2"}
    assert result.score("rmse", "x", "2").value == 1


def test_too_many_levels_are_refused_with_the_key_that_helps():
    rows = [{"patient": i, "time": 0.0, "c0": i} for i in range(limits.LEVELS + 1)]
    with pytest.raises(InputError, match=r"covariates\.zip\.bins"):
        levels_of(rows, ["zip"])
