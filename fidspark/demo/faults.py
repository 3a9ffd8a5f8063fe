"""Known ways for a generator to go wrong on the simulated clinic, each with the finding that should name it.

`FAULTS["spike"](faithful, real, rng)` returns a faulty copy; `FAULTS["spike"].sized(0.2)` is a milder fault.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas import DataFrame

from fidspark.demo import clinic
from fidspark.tables import ALL

Damage = Callable[[DataFrame, DataFrame, Generator, float], DataFrame]


@dataclass(frozen=True)
class Fault:
    damage: Damage
    size: float  # its unit is in the damage's docstring; 0 is no fault
    check: str
    variable: str | None = None  # None if no one variable is at fault
    covariate: str = ALL
    level: str = ALL

    def __call__(self, faithful: DataFrame, real: DataFrame, rng: Generator) -> DataFrame:
        return self.damage(faithful, real, rng, self.size).reset_index(drop=True)

    def sized(self, size: float) -> "Fault":
        return replace(self, size=size)


FAULTS: dict[str, Fault] = {}


def _fault(
    size: float, check: str, variable: str | None = None, covariate: str = ALL, level: str = ALL
) -> Callable[[Damage], Damage]:
    def register(damage: Damage) -> Damage:
        FAULTS[damage.__name__] = Fault(damage, size, check, variable, covariate, level)
        return damage

    return register


@_fault(0.2, "series", "heartrate")
def shift(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Everyone's heart rate is `size` SD higher."""
    return frame.assign(heartrate=frame.heartrate + size * real.heartrate.std())


@_fault(0.4, "series", "sbp", "region", "islands")
def subgroup_shift(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Systolic pressure is `size` SD higher in a region with 5% of the patients."""
    return frame.assign(sbp=frame.sbp + size * real.sbp.std() * (frame.region == "islands"))


@_fault(0.4, "series", "heartrate")
def spike(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Heart rate is `size` SD higher in month 6 alone."""
    return frame.assign(heartrate=frame.heartrate + size * real.heartrate.std() * (frame.month == 6))


@_fault(1, "trend", "sbp", "age", "65+")
def trend_reversed(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Systolic pressure in the elderly is flat at size 0.5, and at size 1 falls as fast as it should rise."""
    elderly = frame.age >= clinic.ELDERLY
    rise = clinic.ELDERLY_SBP_TREND * (frame.month - frame.month[elderly].mean())
    return frame.assign(sbp=frame.sbp - 2 * size * rise.where(elderly, 0))


@_fault(0.3, "spread", "heartrate")
def variance_shrunk(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Heart rate loses the share `size` of its SD in each month."""
    usual = frame.groupby("month").heartrate.transform("mean")
    return frame.assign(heartrate=usual + (1 - size) * (frame.heartrate - usual))


@_fault(0.1, "spread", "cost")
def tail_cut(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The dearest share `size` of the visits all cost the same."""
    return frame.assign(cost=frame.cost.clip(upper=frame.cost.quantile(1 - size)))


@_fault(1, "dynamics", "temperature")
def time_shuffled(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the patients have their temperatures in a random order."""
    frame = frame.sort_values(["patient", "month"])
    position = np.where(_some_patients(frame, size, rng), rng.random(len(frame)), frame.month)
    return frame.assign(temperature=frame.temperature.to_numpy()[np.lexsort((position, frame.patient))])


@_fault(1, "dynamics", "heartrate")
def over_smoothed(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Heart rate moves the share `size` of the way to its mean over three visits."""
    frame = frame.sort_values(["patient", "month"])
    before, after = (frame.groupby("patient").heartrate.shift(lag).fillna(frame.heartrate) for lag in (1, -1))
    return frame.assign(heartrate=frame.heartrate + size * ((before + frame.heartrate + after) / 3 - frame.heartrate))


@_fault(1, "correlation", "dbp")
def decoupled(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the patients have the diastolic pressure of someone else with the same covariates."""
    person, _ = pd.factorize(frame.patient)
    other = clinic.measure(frame.drop_duplicates("patient"), frame.month.max() + 1, rng)["dbp"]
    return frame.assign(dbp=np.where(_some_patients(frame, size, rng), other[person, frame.month], frame.dbp))


@_fault(1, "visits")
def no_dropout(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Dropout is rarer by the share `size`. The cohort is drawn afresh, so apply this before other faults."""
    return clinic.simulate(frame.patient.nunique(), rng, dropout=clinic.DROPOUT * (1 - size))


@_fault(1, "visits")
def too_regular(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Skipped visits are rarer by the share `size`. The cohort is drawn afresh, so apply this before other faults."""
    return clinic.simulate(frame.patient.nunique(), rng, skip=clinic.SKIP * (1 - size))


@_fault(1, "series", "infection")
def flag_doubled(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """Infection is 1 + `size` times as common."""
    invented = rng.random(len(frame)) < size * clinic.INFECTION / (1 - clinic.INFECTION)
    return frame.assign(infection=frame.infection.mask(invented, 1))


@_fault(1, "mix", None, "region", "islands")
def missing_level(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the smallest region's patients are gone."""
    return frame[~((frame.region == "islands") & _some_patients(frame, size, rng))]


@_fault(0.03, "mix", None, "region", "abroad")
def invented_level(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the patients live in a region that the real data does not have."""
    return frame.assign(region=frame.region.mask(_some_patients(frame, size, rng), "abroad"))


@_fault(0.03, "validity", "o2sat")
def impossible_values(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the oxygen saturations are above 100%."""
    return frame.assign(o2sat=frame.o2sat.mask(rng.random(len(frame)) < size, 200.1 - frame.o2sat))


@_fault(0.05, "validity")
def repeated_visits(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the visits are recorded twice."""
    return pd.concat([frame, frame[rng.random(len(frame)) < size]])


@_fault(0.05, "copies")
def exact_copies(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the patients are real patients under new ids."""
    return _with_copies(frame, real, rng, size, noise=0)


@_fault(0.05, "copies")
def noisy_copies(frame: DataFrame, real: DataFrame, rng: Generator, size: float) -> DataFrame:
    """The share `size` of the patients are real patients under new ids, with noise of 0.02 SD on their numbers."""
    return _with_copies(frame, real, rng, size, noise=0.02)


def _with_copies(frame: DataFrame, real: DataFrame, rng: Generator, share: float, noise: float) -> DataFrame:
    replaced = frame.patient[_some_patients(frame, share, rng)].unique()
    originals = rng.permutation(real.patient.unique())[: len(replaced)]
    new_id = pd.Series(replaced[: len(originals)], index=originals)
    copies = real[real.patient.isin(originals)].copy()
    copies["patient"] = copies.patient.map(new_id)
    for name in clinic.VARIABLES:
        if name != "infection":
            copies[name] += noise * real[name].std() * rng.standard_normal(len(copies))
    return pd.concat([frame[~frame.patient.isin(new_id)], copies])


def _some_patients(frame: DataFrame, share: float, rng: Generator) -> np.ndarray:
    """A mask of the rows of that share of the patients, to the nearest patient."""
    person, ids = pd.factorize(frame.patient)
    return (rng.permutation(len(ids)) < round(share * len(ids)))[person]
