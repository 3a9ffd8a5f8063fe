"""The third stage: all of one topic's pieces into rows of the result tables. States never reach the driver."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from fidspark.batch.levels import display_order
from fidspark.batch.rows import starts_of_runs
from fidspark.errors import InputError
from fidspark.metrics.base import Metric, Rows, Totals
from fidspark.metrics.groups import NOISE_SHUFFLES, SHUFFLES, shuffles
from fidspark.metrics.setting import Scale
from fidspark.stages.fit import LEDGER, Design, blaming, judges, reports
from fidspark.stages.measure import COUNTS, Ledger, Piece, States
from fidspark.stages.sums import Growing, LevelIndex, Sums
from fidspark.tables import REAL
from fidspark.verdicts.comparison import Comparison, Side
from fidspark.verdicts.scores import score_rows
from fidspark.verdicts.testing import examine

_BLOCK_VALUES = 1_500_000  # versions x levels x slots x terms that are held at once


@dataclass
class Merged:
    topic: int
    rows: list[tuple[str, Any]] = field(default_factory=list)
    null: dict[str, np.ndarray] = field(default_factory=dict)  # by dataset: each shuffle's largest statistic
    gathered: Any = None  # from a pairing or the ledger, or an InputError


def merge(design: Design, pieces: Iterable[Piece]) -> Iterator[Merged]:
    """Takes whole topics, sorted by topic, dataset and order."""
    topics, names = design.topics, list(design.roles)
    for number, own in groupby(pieces, key=lambda piece: piece.topic):
        merged, (owner, topic) = Merged(number), topics[number]
        contents = ((names[index], (p.content for p in group)) for index, group in groupby(own, lambda p: p.dataset))
        try:
            with np.errstate(all="ignore"):
                if (owner, topic) == LEDGER:
                    merged.gathered = {name: _add_ledgers(ledgers) for name, ledgers in contents}
                elif isinstance(topic, Scale):
                    _Variable(design, topic, merged).merge(contents)
                else:
                    pairing = next(pairing for pairing in design.pairings if pairing.name == owner)
                    merged.gathered = pairing.gather(topic, defaultdict(list, {n: list(c) for n, c in contents}))
        except InputError as error:
            merged.gathered = error
        yield merged


def _add_ledgers(ledgers: Iterable[Ledger | InputError]) -> Ledger:
    total = Ledger()
    for ledger in ledgers:
        if isinstance(ledger, InputError):
            raise ledger
        total.add(ledger)
    return total


class _Variable:
    """Holds the real data's states and one other dataset's at a time."""

    def __init__(self, design: Design, scale: Scale, merged: Merged) -> None:
        self.design, self.scale, self.merged = design, scale, merged
        self.spec, self.index = design.setting.spec, LevelIndex()

    def merge(self, contents: Iterable[tuple[str, Iterable[States]]]) -> None:
        metrics = self.design.metrics[self.scale]
        for dataset, pieces in contents:
            sums = self._add(pieces)
            totals = {name: self._totals(dataset, own) for name, own in sums.items()}
            if dataset == REAL:
                self.real, self.real_totals = sums, totals
            elif not hasattr(self, "real"):
                return  # the real data was refused, and the ledger says why
            for metric in metrics:
                self._keep(dataset, metric.tables(totals[metric.name], self.real_totals[metric.name]))
                if dataset != REAL:
                    self._compare(metric, dataset, sums)

    def _add(self, pieces: Iterable[States]) -> dict[str, Sums]:
        growing: dict[str, Growing] = defaultdict(Growing)
        for levels, states in pieces:
            renumber = np.array([self.index[level] for level in levels], np.int32)
            for name, sums in states.items():
                growing[name].add(sums._replace(level=renumber[sums.level]))
        known, covariates = list(self.index), self.spec.covariates
        places = {covariate.name: place for place, covariate in enumerate(covariates)}
        order = sorted(known[1:], key=lambda level: (places[level[0]], display_order(covariates, *level)))
        self.names, self.display = np.array(known, object), np.array([0, *(self.index[level] for level in order)])
        return {name: own.merged() for name, own in growing.items()}

    def _totals(self, dataset: str, sums: Sums) -> Totals:
        runs = np.flatnonzero(starts_of_runs(sums.level, sums.slot))
        added = np.add.reduceat(sums.sums, runs) if len(runs) else sums.sums
        order = np.argsort(np.argsort(self.display)[sums.level[runs]], kind="stable")
        return Totals(dataset, sums.level[runs][order], sums.slot[runs][order], added[order], self.names)

    def _keep(self, dataset: str, rows: Rows) -> None:
        for table, columns in rows:
            self.merged.rows.append((table, {**columns, "dataset": dataset, "variable": self.scale.name}))

    def _compare(self, metric: Metric, dataset: str, other: dict[str, Sums]) -> None:
        with blaming(REAL):
            slots = metric.slots(self.real_totals[metric.name], dataset)
        levels = self.display[np.isin(self.display, np.union1d(self.real[COUNTS].level, other[COUNTS].level))]
        groupings = self.design.groupings[dataset]
        groups, terms = sum(grouping.groups for grouping in groupings), other[metric.name].sums.shape[1]
        size = max(1, _BLOCK_VALUES // (max(2 * groups, NOISE_SHUFFLES // 2) * len(slots) * terms))
        shuffled = shuffles(groupings[0].groups, groupings[1].groups, self.spec.seed)

        def comparisons() -> Iterator[Comparison]:
            for start in range(1, max(len(levels), 2), size):
                block = np.r_[0, levels[start : start + size]]  # the whole population leads every block
                sides = []
                for name, states, grouping in zip((REAL, dataset), (self.real, other), groupings, strict=True):
                    where = block, grouping.of(self.design.cells[name]), grouping.groups + 1
                    counts = states[COUNTS].by_group(*where, np.zeros(1, int))[:, :, 0]
                    sides.append(Side(states[metric.name].by_group(*where, slots), counts, grouping.covered))
                yield Comparison(
                    dataset, sides[0], sides[1], slots, self.names[block], shuffled, start == 1, len(levels)
                )

        if wanted := reports(self.spec, metric):
            self._keep(dataset, [("scores", score_rows(metric, wanted, comparisons()))])
        if judges(self.spec, type(metric)):
            null = self.merged.null.setdefault(dataset, np.zeros(SHUFFLES))
            for comparison in comparisons():
                findings, largest = examine(metric, comparison)
                np.maximum(null, largest, out=null)
                self._keep(dataset, [("findings", findings)] if findings else [])
