"""Exact inference on a long chain whose variables each have a few states, and not all the same number.

Variable i has the states `starts[i] : starts[i + 1]`. The tables between neighbours lie end to end, each with
a row for every state of the earlier variable.
"""

import numpy as np

from minsum.arrays import Array
from minsum.jit import kernel


@kernel
def chain_marginals(starts: Array, unary: Array, tables: Array) -> Array:
    """For every state, the least energy of a labelling that has it. One pass each way, linear in the tables."""
    count = len(starts) - 1
    forward = np.full(len(unary), np.inf)  # Both messages leave out the state's own cost.
    backward = np.zeros(len(unary))
    if count:
        forward[: starts[1]] = 0
    entry = 0
    for i in range(count - 1):
        for state in range(starts[i], starts[i + 1]):
            reached = forward[state] + unary[state]
            for later in range(starts[i + 1], starts[i + 2]):
                forward[later] = min(forward[later], reached + tables[entry])
                entry += 1
    for i in range(count - 2, -1, -1):
        for state in range(starts[i + 1] - 1, starts[i] - 1, -1):
            onward = np.inf
            for later in range(starts[i + 2] - 1, starts[i + 1] - 1, -1):
                entry -= 1
                onward = min(onward, tables[entry] + unary[later] + backward[later])
            backward[state] = onward
    marginals: Array = forward + unary + backward
    return marginals
