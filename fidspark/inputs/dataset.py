"""What the inputs stage hands to the rest of the audit."""

from dataclasses import dataclass
from typing import Any, Literal

from pyspark.sql import DataFrame

from fidspark.events import TimeKind
from fidspark.spec import Spec


@dataclass(frozen=True)
class Dataset:
    name: str
    role: Literal["real", "synthetic", "holdout"]
    events: DataFrame  # the canonical frame of `fidspark.events`
    rows: int
    patients: int  # an estimate that row order and partitioning cannot change
    last_event: float | None  # the latest event time; needed only where there is enrolment
    set_aside: list[tuple[str, str, int]]  # column, problem and count, for rows that never reach `events`
    described: dict[str, Any]  # for the manifest, without secrets


@dataclass(frozen=True)
class Inputs:
    spec: Spec  # with every variable and covariate spelled out
    time_kind: TimeKind
    datasets: list[Dataset]  # the real data first
