"""DTW barycentre averaging (Petitjean et al. 2011)."""

import numpy as np

from fidspark.kernels.jit import kernel
from fidspark.kernels.lanes import LANES, scratch, store
from fidspark.kernels.ragged import Ragged
from fidspark.kernels.warping import ZERO, Flat, Rule, accumulate, longest_first, pack, set_band


def refine(x: Ragged, labels: np.ndarray, centres: Ragged, window: int | None = None, absolute: bool = False) -> Ragged:
    """One round of averaging: each point of a centre moves to the mean of its members' points that warp onto it.

    A centre with no members stays. Memory grows with the longest member times the longest centre.
    """
    rule = Rule.of(window, absolute, x, centres)
    order = longest_first(x.lengths)
    height, width = int(centres.lengths.max(initial=0)), int(x.lengths.max(initial=0))
    room = (rule.block(width), scratch((height + 1) * (width + 1)), scratch(1), scratch(1), scratch(2))
    flat, flat_centres, sorted_labels = Flat.of(x), Flat.of(centres), labels[order]

    # Summing differences keeps a centre exactly where it is when its members all equal it.
    pull, weight = np.zeros((len(centres.values), rule.variables)), np.zeros(len(centres.values))
    for cluster in np.flatnonzero(centres.lengths):
        _align(flat, order[sorted_labels == cluster], flat_centres, int(cluster), rule, room, pull, weight)
    shift = pull / np.maximum(weight, 1)[:, None]
    return Ragged(centres.values + shift.reshape(centres.values.shape), centres.offsets)


@kernel
def _align(
    x: Flat,
    members: np.ndarray,
    centres: Flat,
    cluster: int,
    rule: Rule,
    room: tuple[np.ndarray, ...],
    pull: np.ndarray,
    weight: np.ndarray,
) -> None:
    block, table, heights, widths, band = room
    centre, variables = centres.values, rule.variables
    start, height = centres.offsets[cluster], centres.offsets[cluster + 1] - centres.offsets[cluster]
    store(heights, 0, height)
    for first in range(0, len(members), LANES):
        width = pack(x, members, first, variables, block, widths)
        stride = (width + 1) * LANES
        reach = set_band(band, heights, widths, rule.window)
        accumulate(centre, start, (ZERO, height), block, width, rule, band, reach, table, stride)

        for lane in range(min(LANES, len(members) - first)):
            row, column = height - 1, int(widths[lane]) - 1
            while row >= 0 and column >= 0:
                point = np.uint64(start + row)
                weight[point] += 1
                for variable in range(variables):
                    value = block[np.uint64((column * variables + variable) * LANES + lane)]
                    pull[point, variable] += value - centre[np.uint64((start + row) * variables + variable)]
                corner = row * stride + column * LANES + lane
                diagonal = table[np.uint64(corner)]
                up, left = table[np.uint64(corner + LANES)], table[np.uint64(corner + stride)]
                # Ties go to the diagonal, then up, as in tslearn.
                row -= (diagonal <= left) | (up <= left)
                column -= (diagonal <= up) | (left < up)
