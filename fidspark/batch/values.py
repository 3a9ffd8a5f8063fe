"""Each variable's value at each of a patient's steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fidspark.batch.levels import encode
from fidspark.batch.recipe import OTHER_CATEGORY, ZERO_FILLED, Recipe
from fidspark.batch.rows import Rows
from fidspark.batch.timeline import Problems, Timeline
from fidspark.events import variable_column
from fidspark.kernels import steps
from fidspark.kernels.ragged import offsets_of
from fidspark.spec.data import Variable

UNREADABLE, OUT_OF_RANGE, DUPLICATE = "not a finite number", "out of range", "duplicate time"
_PROBLEMS = {
    steps.MISSING: "missing",
    steps.UNREADABLE: UNREADABLE,
    steps.OUT_OF_RANGE: OUT_OF_RANGE,
    steps.DUPLICATE: DUPLICATE,
}
_COMBINE = {
    "binary": steps.MAX,
    "flag": steps.MAX,
    "amount": steps.SUM,
    "count": steps.SUM,
    "category": steps.LATEST,
}


class Measurements(NamedTuple):
    """One variable's events, in the order of `Rows`."""

    at: np.ndarray | slice  # which rows they are
    values: np.ndarray  # a category's are indices into `names`
    status: np.ndarray
    names: list[str]


def measurements(rows: Rows, recipe: Recipe) -> Iterator[Measurements]:
    """The events of each of spec.variables in turn."""
    missing = np.array(recipe.missing_numbers, float)
    if rows.has("code"):
        code = np.nan_to_num(rows.numbers("code"), nan=-1).astype(np.int16) + np.int16(1)
        by_code = np.argsort(code, kind="stable")
        ends = offsets_of(np.bincount(code, minlength=len(recipe.spec.variables) + 1))
    for index, variable in enumerate(recipe.spec.variables):
        at: np.ndarray | slice = slice(None)
        name = variable_column(index)
        if not rows.has(name):
            at = by_code[ends[index + 1] : ends[index + 2]]
            name = "text" if variable.kind == "category" else "value"
        column = rows.table[name].take(rows.order[at])
        if variable.kind == "category":
            names, codes = encode(column, recipe.spec.missing)
            status = np.where(codes < 0, steps.MISSING, steps.USABLE).astype(np.int8)
            yield Measurements(at, codes.astype(float), status, names)
        else:
            yield Measurements(at, *screen(column, variable, missing), [])


def screen(column: pa.ChunkedArray, variable: Variable, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A numeric column's values, and for each whether it is usable or why not."""
    values = np.array(column.cast(pa.float64(), safe=False).to_numpy())
    low, high = variable.range or (-np.inf, np.inf)
    derived = variable.kind == "count" or (variable.kind == "flag" and bool(variable.codes))
    status = steps.screen(values, missing[:0] if derived else missing, float(low), float(high))
    if variable.kind == "flag":
        status[(status == steps.USABLE) & (values != 0) & (values != 1)] = steps.OUT_OF_RANGE
    if column.null_count:
        status[column.is_null().to_numpy()] = steps.MISSING
    return values, status


def combine(rows: Rows, timeline: Timeline, recipe: Recipe) -> tuple[np.ndarray, np.ndarray, Problems]:
    """The values as [variable, position], each patient's count of usable events by variable, and the problems."""
    values = np.full((len(recipe.sources), len(timeline.steps)), np.nan)
    usable = np.zeros((len(recipe.spec.variables), rows.size), np.int32)
    problems: Problems = {}
    row = 0
    for index, (variable, events) in enumerate(zip(recipe.spec.variables, measurements(rows, recipe), strict=True)):
        out, how = values[row], _COMBINE.get(variable.kind or "number", steps.MEAN)
        position = timeline.position[events.at]
        counts = steps.combine(
            events.values, events.status, position, rows.moment[events.at], rows.patient[events.at], rows.size, how, out
        )
        usable[index] = counts[steps.USABLE]
        if variable.kind in ("amount", "count") or variable.codes:
            counts[steps.DUPLICATE] = 0  # several claims on one day are no fault
        problems |= {(variable.name, problem): counts[status] for status, problem in _PROBLEMS.items()}
        if variable.kind in ZERO_FILLED:
            _fill_zeros(out, position[(events.status != steps.USABLE) & (position >= 0)], timeline, variable)
        elif variable.kind == "category":
            _split_categories(values[row:], events.names, recipe.categories[index])
        row += len(recipe.categories.get(index, [None]))
    return values, usable, problems


def _fill_zeros(values: np.ndarray, set_aside: np.ndarray, timeline: Timeline, variable: Variable) -> None:
    empty = np.isnan(values)
    if variable.kind == "flag":
        empty[set_aside] = False  # an unusable answer is not a "no"
    values[empty] = 0
    if variable.carry:
        steps.carry_on(values, timeline.offsets)
    values[~timeline.enrolled] = np.nan


def _split_categories(values: np.ndarray, names: list[str], categories: list[str]) -> None:
    """Turns the first row, of indices into `names`, into a 0/1 row for each category."""
    index = {name: code for code, name in enumerate(categories)}
    recode = np.array([*(index.get(name, index.get(OTHER_CATEGORY, -1)) for name in names), -1])
    unseen = np.isnan(values[0])
    codes = recode[np.where(unseen, -1, values[0]).astype(int)]
    for code in range(len(categories)):
        values[code] = np.where(unseen, np.nan, codes == code)


def extremes_of(rows: Rows, recipe: Recipe) -> np.ndarray:
    """[spec variable, 2]: the least and greatest usable value, or infinities if there is none."""
    usable = [events.values[events.status == steps.USABLE] for events in measurements(rows, recipe)]
    return np.array([(values.min(initial=np.inf), values.max(initial=-np.inf)) for values in usable])
