"""Choose what to hide in tables of counts, so that subtraction finds nothing.

Hiding is by whole levels. The hidden levels of an axis form one pool, which is what a reader gets by subtracting the
shown levels from a total. Levels join the pool until every block of the pooled table could itself be published. Any
count that can then be derived is a sum of publishable blocks.

A table is an array [batch, *axes, measure]. The tables of a batch, such as a series' steps, are treated separately.
"""

import numpy as np

from fidspark.report.policy import Policy

# The measures of a cell. All add up over cells, apart from BARRED, which keeps a cell from being shown by itself.
# NONZERO and ZERO split the patients; each is NaN where it is not disclosed.
# SQUARES are squared deviations from the mean, and ROOM is the most that they come to without an outlier.
PATIENTS, NONZERO, ZERO, TOTAL, TOP_TWO, SQUARES, ROOM, BARRED = range(8)

Hidden = list[np.ndarray]  # for each axis, [batch, level]


def plain_counts(patients: np.ndarray) -> np.ndarray:
    """Cells that hold nothing but a count of patients."""
    cells = np.zeros((*patients.shape, BARRED + 1))
    cells[..., PATIENTS] = patients
    cells[..., [NONZERO, ZERO]] = np.nan
    return cells


def choose_hidden(cells: np.ndarray, start: Hidden, policy: Policy) -> Hidden:
    """The levels to hide on each axis, which include those of `start`."""
    hidden = [np.array(mask) for mask in start]
    # A category's shares all have the same patients, so their numerators break the tie.
    bulk = cells[..., PATIENTS] + 1e-6 * np.nan_to_num(cells[..., NONZERO])
    sizes = [_along(bulk, axis) for axis in range(len(hidden))]
    rows = np.arange(len(cells))
    while len(rows):
        masks = [mask[rows] for mask in hidden]
        additions = _next_to_hide(cells[rows], masks, [size[rows] for size in sizes], policy)
        for mask, addition in zip(hidden, additions, strict=True):
            mask[rows] |= addition
        rows = rows[np.any([addition.any(axis=1) for addition in additions], axis=0)]
    return hidden


def hide_in_list(patients: np.ndarray, start: np.ndarray, policy: Policy) -> np.ndarray:
    """`choose_hidden` for one list of counts whose total is known."""
    return choose_hidden(plain_counts(patients[None]), [start[None]], policy)[0][0]


def shown_cells(cells: np.ndarray, hidden: Hidden) -> np.ndarray:
    shown = cells[..., PATIENTS] > 0
    for axis, mask in enumerate(hidden):
        shown &= ~_spread(mask, axis, shown.ndim)
    return shown


def pooled(cells: np.ndarray, hidden: Hidden) -> np.ndarray:
    """The blocks that a reader can know: hidden levels are emptied into one more level at the end of each axis."""
    for axis, mask in enumerate(hidden):
        in_pool = _spread(mask, axis, cells.ndim)
        pool = np.where(in_pool, cells, 0).sum(axis=axis + 1, keepdims=True)
        pool[..., BARRED] = 0
        cells = np.concatenate([np.where(in_pool, 0, cells), pool], axis=axis + 1)
    return cells


def unsafe(blocks: np.ndarray, policy: Policy) -> np.ndarray:
    patients, _, _, total, top_two, squares, room, barred = np.moveaxis(blocks, -1, 0)
    split = blocks[..., NONZERO : ZERO + 1]
    split_allowed = (np.isnan(split) | policy.allows(split)).all(axis=-1)
    dominated = ((top_two > 0) & (top_two >= policy.dominance * total)) | (squares > room)
    return (patients > 0) & (policy.is_small(patients) | ~split_allowed | dominated | (barred > 0))


def _next_to_hide(cells: np.ndarray, hidden: Hidden, sizes: list[np.ndarray], policy: Policy) -> Hidden:
    """One greedy move for each table: act on the slice with the highest share of unsafe blocks."""
    blocks = pooled(cells, hidden)
    bad, filled = unsafe(blocks, policy), blocks[..., PATIENTS] > 0
    candidates = [~mask & (size > 0) for mask, size in zip(hidden, sizes, strict=True)]
    urgencies, moves = [], []
    for axis, (mask, size, candidate) in enumerate(zip(hidden, sizes, candidates, strict=True)):
        shares = _along(bad, axis) / np.maximum(_along(filled, axis), 1)
        own, of_pool = shares[:, :-1], shares[:, -1]
        # A pool of one level is that level, by subtraction.
        of_pool = np.where((mask & (size > 0)).sum(axis=1) == 1, np.maximum(of_pool, 1e-9), of_pool)
        worst = own.max(axis=1)
        choices = candidate & ((own == worst[:, None]) | (of_pool > worst)[:, None])
        smallest = np.arange(size.shape[1]) == np.where(choices, size, np.inf).argmin(axis=1)[:, None]
        moves.append(choices & (smallest | (own == 1)))
        urgencies.append(np.maximum(worst, of_pool))
    pending = (np.max(urgencies, axis=0) > 0) & np.all([candidate.any(axis=1) for candidate in candidates], axis=0)
    chosen = np.argmax(urgencies, axis=0)
    return [move & (pending & (chosen == axis))[:, None] for axis, move in enumerate(moves)]


def _along(values: np.ndarray, axis: int) -> np.ndarray:
    """Sums by batch and by the levels of one axis."""
    return values.sum(axis=tuple(other for other in range(1, values.ndim) if other != axis + 1))


def _spread(mask: np.ndarray, axis: int, dimensions: int) -> np.ndarray:
    return np.expand_dims(mask, tuple(other for other in range(1, dimensions) if other != axis + 1))
