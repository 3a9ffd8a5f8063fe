"""The additions behind the mergeable states."""

import numpy as np

from fidspark.kernels.jit import kernel


@kernel
def sum_runs(
    runs: np.ndarray, members: np.ndarray, offsets: np.ndarray, slots: np.ndarray, terms: np.ndarray, slot_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Adds terms by slot over each run of members, in a fixed order, and returns only the slots that were used.

    Run r is members[runs[r]:runs[r + 1]], and each member is in one run. Member m owns offsets[m]:offsets[m + 1] of
    `slots` and of each row of `terms`; a negative slot is passed over. The result has the form of the input, with runs
    in place of members.
    """
    out_offsets = np.zeros(len(runs), np.int64)
    out_slots = np.empty(min(len(slots), (len(runs) - 1) * slot_count), np.int64)
    latest = np.zeros(slot_count, np.int64)  # where each slot was last put, counting from 1
    places = np.zeros(len(slots), np.uint32)  # 0 collects what is passed over
    size = 0
    for run in range(len(runs) - 1):
        for member in members[runs[run] : runs[run + 1]]:
            for i in range(np.uint64(offsets[member]), np.uint64(offsets[member + 1])):
                slot = slots[i]
                if slot >= 0:
                    if latest[slot] <= out_offsets[run]:
                        out_slots[size] = slot
                        size += 1
                        latest[slot] = size
                    places[i] = latest[slot]
        out_offsets[run + 1] = size
    # A row at a time, so that the terms are read in the order in which they lie.
    out, totals = np.empty((len(terms), size)), np.empty(size + 1)
    for w in range(len(terms)):
        row = terms[w]
        totals[:] = 0
        for i in range(np.uint64(len(places))):
            totals[places[i]] += row[i]
        for k in range(size):
            out[w, k] = totals[k + 1]
    return out_offsets, out_slots[:size], out


@kernel
def bin_of(values: np.ndarray, edges: np.ndarray, first: int) -> np.ndarray:
    """`first` plus the number of edges at or below each value, or -1 for NaN. Faster than a search for few edges."""
    bins = np.empty(len(values), np.int64)
    for start in range(0, len(values), 1024):
        block, counts = values[start : start + 1024], bins[start : start + 1024]
        for i in range(np.uint64(len(block))):
            counts[i] = first if block[i] == block[i] else -1
        for edge in edges:
            for i in range(np.uint64(len(block))):
                counts[i] += block[i] >= edge
    return bins


@kernel
def pair_sums(first: np.ndarray, second: np.ndarray, offsets: np.ndarray, lag: int, out: np.ndarray) -> None:
    """Puts each patient's count, x, y, xx, yy and xy in out[0:6], for x = first[i] and y = second[i + lag]."""
    for patient in range(len(offsets) - 1):
        n = sx = sy = sxx = syy = sxy = 0.0
        for i in range(np.uint64(offsets[patient]), np.uint64(max(offsets[patient + 1] - lag, 0))):
            x, y = first[i], second[i + np.uint64(lag)]
            if x + y == x + y:
                n += 1
                sx += x
                sy += y
                sxx += x * x
                syy += y * y
                sxy += x * y
        out[0, patient], out[1, patient], out[2, patient] = n, sx, sy
        out[3, patient], out[4, patient], out[5, patient] = sxx, syy, sxy


@kernel
def count_jumps(values: np.ndarray, offsets: np.ndarray, size: float, out: np.ndarray) -> None:
    """Puts each patient's number of rises and of falls by more than `size` in out[0:2]."""
    for patient in range(len(offsets) - 1):
        rises = falls = 0
        for i in range(offsets[patient] + 1, offsets[patient + 1]):
            change = values[i] - values[i - 1]
            rises += change > size
            falls += change < -size
        out[0, patient], out[1, patient] = rises, falls
