"""Each trajectory's least-squares quadratic, which Budu et al. 2024 use for its direction."""

import numpy as np

from fidspark.kernels.jit import frozen, kernel
from fidspark.kernels.ragged import Ragged

# Two distinct steps leave nothing of the quadratic term but rounding.
_DEGENERATE = 1e-24


def quadratic(steps: np.ndarray, x: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The first derivative at the middle of each trajectory's span, and the second derivative.

    `steps` has an entry for each point of `x`. Both results are NaN with fewer than three distinct steps.
    """
    if x.values.ndim != 1 or len(steps) != len(x.values):
        raise ValueError("a trend takes one variable, and a step for each value")
    slope, curvature = np.full(x.size, np.nan), np.full(x.size, np.nan)
    _fit(frozen(steps, np.float64), frozen(x.values, np.float64), frozen(x.offsets, np.int64), slope, curvature)
    return slope, curvature


@kernel
def _fit(steps: np.ndarray, values: np.ndarray, offsets: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> None:
    """Projects on polynomials orthogonal over the trajectory's own steps; normal equations would lose digits."""
    for index in range(len(slope)):
        count = offsets[index + 1] - offsets[index]
        if count < 3:
            continue
        start, end = np.uint64(offsets[index]), np.uint64(offsets[index + 1])  # unsigned: no wraparound checks
        origin, level = steps[start], values[start]  # measured from its first value, a constant is exactly 0

        centre = earliest = latest = 0.0
        for point in range(start, end):
            time = steps[point] - origin
            centre += time
            earliest = time if time < earliest else earliest
            latest = time if time > latest else latest
        centre /= count

        squares = cubes = rise = mean = 0.0
        for point in range(start, end):
            time = steps[point] - origin - centre
            squares += time * time
            cubes += time * time * time
            rise += time * (values[point] - level)
            mean += values[point] - level
        skew, variance, linear, mean = cubes / squares, squares / count, rise / squares, mean / count

        norm = bend = 0.0
        for point in range(start, end):
            time = steps[point] - origin - centre
            bowl = time * (time - skew) - variance
            norm += bowl * bowl
            bend += bowl * (values[point] - level - mean - linear * time)
        if norm > _DEGENERATE * squares * squares:
            slope[index] = linear + bend / norm * (earliest + latest - 2 * centre - skew)
            curvature[index] = 2 * bend / norm
