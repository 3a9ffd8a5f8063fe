"""How times become steps, and what the steps are called."""

from dataclasses import dataclass

import numpy as np

from fidspark.errors import InputError
from fidspark.events import TimeKind
from fidspark.spec.data import CYCLES, MONTHS, SECONDS, Step

DAY = SECONDS["d"]
_THURSDAY = 3  # 1970-01-01, with Monday as 0
_CYCLE_LABELS = {
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}:00" for hour in range(24)],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}
_UNIT_WORDS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_SINCE = {"first_event": "first event", "birth": "birth", "enrolment": "enrolment", "index": "the index date"}


@dataclass(frozen=True)
class Clock:
    kind: TimeKind
    origin: str  # calendar (which for numbers and elapsed times is 0), or a key of _SINCE
    step: Step
    column: str

    def __post_init__(self) -> None:
        allowed = {
            "number": ("", "visit"),
            "elapsed": (*SECONDS, "visit", "hour"),
            "date": (*SECONDS, *MONTHS, "visit", *CYCLES),
        }
        if self.step.unit not in allowed[self.kind]:
            example = {"number": "a plain number such as 1", "elapsed": "a duration such as 1h", "date": "1d or 1mo"}
            raise InputError(
                f"The step {self.step} does not fit '{self.column}', which holds {self.kind} values.",
                f"Set time.step to {example[self.kind]}, or set time.format if the column was misread.",
            )

    @property
    def cycle(self) -> int:
        """The number of steps after which a cyclic clock repeats; 0 for any other."""
        return len(_CYCLE_LABELS.get(self.step.unit, ()))

    @property
    def counts_visits(self) -> bool:
        return self.step.unit == "visit"

    @property
    def needs_origin(self) -> bool:
        return self.origin != "calendar" and not self.cycle and not self.counts_visits

    def ticks(self, time: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Times on a straight axis: the steps themselves, or the days, hours or months behind visits and cycles."""
        size, unit = self.step
        if unit == "visit":
            return time if self.kind == "number" else np.floor(time / DAY)
        if unit == "weekday":
            return np.floor(time / DAY) + _THURSDAY
        if unit == "hour":
            return np.floor(time / SECONDS["h"])
        if unit == "month":
            return whole_months(origin, time)
        if unit in MONTHS:
            return np.floor(whole_months(origin, time) / (size * MONTHS[unit]))
        # The nudge keeps 0.3 / 0.1 from falling into step 2.
        return np.floor((time - origin - self._week_start) / (size * SECONDS.get(unit, 1)) + 1e-9)

    @property
    def _is_dated(self) -> bool:
        return self.kind == "date" and self.origin == "calendar" and not self.cycle and not self.counts_visits

    @property
    def _week_start(self) -> int:
        weekly = self._is_dated and self.step.size * SECONDS.get(self.step.unit, 1) % SECONDS["w"] == 0
        return -_THURSDAY * DAY if weekly else 0

    def labels(self, steps: np.ndarray) -> list[str]:
        size, unit = self.step
        if self.cycle:
            return [_CYCLE_LABELS[unit][step] for step in steps]
        if not self._is_dated:
            return [f"{step * size:.12g}" for step in steps]
        if unit in MONTHS:
            months = (steps * size * MONTHS[unit]).astype("datetime64[M]")
            return np.datetime_as_string(months, unit="Y" if unit == "y" else "M").tolist()
        seconds = size * SECONDS[unit]
        starts = (steps * seconds + self._week_start).astype("datetime64[s]")
        return np.datetime_as_string(starts, unit="s" if seconds % 60 else "m" if seconds % DAY else "D").tolist()

    def name(self, step: int) -> str:
        """A step as it reads in a sentence: "month 3", "2009-03" or "Mon"."""
        label = self.labels(np.array([step]))[0]
        return label if self.cycle or self._is_dated else f"{self._word} {label}"

    @property
    def _word(self) -> str:
        return _UNIT_WORDS.get(self.step.unit, self.step.unit or self.column)

    def describe(self) -> dict[str, str]:
        if self.cycle or self.counts_visits or not self.step.unit:
            axis = self._word + (f" since {_SINCE[self.origin]}" if self.needs_origin else "")
        elif self._is_dated:
            axis = "calendar time"
        else:
            axis = f"{self._word}s" + (f" since {_SINCE[self.origin]}" if self.needs_origin else "")
        per = self._word if self.step.size == 1 and self.step.unit else f"step of {self.step}"
        return {"step": str(self.step), "origin": self.origin, "axis": axis, "per": per}


def whole_months(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Completed calendar months; from 31 January, one is complete on the last day of February."""
    known = np.isfinite(start) & np.isfinite(end)
    first, last = (np.floor(np.where(known, time, 0)).astype(np.int64) for time in (start, end))
    first_month, last_month = (time.astype("datetime64[s]").astype("datetime64[M]") for time in (first, last))
    days = (_seconds(last_month + np.timedelta64(1, "M")) - _seconds(last_month)) // DAY
    due = np.minimum((first - _seconds(first_month)) // DAY, days - 1) * DAY + first % DAY
    months = (last_month - first_month).astype(np.int64) - (last - _seconds(last_month) < due)
    return np.where(known, months, np.nan)


def _seconds(months: np.ndarray) -> np.ndarray:
    return months.astype("datetime64[s]").astype(np.int64)
