import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidspark import limits
from fidspark.batch.clock import whole_months
from fidspark.batch.rows import Rows
from fidspark.errors import InputError
from tests.tiny import batch_of, problems, seconds, trajectories


def events(*pairs, patient=1, **columns):
    return [
        {"patient": patient, "time": seconds(time) if isinstance(time, str) else time, "v0": value, **columns}
        for time, value in pairs
    ]


def steps_of(rows, kind="date", variable=None, **time):
    batch, _ = batch_of(rows, kind, time={"column": "t", **time}, variables={"x": variable or {"kind": "number"}})
    return trajectories(batch)[1]


def test_events_are_ordered_by_time_and_a_duplicate_is_combined_and_counted():
    batch, _ = batch_of(events((4, 10.0), (4, 20.0), (9, 7.0), (6, 5.0)))
    assert list(trajectories(batch)[1].items()) == [(4, 15), (6, 5), (9, 7)]
    assert problems(batch) == {"duplicate time": 1}


@pytest.mark.parametrize(("kind", "expected"), [("number", 2 / 3), ("binary", 1), ("flag", 1), ("amount", 2)])
def test_each_kind_combines_a_step_in_its_own_way(kind, expected):
    assert steps_of(events((0.1, 1.0), (0.5, 0.0), (0.9, 1.0)), "number", {"kind": kind}, step="1") == {0: expected}


def test_a_category_takes_the_latest_value_and_a_tie_goes_by_value():
    rows = events((0.1, "c"), (0.7, "b"), (0.7, "a"), (1.2, None))
    for ordered in (rows, rows[::-1]):
        batch, recipe = batch_of(ordered, variables={"x": {"kind": "category"}})
        assert recipe.categories == {0: ["a", "b", "c"]}
        assert [trajectories(batch, row)[1] for row in range(3)] == [{0: 0}, {0: 1}, {0: 0}]


def test_unusable_values_are_counted_and_the_ends_of_the_range_stay():
    rows = events((0, 40.0), (1, 39.9), (2, -1.0), (3, np.inf), (4, None), (5, 140.0), (None, 50.0), (np.inf, 50.0))
    batch, _ = batch_of(rows, missing=[-1], variables={"x": {"range": [40, 140]}})
    assert trajectories(batch)[1] == {0: 40, 5: 140}
    assert problems(batch) == {
        "out of range": 1,
        "missing": 2,
        "not a finite number": 1,
        "no time": 1,
        "unreadable time": 1,
    }


def test_a_fractional_step_does_not_lose_a_time_to_rounding():
    assert steps_of(events((0.3, 5.0), (0.7, 6.0)), "number", step="0.1") == {3: 5, 7: 6}


DATED = events(("2020-01-31 12:00", 2.0), ("2020-01-31 18:00", 4.0), ("2020-02-29 12:00", 5.0), ("2021-01-04", 7.0))


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ({"step": "1d"}, {0: 3, 29: 5, 338: 7}),
        ({"step": "1mo"}, {0: 3, 1: 5, 11: 7}),
        ({"step": "1mo", "origin": "calendar"}, {600: 3, 601: 5, 612: 7}),
        ({"step": "1y", "origin": "calendar"}, {50: 11 / 3, 51: 7}),
        ({"step": "visit"}, {0: 3, 1: 5, 2: 7}),
        ({"step": "visit", "max_steps": 2}, {0: 3, 1: 5}),
        ({"step": "1d", "max_steps": 30}, {0: 3, 29: 5}),
        ({"step": "weekday"}, {0: 7, 4: 3, 5: 5}),
        ({"step": "hour"}, {0: 7, 12: 3.5, 18: 4}),
        ({"step": "month"}, {0: 13 / 3, 1: 5}),
    ],
)
def test_origins_and_steps(time, expected):
    assert steps_of(DATED, **time) == pytest.approx(expected)


def test_steps_before_an_index_date_are_negative():
    rows = [row | {"origin": seconds("2020-03-01")} for row in DATED]
    assert steps_of(rows, step="1mo", origin={"column": "index"}) == {-2: 3, -1: 5, 10: 7}


@pytest.mark.parametrize(
    ("step", "label"), [("1mo", "2021-01"), ("1y", "2021"), ("7d", "2021-01-04"), ("6h", "2021-01-07T06:00")]
)
def test_calendar_steps_are_named_by_their_start_and_weeks_start_on_monday(step, label):
    time = {"column": "t", "step": step, "origin": "calendar"}
    batch, recipe = batch_of(events(("2021-01-07 08:30", 5.0)), "date", time=time)
    assert recipe.clock.labels(batch.steps) == [label]


moments = st.integers(-2_000_000_000, 7_000_000_000)


@given(moments, moments)
def test_whole_months_agree_with_calendar_arithmetic(start, end):
    months = int(whole_months(np.array([float(start)]), np.array([float(end)]))[0])
    first, last = pd.Timestamp(start, unit="s"), pd.Timestamp(end, unit="s")
    assert first + pd.DateOffset(months=months) <= last < first + pd.DateOffset(months=months + 1)


@pytest.mark.parametrize(
    ("kind", "gap", "count", "step"),
    [
        ("number", 30, 5, "30"),
        ("number", 0.25, 9, "0.2"),
        ("date", 86_400 * 30.5, 12, "1mo"),
        ("elapsed", 3_500, 9, "1h"),
    ],
)
def test_the_default_step_follows_the_usual_gap(kind, gap, count, step):
    _, recipe = batch_of(events(*((i * gap * 1.0, 5.0) for i in range(count))), kind, time="t")
    assert recipe.spec.time.step == step


def test_a_step_that_does_not_fit_the_column_names_the_fix():
    with pytest.raises(InputError, match=r"(?s)holds number values.*time\.step"):
        steps_of(events((1, 5.0)), "number", step="1d")


def test_too_many_steps_are_refused_before_they_are_made():
    with pytest.raises(InputError, match=f"{limits.PATIENT_STEPS:,} steps"):
        steps_of(events((0, 1.0), (1e11, 1.0)), "number", {"kind": "flag"}, step="1")


def test_patients_whose_keys_collide_stay_apart():
    rows = Rows(pa.table({"key": [5, 5, 5], "patient": ["007", "7", "007"], "time": [0.0, 0.0, 1.0]}))
    assert rows.ids.to_pylist() == ["007", "7"]
    assert rows.patient.tolist() == [0, 0, 1]


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-20, 20), st.integers(2, 99)), min_size=1, max_size=40))
def test_step_means_agree_with_pandas(rows):
    frame = pd.DataFrame(rows, columns=["patient", "time", "v0"]).astype({"time": float})
    batch, _ = batch_of(frame, time={"column": "t", "step": "3", "origin": "first_event"})
    step = (frame.time - frame.groupby("patient").time.transform("min")) // 3
    found = {(patient, at): value for patient, own in trajectories(batch).items() for at, value in own.items()}
    assert found == pytest.approx(frame.groupby(["patient", step]).v0.mean().to_dict())
