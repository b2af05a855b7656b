"""High-order tree-reweighted message passing: sweeps through the variables, forward and back.

At each variable, its factors hand over their min-marginals, and the sum is lent on, in equal shares, to
the factors that the sweep has yet to finish. On pairs this is Kolmogorov's TRW-S. A convex set is one
more chain, and costs O(1) at each variable because its stretches are kept from the sweep before.
"""

from typing import Any

from minsum.arrays import Array
from minsum.hops.convex_set import EMPTY, between, extended, keep, kept
from minsum.hops.sorting import sort_order
from minsum.inference.loops.factor_graph import FactorGraph, Mode, ends_of
from minsum.inference.loops.factors import Loans, Work, marginals_for, pair_message, split, width
from minsum.jit import index32, inline, lean_kernel, signed
from minsum.tickets import stopped


@inline
def begin_lines(work: Work) -> None:
    for factor in range(len(work.running) // 4):
        keep(work.running, factor, EMPTY)


@inline
def advance_line(loans: Loans, work: Work, at: int, factor: int, lent: float) -> None:
    """Carry a line past its link `at`, and leave behind the stretch that the sweep back will need."""
    passed = kept(work.running, factor)
    keep(loans.stretches, at, passed)
    off, on = split(lent)
    keep(work.running, factor, extended(passed, off, on))


@inline
def collect_pairs(graph: FactorGraph, variable: int, lent: Array, later: bool) -> float:
    total = 0.0
    for at in ends_of(graph, variable, later):
        message = pair_message(graph.pair_ends[at].coupling, lent[graph.pair_ends[at].partner])
        lent[at] = -message
        total += message
    return total


@inline
def collect(graph: FactorGraph, variable: int, loans: Loans, work: Work, beliefs: Array, total: float) -> float:
    """Take the min-marginals out of the linked factors, wide ones aside, and into the variable's belief.

    `total` is what its pairs gave. Returns the belief in label 1.
    """
    first, labels = graph.offsets[variable], width(graph, variable)
    if not labels:
        return 0.0
    total += graph.unary[first]
    for label in range(1, labels):
        beliefs[first + label] = graph.unary[first + label]
    for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
        link = graph.links[at]
        if link.mode == Mode.LINE:
            penalty = min(graph.factors[link.factor].penalty, graph.forbidden)
            off, on = between(kept(work.running, link.factor), kept(loans.stretches, at), penalty)
            loans.links[link.slot] = off - on
            total += on - off
        elif link.mode == Mode.SMALL:
            marginals_for(graph, signed(at), loans.links, work)
            for label in range(labels):
                message = work.marginals[link.place + 1 + label] - work.marginals[link.place]
                loans.links[link.slot + label] = -message
                if label:
                    beliefs[first + label] += message
                else:
                    total += message
        else:
            total -= loans.links[link.slot]
    beliefs[first] = total
    return float(total)


@lean_kernel
def sweep(ticket: Array, graph: FactorGraph, loans: Loans, work: Work, beliefs: Array, forward: bool) -> int:
    begin_lines(work)
    count = len(graph.shares)
    for step in range(count):
        if stopped(ticket):
            break
        variable = index32(step if forward else count - 1 - step)
        first, labels, share = graph.offsets[variable], width(graph, variable), graph.shares[variable]
        total = 0.0
        for at in ends_of(graph, variable, forward):  # Unchanged since the sweep before emptied them.
            total -= loans.pairs[at]
        total += collect_pairs(graph, variable, loans.pairs, not forward)
        loan = share * collect(graph, variable, loans, work, beliefs, total)
        for at in ends_of(graph, variable, forward):
            loans.pairs[at] += loan
        for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
            link = graph.links[at]
            unfinished = link.has_later if forward else link.has_earlier
            if link.mode == Mode.LINE:
                loans.links[link.slot] += loan * unfinished
                advance_line(loans, work, at, link.factor, loans.links[link.slot])
            elif link.mode == Mode.SMALL and unfinished:
                for label in range(labels):
                    loans.links[link.slot + label] += share * beliefs[first + label]
    return 0


@inline
def first_case(graph: FactorGraph, factor: int) -> Any:
    return graph.program.cases[graph.program.starts[graph.factors[factor].potential]]


@inline
def best_count(costs: Array, values: Array, order: Array) -> int:
    """How many of the least `values` a cardinality potential would turn on."""
    best, least, total = 0, costs[0], 0.0
    for count in range(1, len(costs)):
        total += values[order[count - 1]]
        if costs[count] + total < least:
            best, least = count, costs[count] + total
    return best


@lean_kernel
def update_prices(graph: FactorGraph, loans: Loans, work: Work, beliefs: Array, order: Array, pace: Array) -> None:
    """Move the one loan that all variables make to a convex count towards where it agrees with their beliefs.

    Neighbours change sides together, so beliefs overstate how far to go. The step is therefore halved
    whenever the direction turns, and grows while it holds. pace[factor] is the last step, with its sign.
    """
    for factor in order:
        members = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]]
        case, values, ranks, size = first_case(graph, factor), work.incoming, work.scratch.keys[0], len(members)
        costs = graph.program.parameters[case.first : case.end]
        price = 0.0
        for at in range(size):
            link = graph.links[members[at]]
            values[at] = beliefs[graph.offsets[link.variable]] + loans.links[link.slot]
            price += loans.links[link.slot] / size
        sort_order(values[:size], work.scratch)
        count, wanted = best_count(costs, values, ranks), price
        if count > 0:
            wanted = min(max(wanted, values[ranks[count - 1]]), costs[count - 1] - costs[count])
        if count < size:
            wanted = max(min(wanted, values[ranks[count]]), costs[count] - costs[count + 1])
        step = abs(pace[factor]) * (0.5 if (wanted - price) * pace[factor] < 0 else 1.2)
        step = min(max(step, 0.01), 1.0)
        pace[factor] = step if wanted >= price else -step
        price = min(max(price + step * (wanted - price), -graph.forbidden), graph.forbidden)
        for member in members:
            link = graph.links[member]
            beliefs[graph.offsets[link.variable]] += loans.links[link.slot] - price
            loans.links[link.slot] = price
