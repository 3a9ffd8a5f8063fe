"""The part of the config that says what the data means."""

import datetime as dt
import re
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator, model_validator

from fidspark.spec.base import Section

Kind = Literal["number", "binary", "category", "flag", "amount", "count"]
CYCLES = ("weekday", "hour", "month")
SECONDS = {"s": 1, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}
MONTHS = {"mo": 1, "y": 12}


class Step(NamedTuple):
    """`6mo` is Step(6, "mo"), a plain number has the unit "", and `visit` and the cycles have the size 1."""

    size: float
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Step":
        if text in ("visit", *CYCLES):
            return cls(1, text)
        match = re.fullmatch(r"(\d*\.?\d+)\s*(s|min|h|d|w|mo|y|)", text.strip())
        if not match or float(match[1]) == 0 or (match[2] in MONTHS and not float(match[1]).is_integer()):
            raise ValueError("write a step such as 30min, 1h, 7d, 1mo, 1y, a number, visit, weekday, hour or month")
        return cls(float(match[1]), match[2])

    def __str__(self) -> str:
        return self.unit if self.unit in ("visit", *CYCLES) else f"{self.size:.12g}{self.unit}"


class IndexDate(Section):
    column: str


class Time(Section):
    column: str | None = None
    format: str | None = None
    origin: Literal["first_event", "calendar", "birth", "enrolment"] | IndexDate | None = None
    step: str | None = None
    max_steps: int | None = Field(None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @field_validator("step")
    @classmethod
    def _readable_step(cls, step: str | None) -> str | None:
        return step and str(Step.parse(step))


class Variable(Section):
    name: str
    kind: Kind | None = None  # None is a number, or binary if the real data holds only 0 and 1
    unit: str | None = None
    range: tuple[float, float] | None = None
    carry: bool = False
    column: str | None = None
    columns: dict[float, str] | None = None
    codes: tuple[str, ...] | None = None
    in_: tuple[str, ...] | None = Field(None, alias="in")


class Covariate(Section):
    name: str
    column: str | None = None
    bins: tuple[float, ...] | None = None
    from_: Literal["birth"] | None = Field(None, alias="from")  # age in whole years
    at: dt.date | None = None  # the day on which age is taken; by default the patient's first enrolment or event
    cross: tuple[str, ...] | None = None  # an intersection of other covariates


class Enrolment(Section):
    start: str
    end: str
    covers: Literal["any", "all"] = "any"  # how much of a step a member must be enrolled for


class Long(Section):
    variable: str
    value: str


class DataSpec(Section):
    real: Any
    synthetic: dict[str, Any] = Field(default_factory=dict)
    holdout: Any = None
    patient: str | None = None
    time: Time = Time()
    long: Long | None = None
    missing: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    covariates: tuple[Covariate, ...] = ()
    enrolment: Enrolment | None = None
    birth: str | None = None
    death: str | None = None
    weight: str | None = None

    @field_validator("variables", "covariates", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return [{"name": name, **(options or {})} for name, options in given.items()]
        return [{"name": item} if isinstance(item, str | int) else item for item in given]
