"""What a metric is.

A metric turns each patient into terms. The audit adds the terms up by level, patient group and slot into a state, and
the metric turns states into scores and readings. As a state is only sums, any set of groups can be merged, so noise
bands, intervals and p-values come from the same two methods with no further pass over the data.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from fidspark.metrics.setting import NUMERIC, Scale, Setting
from fidspark.metrics.trajectories import Patients, Trajectories

Columns = Mapping[str, Any]  # rows of a result table, column by column; a single value stands for every row
Rows = Iterable[tuple[str, Columns]]  # with the name of their table


class Terms(NamedTuple):
    """Patient i adds terms[:, j] to slots[j] for each j in offsets[i]:offsets[i + 1]. A negative slot adds nothing."""

    offsets: np.ndarray
    slots: np.ndarray
    terms: np.ndarray | Sequence[np.ndarray]
    labels: np.ndarray | None = None  # what the slots stand for, where that differs from batch to batch
    per_patient: Mapping[str, np.ndarray] = {}  # columns for the `patients` table

    @classmethod
    def one_each(cls, terms: np.ndarray | Sequence[np.ndarray]) -> "Terms":
        """Each term is an array over the patients, and all go to slot 0."""
        size = len(terms[0])
        return cls(np.arange(size + 1), np.zeros(size, np.int64), terms)

    @classmethod
    def some_each(cls, slots: Sequence[np.ndarray], *terms: Sequence[np.ndarray], **per_patient: np.ndarray) -> "Terms":
        """Each patient goes to one slot from each array. Term 0 counts them; any others come in matching arrays."""
        flat = np.column_stack(slots).ravel()
        columns = [np.ones(len(flat)), *(np.column_stack(term).ravel() for term in terms)]
        return cls(np.arange(0, len(flat) + 1, len(slots)), flat, columns, None, per_patient)


class Totals(NamedTuple):
    """A whole dataset's state, as a row for each level and slot that anything was added to."""

    dataset: str
    level: np.ndarray  # 0 is the whole population
    slot: np.ndarray
    sums: np.ndarray  # [row, term]
    names: np.ndarray  # [level, 2]: covariate and level

    @property
    def where(self) -> dict[str, np.ndarray]:
        return {"covariate": self.names[self.level, 0], "level": self.names[self.level, 1]}

    def overall(self, slots: np.ndarray) -> np.ndarray:
        """Term 0 of the whole population in each of the slots."""
        counts = dict(zip(self.slot[self.level == 0], self.sums[self.level == 0, 0], strict=True))
        return np.array([counts.get(slot, 0.0) for slot in slots])


class State(NamedTuple):
    """Many versions of a state at once. In `readings`, version 0 is the real data and version 1 the other dataset."""

    sums: np.ndarray  # [version, level, slot, term]; level 0 is the whole population
    everyone: np.ndarray  # [version, level]: patients
    observed: np.ndarray  # [version, level]: patients with a value of the variable
    slots: np.ndarray


@dataclass
class Score:
    """Arrays are [version, level], with NaN for undefined."""

    value: np.ndarray
    reference: np.ndarray | float
    distance: np.ndarray | None = None
    sizes: tuple[np.ndarray, np.ndarray] | None = None  # patients behind it; by default those with a value
    undefined: Sequence[tuple[np.ndarray | bool, str]] = ()  # where and why; the first that applies is the note


@dataclass
class Reading:
    """Estimates that should agree between the real data and a faithful dataset. The first is the most general."""

    measure: str  # as it reads in "the ... is higher than real"
    values: np.ndarray  # [version, level] or [version, level, estimate]
    tolerance: Literal["mean", "relative", "distribution", "correlation", "unusable"]
    sd: float = 1  # what a difference is divided by, for the tolerance `mean`
    form: Literal["units", "share", "number"] = "number"
    grain: float = 1  # how far one typical patient can move patients x estimate; keeps small samples from matching
    support: np.ndarray | None = None  # [2, level, estimate]: patients behind it; by default those with a value
    decides: np.ndarray | bool = True  # whether it must be shown to be within tolerance; any estimate can differ
    certain: np.ndarray | bool = False  # differs whatever the test says
    spans: np.ndarray | None = None  # [estimate, 2]: first and last step
    details: Sequence[str] | None = None  # for each estimate, what takes the place of `measure` beside numbers
    partner: str | None = None
    absent: tuple[str, str] | None = None  # the claims for a share that is 0 in the real data, and in the other


class Metric:
    """Made once for each variable that it applies to, on the driver, from a seeded sample of every dataset."""

    name: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]] = NUMERIC
    score_names: ClassVar[tuple[str, ...]] = ()
    aspect: ClassVar[str | None] = None  # its part in the ranking
    derived: ClassVar[bool] = False  # it also moves when a plainer check does, so it leads only when it is alone
    score_terms: int | None = None  # how many leading terms `scores` reads; fewer make the noise band cheaper
    slot_count: int = 1

    def __init__(self, scale: Scale, setting: Setting) -> None:
        self.scale, self.setting = scale, setting

    def applies(self) -> bool:
        return self.scale.kind in self.kinds

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        """Fixes whatever must be the same for every batch, such as the edges of bins."""

    def measure(self, x: Trajectories) -> Terms:
        raise NotImplementedError

    def slots(self, real: Totals, dataset: str) -> np.ndarray:
        """The slots, ascending, on which a dataset is compared with the real data."""
        return np.arange(self.slot_count)

    def scores(self, real: State, other: State) -> dict[str, Score]:
        return {}

    def readings(self, state: State) -> list[Reading]:
        return []

    def tables(self, own: Totals, real: Totals) -> Rows:
        return ()


@dataclass
class Pairing:
    """A metric that sets patients beside each other, and so cannot be a sum. Made once for the audit.

    Each batch shares something under some of the topics, a topic's shares are gathered in one task, and the driver
    concludes from what was gathered.
    """

    name: ClassVar[str]
    score_names: ClassVar[tuple[str, ...]] = ()
    is_check: ClassVar[bool] = False

    setting: Setting
    topics: list[Hashable] = field(default_factory=list)

    def fit(self, samples: Mapping[str, Patients]) -> None:
        raise NotImplementedError

    def share(self, patients: Patients) -> Iterable[tuple[Hashable, Any]]:
        raise NotImplementedError

    def gather(self, topic: Any, shares: Mapping[str, list[Any]]) -> Any:
        raise NotImplementedError

    def conclude(self, gathered: Mapping[Any, Any]) -> Rows:
        raise NotImplementedError
