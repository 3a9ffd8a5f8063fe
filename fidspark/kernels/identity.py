"""Short stand-ins for whole patients, for finding copies."""

import numpy as np

from fidspark.kernels.jit import kernel


@kernel
def fingerprints(bits: np.ndarray, steps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each patient's [variable, position] bit patterns and of the steps since their first."""
    out = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(bits)):
        for patient in range(len(out)):
            state, start = out[patient], offsets[patient]
            for i in range(start, offsets[patient + 1]):
                state ^= np.uint64(bits[row, i]) | np.uint64(steps[i] - steps[start] + 1) << np.uint64(32)
                state *= np.uint64(0x9E3779B97F4A7C15)
                state ^= state >> np.uint64(29)
            out[patient] = state
    return out


@kernel
def count_changes(values: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Adds to `out` each patient's number of values that are neither 0 nor the same as the one before."""
    for patient in range(len(out)):
        last = 0.0
        for value in values[offsets[patient] : offsets[patient + 1]]:
            if value == value:
                out[patient] += value != 0 and value != last
                last = value


@kernel
def sketches(values: np.ndarray, offsets: np.ndarray, segments: int) -> np.ndarray:
    """Each multivariate trajectory as its means over equal segments, so that ragged ones have one length."""
    variables = values.shape[1]
    out = np.zeros((len(offsets) - 1, segments * variables), np.float32)
    for patient in range(len(out)):
        start, length = offsets[patient], offsets[patient + 1] - offsets[patient]
        for segment in range(segments if length else 0):
            first = segment * length // segments
            last = max((segment + 1) * length // segments, first + 1)
            for v in range(variables):
                total = 0.0
                for i in range(start + first, start + last):
                    total += values[i, v]
                out[patient, segment * variables + v] = total / (last - first)
    return out
