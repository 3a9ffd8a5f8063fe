"""A simulated clinic that sees each patient monthly for a year, but for skipped visits and dropout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

MONTHS = 13
DROPOUT = 0.04  # the chance of leaving after each month; half as much again for the elderly
SKIP = 0.15
INFECTION = 0.02  # the share of visits
ELDERLY = 65
ELDERLY_SBP_TREND = 0.9  # mmHg a month
REGIONS = {"north": 0.45, "south": 0.32, "coast": 0.18, "islands": 0.05}

SPEC: dict[str, Any] = {
    "patient": "patient",
    "time": {"column": "month", "step": 1},
    "covariates": {"sex": {}, "age": {"bins": [40, ELDERLY]}, "region": {}},
    "variables": {
        "heartrate": {"unit": "bpm", "range": [20, 220]},
        "sbp": {"unit": "mmHg", "range": [40, 260]},
        "dbp": {"unit": "mmHg", "range": [15, 160]},
        "o2sat": {"unit": "%", "range": [60, 100]},
        "temperature": {"unit": "°C", "range": [33, 43]},
        "infection": {"kind": "binary"},
        "cost": {"unit": "USD"},
    },
}
VARIABLES = list(SPEC["variables"])


def simulate(
    patients: int,
    seed: int | Sequence[int] | np.random.Generator = 0,
    *,
    visits: int | None = None,
    first_id: int = 0,
    dropout: float = DROPOUT,
    skip: float = SKIP,
) -> pd.DataFrame:
    """One row a visit, ordered by patient and month. With `visits`, everyone attends exactly that many months.

    Patients are independent, so a large cohort can be made in parts, each with its own seed and `first_id`.
    """
    rng = np.random.default_rng(seed)
    people = _people(patients, first_id, rng)
    attended = np.ones((patients, visits), bool) if visits else _attendance(people, dropout, skip, rng)
    person, month = np.nonzero(attended)
    panels = measure(people, attended.shape[1], rng)
    frame = people.take(person).reset_index(drop=True)
    frame.insert(1, "month", month)
    return frame.assign(**{name: panel[attended] for name, panel in panels.items()})


def measure(people: pd.DataFrame, months: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each variable as a patients-by-months array, given each person's covariates."""
    age = people["age"].to_numpy()[:, None]
    female = (people["sex"] == "F").to_numpy()[:, None]
    south, islands = ((people["region"] == name).to_numpy()[:, None] for name in ("south", "islands"))
    elderly, decades = age >= ELDERLY, (age - 55) / 10
    # A longer follow-up stretches the year's trends instead of extending them, so that values stay possible.
    month = np.arange(months) * min(1, (MONTHS - 1) / max(months - 1, 1))

    def course() -> np.ndarray:
        return _course(len(people), months, rng)

    infected = _infections(len(people), months, rng)
    pressure, strain = course(), course()
    season = np.cos(2 * np.pi * month / 12)
    sbp_trend = np.where(elderly, ELDERLY_SBP_TREND, -0.3) * (month - 6)
    heartrate = 74 + 3 * female - 0.8 * decades + 1.5 * season + 10 * strain + 2.5 * pressure + 12 * infected
    sbp = 128 - 4 * female + 3.5 * decades + 4 * south - 3 * islands + sbp_trend + 13 * pressure
    dbp = 79 - 2 * female + 0.8 * decades + 2 * south - 0.15 * month + 6.5 * pressure + 6 * course()
    oxygen_deficit = np.exp(0.9 + 0.06 * decades + 0.01 * month + 0.15 * strain + 0.3 * course() + 0.4 * infected)
    temperature = 36.7 + 0.1 * female - 0.04 * season + 0.1 * strain + 0.28 * course() + 1.1 * infected
    cost = np.exp(4.8 + 0.1 * decades + 0.25 * islands + 0.01 * month + 0.7 * course() + 0.6 * infected)
    return {
        "heartrate": heartrate.clip(30, 200).round(1),
        "sbp": sbp.clip(60, 240).round(1),
        "dbp": dbp.clip(25, 150).round(1),
        "o2sat": (100 - oxygen_deficit).clip(70, 100).round(1),
        "temperature": temperature.round(2),
        "infection": infected.astype(np.int64),
        "cost": cost.round(2),
    }


def _people(patients: int, first_id: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "patient": first_id + np.arange(patients),
            "sex": rng.choice(np.array(["F", "M"], object), patients, p=[0.53, 0.47]),
            "age": (18 + 77 * rng.beta(2.2, 2.4, patients)).astype(np.int64),
            "region": rng.choice(np.array(list(REGIONS), object), patients, p=list(REGIONS.values())),
        }
    )


def _attendance(people: pd.DataFrame, dropout: float, skip: float, rng: np.random.Generator) -> np.ndarray:
    shape = (len(people), MONTHS - 1)
    hazard = dropout * np.where(people["age"] >= ELDERLY, 1.5, 1)[:, None]
    stayed = np.logical_and.accumulate(rng.random(shape) >= hazard, axis=1)
    return np.column_stack([np.ones(len(people), bool), stayed & (rng.random(shape) >= skip)])


def _course(patients: int, months: int, rng: np.random.Generator) -> np.ndarray:
    """Unit variance: 40% a patient's own level, and 60% a wander that remembers the month before."""
    memory = 0.65
    wander = rng.standard_normal((months, patients))
    for month in range(1, months):
        wander[month] = memory * wander[month - 1] + np.sqrt(1 - memory**2) * wander[month]
    return (np.sqrt(0.4) * rng.standard_normal(patients) + np.sqrt(0.6) * wander).T


def _infections(patients: int, months: int, rng: np.random.Generator) -> np.ndarray:
    """A two-state chain whose onset rate holds the prevalence level."""
    lingers = 0.2
    onset = INFECTION * (1 - lingers) / (1 - INFECTION)
    luck = rng.random((months, patients))
    infected = luck < INFECTION
    for month in range(1, months):
        infected[month] = luck[month] < np.where(infected[month - 1], lingers, onset)
    return infected.T
