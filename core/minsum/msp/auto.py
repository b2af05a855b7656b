"""Chooses between `dense` and `pruned` for each input, by pruning a small sample of it."""

import numpy as np

from minsum.msp import dense, plateau, pruned
from minsum.msp.operands import Product
from minsum.msp.vectors import PANEL_BYTES

_SAMPLE_ROWS = 12
_STREAMING_COST = 3  # A sum that `pruned` does make, against one of `dense`, whose operands are in registers.
_LEAST_FOR_PLATEAU = 3e-5
_LEAST_SECONDS = 6e-4  # Under this, the sample would cost more than a good choice saves.


def multiply(product: Product) -> int:
    a, b = product.a, product.b
    brute_force = dense.seconds(product)
    if brute_force > _LEAST_FOR_PLATEAU and plateau.applies(product):
        return plateau.multiply(product)
    setup = 0.9e-9 * a.size + 0.7e-10 * b.nbytes
    if brute_force < max(_LEAST_SECONDS, 1.3 * setup) or not product.shiftable:
        return dense.multiply(product)

    levels = pruned.column_levels(a)
    width = PANEL_BYTES // b.itemsize
    column = b.shape[1] // (3 * width) * width
    rows, columns = a[:: -(-len(a) // _SAMPLE_ROWS)].copy(), b[:, column : column + width].copy()
    sample = Product(
        rows, columns, np.empty((len(rows), columns.shape[1]), a.dtype), None, product.findings, product.cancel
    )
    sampled = pruned.multiply(sample, levels)
    if setup + _STREAMING_COST * sampled / sample.sums * brute_force < brute_force:
        return sampled + pruned.multiply(product, levels)
    return sampled + dense.multiply(product)
