"""Sample entropy (Richman and Moorman 2000), which Budu et al. 2024 use as a trajectory's predictability."""

import math

import numpy as np

from fidspark.kernels.jit import frozen, kernel
from fidspark.kernels.lanes import LANES, bits_less, count_bits, load, magnitude
from fidspark.kernels.ragged import Ragged

_WORD = 64  # bits
LONGEST_TEMPLATE = _WORD // 2

# Averaging a step's equal events can move the last bits, and a relative tolerance would read that as a signal.
_ROUNDING = 8 * float(np.finfo(np.float64).eps)


def match_counts(x: Ragged, m: int, r: float, relative: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """A and B for each trajectory: the pairs of its first N - m templates that match for m + 1 and for m steps.

    Templates match when every difference is strictly below the tolerance, which is `r` times the trajectory's
    population SD, or `r` itself when not `relative`. Every pair matches in a constant trajectory.
    """
    if not 1 <= m <= LONGEST_TEMPLATE or not r > 0:
        raise ValueError(f"sample entropy needs m from 1 to {LONGEST_TEMPLATE} and r above 0")
    if x.values.ndim != 1:
        raise ValueError("sample entropy takes one variable at a time")
    longer, shorter = np.zeros(x.size, np.int64), np.zeros(x.size, np.int64)
    padded = np.zeros(x.lengths.max(initial=0) + LANES)  # the last load may run past a trajectory's end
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
        mean /= length
        for step in range(length):
            squares += (padded[step] - mean) * (padded[step] - mean)
        tolerance = r * math.sqrt(squares / length) if relative else r

        # Bit i of `close` says whether step `first + i` is near the step `lag` later, so a match is a run of set bits.
        longer_pairs = shorter_pairs = 0
        for lag in range(1, templates):
            first = 0
            while first < templates - lag:
                starts = min(_WORD - m, templates - lag - first)
                close = 0
                for bit in range(0, starts + m, LANES):
                    gap = load(padded, first + bit) - load(padded, first + bit + lag)
                    close |= bits_less(magnitude(gap), tolerance) << bit
                matches = (1 << starts) - 1
                for _ in range(m):
                    matches &= close
                    close >>= 1
                shorter_pairs += count_bits(matches)
                longer_pairs += count_bits(matches & close)
                first += starts
        longer[index], shorter[index] = longer_pairs, shorter_pairs
