"""Working memory for the potentials' kernels, which allocate nothing themselves."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled

_COUNTERS = 1 << 11


class Scratch(NamedTuple):
    reals: Array  # Flat, with room for four numbers a variable.
    keys: Array  # Two rows for sorting. They share memory with the last half of `reals`.
    counters: Array


def new_scratch(size: int) -> Scratch:
    reals = recycled((4 * (size + 2),), np.float64)
    return Scratch(reals, reals[2 * (size + 2) :].view(np.uint64).reshape(2, -1), np.empty(_COUNTERS, np.uint32))
