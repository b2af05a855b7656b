"""One set of places lies wholly before another: all messages in O(N)."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.hops.automaton import Automaton
from minsum.hops.penalties import cap
from minsum.hops.potential import Compiled, Kind, as_penalty
from minsum.hops.scratch import Scratch
from minsum.jit import lean_kernel


class BeforeAfter(Compiled):
    """On 2N variables x[0..N) and y[0..N): `penalty` is paid if x[i] and y[j] are both on for some i ≥ j."""

    kind = Kind.BEFORE_AFTER

    def __init__(self, penalty: float = math.inf) -> None:
        self.parameters = as_penalty(penalty)

    def require_size(self, size: int) -> None:
        if size % 2:
            raise InputError(f"A before-after potential needs two sets of one length, but {size} is odd.")

    def total_cost(self, assignments: Array, starts: Array) -> float:
        halves = (np.split(each, 2) for each in np.split(assignments, starts[1:-1]))
        broken = sum(bool((x & np.logical_or.accumulate(y)).any()) for x, y in halves)
        return float(self.parameters[0]) * broken if broken else 0.0

    def automaton(self, size: int) -> Automaton:
        """It reads y[0], x[0], y[1], x[1] and so on."""
        early, late, broken = range(3)
        on_y = [(early, late), (late, late), (broken, broken)]
        on_x = [(early, early), (late, broken), (broken, broken)]
        order = np.arange(size).reshape(2, -1)[::-1].T.ravel()
        return Automaton(order, np.array([on_y, on_x]), np.array([0, 0, self.parameters[0]]))

    def _compute(self, incoming: Array, marginals: Array, scratch: Scratch) -> None:
        before_after_marginals(self.parameters[0], incoming, marginals, scratch)


@lean_kernel
def before_after_marginals(penalty: float, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    """Read in the order y[0], x[0], y[1], x[1], ..., the rule is that no x is on once a y has been."""
    count, ahead = len(incoming), scratch.reals
    early = late = 0.0  # The least cost of the rest, if no y has been on yet, and if one has.
    for step in range(count - 1, -1, -1):
        i = step // 2 + (0 if step % 2 else count // 2)
        ahead[2 * step], ahead[2 * step + 1], off, on = early, late, incoming[i, 0], incoming[i, 1]
        if step % 2:
            early, late = early + min(off, on), late + off
        else:
            early, late = min(early + off, late + on), late + min(off, on)
    early, late = 0.0, np.inf  # Now the least cost so far.
    for step in range(count):
        i = step // 2 + (0 if step % 2 else count // 2)
        off, on = incoming[i, 0], incoming[i, 1]
        marginals[i, 0] = min(early + ahead[2 * step], late + ahead[2 * step + 1])
        if step % 2:
            marginals[i, 1] = early + ahead[2 * step]
            early, late = early + min(off, on), late + off
        else:
            marginals[i, 1] = min(early, late) + ahead[2 * step + 1]
            early, late = early + off, min(late + off, min(early, late) + on)
    cap(penalty, incoming, marginals, scratch)
