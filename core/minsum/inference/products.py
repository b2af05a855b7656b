"""The solvers whose messages are min-sum products, by any of the methods."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.elimination import Graph, eliminate, elimination_order, graph_of
from minsum.inference.exact.ring import Ring, as_ring, finish, surviving_states
from minsum.inference.loops.cliques import is_ring_of_cliques, pass_round_ring
from minsum.inference.model import Model, Solution, Steps
from minsum.inference.solver import Options, Solver
from minsum.msp.dispatch import min_sum_product


class ByProducts(Solver):
    """It can advance one product at a time, which is how the methods are raced."""

    takes = Solver.takes | {"method", "discard"}
    checks_operands = True

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self.additions = 0
        self.product: Array = np.empty((0, 0))  # The latest.
        self.solution: Solution | None = None
        self._steps: Steps | None = None
        self._operands: tuple[Array, Array] | None = None

    @abstractmethod
    def _plan(self) -> Steps: ...

    def _solution_of(self, labels: Array) -> Solution:
        return Solution.proved(self.model, labels, self.additions)

    def step(self) -> None:
        """Compute the next product; after the last, set `solution`."""
        self._steps = self._steps or self._plan()
        method, cancel = self.options.method, self.options.cancel
        try:
            a, b = self._operands or next(self._steps)
            self.product, additions = min_sum_product(
                a, b, method, return_additions=True, check=self.checks_operands, cancel=cancel
            )
            self.additions += additions
            self._operands = self._steps.send(self.product)
        except StopIteration as finished:
            self.solution = self._solution_of(finished.value)

    def solutions(self) -> Iterator[Solution]:
        while self.solution is None:
            self.step()
        yield self.solution


class Elimination(ByProducts):
    """Exact, for pairwise models of tree-width 2 or less (the paper's section 2)."""

    @cached_property
    def _planned(self) -> tuple[Graph, list[int] | None]:
        graph = graph_of(self.model)
        return (Graph(), None) if graph is None else (graph, elimination_order(graph))

    @property
    def refusal(self) -> str:
        return "The product methods need a pairwise model of tree-width 2 or less." * (self._planned[1] is None)

    def _plan(self) -> Steps:
        graph, order = self._planned
        return eliminate(graph, self.model.domains * 0, order)


class Discarding(ByProducts):
    """Exact, for a cycle or a model with bounds of its own: they rule out most states; the rest are eliminated."""

    @cached_property
    def _ring(self) -> Ring | None:
        return as_ring(self.model) if self.options.method == "auto" else None

    @property
    def refusal(self) -> str:
        applies = self.options.discard and (self.model.discarder or self._ring)
        return "" if applies else "Discarding needs a cycle or a skip chain."

    def _plan(self) -> Steps:
        if self.model.discarder:
            steps, self.additions = self.model.discarder(self.options.cancel)
            return steps
        assert self._ring
        alive, self.additions = surviving_states(self._ring, self.options.cancel)
        return finish(self._ring, alive)


class CliqueLoop(ByProducts):
    """The paper's loop for its ring model (section 4.2). It has no bound."""

    takes = frozenset({"method", "discard"})  # It never discards, which either setting allows.
    checks_operands = False

    @property
    def refusal(self) -> str:
        layout = "The clique loop needs just two batches: the pairs (i, i + 1), then the pairs (i + 2, i)."
        return "" if is_ring_of_cliques(self.model) else layout

    def _plan(self) -> Steps:
        return pass_round_ring(self.model)

    def _solution_of(self, labels: Array) -> Solution:
        return Solution(labels, self.model.energy(labels), -np.inf, False, self.additions)
