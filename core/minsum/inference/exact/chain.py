"""Exact inference on a chain whose variables each have a few states, for kernels that solve thousands of them.

Variable i has the states `starts[i] : starts[i + 1]`. The tables between neighbours lie end to end, each with
a row for every state of the earlier variable.
"""

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline


@inline
def solve_chain(count: int, starts: Array, unary: Array, tables: Array, labels: Array, marginals: Array) -> None:
    """Write the best state of each variable, and for every state the least energy of a labelling that has it.

    `marginals` has three rows: the result, and room for the forward and backward messages.
    """
    table = 0
    for state in range(starts[0], starts[1]):
        marginals[1, state] = 0
    for i in range(1, count):
        for state in range(starts[i], starts[i + 1]):
            marginals[1, state] = np.inf
        for earlier in range(starts[i - 1], starts[i]):
            reached = marginals[1, earlier] + unary[earlier]
            for state in range(starts[i], starts[i + 1]):
                marginals[1, state] = min(marginals[1, state], reached + tables[table])
                table += 1

    for i in range(count - 1, -1, -1):
        last = i == count - 1
        width = 0 if last else starts[i + 2] - starts[i + 1]
        table -= width * (starts[i + 1] - starts[i])
        best, labels[i] = np.inf, starts[i]
        for state in range(starts[i], starts[i + 1]):
            row, onward = table + (state - starts[i]) * width, 0.0 if last else np.inf
            for later in range(width):
                onward = min(onward, tables[row + later] + marginals[2, starts[i + 1] + later])
            marginals[2, state] = unary[state] + onward
            marginals[0, state] = marginals[1, state] + marginals[2, state]
            # Given the label after it, so that ties cannot mix two labellings.
            link = 0.0 if last else tables[row + labels[i + 1] - starts[i + 1]]
            if marginals[1, state] + unary[state] + link < best:
                best, labels[i] = marginals[1, state] + unary[state] + link, state
