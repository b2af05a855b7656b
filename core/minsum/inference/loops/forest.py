"""Finds whether a model's factors form a forest, where one pass to the roots is exact."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.loops.factor_graph import FactorGraph
from minsum.inference.model import Model
from minsum.jit import kernel


class Forest(NamedTuple):
    variables: Array  # Breadth first from the roots.
    factors: Array  # From the leaves up.
    parents: Array  # The variable above each factor.


def may_be_forest(model: Model) -> bool:
    """A factor on k variables joins k − 1 trees into others, and there are only so many to join."""
    joins = sum(batch.scopes.size - len(batch.scopes) for batch in model.tables)
    return joins + sum(len(each.variables) - len(each.starts) + 1 for each in model.potentials) < len(model)


def find_forest(graph: FactorGraph) -> Forest | None:
    """The graph must have no pairs."""
    forest = Forest(*(np.full(count, -1) for count in (len(graph.shares), len(graph.factors), len(graph.factors))))
    return forest if _search(graph, forest) else None


@kernel
def _search(graph: FactorGraph, forest: Forest) -> bool:
    seen = np.zeros(len(forest.variables), np.bool_)
    visited = queued = 0
    unplaced = len(forest.factors)
    for root in range(len(seen)):
        if not seen[root]:
            seen[root], forest.variables[queued] = True, root
            queued += 1
        while visited < queued:
            parent = forest.variables[visited]
            visited += 1
            for at in range(graph.link_starts[parent], graph.link_starts[parent + 1]):
                factor = graph.links[at].factor
                if forest.parents[factor] >= 0:
                    continue
                unplaced -= 1
                forest.parents[factor], forest.factors[unplaced] = parent, factor
                for member in range(graph.member_starts[factor], graph.member_starts[factor + 1]):
                    child = graph.links[graph.members[member]].variable
                    if child != parent:
                        if seen[child]:
                            return False
                        seen[child], forest.variables[queued] = True, child
                        queued += 1
    return True
