"""What is read off a sample of the real data before anything is measured: step, kinds, categories and scales."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from fidspark import limits
from fidspark.batch.batch import Batch
from fidspark.batch.clock import DAY, Clock
from fidspark.batch.enrolment import OPEN_AFTER, too_long_a_series
from fidspark.batch.levels import natural_order
from fidspark.batch.recipe import OTHER_CATEGORY, Recipe
from fidspark.batch.rows import Rows
from fidspark.batch.values import measurements
from fidspark.errors import InputError
from fidspark.events import EVENT, SPAN, TimeKind
from fidspark.kernels.steps import USABLE
from fidspark.metrics.estimates import TAIL, spread_of
from fidspark.metrics.setting import ZERO_ONE, Periods, Scale
from fidspark.spec import Spec
from fidspark.spec.data import MONTHS, SECONDS, IndexDate, Step

_DURATIONS = ["1s", "10s", "1min", "5min", "15min", "30min", "1h", "6h", "1d", "7d", "1mo", "3mo", "1y"]
_COMFORTABLE_STEPS = 400
_MOST_PERIODS = 12


def fit_recipe(spec: Spec, kind: TimeKind, samples: Iterable[Rows], last_event: float | None, complete: bool) -> Recipe:
    """`samples` has the real data first, and `complete` says that they hold every patient."""
    real, *others = samples
    origin = spec.time.origin or ("first_event" if kind == "date" else "calendar")
    name = "index" if isinstance(origin, IndexDate) else origin
    step = Step.parse(spec.time.step) if spec.time.step else _default_step(real, kind, name == "calendar")
    recipe = Recipe(spec, Clock(kind, name, step, spec.time.column or "time"), horizon=_horizon(real, last_event))

    variables, seen = list(spec.variables), {}
    for index, events in enumerate(measurements(real, recipe)):
        usable = events.values[events.status == USABLE]
        if variables[index].kind is None:
            is_binary = len(usable) and np.isin(usable, (0, 1)).all()
            variables[index] = variables[index].model_copy(update={"kind": "binary" if is_binary else "number"})
        elif variables[index].kind == "category":
            seen[index] = Counter(dict.fromkeys(events.names, np.inf))
    for rows in others if seen else ():
        for index, events in enumerate(measurements(rows, recipe)):
            if index in seen:
                counts = np.bincount(events.values[events.status == USABLE].astype(int), minlength=len(events.names))
                seen[index].update(dict(zip(events.names, counts, strict=True)))
    categories = {index: _categories(variables[index].name, counts, complete) for index, counts in seen.items()}
    time = spec.time.model_copy(update={"origin": origin, "step": str(step)})
    recipe = replace(recipe, spec=spec.model_copy(update={"variables": tuple(variables), "time": time}))
    return replace(recipe, categories=categories)


def _categories(variable: str, counts: Counter[str], complete: bool) -> list[str]:
    """The real categories, whose count is infinite, and as many of the invented ones as there is room for."""
    if sum(np.isinf(count) for count in counts.values()) > limits.CATEGORIES:
        raise InputError(
            f"The variable '{variable}' has more than {limits.CATEGORIES} categories.",
            f"Pick some as flags with variables.{variable}.codes, or leave it out.",
        )
    kept = sorted(sorted(counts, key=lambda name: (-counts[name], name))[: limits.CATEGORIES], key=natural_order)
    needs_other = not (complete and 0 < len(kept) == len(counts)) and OTHER_CATEGORY not in kept
    return kept + [OTHER_CATEGORY] * needs_other


def _horizon(real: Rows, last_event: float | None) -> float:
    """The real data's last event or last closed enrolment."""
    if not real.has("until"):
        return np.inf
    last = last_event if last_event is not None else real.time[np.isfinite(real.time)].max(initial=0)
    ends = real.numbers("until")[real.role == SPAN]
    return float(ends[ends < last + OPEN_AFTER].max(initial=last))


