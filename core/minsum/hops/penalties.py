"""Turns a hard rule into a soft one."""

from minsum.arrays import Array
from minsum.hops.scratch import Scratch
from minsum.jit import inline


@inline
def cap(penalty: float, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    """Turn the min-marginals of a cost f into those of min(f, penalty): for that price, anything goes."""
    rest = penalty
    for i in range(len(incoming) - 1, -1, -1):
        scratch.reals[i] = rest
        rest += min(incoming[i, 0], incoming[i, 1])
    rest = 0.0
    for i in range(len(incoming)):
        anything = rest + scratch.reals[i]
        marginals[i, 0], marginals[i, 1] = min(marginals[i, 0], anything), min(marginals[i, 1], anything)
        rest += min(incoming[i, 0], incoming[i, 1])
