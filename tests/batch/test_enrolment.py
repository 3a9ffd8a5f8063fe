import pytest
from hypothesis import given
from hypothesis import strategies as st

from fidspark.events import EVENT, PERSON, SPAN
from tests.tiny import batch_of, problems, seconds, trajectories

JANUARY = 600  # months from 1970 to 2020


def claim(day, value=1.0, patient=1):
    return {"patient": patient, "role": EVENT, "time": seconds(day), "v0": value}


def span(first, last, patient=1):
    return {"patient": patient, "role": SPAN, "time": seconds(first), "until": last and seconds(last) + 86_399}


def months(rows, variable=None, covers="any", origin="calendar", **config):
    time = {"column": "t", "step": "1mo", "origin": origin}
    enrolment = {"start": "from", "end": "to", "covers": covers}
    variables = {"x": variable or {"kind": "amount"}}
    batch, _ = batch_of(rows, "date", time=time, enrolment=enrolment, variables=variables, **config)
    shift = JANUARY if origin == "calendar" else 0
    found = {patient: {step - shift: x for step, x in own.items()} for patient, own in trajectories(batch).items()}
    return found, problems(batch)


def test_enrolled_months_are_zero_and_the_others_unobserved():
    rows = [span("2020-01-15", "2020-02-10"), span("2020-05-01", "2020-05-31"), span("2020-02-01", "2020-02-29", 2)]
    rows += [claim("2020-02-03", 10), claim("2020-02-03", 5), claim("2020-03-20", 99)]
    assert months(rows) == ({1: {0: 0, 1: 15, 4: 0}, 2: {1: 0}}, {"outside enrolment": 1})


def test_spans_are_merged_before_a_month_must_be_wholly_covered():
    rows = [span("2020-01-15", "2020-02-10"), span("2020-02-11", "2020-04-29"), claim("2020-02-03", 7)]
    assert months(rows, covers="all")[0] == {1: {1: 7, 2: 0}}


def test_death_ends_enrolment():
    death = {"patient": 1, "role": PERSON, "death": seconds("2020-02-01")}
    rows = [span("2020-01-01", "2020-12-31"), death, claim("2020-02-09", 3), claim("2020-03-01", 4)]
    assert months(rows, death="died") == ({1: {0: 0, 1: 3}}, {"after death": 1})


@pytest.mark.parametrize("end", [None, "2199-12-31"])
def test_open_enrolment_stops_where_the_data_does(end):
    rows = [span("2020-01-01", end), span("2020-01-01", "2020-02-29", 2), claim("2020-03-05", 8)]
    assert months(rows)[0][1] == {0: 0, 1: 0, 2: 8}


def test_carry_keeps_a_flag_on_across_a_break_in_enrolment():
    rows = [
        span("2020-01-01", "2020-02-29"),
        span("2020-05-01", "2020-06-30"),
        claim("2020-02-03"),
        claim("2020-05-03", 0),
    ]
    assert months(rows, {"kind": "flag", "carry": True})[0] == {1: {0: 0, 1: 1, 4: 1, 5: 1}}


def test_steps_can_count_from_enrolment():
    rows = [span("2020-03-15", "2020-06-14"), claim("2020-04-20", 6)]
    assert months(rows, origin="enrolment")[0] == {1: {0: 0, 1: 6, 2: 0}}


def test_without_enrolment_the_span_is_first_to_last_event_and_a_blank_flag_is_not_a_no():
    rows = [{"patient": 1, "time": time, "v0": value} for time, value in [(2.0, 1), (4.0, None), (5.0, 1)]]
    batch, _ = batch_of(rows, variables={"x": {"kind": "flag"}})
    assert trajectories(batch) == {1: {2: 1, 3: 0, 5: 1}}


@given(
    st.lists(st.tuples(st.integers(1, 3), st.integers(0, 20), st.integers(0, 6)), min_size=1, max_size=8),
    st.lists(st.tuples(st.integers(1, 3), st.integers(0, 26)), min_size=1, max_size=12),
)
def test_counts_agree_with_a_loop_over_enrolled_steps(spans, claims):
    rows = [{"patient": p, "role": SPAN, "time": first * 1.0, "until": first + days * 1.0} for p, first, days in spans]
    rows += [{"patient": p, "role": EVENT, "time": day * 1.0, "v0": 1.0} for p, day in claims]
    config = {"enrolment": {"start": "a", "end": "b"}, "variables": {"x": {"kind": "count"}}}
    batch, _ = batch_of(rows, time={"column": "t", "step": "4"}, **config)
    expected = {row["patient"]: {} for row in rows}
    for patient, first, days in spans:
        for day in range(first, first + days + 1):
            expected[patient][day // 4] = sum(p == patient and at // 4 == day // 4 for p, at in claims)
    assert trajectories(batch) == expected
