"""Runs the solvers whose messages are min-sum products, with the chosen method."""

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import require_choice
from minsum.inference.cliques import pass_round_ring
from minsum.inference.elimination import Steps, eliminate, graph_of
from minsum.inference.model import Model, Solution
from minsum.inference.ring import as_ring, finish, surviving_states
from minsum.inference.skip_chain import SkipChain
from minsum.msp import METHODS
from minsum.msp.dispatch import min_sum_product


class Solver:
    """A solve that advances one product at a time. It is exact, unless it passes messages between `cliques`."""

    def __init__(self, model: Model, method: str, discard: bool, cancel: Cancel | None, cliques: bool = False) -> None:
        require_choice("method", method, METHODS)
        self.additions = 0
        self.product: Array = np.empty((0, 0))  # The latest.
        self.solution: Solution | None = None
        self._model, self._method, self._cancel = model, method, cancel
        self._discard = discard and (method == "auto" or isinstance(model, SkipChain))
        self._cliques = cliques
        self._steps: Steps | None = None
        self._operands: tuple[Array, Array] | None = None

    def _plan(self) -> Steps:
        if self._cliques:
            return pass_round_ring(self._model)
        if self._discard and isinstance(self._model, SkipChain):
            steps, self.additions = self._model.discard(self._cancel)
            return steps
        ring = as_ring(self._model) if self._discard else None
        if ring is None:
            return eliminate(graph_of(self._model), self._model.domains * 0)
        alive, self.additions = surviving_states(ring, self._cancel)
        return finish(ring, alive)

    def step(self) -> None:
        """Compute the next product; after the last, set `solution`."""
        self._steps = self._steps or self._plan()
        try:
            a, b = self._operands or next(self._steps)
            self.product, additions = min_sum_product(
                a, b, self._method, return_additions=True, check=not self._cliques, cancel=self._cancel
            )
            self.additions += additions
            self._operands = self._steps.send(self.product)
        except StopIteration as finished:
            energy = self._model.energy(finished.value)
            bound = -np.inf if self._cliques else energy
            self.solution = Solution(finished.value, energy, bound, energy == bound < np.inf, self.additions)
