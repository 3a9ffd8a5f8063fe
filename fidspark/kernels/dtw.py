"""Dynamic time warping distances (Budu et al. 2024, equation 1), as tslearn defines them.

The distance is the root of the summed squared differences along the best path, or with `absolute` the summed absolute
differences. `window` is the Sakoe-Chiba radius. A pair with an empty trajectory gives NaN.
"""

import numpy as np

from fidspark.kernels.jit import frozen, kernel
from fidspark.kernels.lanes import LANES, load, root, scratch, store
from fidspark.kernels.ragged import Ragged
from fidspark.kernels.warping import (
    IN_LANES,
    LATEST_ROW,
    NO_WINDOW,
    ZERO,
    Flat,
    Rule,
    accumulate,
    longest_first,
    pack,
    set_band,
)

# A trajectory this many times longer than the end of its block would leave the other lanes idle.
_OUTLIER_RATIO = 4
# From this many columns on, a part-filled last block wastes less than transposing the result would.
_FEW = 256


def matrix(left: Ragged, right: Ragged, window: int | None = None, absolute: bool = False) -> np.ndarray:
    """The distance from each of `left` (rows) to each of `right` (columns)."""
    rule = Rule.of(window, absolute, left, right)
    if right.size < min(left.size, _FEW):  # the larger side fills the lanes better
        return np.ascontiguousarray(_matrix(right, left, rule).T)
    return _matrix(left, right, rule)


def within(x: Ragged, window: int | None = None, absolute: bool = False) -> np.ndarray:
    """`matrix(x, x)`, computing each pair once."""
    order = longest_first(x.lengths)
    return _distances(x, order, x, order, Rule.of(window, absolute, x), symmetric=True)


def paired(
    left: Ragged,
    right: Ragged,
    left_index: np.ndarray,
    right_index: np.ndarray,
    window: int | None = None,
    absolute: bool = False,
) -> np.ndarray:
    """The distance from `left[left_index[i]]` to `right[right_index[i]]`, for each i."""
    rule = Rule.of(window, absolute, left, right)
    left_index, right_index = _checked(left_index, left.size), _checked(right_index, right.size)
    if len(left_index) != len(right_index):
        raise ValueError("paired DTW needs as many left indices as right ones")
    heights, widths = left.lengths[left_index], right.lengths[right_index]
    order = longest_first(widths * (heights > 0))
    order = order[longest_first(heights[order])]
    height, width = int(heights.max(initial=0)), int(widths.max(initial=0))
    query = rule.block(height)
    room = (query, rule.block(width), scratch(width + 1), scratch(1), scratch(1), scratch(2))
    found = np.empty(len(order))
    _fill_pairs(
        Flat.of(left),
        left_index[order],
        Flat.of(right),
        right_index[order],
        rule,
        room,
        frozen(query, np.float64),
        found,
    )
    distances = np.full(len(left_index), np.nan)
    distances[order] = found if absolute else np.sqrt(found)
    return distances


def _checked(index: np.ndarray, size: int) -> np.ndarray:
    index = np.asarray(index, np.int64)
    if len(index) and not 0 <= index.min() <= index.max() < size:
        raise IndexError("a pair names a trajectory that does not exist")
    return index


def _matrix(queries: Ragged, packed: Ragged, rule: Rule) -> np.ndarray:
    lengths = packed.lengths
    rows, order = np.flatnonzero(queries.lengths), longest_first(lengths)
    outliers = 0
    if len(order) > LANES and len(rows) > 1:
        outliers = int(np.count_nonzero(lengths[order[:LANES]] > _OUTLIER_RATIO * lengths[order[LANES]]))
    distances = _distances(queries, rows, packed, order[outliers:], rule)
    if outliers:  # they take the queries' role instead, so that the lanes stay full
        long = packed.take(order[:outliers])
        distances[:, order[:outliers]] = _distances(
            long, np.arange(outliers), queries, longest_first(queries.lengths), rule
        ).T
    return distances


