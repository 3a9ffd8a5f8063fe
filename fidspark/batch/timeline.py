"""Each patient's steps, and the step of each event."""

from dataclasses import dataclass

import numpy as np

from fidspark.batch.clock import DAY
from fidspark.batch.enrolment import Spans, check_lengths, enrolled_ticks, recorded_spans
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows, starts_of_runs
from fidspark.events import EVENT
from fidspark.kernels.ragged import offsets_of

Problems = dict[tuple[str, str], np.ndarray]  # (column, problem) -> a count for each patient

UNREADABLE_TIME, AFTER_DEATH, OUTSIDE_ENROLMENT = "unreadable time", "after death", "outside enrolment"
_FURTHEST_TICK = 1e12  # keeps patient * range + step inside 64 bits


@dataclass(frozen=True)
class Timeline:
    offsets: np.ndarray  # patient i owns the positions offsets[i]:offsets[i + 1] of the next four arrays
    steps: np.ndarray
    ticks: np.ndarray  # what gaps are measured in: the steps, or the days behind visits
    enrolled: np.ndarray
    moments: np.ndarray  # distinct event times in the step
    position: np.ndarray  # for each row, the position of its step, or -1 if it has none
    start: np.ndarray  # each patient's first enrolment or event
    problems: Problems


def lay_out(rows: Rows, recipe: Recipe) -> Timeline:
    clock, spec = recipe.clock, recipe.spec
    is_event = rows.role == EVENT
    problems: Problems = {
        (clock.column, "no time"): rows.count(is_event & (rows.time == -np.inf)),
        (clock.column, UNREADABLE_TIME): rows.count(is_event & (rows.time == np.inf)),
    }
    events = np.flatnonzero(is_event & np.isfinite(rows.time))
    patient, time = rows.patient[events], rows.time[events]
    spans, problems["enrolment", "unusable span"] = recorded_spans(rows, recipe)
    first_event, first_span = _firsts(patient, time, rows.size), _firsts(spans.patient, spans.first, rows.size)
    origin = _origins(rows, recipe, first_event, first_span)
    ticks = clock.ticks(time, origin[patient])

    def keep(kept: np.ndarray, problem: str) -> None:
        nonlocal events, patient, ticks
        if not kept.all():
            problems[clock.column, problem] = rows.count(events[~kept])
            events, patient, ticks = events[kept], patient[kept], ticks[kept]

    keep(~np.isnan(ticks), "no origin for the patient")
    keep(np.abs(ticks) < _FURTHEST_TICK, "time too far from the origin")
    death = rows.per_patient("death")
    if rows.has("death"):
        if clock.kind == "date":
            death = np.floor(death / DAY) * DAY + DAY - 1
        keep(~(ticks > clock.ticks(death, origin)[patient]), AFTER_DEATH)

    if spec.enrolment:
        problems["enrolment", "no origin for the patient"] = np.isnan(origin) & np.isfinite(first_span)
        spans = enrolled_ticks(spans, origin, death, recipe)
        inside = spans.hold(patient, ticks)
        problems[clock.column, OUTSIDE_ENROLMENT] = rows.count(events[~inside])
    else:
        inside = np.ones(len(events), bool)
        spans = _first_to_last(patient, ticks) if recipe.fills_zeros else spans

    steps = _visit_numbers(patient, ticks) if clock.counts_visits else ticks.astype(np.int64)
    if clock.counts_visits:
        spans = spans.where(spans.patient < 0)  # visits have no empty steps between them
    elif clock.cycle:
        steps %= clock.cycle
        spans = spans._replace(last=np.minimum(spans.last, spans.first + clock.cycle - 1))

    if spec.time.max_steps and not clock.cycle:
        first = np.fmin(_firsts(patient, steps, rows.size), _firsts(spans.patient, spans.first, rows.size))
        last = first + spec.time.max_steps - 1
        kept = steps <= last[patient]
        keep(kept, "past max_steps")
        steps, inside = steps[kept], inside[kept]
        spans = spans._replace(last=np.minimum(spans.last, last[spans.patient]))
        spans = spans.where(spans.last >= spans.first)

    covered_patient, covered_step = spans.expand(spec.min_patients)
    if clock.cycle:
        covered_step %= clock.cycle
    owner, grid, at, covered = _grid(patient, steps, covered_patient, covered_step)
    lengths = np.bincount(owner, minlength=rows.size)
    check_lengths(lengths, spec.min_patients)
    enrolled = np.zeros(len(grid), bool)
    enrolled[covered] = enrolled[at[inside]] = True
    grid_ticks = grid.astype(float)
    if clock.counts_visits:
        grid_ticks[at] = ticks
    position = np.full(len(rows.time), -1)
    position[events] = at
    moments = np.bincount(at[starts_of_runs(rows.moment[events])], minlength=len(grid))
    start = np.fmin(first_span, first_event)
    return Timeline(offsets_of(lengths), grid, grid_ticks, enrolled, moments, position, start, problems)


def _firsts(patient: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    firsts, at = np.full(size, np.nan), np.flatnonzero(starts_of_runs(patient))
    firsts[patient[at]] = values[at]
    return firsts


def _origins(rows: Rows, recipe: Recipe, first_event: np.ndarray, first_span: np.ndarray) -> np.ndarray:
    if not recipe.clock.needs_origin:
        return np.zeros(rows.size)
    if recipe.clock.origin == "first_event":
        return np.where(np.isnan(first_event), first_span, first_event)  # members with no claims still count
    if recipe.clock.origin == "enrolment":
        return first_span
    return rows.per_patient("birth" if recipe.clock.origin == "birth" else "origin")


def _first_to_last(patient: np.ndarray, ticks: np.ndarray) -> Spans:
    first = starts_of_runs(patient)
    return Spans(patient[first], ticks[first], ticks[np.roll(first, -1)])


def _visit_numbers(patient: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    running = np.cumsum(starts_of_runs(patient, ticks))
    return running - np.maximum.accumulate(np.where(starts_of_runs(patient), running, 0))


def _grid(
    patient: np.ndarray, steps: np.ndarray, covered_patient: np.ndarray, covered_step: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct pairs of patient and step, in order, and where among them each event and each covered step is."""
    patient, every = np.concatenate([patient, covered_patient]), np.concatenate([steps, covered_step])
    lowest = every.min(initial=0)
    pairs = patient * (every.max(initial=0) - lowest + 1) + (every - lowest)
    order = np.argsort(pairs, kind="stable")  # two sorted runs, which a stable sort merges in one sweep
    new = starts_of_runs(pairs[order])
    position = np.empty(len(pairs), np.int64)
    position[order] = np.cumsum(new) - 1
    firsts = order[new]
    return patient[firsts], every[firsts], position[: len(steps)], position[len(steps) :]
