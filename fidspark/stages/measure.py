"""The second stage: one shard of one dataset, batch by batch, into pieces addressed to topics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fidspark.batch.batch import Batch, prepare
from fidspark.batch.levels import check_level_count
from fidspark.batch.rows import KEY_BITS, KEY_SPACE, Rows, starts_of_runs
from fidspark.errors import InputError
from fidspark.metrics.base import Terms
from fidspark.metrics.setting import NUMERIC
from fidspark.metrics.trajectories import Patients
from fidspark.stages.fit import LEDGER, Design, blaming
from fidspark.stages.patients import PatientRows
from fidspark.stages.sums import Growing, LevelIndex, Sums, Tally
from fidspark.tables import REAL

PATIENTS = -1  # the topic of the `patients` table, which is never merged
COUNTS = "(patients)"  # the state that every variable has: all patients, and those with a value


class Piece(NamedTuple):
    topic: int  # an index into Design.topics
    dataset: int  # an index into Design.roles
    order: int  # pieces are merged in this order, which makes sums repeat to the last bit
    content: Any


class States(NamedTuple):
    levels: list[tuple[str, str]]
    sums: dict[str, Sums]


@dataclass
class Ledger:
    """What was set aside, by (column, problem), and each level's patients."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    affected: Counter[tuple[str, str]] = field(default_factory=Counter)
    levels: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, other: "Ledger") -> None:
        self.counts += other.counts
        self.affected += other.affected
        self.levels += other.levels


def whole_batches(arriving: Iterable[pa.RecordBatch], bits: int) -> Iterator[pa.Table]:
    """Regroups rows that arrive in order of batch, cut anywhere, into the batches that the keys' first bits define."""

    def slices() -> Iterator[tuple[int, pa.RecordBatch]]:
        for rows in arriving:
            numbers = rows["key"].to_numpy() >> (KEY_BITS - bits)
            starts = np.flatnonzero(starts_of_runs(numbers))
            for start, end in zip(starts, [*starts[1:], len(numbers)], strict=False):
                yield numbers[start], rows[start:end]

    for _, parts in groupby(slices(), key=lambda part: part[0]):
        yield pa.Table.from_batches([rows for _, rows in parts])


def measure(design: Design, dataset: str, arriving: Iterable[pa.RecordBatch]) -> Iterator[Piece]:
    """Takes whole shards in order of batch. The real data's batches also give rise to the baselines'."""
    split, topics = design.splits[dataset], {topic: index for index, topic in enumerate(design.topics)}
    baselines = design.baselines if dataset == REAL else []

    def shard_of(table: pa.Table) -> int:
        return int(table["key"][0].as_py()) >> (KEY_BITS - split.shard_bits)

    try:
        with blaming(dataset), np.errstate(all="ignore"):
            for _, tables in groupby(whole_batches(arriving, split.batch_bits), key=shard_of):
                own, *derived = (_Shard(design, name, topics) for name in [dataset, *(b.name for b in baselines)])
                for table in tables:
                    batch = prepare(Rows(table), design.setting.recipe)
                    yield from own.add(batch)
                    for baseline, shard in zip(baselines, derived, strict=True):
                        yield from shard.add(baseline.of(batch))
                for shard in (own, *derived):
                    yield from shard.close()
    except InputError as error:
        # Raised here it would be retried, and reach the user inside a Java stack trace.
        yield Piece(topics[LEDGER], 0, 0, error)


class _Shard:
    def __init__(self, design: Design, dataset: str, topics: dict[Any, int]) -> None:
        self.design, self.dataset, self.topics = design, dataset, topics
        self.number = list(design.roles).index(dataset)
        self.levels, self.ledger, self.order = LevelIndex(), Ledger(), 0
        self.states: dict[Any, dict[str, Growing]] = {scale: defaultdict(Growing) for scale in design.metrics}

    def add(self, batch: Batch) -> Iterator[Piece]:
        design, self.order = self.design, int(batch.keys[0])
        cell = np.searchsorted(design.cells[self.dataset], batch.keys / KEY_SPACE, side="right") - 1
        tally = Tally(cell, batch.levels(design.setting.recipe), self.levels)
        for covariate, count in Counter(covariate for covariate, _ in self.levels).items():
            check_level_count(covariate, count)
        patients, rows, everyone = (
            Patients(self.dataset, batch, design.setting),
            PatientRows(batch),
            np.ones(batch.size),
        )

        for scale, metrics in design.metrics.items():
            x, states = patients.of(scale), self.states[scale]
            states[COUNTS].add(tally.add(Terms.one_each([everyone, x.lengths > 0])))
            columns: dict[str, np.ndarray] = {}
            for metric in metrics:
                terms = metric.measure(x)
                states[metric.name].add(tally.add(terms))
                columns |= terms.per_patient
            if columns or scale.kind in NUMERIC:
                rows.add(scale.name, x.lengths, columns)
        yield Piece(PATIENTS, self.number, self.order, rows)
        for pairing in design.pairings:
            for topic, content in pairing.share(patients):
                yield Piece(self.topics[pairing.name, topic], self.number, self.order, content)
        self._count(batch, tally.add(Terms.one_each([everyone])))

    def _count(self, batch: Batch, patients: Sums) -> None:
        by_level = np.bincount(patients.level, patients.sums[:, 0]).astype(int).tolist()
        problems = batch.problems if self.design.roles[self.dataset] != "baseline" else {}
        self.ledger.add(
            Ledger(
                Counter({problem: int(counts.sum()) for problem, counts in problems.items()}),
                Counter({problem: np.count_nonzero(counts) for problem, counts in problems.items()}),
                Counter(dict(zip(self.levels, by_level, strict=False))),
            )
        )

    def close(self) -> Iterator[Piece]:
        for scale, states in self.states.items():
            content = States(list(self.levels), {name: growing.merged() for name, growing in states.items()})
            yield Piece(self.topics["variable", scale], self.number, self.order, content)
        yield Piece(self.topics[LEDGER], self.number, self.order, self.ledger)