def _distances(
    queries: Ragged, rows: np.ndarray, packed: Ragged, order: np.ndarray, rule: Rule, symmetric: bool = False
) -> np.ndarray:
    """Distances from the queries in `rows` to the trajectories in `order`, longest first; NaN everywhere else."""
    shape = (queries.size, packed.size)
    if not len(rows) or not len(order):
        return np.full(shape, np.nan)
    distances = np.empty(shape) if len(rows) == queries.size else np.full(shape, np.nan)
    width = len(packed.at(order[0]))
    room = (rule.block(width), scratch(width + 1), scratch(1), scratch(1), scratch(2), scratch(1))
    _fill_matrix(Flat.of(queries), rows, Flat.of(packed), order, rule, symmetric, room, distances)
    if not np.array_equal(order, np.arange(packed.size)):
        place = np.full(packed.size, len(order))
        place[order] = np.arange(len(order))
        _restore_columns(distances, place, np.full(len(order) + 1, np.nan))
    return distances


@kernel
def _fill_matrix(
    queries: Flat,
    rows: np.ndarray,
    packed: Flat,
    order: np.ndarray,
    rule: Rule,
    symmetric: bool,
    room: tuple[np.ndarray, ...],
    distances: np.ndarray,
) -> None:
    """Columns are written in sorted order: scattering each result to its own column would miss the cache each time."""
    values, offsets = queries
    block, table, heights, widths, band, found = room
    for first in range(0, len(order), LANES):
        pack(packed, order, first, rule.variables, block, widths)
        used = min(LANES, len(order) - first)
        for position in range(first + used if symmetric else len(rows)):
            row = rows[position]
            skipped = max(0, position + 1 - first) if symmetric else 0
            if skipped:
                distances[row, position] = 0.0
            if skipped == used:
                continue
            height, width, reach = offsets[row + 1] - offsets[row], int(widths[skipped]), (0, 0)
            if rule.window != NO_WINDOW:
                store(heights, 0, height)
                reach = set_band(band, heights, widths, rule.window)
            accumulate(values, offsets[row], (ZERO, height), block, width, rule, band, reach, table, LATEST_ROW)

            ends = load(table, width * LANES)
            if widths[used - 1] != width:
                for lane in range(skipped, used):
                    found[lane] = table[int(widths[lane]) * LANES + lane]
                ends = load(found, 0)
            store(found, 0, ends if rule.absolute else root(ends))
            for lane in range(skipped, used):
                distances[row, np.uint64(first + lane)] = found[np.uint64(lane)]
            if symmetric:
                for lane in range(skipped, used):
                    distances[order[first + lane], position] = found[lane]


@kernel
def _restore_columns(distances: np.ndarray, place: np.ndarray, spare: np.ndarray) -> None:
    for row in range(len(distances)):
        for column in range(len(spare) - 1):
            spare[column] = distances[row, column]
        for column in range(len(place)):
            distances[row, column] = spare[np.uint64(place[column])]


@kernel
def _fill_pairs(
    left: Flat,
    left_order: np.ndarray,
    right: Flat,
    right_order: np.ndarray,
    rule: Rule,
    room: tuple[np.ndarray, ...],
    query_view: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Left trajectories come longest first, so a block's lanes finish from the last to the first.

    `query_view` is the query block again, read-only, which is the type `accumulate` is already compiled for.
    """
    query, block, table, heights, widths, band = room
    for first in range(0, len(costs), LANES):
        pack(left, left_order, first, rule.variables, query, heights)
        pack(right, right_order, first, rule.variables, block, widths)
        reach = set_band(band, heights, widths, rule.window)
        done = ZERO
        for lane in range(min(LANES, len(costs) - first) - 1, -1, -1):
            if heights[lane] > done:
                width = ZERO
                for unfinished in range(lane + 1):
                    width = max(width, int(widths[unfinished]))
                accumulate(
                    query_view, IN_LANES, (done, int(heights[lane])), block, width, rule, band, reach, table, LATEST_ROW
                )
                done = int(heights[lane])
            costs[first + lane] = table[int(widths[lane]) * LANES + lane]
