"""The steps in which each patient could have had an event."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fidspark import limits
from fidspark.batch.clock import DAY
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows, starts_of_runs
from fidspark.errors import InputError
from fidspark.events import SPAN
from fidspark.kernels.ragged import offsets_of

# An end this long after the last event, such as 9999-12-31, stands for "still enrolled".
OPEN_AFTER = 20 * 365 * DAY


class Spans(NamedTuple):
    """Intervals, both ends included, ordered by patient and start."""

    patient: np.ndarray
    first: np.ndarray
    last: np.ndarray

    def where(self, keep: np.ndarray) -> "Spans":
        return Spans(*(column[keep] for column in self))

    def merged(self, gap: float) -> "Spans":
        """Joins the spans that overlap or lie within `gap` of each other."""
        if not len(self.patient):
            return self
        reach = pd.Series(self.last).groupby(self.patient).cummax().to_numpy()
        begins = starts_of_runs(self.patient)
        begins[1:] |= self.first[1:] > reach[:-1] + gap
        at = np.flatnonzero(begins)
        return Spans(self.patient[at], self.first[at], np.maximum.reduceat(self.last, at))

    def hold(self, patient: np.ndarray, tick: np.ndarray) -> np.ndarray:
        """Whether each tick lies in one of its patient's spans, which must be merged."""
        if not len(self.patient):
            return np.zeros(len(patient), bool)
        # Complex numbers sort by their real part and then by their imaginary part.
        at = np.searchsorted(self.patient + 1j * self.first, patient + 1j * tick, side="right") - 1
        return (at >= 0) & (self.patient[at] == patient) & (tick <= self.last[at])

    def expand(self, min_patients: int) -> tuple[np.ndarray, np.ndarray]:
        """The patient and the tick of every whole number in the spans."""
        lengths = (self.last - self.first + 1).astype(np.int64)
        check_lengths(np.bincount(self.patient, lengths), min_patients)
        offsets = offsets_of(lengths)
        ticks = np.repeat(self.first.astype(np.int64) - offsets[:-1], lengths) + np.arange(offsets[-1])
        return np.repeat(self.patient, lengths), ticks


def check_lengths(steps_per_patient: np.ndarray, min_patients: int) -> None:
    if steps_per_patient.max(initial=0) > limits.PATIENT_STEPS:
        raise InputError(f"A patient has more than {limits.PATIENT_STEPS:,} steps.", FEWER_STEPS)
    if (steps_per_patient > limits.SERIES_STEPS).sum() >= min_patients:
        raise too_long_a_series()


FEWER_STEPS = "Set a longer time.step, or keep each patient's first steps with time.max_steps."


def too_long_a_series() -> InputError:
    return InputError(f"The series have more than {limits.SERIES_STEPS:,} steps.", FEWER_STEPS)


def recorded_spans(rows: Rows, recipe: Recipe) -> tuple[Spans, np.ndarray]:
    """The enrolment spans as merged times, and how many unusable ones each patient has."""
    at = np.flatnonzero(rows.role == SPAN)
    if not len(at):
        return Spans(at, np.empty(0), np.empty(0)), rows.count(at)
    start, until = rows.time[at], rows.numbers("until")[at]
    still_open = ~rows.recorded("until")[at] | (until > recipe.horizon + OPEN_AFTER)
    until = np.where(still_open, np.maximum(recipe.horizon, start), until)
    usable = np.isfinite(start) & (until >= start)
    return Spans(rows.patient[at], start, until).where(usable).merged(gap=1), rows.count(at[~usable])


def enrolled_ticks(spans: Spans, origin: np.ndarray, death: np.ndarray, recipe: Recipe) -> Spans:
    """Spans of time, ended by death, as merged spans of the ticks that they cover."""
    spans = Spans(spans.patient, spans.first, np.fmin(spans.last, death[spans.patient]))
    spans = spans.where(spans.last >= spans.first)
    clock, start = recipe.clock, origin[spans.patient]
    if recipe.spec.enrolment and recipe.spec.enrolment.covers == "all" and not clock.counts_visits:
        first, last = clock.ticks(spans.first - 1, start) + 1, clock.ticks(spans.last + 1, start) - 1
    else:
        first, last = clock.ticks(spans.first, start), clock.ticks(spans.last, start)
    return Spans(spans.patient, first, last).where(last >= first).merged(gap=0)
