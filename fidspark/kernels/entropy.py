"""Sample entropy (Richman and Moorman 2000), which Budu et al. 2024 use as a trajectory's predictability."""

import math

import numpy as np

from fidspark.kernels.jit import frozen, kernel
from fidspark.kernels.lanes import LANES, load, magnitude, spread, store, total, where_less
from fidspark.kernels.ragged import Ragged

# Averaging a step's equal events can move the last bits, and a relative tolerance would read that as a signal.
_ROUNDING = 8 * float(np.finfo(np.float64).eps)


def match_counts(x: Ragged, m: int, r: float, relative: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """A and B for each trajectory: the pairs of its first N - m templates that match for m + 1 and for m steps.

    Templates match when every difference is strictly below the tolerance, which is `r` times the trajectory's
    population SD, or `r` itself when not `relative`. Every pair matches in a constant trajectory.
    """
    if m < 1 or not r > 0:
        raise ValueError("sample entropy needs m of at least 1 and r above 0")
    if x.values.ndim != 1:
        raise ValueError("sample entropy takes one variable at a time")
    longer, shorter = np.zeros(x.size, np.int64), np.zeros(x.size, np.int64)
    padded = np.empty(x.lengths.max(initial=0) + LANES)
    values, offsets = frozen(x.values, np.float64), frozen(x.offsets, np.int64)
    _count(values, offsets, int(m), float(r), bool(relative), padded, longer, shorter)
    return longer, shorter


def sample_entropy(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """-ln(A / B), or NaN where A is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(A, 0), np.log(np.divide(B, A)), np.nan)


@kernel
def _count(
    values: np.ndarray,
    offsets: np.ndarray,
    m: int,
    r: float,
    relative: bool,
    padded: np.ndarray,
    longer: np.ndarray,
    shorter: np.ndarray,
) -> None:
    for index in range(len(longer)):
        start, length = offsets[index], offsets[index + 1] - offsets[index]
        templates = length - m
        if templates < 2:
            continue

        origin, varies = values[start], False
        for step in range(length):
            varies |= abs(values[np.uint64(start + step)] - origin) > _ROUNDING * abs(origin)
        if not varies:
            longer[index] = shorter[index] = templates * (templates - 1) // 2
            continue

        mean = squares = 0.0
        for step in range(length):
            padded[step] = values[np.uint64(start + step)]
            mean += padded[step]
        store(padded, length, np.inf)
        mean /= length
        for step in range(length):
            squares += (padded[step] - mean) * (padded[step] - mean)
        tolerance = r * math.sqrt(squares / length) if relative else r

        # Each lane follows one lag, and counts how many steps in a row have been close at that lag.
        longer_pairs = shorter_pairs = spread(0.0)
        for lag in range(1, templates, LANES):
            run = spread(0.0)
            for step in range(length - lag):
                later = load(padded, step + lag)
                gap = magnitude(later - padded[step])
                matched = where_less(m - 1, run, 1.0, 0.0)
                shorter_pairs = where_less(later, np.inf, shorter_pairs + matched, shorter_pairs)
                longer_pairs = where_less(gap, tolerance, longer_pairs + matched, longer_pairs)
                run = where_less(gap, tolerance, run + 1.0, 0.0)
        longer[index], shorter[index] = int(total(longer_pairs)), int(total(shorter_pairs))
