"""Which sums a method really forms, in its own order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.errors import InputError, require_choice
from minsum.msp.dispatch import ALGORITHMS
from minsum.msp.operands import prepare

MOST_TRACED = 64  # At this size every kernel stays on one thread.


class Trace(NamedTuple):
    """Sum number s was a[i[s], j[s]] + b[j[s], k[s]]."""

    i: Array
    j: Array
    k: Array
    c: Array


def trace_product(a: ArrayLike, b: ArrayLike, method: str) -> Trace:
    """Run the method's own kernels, in float32, noting each sum. Those that only set a threshold are left out."""
    require_choice("method", method, ALGORITHMS)
    product, _ = prepare(
        as_numbers(a, "A").astype(np.float32), as_numbers(b, "B").astype(np.float32), False, True, None
    )
    if product.c.ndim != 2 or not product.c.size or max(*product.a.shape, *product.b.shape) > MOST_TRACED:
        raise InputError(f"Only matrices of 1 to {MOST_TRACED} rows and columns can be traced.")
    product.notes = np.zeros((4 * MOST_TRACED**3, 4), np.int32)
    ALGORITHMS[method](product)
    i, j, first, count = product.notes[1 : product.notes[0, 0] + 1].T
    count = np.minimum(count, product.c.shape[1] - first)
    k = np.arange(count.sum()) + np.repeat(first - count.cumsum() + count, count)
    return Trace(np.repeat(i, count), np.repeat(j, count), k, product.c)
