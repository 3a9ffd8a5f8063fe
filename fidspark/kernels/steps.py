"""Screening events and combining them into steps."""

import numpy as np

from fidspark.kernels.jit import kernel

USABLE, MISSING, UNREADABLE, OUT_OF_RANGE, DUPLICATE = range(5)
MEAN, MAX, SUM, LATEST = range(4)


@kernel
def screen(values: np.ndarray, missing: np.ndarray, low: float, high: float) -> np.ndarray:
    status = np.zeros(len(values), np.int8)
    for i in range(len(values)):
        value = values[i]
        # Past 1e100 a sum of squares would overflow, and no measurement is that large.
        if not abs(value) < 1e100:
            status[i] = UNREADABLE
        elif value < low or value > high:
            status[i] = OUT_OF_RANGE
        for marker in missing:
            if value == marker:
                status[i] = MISSING
    return status


@kernel
def combine(
    values: np.ndarray,
    status: np.ndarray,
    position: np.ndarray,
    moment: np.ndarray,
    patient: np.ndarray,
    patients: int,
    how: int,
    out: np.ndarray,
) -> np.ndarray:
    """Combines time-ordered events into out[position], and returns each patient's count of each status."""
    counts = np.zeros((DUPLICATE + 1, patients), np.int32)
    seen = np.zeros(len(out), np.int32)
    tied = np.empty(len(values))
    i = 0
    while i < len(values):
        first, ties, at = i, 0, -1
        while i < len(values) and moment[i] == moment[first]:
            if position[i] >= 0:
                counts[status[i], patient[i]] += 1
                if status[i] == USABLE:
                    tied[ties] = values[i]
                    ties += 1
                    at = position[i]
            i += 1
        if ties > 1:
            counts[DUPLICATE, patient[first]] += ties - 1
            _shell_sort(tied, ties)  # so that row order decides neither a tie nor the rounding of a sum
        for j in range(ties):
            if seen[at] == 0 or how == LATEST:
                out[at] = tied[j]
            elif how == MAX:
                out[at] = max(out[at], tied[j])
            else:
                out[at] += tied[j]
            seen[at] += 1
    if how == MEAN:
        for at in range(len(out)):
            if seen[at] > 1:
                out[at] /= seen[at]
    return counts


@kernel
def _shell_sort(values: np.ndarray, size: int) -> None:
    """numba's own sort takes seconds to compile."""
    gap = size
    while gap > 1:
        gap = (gap + 1) // 3 if gap > 4 else 1
        for i in range(gap, size):
            value, j = values[i], i
            while j >= gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value


@kernel
def carry_on(flags: np.ndarray, offsets: np.ndarray) -> None:
    for patient in range(len(offsets) - 1):
        on = False
        for i in range(offsets[patient], offsets[patient + 1]):
            on = on or flags[i] == 1
            if on:
                flags[i] = 1


@kernel
def fill_gaps(
    values: np.ndarray, offsets: np.ndarray, rows: np.ndarray, low: np.ndarray, span: np.ndarray, default: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chosen rows, scaled, as [position, row] and offsets. A gap takes the patient's last value, else `default`.

    Positions at which none of the rows has a value are left out.
    """
    out = np.empty((values.shape[1], len(rows)))
    ends = np.zeros(len(offsets), np.int64)
    size = 0
    for patient in range(len(offsets) - 1):
        for i in range(offsets[patient], offsets[patient + 1]):
            observed = False
            for r in range(len(rows)):
                value = values[rows[r], i]
                if value == value:
                    out[size, r] = (value - low[r]) / span[r]
                    observed = True
                elif size > ends[patient]:
                    out[size, r] = out[size - 1, r]
                else:
                    out[size, r] = (default[r] - low[r]) / span[r]
            size += observed
        ends[patient + 1] = size
    return out[:size], ends


@kernel
def observed_part(values: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions that are not NaN, and the patients' offsets into them."""
    at, ends = np.empty(len(values) + 1, np.int64), np.zeros(len(offsets), np.int64)
    size = 0
    for patient in range(len(offsets) - 1):
        for i in range(offsets[patient], offsets[patient + 1]):
            at[size] = i
            size += values[i] == values[i]
        ends[patient + 1] = size
    return at[:size], ends
