"""Keeps the best parts of all labellings seen so far.

Where two labellings differ, the variables fall into groups that share no factor. Each group can be
taken from either, by itself. On a large model this gains far more than keeping the better whole.
"""

import numpy as np

from minsum.arrays import Array
from minsum.inference.loops.factor_graph import FactorGraph, ends_of
from minsum.inference.loops.factors import Work
from minsum.inference.loops.scores import factor_cost, unary_cost
from minsum.jit import inline, kernel, signed


@inline
def _root(parents: Array, variable: int) -> int:
    while parents[variable] != variable:
        parents[variable] = parents[parents[variable]]
        variable = parents[variable]
    return variable


@kernel
def fuse(graph: FactorGraph, work: Work, best: Array, factor_costs: Array, candidate: Array) -> bool:
    """Update `best`, and the costs of its linked factors, which are NaN until known. True if it changed."""
    count = len(best)
    parents, changes = np.empty(count, np.int64), np.empty(count)
    for variable in range(count):
        parents[variable], changes[variable] = variable, 0.0
    for variable in range(count):
        old, new = best[variable], candidate[variable]
        if old != new:
            changes[variable] = unary_cost(graph, variable, new) - unary_cost(graph, variable, old)
            for later in (False, True):
                for at in ends_of(graph, variable, later):
                    other = signed(graph.pair_ends[at].other)
                    if best[other] != candidate[other]:
                        parents[_root(parents, other)] = _root(parents, variable)
                    if later or best[other] == candidate[other]:
                        changes[variable] += graph.pair_ends[at].coupling * (new * candidate[other] - old * best[other])

    new_costs, owners = np.empty(len(factor_costs)), np.empty(len(factor_costs), np.int64)
    for factor in range(len(factor_costs)):
        if np.isnan(factor_costs[factor]):
            factor_costs[factor] = factor_cost(graph, factor, best, work)
        owners[factor] = -1
        for member in range(graph.member_starts[factor], graph.member_starts[factor + 1]):
            variable = signed(graph.links[graph.members[member]].variable)
            if best[variable] != candidate[variable]:
                if owners[factor] >= 0:
                    parents[_root(parents, variable)] = _root(parents, owners[factor])
                owners[factor] = variable
        if owners[factor] >= 0:
            new_costs[factor] = factor_cost(graph, factor, candidate, work)
            changes[owners[factor]] += new_costs[factor] - factor_costs[factor]

    for variable in range(count):
        if parents[variable] != variable:
            changes[_root(parents, variable)] += changes[variable]
    changed = False
    for factor in range(len(factor_costs)):
        if owners[factor] >= 0 and changes[_root(parents, owners[factor])] < 0:
            factor_costs[factor] = new_costs[factor]
    for variable in range(count):
        if best[variable] != candidate[variable] and changes[_root(parents, variable)] < 0:
            best[variable], changed = candidate[variable], True
    return changed
