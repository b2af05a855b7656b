"""The min-marginals of one factor of a FactorGraph, given what it has been lent."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.hops.penalties import cap
from minsum.hops.program import program_marginals
from minsum.hops.scratch import Scratch, new_scratch
from minsum.inference.loops.factor_graph import FactorGraph, on_links
from minsum.jit import index32, index64, inline, lean_kernel, signed


class Loans(NamedTuple):
    pairs: Array
    links: Array
    stretches: Array  # For each link of a line: the stretch on the side that the next sweep is heading for.


class Work(NamedTuple):
    incoming: Array  # The states of a factor's variables, end to end.
    marginals: Array
    binary: Array  # The same two, as [which, variable, state].
    scratch: Scratch
    running: Array  # For each line, the stretch that a sweep has passed.


def new_work(graph: FactorGraph, widest: int) -> Work:
    binary = recycled((2, widest // 2 + 1, 2), np.float64)
    incoming, marginals = binary.reshape(2, -1)
    return Work(incoming, marginals, binary, new_scratch(widest // 2 + 1), np.empty(4 * len(graph.factors)))


@inline
def width(graph: FactorGraph, variable: int) -> int:
    """How many differences a variable has: one fewer than its labels."""
    return signed(graph.offsets[index32(variable + 1)] - graph.offsets[variable])


@inline
def pair_message(coupling: float, lent_by_other: float) -> float:
    """min(0, lent + coupling) − min(0, lent), in a form that stays exact when `lent` is huge."""
    repelling, attracting = max(coupling, 0.0), min(coupling, 0.0)
    return min(max(-lent_by_other, 0.0), repelling) + max(min(lent_by_other + coupling, 0.0), attracting)


@inline
def split(difference: float) -> tuple[float, float]:
    """A binary variable's costs for off and on, the lesser being zero."""
    return max(-difference, 0.0), max(difference, 0.0)


@inline
def _gather(graph: FactorGraph, factor: int, lent: Array, incoming: Array) -> float:
    """Each variable's costs are raised to start at zero. Returns the sum of their former minima."""
    shift = 0.0
    for member in range(graph.member_starts[factor], graph.member_starts[factor + 1]):
        link = graph.links[graph.members[member]]
        labels, least = width(graph, link.variable), 0.0
        for label in range(labels):
            least = min(least, lent[link.slot + label])
        incoming[link.place] = -least
        for label in range(labels):
            incoming[link.place + 1 + label] = lent[link.slot + label] - least
        shift += least
    return shift


@inline
def _table_marginals(graph: FactorGraph, factor: int, work: Work) -> None:
    """Visit every entry, a row at a time. `places` is an odometer over the labels of all but the last variable."""
    members = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]]
    incoming, marginals, places = work.incoming, work.marginals, work.scratch.counters
    last = graph.links[members[-1]]
    leading, row_length, entry = len(members) - 1, width(graph, last.variable) + 1, graph.factors[factor].table
    for at in range(last.place + row_length):
        marginals[at] = np.inf
    for axis in range(leading):
        places[axis] = graph.links[members[axis]].place
    axis = 0
    while axis >= 0:
        before, best = 0.0, np.inf
        for axis in range(leading):
            before += incoming[places[axis]]
        for label in range(row_length):
            cost, at = graph.tables[entry + label], last.place + label
            marginals[at], best = min(marginals[at], cost + before), min(best, cost + incoming[at])
        entry += row_length
        for own in range(leading):
            others = best
            for axis in range(leading):
                others += incoming[places[axis]] if axis != own else 0.0
            marginals[places[own]] = min(marginals[places[own]], others)
        axis = leading - 1
        while axis >= 0 and places[axis] + 1 == graph.links[members[axis + 1]].place:
            places[axis] = graph.links[members[axis]].place
            axis -= 1
        if axis >= 0:
            places[axis] += 1


@on_links
@lean_kernel
def factor_marginals(graph: FactorGraph, factor: int, lent: Array, work: Work) -> float:
    """Fill in work.marginals, all finite, and return the least cost of the factor with its loans."""
    shift = _gather(graph, factor, lent, work.incoming)
    first, potential = graph.member_starts[factor], graph.factors[factor].potential
    size = graph.member_starts[factor + 1] - first
    if potential < 0:
        _table_marginals(graph, factor, work)
    else:
        program_marginals(graph.program, potential, work.binary[0, :size], work.binary[1, :size], work.scratch)
    least = np.inf
    for label in range(width(graph, graph.links[graph.members[first]].variable) + 1):
        least = min(least, work.marginals[label] + work.incoming[label])
    if potential >= 0:
        cap(graph.forbidden, work.binary[0, :size], work.binary[1, :size], work.scratch)
    return shift + least


@on_links
@inline
def marginals_for(graph: FactorGraph, at: int, lent: Array, work: Work) -> float:
    """Fill in work.marginals for one link at least. A table on two variables needs only that link's own."""
    link = graph.links[at]
    first, factor = graph.member_starts[link.factor], graph.factors[link.factor]
    if factor.potential >= 0 or graph.member_starts[link.factor + 1] - first != 2:
        return factor_marginals(graph, signed(link.factor), lent, work)
    other = graph.links[graph.members[first + (link.place == 0)]]
    labels, others, least = width(graph, link.variable) + 1, width(graph, other.variable), 0.0
    stride, other_stride = (others + 1, 1) if link.place == 0 else (1, labels)
    for label in range(others):
        least = min(least, lent[index32(other.slot + label)])
    for label in range(labels):
        entry = factor.table + label * stride
        best = graph.tables[index64(entry)] - least
        for each in range(others):
            entry += other_stride
            best = min(best, graph.tables[index64(entry)] + (lent[index32(other.slot + each)] - least))
        work.marginals[index32(link.place + label)] = best
    return 0.0
