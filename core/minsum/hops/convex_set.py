"""The variables that are on form one unbroken run: all messages in O(N), from a chain of four states."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.hops.automaton import Automaton
from minsum.hops.potential import Compiled, Kind, as_penalty
from minsum.hops.scratch import Scratch
from minsum.jit import inline, lean_kernel

# The least cost of a stretch read from one end: all off; ending in the run; past the run; anything at all.
Stretch = tuple[float, float, float, float]
EMPTY: Stretch = (0.0, math.inf, math.inf, 0.0)


class ConvexSet(Compiled):
    """`penalty` is paid, once, if an off variable lies between two that are on. It fits any N."""

    kind = Kind.CONVEX_SET

    def __init__(self, penalty: float = math.inf) -> None:
        self.parameters = as_penalty(penalty)

    def total_cost(self, assignments: Array, starts: Array) -> float:
        if not len(assignments):
            return 0.0
        begins = assignments.copy()
        begins[1:] &= ~assignments[:-1]
        begins[starts[:-1]] = assignments[starts[:-1]]
        broken = int(np.count_nonzero(np.add.reduceat(begins, starts[:-1], dtype=np.int32) > 1))
        return float(self.parameters[0]) * broken if broken else 0.0

    def automaton(self, size: int) -> Automaton:
        before, inside, after, broken = range(4)
        moves = [(before, inside), (after, inside), (after, broken), (broken, broken)]
        return Automaton(np.arange(size), np.array([moves]), np.array([0, 0, 0, self.parameters[0]]))

    def _compute(self, incoming: Array, marginals: Array, scratch: Scratch) -> None:
        convex_set_marginals(self.parameters[0], incoming, marginals, scratch)


@inline
def extended(stretch: Stretch, off: float, on: float) -> Stretch:
    before, inside, after, free = stretch
    return before + off, min(before, inside) + on, min(inside, after) + off, free + min(off, on)


@inline
def between(left: Stretch, right: Stretch, penalty: float) -> tuple[float, float]:
    """The min-marginals, off and on, of the variable between two stretches that were read towards it."""
    broken = penalty + left[3] + right[3]
    off = min(left[0] + min(right[0], min(right[1], right[2])), min(left[1], left[2]) + right[0])
    return min(off, broken), min(min(left[0], left[1]) + min(right[0], right[1]), broken)


@inline
def least(stretch: Stretch, penalty: float) -> float:
    return min(min(stretch[0], stretch[1]), min(stretch[2], stretch[3] + penalty))


@inline
def keep(stretches: Array, at: int, stretch: Stretch) -> None:
    stretches[4 * at], stretches[4 * at + 1], stretches[4 * at + 2], stretches[4 * at + 3] = stretch


@inline
def kept(stretches: Array, at: int) -> Stretch:
    return stretches[4 * at], stretches[4 * at + 1], stretches[4 * at + 2], stretches[4 * at + 3]


@lean_kernel
def convex_set_marginals(penalty: float, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    stretch = EMPTY
    for i in range(len(incoming) - 1, -1, -1):
        keep(scratch.reals, i, stretch)
        stretch = extended(stretch, incoming[i, 0], incoming[i, 1])
    stretch = EMPTY
    for i in range(len(incoming)):
        marginals[i, 0], marginals[i, 1] = between(stretch, kept(scratch.reals, i), penalty)
        stretch = extended(stretch, incoming[i, 0], incoming[i, 1])
