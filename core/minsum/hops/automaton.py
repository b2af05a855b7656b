"""A potential as a machine that reads its variables one at a time. Exact solvers take it as a chain of small tables."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array


class Automaton(NamedTuple):
    """It starts in state 0."""

    order: Array  # The places of the variables, as they are read.
    moves: Array  # [step, state, value]: the next state. The steps take these rows in turn, over and over.
    costs: Array  # Of the state that it ends in.

    def table(self) -> Array:
        """The cost of every assignment, with an axis for each variable."""
        states = np.zeros((), np.int32)
        for step in range(len(self.order)):
            states = self.moves[step % len(self.moves)].astype(np.int32)[states]
        return np.asarray(self.costs[states].transpose(np.argsort(self.order)))
