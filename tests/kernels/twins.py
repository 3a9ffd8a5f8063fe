"""Slow, obvious versions of the kernels, written straight from the definitions."""

import importlib
import itertools
import math
import statistics
from unittest import mock

import numpy as np


def dtw(a, b, window=None, absolute=False):
    if not len(a) or not len(b):
        return math.nan
    best = {(-1, -1): 0.0}
    for i, j in itertools.product(range(len(a)), range(len(b))):
        if window is None or min(0, len(b) - len(a)) - window <= j - i <= max(0, len(b) - len(a)) + window:
            gaps = np.ravel(a[i] - b[j]).tolist()
            cost = sum(abs(gap) if absolute else gap**2 for gap in gaps)
            best[i, j] = cost + min(best.get(cell, math.inf) for cell in [(i - 1, j - 1), (i - 1, j), (i, j - 1)])
    cost = best[len(a) - 1, len(b) - 1]
    return cost if absolute else math.sqrt(cost)


def match_counts(values, m, r, relative=True):
    values = [float(value) for value in values]
    if len(values) < m + 2:
        return 0, 0
    tolerance = r * statistics.pstdev(values) if relative else r
    if len(set(values)) == 1:
        tolerance = math.inf

    def matches(length):
        pairs = itertools.combinations(range(len(values) - m), 2)
        return sum(all(abs(values[i + k] - values[j + k]) < tolerance for k in range(length)) for i, j in pairs)

    return matches(m + 1), matches(m)


def quadratic(steps, values):
    if len(set(steps)) < 3:
        return math.nan, math.nan
    bend, slope, _ = np.polyfit(np.asarray(steps) - (min(steps) + max(steps)) / 2, values, 2)
    return slope, 2 * bend


def tslearn(module):
    """A tslearn module, left uncompiled: on inputs this small, compiling is most of its time."""
    with mock.patch("numba.config.DISABLE_JIT", True):
        return importlib.import_module(f"tslearn.{module}")
