"""Simulated insurance claims: most enrolled months are empty, diagnoses persist, and every race has one trend."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

START = np.datetime64("2015-01")
RACES = {"white": 0.6, "black": 0.18, "hispanic": 0.15, "asian": 0.07}
# Each condition's code, and the share of members who have it at the start. Twice as many more develop it later.
CONDITIONS = {"diabetes": ("E11.9", 0.012), "asthma": ("J45.909", 0.008)}
ROUTINE = "Z00.00"
CARE = 0.5  # the chance that a condition causes a claim in a month

CLAIMS_SPEC: dict[str, Any] = {
    "patient": "member",
    "time": {"column": "date", "origin": "calendar", "step": "1mo"},
    "enrolment": {"start": "start", "end": "end"},
    "covariates": ["race"],
    "variables": {
        **{name: {"kind": "flag", "codes": [code], "in": ["diagnosis"]} for name, (code, _) in CONDITIONS.items()},
        "paid": {"kind": "amount", "unit": "USD"},
        "claims": {"kind": "count"},
    },
}
PANEL_SPEC: dict[str, Any] = {
    "patient": "member",
    "time": {"column": "month", "step": 1},
    "covariates": ["race"],
    "variables": {name: {"kind": "binary"} for name in CONDITIONS},
}


class Claims(NamedTuple):
    """The three tables, under the names that a config gives them."""

    events: pd.DataFrame  # member, date, diagnosis, paid
    patients: pd.DataFrame  # member, race
    enrolment: pd.DataFrame  # member, start, end

    def panel(self) -> pd.DataFrame:
        """The same data for PANEL_SPEC: a row for each enrolled month, with a 0/1 column for each condition."""
        first, last = _month(self.enrolment["start"]), _month(self.enrolment["end"])
        span, month = np.nonzero(_between(first, last, last.max() + 1))
        panel = pd.DataFrame({"member": self.enrolment["member"].to_numpy()[span], "month": month})
        enrolled_months = pd.MultiIndex.from_frame(panel)
        for name, (code, _) in CONDITIONS.items():
            coded = self.events[self.events["diagnosis"] == code]
            claimed = pd.MultiIndex.from_arrays([coded["member"], _month(coded["date"])])
            panel[name] = enrolled_months.isin(claimed).astype(np.int64)
        return panel.merge(self.patients, on="member", how="left")


def simulate_claims(
    members: int, seed: int | Sequence[int] = 0, *, months: int = 60, active: float = 0.05, first_id: int = 0
) -> Claims:
    """About the share `active` of enrolled months have a claim; the conditions alone fill about 2%."""
    rng = np.random.default_rng(seed)
    ids = first_id + np.arange(members)
    joins = np.where(rng.random(members) < 0.8, 0, rng.integers(0, months, members))
    leaves = np.where(rng.random(members) < 0.8, months - 1, rng.integers(joins, months))
    enrolled = _between(joins, leaves, months)

    claimed = {code: enrolled & _care(share, enrolled.shape, rng) for code, share in CONDITIONS.values()}
    busy = np.logical_or.reduce(list(claimed.values()))[enrolled].mean()
    claimed[ROUTINE] = enrolled & (rng.random(enrolled.shape) < (active - busy) / (1 - busy))

    events = pd.concat([_claims(ids, code, cells, rng) for code, cells in claimed.items()], ignore_index=True)
    race = rng.choice(np.array(list(RACES), object), members, p=list(RACES.values()))
    spans = {"member": ids, "start": _date(joins, 0), "end": _date(leaves + 1, -1)}
    return Claims(events, pd.DataFrame({"member": ids, "race": race}), pd.DataFrame(spans))


def _care(share: float, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    prevalence = share * np.linspace(1, 3, shape[1])
    return (rng.random((shape[0], 1)) < prevalence) & (rng.random(shape) < CARE)


def _claims(ids: np.ndarray, code: str, cells: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    member, month = np.nonzero(cells)
    date = _date(month, rng.integers(0, 28, len(month)))
    paid = rng.lognormal(4.5 if code == ROUTINE else 5.3, 1.1, len(month)).round(2)
    return pd.DataFrame({"member": ids[member], "date": date, "diagnosis": code, "paid": paid})


def _between(first: np.ndarray, last: np.ndarray, months: int) -> np.ndarray:
    month = np.arange(months)
    return (first[:, None] <= month) & (month <= last[:, None])


def _date(month: np.ndarray, days_later: np.ndarray | int) -> np.ndarray:
    day = START + np.asarray(month, "timedelta64[M]") + np.asarray(days_later, "timedelta64[D]")
    return day.astype("datetime64[ms]")  # a unit that pandas, Parquet and Spark all have


def _month(dates: pd.Series) -> np.ndarray:
    return (dates.to_numpy().astype("datetime64[M]") - START).astype(np.int64)
