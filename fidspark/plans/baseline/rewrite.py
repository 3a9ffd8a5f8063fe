"""A baseline's draws, applied to the cells of a batch of real rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fidspark.batch.baselines import Baseline, draw_patients, new_ids
from fidspark.batch.levels import encode
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows, starts_of_runs
from fidspark.batch.timeline import lay_out
from fidspark.batch.values import measurements, screen
from fidspark.events import EVENT
from fidspark.kernels.ragged import gather
from fidspark.kernels.steps import MISSING, USABLE
from fidspark.stages.measure import whole_batches

_NO_STEP = np.iinfo(np.int64).min


class Place(NamedTuple):
    canonical: str
    columns: tuple[str, ...]  # the carried columns that it is read from, which move together
    is_number: bool


class Places(NamedTuple):
    variables: list[list[Place]]  # one place each, or one for each time in the column names
    covariates: list[Place]
    time: Place
    written: list[str]


class Cells(NamedTuple):
    """A variable's recorded values."""

    place: np.ndarray
    row: np.ndarray
    step: np.ndarray
    is_usable: np.ndarray


class Sheet:
    """The rows and the changes to them, which are made at the end so that a long table is copied once."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._changes: dict[str, list[tuple[np.ndarray, pa.Array]]] = defaultdict(list)
        self._claimed: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(table), bool))

    def claim(self, place: Place, rows: np.ndarray) -> np.ndarray:
        """Which of the rows are still free. A cell that two variables read is moved by the first alone."""
        is_free = ~self._claimed[place.columns[-1]][rows]
        self._claimed[place.columns[-1]][rows] = True
        return is_free

    def put(self, column: str, rows: np.ndarray, values: pa.Array) -> None:
        self._changes[column].append((rows, values.cast(self.table[column].type)))

    def move(self, place: Place, rows: np.ndarray, donors: np.ndarray) -> None:
        for column in place.columns:
            self.put(column, rows, self.table[column].take(donors).combine_chunks())

    def changed(self) -> pa.Table:
        columns = dict(zip(self.table.column_names, self.table.columns, strict=True))
        for name, changes in self._changes.items():
            rows, source = np.concatenate([rows for rows, _ in changes]), np.arange(len(self.table))
            source[rows] = len(source) + np.arange(len(rows))
            columns[name] = pa.chunked_array([*columns[name].chunks, *(new for _, new in changes)]).take(source)
        return pa.table(columns)


def rewrite(
    baseline: Baseline, places: Places, batch_bits: int, arriving: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for table in whole_batches(arriving, batch_bits):
        # Sorted on all that is written, so that the draws meet the same rows however they arrived.
        order = dict.fromkeys(["key", "patient", "time", "role", *places.written])
        rows = Rows(table.sort_by([(name, "ascending") for name in order]))
        real, rng = rows.table.select(places.written).take(rows.order), baseline.generator(rows.keys)
        if baseline.name == "bootstrap":
            drawn, offsets = gather(np.append(rows.starts, len(real)), draw_patients(rows.size, rng))
            ids = new_ids(rows.keys).take(np.repeat(np.arange(rows.size), np.diff(offsets)))
            yield from real.take(drawn).set_column(0, "patient", ids.cast(real["patient"].type)).to_batches()
        else:
            yield from _destroyed(Sheet(real), rows, baseline, places, rng).combine_chunks().to_batches()


def _destroyed(sheet: Sheet, rows: Rows, baseline: Baseline, places: Places, rng: np.random.Generator) -> pa.Table:
    for index, cells in enumerate(_cells(sheet, rows, baseline.recipe, places)):
        if baseline.name == "random":
            _draw(sheet, places.variables[index], cells, baseline, index, rng)
        else:
            _exchange(sheet, places.variables[index], cells, rows.patient[cells.row], baseline, rng)
    if baseline.name.startswith("permute"):
        for place in places.covariates:
            _permute_covariate(sheet, place, rows, baseline, rng)
        if baseline.one_row_each:
            events = np.flatnonzero(rows.role == EVENT)
            sheet.move(places.time, events, events[baseline.column_donors(len(events), rng)])
    return sheet.changed()


def _cells(sheet: Sheet, rows: Rows, recipe: Recipe, places: Places) -> Iterator[Cells]:
    every = np.arange(len(rows.time))

    def cells(number: int, place: Place, at: np.ndarray, step: np.ndarray, status: np.ndarray) -> Cells:
        kept = np.flatnonzero(status != MISSING)
        kept = kept[sheet.claim(place, at[kept])]
        return Cells(np.full(len(kept), number), at[kept], step[kept], status[kept] == USABLE)

    if not recipe.spec.has_time_in_names:
        timeline = lay_out(rows, recipe)
        steps = np.append(timeline.steps, _NO_STEP)[timeline.position]
        for [place], events in zip(places.variables, measurements(rows, recipe), strict=True):
            yield cells(0, place, every[events.at], steps[events.at], events.status)
        return
    for variable, own in zip(recipe.spec.variables, places.variables, strict=True):
        found = []
        for number, place in enumerate(own):
            column = rows.table[place.canonical].take(rows.order)
            if place.is_number:
                status = screen(column, variable, np.array(recipe.missing_numbers, float))[1]
            else:
                status = np.where(encode(column, recipe.spec.missing)[1] < 0, MISSING, USABLE)
            found.append(cells(number, place, every, np.full(len(every), number), status))
        yield Cells(*map(np.concatenate, zip(*found, strict=True)))


def _exchange(
    sheet: Sheet, own: Sequence[Place], cells: Cells, patient: np.ndarray, baseline: Baseline, rng: np.random.Generator
) -> None:
    # Values that an audit sets aside move among themselves, so that none takes the place of one that counts.
    pools, donors = 2 * cells.is_usable + (cells.step != _NO_STEP), np.arange(len(patient))
    for pool in (np.flatnonzero(pools == number) for number in np.unique(pools)):
        donors[pool] = pool[baseline.variable_donors(patient[pool], cells.step[pool], rng)]
    chosen = [cells.place == number for number in range(len(own))]
    for columns in zip(*(place.columns for place in own), strict=True):
        parts = [sheet.table[name].take(cells.row[at]) for name, at in zip(columns, chosen, strict=True)]
        values = pa.concat_arrays([part.combine_chunks() for part in parts])
        for name, at in zip(columns, chosen, strict=True):
            sheet.put(name, cells.row[at], values.take(donors[at]))


def _draw(
    sheet: Sheet, own: Sequence[Place], cells: Cells, baseline: Baseline, index: int, rng: np.random.Generator
) -> None:
    """Values that are unreadable or out of range become blank, as they are real ones too."""
    drawn = baseline.random_values(index, len(cells.row), rng)
    if own[0].is_number:
        values = pa.array(drawn[0], mask=~cells.is_usable)
    else:
        values = pa.array(baseline.recipe.categories[index]).take(drawn.argmax(0))
    for number, place in enumerate(own):
        at = np.flatnonzero(cells.place == number)
        sheet.put(place.columns[0], cells.row[at], values.take(at))
        for other in place.columns[1:]:
            sheet.put(other, cells.row[at], pa.nulls(len(at)))


def _permute_covariate(sheet: Sheet, place: Place, rows: Rows, baseline: Baseline, rng: np.random.Generator) -> None:
    """A chosen patient takes, on all their rows, the donor's earliest value, which is the one that an audit reads."""
    held = np.flatnonzero(rows.numbers(f"has_{place.canonical}") == 1)
    held = held[sheet.claim(place, held)]
    if place.is_number:
        values = rows.numbers(place.canonical)[held]
        is_missing = np.isnan(values) | np.isin(values, baseline.recipe.missing_numbers)
    else:
        values = encode(rows.table[place.canonical], baseline.recipe.spec.missing)[1][rows.order[held]]
        is_missing = values < 0
    starts = starts_of_runs(rows.patient[held])
    earliest = held[np.lexsort((values, rows.rank[held], is_missing, rows.patient[held]))[starts]]
    owner, donors = np.cumsum(starts) - 1, baseline.column_donors(len(earliest), rng)
    moves = donors[owner] != owner
    sheet.move(place, held[moves], earliest[donors[owner[moves]]])
