"""The part of the config that says what the data means."""

import datetime as dt
import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field, FiniteFloat, field_validator, model_validator

from fidspark.spec.base import OneOrMany, Section, as_list
from fidspark.spec.sources import Sources, Standard

Kind = Literal["number", "binary", "category", "flag", "amount", "count"]
NamedOrigin = Literal["first_event", "calendar", "birth", "enrolment"]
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
    origin: NamedOrigin | IndexDate | None = None
    step: str | None = None
    max_steps: int | None = Field(default=None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @field_validator("origin", mode="before")
    @classmethod
    def _known_origin(cls, given: Any) -> Any:
        is_column = isinstance(given, Mapping) and list(given) == ["column"]
        if not (is_column or isinstance(given, IndexDate | None) or given in get_args(NamedOrigin)):
            raise ValueError("write first_event, calendar, birth, enrolment or {column: NAME}")
        return given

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
    columns: dict[FiniteFloat, str] | None = None
    codes: OneOrMany[str] | None = None
    in_: OneOrMany[str] | None = Field(default=None, alias="in")
    unit_code: str | None = None  # in a long table with a unit column: the one unit whose rows count

    @model_validator(mode="before")
    @classmethod
    def _codes_in_columns_make_a_flag(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (given.get("in") or given.get("carry") in (True, "true")):
            return given if given.get("kind") or given.get("column") else {**given, "kind": "flag"}
        return given

    @field_validator("range")
    @classmethod
    def _rising(cls, bounds: tuple[float, float] | None) -> tuple[float, float] | None:
        if bounds and not bounds[0] < bounds[1]:
            raise ValueError("give the lower end first, then a higher one")
        return bounds

    @field_validator("codes")
    @classmethod
    def _codes_or_prefixes(cls, codes: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if any(not code.strip() or "*" in code[:-1] for code in codes or ()):
            raise ValueError("write whole codes, or prefixes that end in *")
        return codes or None

    @model_validator(mode="after")
    def _is_coherent(self) -> "Variable":
        if self.in_ and not self.codes:
            raise ValueError("add the `codes` to look for in those columns")
        if self.columns and (self.column or self.in_):
            raise ValueError("with `columns`, leave out `column` and `in`")
        if self.carry and self.kind != "flag":
            raise ValueError("`carry` is for flags: add `kind: flag`")
        return self


class Covariate(Section):
    name: str
    column: str | None = None
    code: str | None = None  # in a long table; with a closing *, the level is the rest of the code
    bins: tuple[FiniteFloat, ...] | None = Field(default=None, min_length=1)
    from_: Literal["birth"] | None = Field(default=None, alias="from")  # age in whole years
    at: dt.date | None = None  # the day on which age is taken; by default the patient's first enrolment or event
    cross: tuple[str, ...] | None = Field(default=None, min_length=2)  # an intersection of other covariates

    @field_validator("bins")
    @classmethod
    def _rising(cls, bins: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if any(low >= high for low, high in pairwise(bins or ())):
            raise ValueError("give the edges in rising order, each once")
        return bins

    @model_validator(mode="after")
    def _is_coherent(self) -> "Covariate":
        if sum(bool(origin) for origin in (self.column, self.code, self.from_, self.cross)) > 1:
            raise ValueError("give only one of `column`, `code`, `from` and `cross`")
        if self.cross and self.bins:
            raise ValueError("put `bins` on the covariates that are crossed")
        if self.at and not self.from_:
            raise ValueError("`at` is the day on which age is taken: add `from: birth`")
        return self


class Enrolment(Section):
    start: str
    end: str
    covers: Literal["any", "all"] = "any"  # how much of a step a member must be enrolled for


class Long(Section):
    variable: str
    value: str | None = None
    text: str | None = None  # where categories and covariates are, if not in `value`
    unit: str | None = None


class DataSpec(Section):
    real: Sources
    synthetic: dict[str, Sources] = Field(default_factory=dict)
    holdout: Sources | None = None
    standard: Standard | None = None
    where: str | None = None
    patient: str | None = None
    time: Time = Time()
    long: Long | None = None
    missing: OneOrMany[str] = ()
    variables: tuple[Variable, ...] = ()
    covariates: tuple[Covariate, ...] = ()
    enrolment: Enrolment | None = None
    birth: str | None = None
    death: str | None = None
    weight: str | None = None

    @property
    def datasets(self) -> dict[str, Sources]:
        """Every dataset that is read, by name, the real one first."""
        return {"real": self.real, **self.synthetic, **({"holdout": self.holdout} if self.holdout else {})}

    @property
    def has_time_in_names(self) -> bool:
        return any(variable.columns for variable in self.variables)

    @field_validator("synthetic", mode="before")
    @classmethod
    def _named_datasets(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and not {"path", "table", "sql", "format", "events"} & set(given):
            return given
        sources = as_list(given)
        names = [_name_of(source) for source in sources]
        if len(set(names)) < len(names):
            raise ValueError("give each dataset a name: `synthetic: {NAME: SOURCE}`")
        return dict(zip(names, sources, strict=True))

    @field_validator("variables", "covariates", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return [_with_name(name, options) for name, options in given.items()]
        return [_list_item(item) for item in as_list(given)]


def _name_of(source: Any) -> str:
    stem = PurePath(source).name.split(".")[0] if isinstance(source, str | os.PathLike) else ""
    return stem if re.fullmatch(r"[\w -]+", stem) else "synthetic"


def _with_name(name: Any, options: Any) -> Any:
    return {"name": name, **(options or {})} if isinstance(options, Mapping | None) else options


def _list_item(item: Any) -> Any:
    """A list may mix `sex` with `age: {bins: [40]}`."""
    if isinstance(item, Mapping) and len(item) == 1 and not isinstance(item.get("name"), str | int):
        return _with_name(*next(iter(item.items())))
    return {"name": item} if isinstance(item, str | int) else item
