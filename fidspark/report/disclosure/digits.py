"""Drop the digits from which exact counts or one patient's value could be worked out."""

import numpy as np
from numpy.typing import ArrayLike


def significant(values: ArrayLike, digits: int) -> np.ndarray:
    return to_resolution(values, np.abs(np.asarray(values, float)) / 10 ** (digits - 1))


def to_resolution(values: ArrayLike, resolution: ArrayLike) -> np.ndarray:
    """Values rounded to the power of ten at or below `resolution`, and to six digits at the most."""
    numbers = np.asarray(values, float)
    finest = np.fmax(np.asarray(resolution, float), np.abs(numbers) / 1e5)
    exponent = np.floor(np.log10(np.where(finest > 0, finest, 1)))
    # Dividing by a power of ten is exact where multiplying by its inverse is not.
    up, down = 10 ** np.maximum(-exponent, 0), 10 ** np.maximum(exponent, 0)
    return np.round(numbers * up / down) * down / up + 0.0
