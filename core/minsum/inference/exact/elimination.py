"""Junction-tree elimination for pairwise models of tree-width 2 or less (the paper's section 2).

Removing a variable with two neighbours leaves one table between them, which is one min-sum
product. The solver is a generator that asks for each product, so it is the same under any method
and can be stepped.
"""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from minsum.arrays import Array
from minsum.inference.model import Model, Steps

_LOWER_EVERY = 7  # Tables. Lowering each would take a good part of the time of a fast product.


@dataclass
class Graph:
    """Variables still to be labelled, and their costs. `tables[i][j]` has a row for each state of i."""

    unary: dict[int, Array] = field(default_factory=dict)
    tables: dict[int, dict[int, Array]] = field(default_factory=dict)

    def add_variable(self, variable: int, costs: Array) -> None:
        self.unary[variable], self.tables[variable] = costs, {}

    def add_table(self, first: int, second: int, costs: Array) -> None:
        if second in self.tables[first]:
            costs = costs + self.tables[first][second]
        self.tables[first][second], self.tables[second][first] = costs, costs.T


def graph_of(model: Model) -> Graph | None:
    """None if the model is not pairwise, or plainly too wide."""
    if model.potentials or any(batch.scopes.shape[1] > 2 for batch in model.tables) or _too_dense(model):
        return None
    graph, dtype = Graph(), model.dtype
    for variable, size in enumerate(model.domains.tolist()):
        graph.add_variable(variable, np.zeros(size, dtype))
    for scopes, batch in model.tables:
        for scope, costs in zip(scopes.tolist(), batch, strict=True):
            # A variable with one state ties nothing together, so it need not count towards the width.
            free = [variable for variable in scope if model.domains[variable] > 1]
            if len(free) == 2:
                graph.add_table(free[0], free[1], costs.astype(dtype, copy=False))
            else:
                graph.unary[(free or scope)[0]] += costs.ravel()
    return graph


def _too_dense(model: Model) -> bool:
    """A quick test for large grids and the like: tree-width 2 allows fewer than two edges a variable."""
    pairs = [batch.scopes for batch in model.tables if batch.scopes.shape[1] == 2 and min(batch.costs.shape[1:]) > 1]
    if sum(map(len, pairs)) < 2 * len(model) or not pairs:
        return False
    first, second = np.concatenate(pairs).T
    return len(np.unique(np.minimum(first, second) * len(model) + np.maximum(first, second))) >= 2 * len(model)


def elimination_order(graph: Graph) -> list[int] | None:
    """Cheapest first, among variables with at most two neighbours; None if the graph is too wide.

    Such a step leaves a minor of the graph, so no choice can lead into a dead end.
    """
    neighbours = {variable: set(tables) for variable, tables in graph.tables.items()}

    def cost(variable: int) -> float:
        around = neighbours[variable]
        return math.inf if len(around) > 2 else math.prod(len(graph.unary[v]) for v in (variable, *around))

    waiting = sorted((cost(variable), variable) for variable in neighbours)
    order = []
    while neighbours:
        queued_cost, variable = heapq.heappop(waiting)
        if variable not in neighbours or queued_cost != cost(variable):
            continue
        if queued_cost == math.inf:
            return None
        order.append(variable)
        around = neighbours.pop(variable)
        for other in around:
            neighbours[other].remove(variable)
            neighbours[other] |= around - {other}
            heapq.heappush(waiting, (cost(other), other))
    return order


def _lowered(message: Array) -> Array:
    """Or messages would grow along the graph, until rounding swamped the differences between their entries."""
    least = message.min()
    return message - least if least < np.inf else message


def eliminate(graph: Graph, labels: Array, order: list[int] | None = None) -> Steps:
    """Write the best states of a graph of tree-width 2 or less into `labels`, using the graph up."""
    order = elimination_order(graph) if order is None else order
    assert order is not None
    for step, variable in enumerate(order, 1):
        own = graph.unary[variable]
        # Of the two ways round, take the one in which the operands need no transposing.
        sides = sorted(graph.tables[variable].items(), key=lambda side: side[1].flags.c_contiguous)
        for other, _ in sides:
            del graph.tables[other][variable]
        if len(sides) == 2:
            (first, to_first), (second, to_second) = sides
            message = yield to_first.T + own, to_second
            graph.add_table(first, second, message if step % _LOWER_EVERY else _lowered(message))
        elif sides:
            ((other, table),) = sides
            if table.flags.c_contiguous:
                message = yield own[None], table
            else:
                message = yield table.T, own[:, None]
            graph.unary[other] = graph.unary[other] + _lowered(message).ravel()
    for variable in reversed(order):
        costs = graph.unary[variable].astype(np.float64)
        for other, table in graph.tables[variable].items():
            costs += table[:, labels[other]]
        labels[variable] = costs.argmin()
    return labels
