"""Seeded ragged batches for the kernels' property tests."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from fidspark.kernels.ragged import Ragged, offsets_of

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)
seeds = st.integers(0, 2**32)
windows = st.none() | st.integers(0, 6)
variables = st.sampled_from([None, None, 1, 3])


def batch(seed, size, longest, variables=None, shortest=0):
    random = np.random.default_rng(seed)
    offsets = offsets_of(random.integers(shortest, longest + 1, size))
    return Ragged(random.normal(size=(offsets[-1], variables) if variables else offsets[-1]), offsets)


def each(x):
    return [x.at(index) for index in range(x.size)]
