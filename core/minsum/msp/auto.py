"""Chooses between `dense` and `pruned` for each input."""

from minsum.msp import dense, pruned
from minsum.msp.operands import Product


def multiply(product: Product) -> int:
    return (pruned if product.sums > 600**3 else dense).multiply(product)
