"""The part of the config that says what to measure and how to judge it."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fidspark.spec.base import Section


class Entropy(Section):
    m: int = Field(default=2, ge=1, le=20)
    r: PositiveFloat = 0.3
    absolute: bool = False


class CohortRule(Section):
    """The patients whose variable is above or below a value on some consecutive visits."""

    variable: str
    above: float | None = None
    below: float | None = None
    consecutive: PositiveInt = 1

    @model_validator(mode="after")
    def _has_a_bound(self) -> "CohortRule":
        if self.above is None and self.below is None:
            raise ValueError("give `above`, `below` or both")
        return self


class Dtw(Section):
    sample: PositiveInt | Literal["all"] | None = None  # None is 1,000, or fewer for very long trajectories
    cost: Literal["squared", "absolute"] = "squared"
    window: int | None = Field(default=None, ge=0)
    cohorts: dict[str, CohortRule] = Field(default_factory=dict)


class Clusters(Section):
    k: int | None = Field(default=None, ge=2, le=50)
    sample: int | None = Field(default=None, ge=2, le=5_000)  # None is 500, or fewer for very long trajectories
    repeats: int = Field(default=5, ge=1, le=100)


class Tolerances(Section):
    mean: PositiveFloat = 0.1
    relative: PositiveFloat = 0.1
    distribution: PositiveFloat = 0.05
    correlation: PositiveFloat = 0.1
    unusable: PositiveFloat = 0.01
    copies: PositiveFloat = 0.001


class Ranking(Section):
    groupings: NonNegativeFloat = 1
    dynamics: NonNegativeFloat = 1
    predictability: NonNegativeFloat = 1
    direction: NonNegativeFloat = 1
    series: NonNegativeFloat = 1

    @model_validator(mode="after")
    def _weighs_something(self) -> "Ranking":
        if not any(self.model_dump().values()):
            raise ValueError("give at least one aspect a weight above 0")
        return self


def check_baseline(name: str) -> str:
    if not re.fullmatch(r"bootstrap|shuffle-time|random|permute-(100|[1-9]\d?)", name):
        raise ValueError("the baselines are bootstrap, shuffle-time, random, and permute-P with P from 1 to 100")
    return name


class AnalysisSpec(Section):
    baselines: tuple[str, ...] = ()
    metrics: tuple[str, ...] | None = None  # None is all of them
    checks: tuple[str, ...] | None = None  # None is all of them; with an empty list nothing is judged
    min_patients: PositiveInt = 10
    entropy: Entropy = Entropy()
    dtw: Dtw = Dtw()
    clusters: Clusters = Clusters()
    tolerances: Tolerances = Tolerances()
    ranking: Ranking = Ranking()
    policy: str = "cms"
    seed: int = Field(default=0, ge=0, lt=2**31)

    @field_validator("baselines", "metrics", "checks", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("policy")
    @classmethod
    def _file_beside_the_config(cls, policy: str, info: ValidationInfo) -> str:
        file = Path((info.context or {}).get("folder", "."), policy)
        return str(file.absolute()) if file.suffix and file.is_file() else policy

    @field_validator("baselines")
    @classmethod
    def _known_baselines(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(check_baseline, names)))