def _default_step(real: Rows, kind: TimeKind, shared_origin: bool) -> Step:
    """A round step near the usual gap between a patient's events, or a longer one if the series would be long."""
    timed = (real.role == EVENT) & np.isfinite(real.time)
    time, patient = real.time[timed], real.patient[timed]
    gaps = np.diff(time)[np.diff(patient) == 0]
    gaps = gaps[gaps > 0] if gaps.any() else np.diff(np.unique(time))
    if not len(gaps):
        return Step.parse("1" if kind == "number" else "1d")
    gap = np.median(gaps)
    since = time - (np.quantile(time, 0.01) if shared_origin else time[np.searchsorted(patient, patient)])
    shortest = np.quantile(since, 0.99) / _COMFORTABLE_STEPS
    if kind == "number":
        if (time % 1 == 0).all() and len(np.unique(time)) <= _COMFORTABLE_STEPS:
            return Step(float(gap) if (time % gap == 0).all() else 1, "")
        decade = 10 ** np.floor(np.log10(max(gap, shortest)))
        sizes = {Step(float(f"{decade * factor:.12g}"), ""): decade * factor for factor in (1, 2, 5, 10)}
    else:
        steps = [step for step in map(Step.parse, _DURATIONS) if kind == "date" or step.unit not in MONTHS]
        sizes = {step: step.size * (SECONDS.get(step.unit) or MONTHS[step.unit] * 30.44 * DAY) for step in steps}
    long_enough = [step for step, size in sizes.items() if size >= shortest] or [list(sizes)[-1]]
    return min(long_enough, key=lambda step: abs(np.log(sizes[step] / gap)))


def fit_scales(real: Batch, recipe: Recipe) -> list[Scale]:
    scales, owner = [], real.owner
    names: Mapping[int, Iterable[str]] = recipe.categories
    labels = [name for index in range(len(recipe.spec.variables)) for name in names.get(index, [""])]
    for row, (source, label) in enumerate(zip(recipe.sources, labels, strict=True)):
        variable, values = recipe.spec.variables[source], real.values[row][~np.isnan(real.values[row])]
        name, kind = (f"{variable.name}={label}", "share") if label else (variable.name, variable.kind or "number")
        patients = int(np.count_nonzero(np.bincount(owner[~np.isnan(real.values[row])])))
        # In a small cohort, too, no two patients may set the SD: outliers are told from it before any release.
        floor, ceiling, mean, sd = spread_of(values, np.clip(2 / max(patients, 1), TAIL, 0.1))
        low, high = np.quantile(values, [0.01, 0.99]) if len(values) else (0, 1)
        if kind in ZERO_ONE:
            low, high, floor, ceiling, mean = 0, 1, 0, 1, values.mean() if len(values) else 0
            sd = np.sqrt(mean * (1 - mean)) or 1
        elif low == high:
            low, high = (values.min(), values.max()) if np.ptp(values) else (low, low + 1)
        observed = low, high
        if kind not in ZERO_ONE and variable.range and np.isfinite(variable.range).all():
            low, high = variable.range
        scales.append(Scale(name, kind, row, source, variable.unit, low, high, floor, ceiling, mean, sd, observed))
    return scales


def fit_periods(real: Batch, min_patients: int) -> Periods:
    steps, counts = np.unique(real.steps, return_counts=True)
    if np.sum(counts >= min_patients) > limits.SERIES_STEPS:
        raise too_long_a_series()
    first = steps
    if len(steps) > _MOST_PERIODS:
        shares = np.arange(_MOST_PERIODS) / _MOST_PERIODS
        first = np.unique(steps[np.searchsorted(counts.cumsum() / counts.sum(), shares, side="right")])
    last = steps[np.append(np.searchsorted(steps, first[1:]), len(steps)) - 1]
    period = np.searchsorted(first[1:], real.steps, side="right")
    held = np.bincount(real.owner * len(first) + period, minlength=real.size * len(first))
    return Periods(first, last, held.reshape(real.size, -1).max(0))
