"""The DTW recurrence, run for LANES pairs at once. Distances and barycentres are both built on it.

Trajectories of similar length are interleaved into a block, one to a lane. The table of accumulated costs has a
column for each step of the block, after a border column, and a row for each step of the query. A cell depends only on
cells above and to its left, so padding never reaches the cell at a lane's own end, and every pair gets the same
arithmetic whatever shares its block.
"""

from typing import Any, NamedTuple

import numpy as np

from fidspark.kernels.jit import frozen, kernel
from fidspark.kernels.lanes import LANES, least, load, magnitude, plus_square, scratch, spread, store, where_less
from fidspark.kernels.ragged import Ragged

NO_WINDOW = -1
# numpy integers, because numba would compile `accumulate` again for each literal passed to it.
IN_LANES: Any = np.int64(-1)
LATEST_ROW: Any = np.int64(0)
ZERO: Any = np.int64(0)


class Flat(NamedTuple):
    """Trajectories in the one form that the kernels are compiled for."""

    values: np.ndarray  # [points * variables]
    offsets: np.ndarray  # in points

    @classmethod
    def of(cls, x: Ragged) -> "Flat":
        return cls(frozen(x.values.reshape(-1), np.float64), frozen(x.offsets, np.int64))


class Rule(NamedTuple):
    """How trajectories are compared."""

    variables: int
    window: int
    absolute: bool

    @classmethod
    def of(cls, window: int | None, absolute: bool, *sides: Ragged) -> "Rule":
        widths = {1 if side.values.ndim == 1 else side.values.shape[1] for side in sides if len(side.values)}
        if len(widths) > 1 or 0 in widths:
            raise ValueError("DTW needs the same variables, at least one, on both sides")
        if window is not None and window < 0:
            raise ValueError("the DTW window must not be negative")
        return cls(max(widths, default=1), NO_WINDOW if window is None else min(int(window), 2**40), bool(absolute))

    def block(self, steps: int) -> np.ndarray:
        return scratch(steps * self.variables)


def longest_first(lengths: np.ndarray) -> np.ndarray:
    """The indices of the non-empty trajectories, so ordered that a block wastes little on padding."""
    shortfall = lengths.max(initial=0) - lengths
    if shortfall.max(initial=0) < 2**16:
        shortfall = shortfall.astype(np.uint16)  # numpy sorts 16-bit keys by radix
    return np.argsort(shortfall, kind="stable")[: np.count_nonzero(lengths)]


@kernel
def pack(x: Flat, order: np.ndarray, first: int, variables: int, block: np.ndarray, lengths: np.ndarray) -> int:
    """Interleave the next LANES of `order` into `block`, note their lengths, and return the longest.

    Spare lanes repeat the last trajectory.
    """
    values, offsets = x
    longest = 0
    for lane in range(LANES):
        index = order[min(first + lane, len(order) - 1)]
        lengths[lane] = offsets[index + 1] - offsets[index]
        longest = max(longest, offsets[index + 1] - offsets[index])
    for position in range(longest * variables):
        store(block, position * LANES, 0.0)
    for lane in range(LANES):
        start = offsets[order[min(first + lane, len(order) - 1)]] * variables
        for position in range(int(lengths[lane]) * variables):
            block[np.uint64(position * LANES + lane)] = values[np.uint64(start + position)]  # unsigned: no wraparound
    return longest


@kernel
def set_band(band: np.ndarray, query_lengths: np.ndarray, lengths: np.ndarray, window: int) -> tuple[int, int]:
    """Note each lane's lowest and highest `column - row`, and return the extremes over lanes.

    This is tslearn's Sakoe-Chiba band: `window` either side of the diagonals through the table's two corners.
    """
    lowest = highest = 0
    for lane in range(LANES):
        excess = int(lengths[lane] - query_lengths[lane])
        band[lane], band[LANES + lane] = min(excess, 0) - window, max(excess, 0) + window
        lowest, highest = min(lowest, excess), max(highest, excess)
    return lowest - window, highest + window


@kernel
def accumulate(
    query: np.ndarray,
    start: int,
    rows: tuple[int, int],
    block: np.ndarray,
    width: int,
    rule: Rule,
    band: np.ndarray,
    reach: tuple[int, int],
    table: np.ndarray,
    stride: int,
) -> None:
    """Fill the table's rows for the query's steps `rows[0]` up to `rows[1]`, against `width` steps of the block.

    The query is one trajectory, from point `start`, that meets every lane; or, if `start` is IN_LANES, itself a block.
    Step i's row begins at `(i + 1) * stride`, so the stride LATEST_ROW keeps just one. `band` and `reach` come from
    `set_band`, and are read only when there is a window.
    """
    variables, window, absolute = rule
    banded, shared = window != NO_WINDOW, start != IN_LANES
    if rows[0] == 0:
        store(table, 0, 0.0)
        for column in range(1, width + 1):
            store(table, column * LANES, np.inf)

    for row in range(rows[0], rows[1]):
        first, last = (max(0, row + reach[0]), min(width, row + reach[1] + 1)) if banded else (0, width)
        above, here, point = row * stride, (row + 1) * stride, (max(start, 0) + row) * variables
        diagonal, left = load(table, above + first * LANES), spread(np.inf)
        store(table, here + first * LANES, left)
        value = spread(query[point]) if shared else load(query, point * LANES)

        if variables == 1 and not banded and not absolute:  # the usual case, free of branches
            for cell in range(0, width * LANES, LANES):
                up = load(table, above + cell + LANES)
                left = plus_square(least(least(diagonal, up), left), value - load(block, cell))
                store(table, here + cell + LANES, left)
                diagonal = up
            continue

        for column in range(first, last):
            gap = value - load(block, column * variables * LANES)
            cost = magnitude(gap) if absolute else gap * gap
            for variable in range(1, variables):
                other = (
                    spread(query[np.uint64(point + variable)]) if shared else load(query, (point + variable) * LANES)
                )
                gap = other - load(block, (column * variables + variable) * LANES)
                cost = cost + magnitude(gap) if absolute else plus_square(cost, gap)
            if banded:
                cost = where_less(column - row, load(band, 0), np.inf, cost)
                cost = where_less(load(band, LANES), column - row, np.inf, cost)
            up = load(table, above + (column + 1) * LANES)
            left = cost + least(least(diagonal, up), left)
            store(table, here + (column + 1) * LANES, left)
            diagonal = up
        if last < width:
            store(table, here + (last + 1) * LANES, np.inf)  # the next row reaches one column further
