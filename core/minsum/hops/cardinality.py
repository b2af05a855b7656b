"""Any cost on the number of variables that are on: all N messages in O(N log N)."""

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers, require_costs
from minsum.errors import InputError
from minsum.hops.automaton import Automaton
from minsum.hops.potential import Compiled, Kind
from minsum.hops.scratch import Scratch
from minsum.hops.sorting import sort_order
from minsum.jit import lean_kernel


class Cardinality(Compiled):
    """`costs[k]` is paid when k variables are on, so N variables need N + 1 costs. +inf forbids a count."""

    kind = Kind.CARDINALITY

    def __init__(self, costs: ArrayLike) -> None:
        self.parameters = as_numbers(costs, "Costs").astype(np.float64)
        if self.parameters.ndim != 1 or not len(self.parameters):
            raise InputError("A cardinality potential needs a list of costs, one for each count from 0 to N.")
        require_costs(self.parameters, "The list of costs")

    @property
    def convex(self) -> bool:
        """Whether the allowed counts are a range on which the cost never bends down."""
        allowed = np.flatnonzero(self.parameters < np.inf)
        if not len(allowed) or allowed[-1] - allowed[0] >= len(allowed):
            return False
        costs = self.parameters[allowed]
        return bool((np.diff(costs, 2) >= -1e-12 * abs(costs).max()).all())

    def require_size(self, size: int) -> None:
        if size != len(self.parameters) - 1:
            raise InputError(f"{size} variables need {size + 1} cardinality costs, not {len(self.parameters)}.")

    def total_cost(self, assignments: Array, starts: Array) -> float:
        return float(self.parameters[assignments.reshape(len(starts) - 1, -1).sum(axis=1)].sum())

    def automaton(self, size: int) -> Automaton:
        """Its state is the count so far, which stops rising once the costs no longer change."""
        costs = self.parameters
        top = int(np.flatnonzero(costs != costs[-1]).max(initial=-1)) + 1
        moves = np.minimum(np.arange(top + 1)[:, None] + np.arange(2), top)
        return Automaton(np.arange(size), moves[None], costs[: top + 1])

    def _compute(self, incoming: Array, marginals: Array, scratch: Scratch) -> None:
        cardinality_marginals(self.parameters, incoming, marginals, scratch)


@lean_kernel
def cardinality_marginals(costs: Array, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    """Sorted by how much they prefer on, the best c of the other variables are always the first c.

    For the variable of rank r those lie either all before it, or include all before it. One running
    minimum from each end covers both cases. Nothing is ever subtracted, so infinite costs are safe.
    Leaves the order in scratch.keys[0].
    """
    count, reals, order = len(incoming), scratch.reals, scratch.keys[0]
    for i in range(count):
        reals[i] = 0.0 if incoming[i, 1] == incoming[i, 0] else incoming[i, 1] - incoming[i, 0]
    sort_order(reals[:count], scratch)
    ranked, off_after = reals[: 2 * count], reals[len(reals) - count - 1 :]
    for rank in range(count):
        ranked[2 * rank], ranked[2 * rank + 1] = incoming[order[rank], 0], incoming[order[rank], 1]

    # From the end: everything before the variable is on, and so are the first few after it.
    rest_off, if_off, if_on = 0.0, np.inf, np.inf
    for rank in range(count - 1, -1, -1):
        if_off, if_on = min(if_off, costs[rank] + rest_off), min(if_on, costs[rank + 1] + rest_off)
        marginals[order[rank], 0], marginals[order[rank], 1], off_after[rank] = if_off, if_on, rest_off
        rest_off += ranked[2 * rank]
        if_off, if_on = if_off + ranked[2 * rank + 1], if_on + ranked[2 * rank + 1]

    # From the start: everything after the variable is off, and so are the last few before it.
    all_on, if_off, if_on = 0.0, np.inf, np.inf
    for rank in range(count):
        i = order[rank]
        if_off, if_on = min(if_off, costs[rank] + all_on), min(if_on, costs[rank + 1] + all_on)
        marginals[i, 0] = min(marginals[i, 0] + all_on, if_off + off_after[rank])
        marginals[i, 1] = min(marginals[i, 1] + all_on, if_on + off_after[rank])
        all_on += ranked[2 * rank + 1]
        if_off, if_on = if_off + ranked[2 * rank], if_on + ranked[2 * rank]
