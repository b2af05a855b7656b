"""The lower bound that a FactorGraph's loans prove, and the energy of a labelling."""

import numpy as np

from minsum.arrays import Array
from minsum.hops.convex_set import EMPTY, extended, kept, least
from minsum.hops.program import program_marginals
from minsum.inference.loops.factor_graph import FactorGraph, Mode, ends_of, on_links
from minsum.inference.loops.factors import Loans, Work, factor_marginals, width
from minsum.inference.loops.sweeps import advance_line, begin_lines
from minsum.jit import index32, inline, lean_kernel

_ROUNDING = 2.0**-50


@lean_kernel
def lower_bound(graph: FactorGraph, loans: Loans, work: Work, residuals: Array) -> float:
    """Also works out the residuals afresh, and makes the lines ready for a forward sweep."""
    begin_lines(work)
    bound, sizes = 0.0, graph.ceiling
    for step in range(len(graph.shares)):
        variable = index32(len(graph.shares) - 1 - step)
        first, labels, lent, own = graph.offsets[variable], width(graph, variable), 0.0, graph.bases[variable]
        for label in range(labels):
            residuals[first + label] = graph.unary[first + label]
        for at in ends_of(graph, variable, False):
            lent += loans.pairs[at]
        for at in ends_of(graph, variable, True):
            mine, theirs = loans.pairs[at], loans.pairs[graph.pair_ends[at].partner]
            own += min(min(mine, 0.0), min(theirs, mine + theirs + graph.pair_ends[at].coupling))
            lent, sizes = lent + mine, sizes + (abs(mine) + abs(theirs))
        for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
            link = graph.links[at]
            if link.mode == Mode.LINE:
                mine = loans.links[link.slot]
                advance_line(loans, work, at, link.factor, mine)
                own, lent, sizes = own + min(mine, 0.0), lent + mine, sizes + abs(mine)
            else:
                for label in range(labels):
                    residuals[first + label] -= loans.links[link.slot + label]
                    sizes += abs(loans.links[link.slot + label])
        if labels:
            residuals[first] -= lent
        lowest = 0.0
        for label in range(labels):
            lowest = min(lowest, residuals[first + label])
        bound, sizes = bound + (own + lowest), sizes + abs(graph.bases[variable])
    for factor in range(len(graph.factors)):
        if graph.factors[factor].mode == Mode.LINE:
            bound += least(kept(work.running, factor), graph.factors[factor].penalty)
        else:
            bound += factor_marginals(graph, factor, loans.links, work)
    return bound - _ROUNDING * sizes


@on_links
@lean_kernel
def factor_cost(graph: FactorGraph, factor: int, labels: Array, work: Work) -> float:
    """Of a linked factor; `forbidden` if it is a hard rule and broken."""
    members, own = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]], graph.factors[factor]
    if own.potential < 0:
        entry = 0
        for member in members:
            variable = graph.links[member].variable
            entry = entry * (width(graph, variable) + 1) + labels[variable]
        return float(graph.tables[own.table + entry])
    incoming, marginals, stretch = work.binary[0, : len(members)], work.binary[1, : len(members)], EMPTY
    for at in range(len(members)):
        label = labels[graph.links[members[at]].variable]
        incoming[at, label], incoming[at, 1 - label] = 0.0, np.inf
        stretch = extended(stretch, incoming[at, 0], incoming[at, 1])
    if own.mode == Mode.LINE:
        cost = least(stretch, own.penalty)
    else:
        program_marginals(graph.program, own.potential, incoming, marginals, work.scratch)
        cost = marginals[0, labels[graph.links[members[0]].variable]]
    return float(cost if cost < np.inf else graph.forbidden)


@inline
def unary_cost(graph: FactorGraph, variable: int, label: int) -> float:
    """Relative to label 0."""
    return float(graph.unary[graph.offsets[variable] + label - 1]) if label else 0.0


@lean_kernel
def energy_of(graph: FactorGraph, labels: Array, factor_costs: Array) -> float:
    """As Model.energy, to within rounding, but with `forbidden` for each hard rule that is broken."""
    total = 0.0
    for variable in range(len(labels)):
        own = graph.bases[variable] + unary_cost(graph, variable, labels[variable])
        if labels[variable]:
            for at in ends_of(graph, variable, True):
                own += graph.pair_ends[at].coupling * labels[graph.pair_ends[at].other]
        total += own
    for cost in factor_costs:
        total += cost
    return total
