"""A difference in plain words."""

from typing import Any, NamedTuple

from fidspark.batch.clock import Clock
from fidspark.metrics.base import Metric, Reading
from fidspark.phrases import number, percent
from fidspark.tables import ALL


class Difference(NamedTuple):
    reading: Reading
    estimate: int
    real: float
    other: float
    size: float  # scale-free


def subject(variable: str, covariate: str, level: str) -> str:
    parts = [variable] * (variable != ALL) + [f"{covariate} {level}"] * (covariate != ALL)
    return ", ".join(parts) or "all patients"


def describe(metric: Metric, dataset: str, difference: Difference) -> dict[str, Any]:
    """The finding's columns that are words. The subject is put in front once the verdict is known."""
    reading, estimate, real, other, size = difference
    first, last, when = _when(reading, estimate, metric.setting.recipe.clock)
    direction = "higher" if other > real else "lower"
    claim = f"the {reading.measure} is {direction} than real{when}"
    unit = f" {metric.scale.unit}" if metric.scale.unit and reading.form == "units" else ""
    if reading.form == "units":
        scaled = f" ({number(size, 2)} SD)"
        if reading.tolerance == "relative":
            scaled = f" ({percent(abs(other / real - 1), 2)})" if real else ""
        gap = f"{number(abs(other - real), 2 if abs(other - real) < 10 else 3)}{unit}"
        summary = f"{dataset} runs {gap}{scaled} {direction} than real{when}"
    else:
        x, y = ((percent if reading.form == "share" else number)(value) for value in (real, other))
        measure = reading.details[estimate] if reading.details else reading.measure
        summary = f"the {measure} is {y} in {dataset} against {x} in real{when}"
    if reading.absent and not when and (real == 0) != (other == 0):
        claim = reading.absent[int(other == 0)]
        summary = f"{claim} ({y} in {dataset} against {x} in real)"
    words = {"summary": summary, "claim": claim, "measure": reading.measure, "partner": reading.partner}
    return words | {"first_step": first, "last_step": last}


def _when(reading: Reading, estimate: int, clock: Clock) -> tuple[int | None, int | None, str]:
    if reading.spans is None or (reading.spans[estimate] == reading.spans[0]).all():
        return None, None, ""
    (first, last), (start, end) = reading.spans[estimate], reading.spans[0]
    if first == last:
        return first, last, f" at {clock.name(first)}"
    if last == end and not clock.cycle:
        return first, last, f" from {clock.name(first)} on"
    if first == start and not clock.cycle:
        return first, last, f" up to {clock.name(last)}"
    return first, last, f" from {clock.name(first)} to {clock.name(last)}"
