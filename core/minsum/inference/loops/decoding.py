"""From loans to labels: decide one variable at a time, each given those before it.

Thresholding beliefs would break ties, and hard rules, at random. Here a decided variable is clamped in
its factors, so their later messages allow only what is still possible.
"""

import numpy as np

from minsum.arrays import Array
from minsum.hops.potential import Kind
from minsum.inference.loops.factor_graph import FactorGraph, Mode, on_links
from minsum.inference.loops.factors import Loans, Work, factor_marginals, width
from minsum.inference.loops.sweeps import advance_line, begin_lines, best_count, collect, collect_pairs, first_case
from minsum.jit import inline, lean_kernel, signed
from minsum.tickets import stopped

_CLAMP = 1e9  # Times `forbidden`: a loan that nothing outweighs.
_TIE = 1e-12  # Times `forbidden`.

# A wide factor's messages are recomputed only when a decision goes against them.
_OUTDATED, _BORNE_OUT, _FRESH = 0, 1, 2


@lean_kernel
def offer(graph: FactorGraph, loans: Loans, residuals: Array, beliefs: Array, everywhere: bool) -> None:
    """Add to the loans what each variable knows besides: to wide factors, or `everywhere`."""
    for variable in range(len(graph.shares)):
        first = graph.offsets[variable]
        for at in range(graph.pair_starts[2 * variable], graph.pair_starts[2 * variable + 2] if everywhere else 0):
            loans.pairs[at] += residuals[first]
        for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
            link = graph.links[at]
            if link.mode >= Mode.WIDE:
                loans.links[link.slot] += beliefs[first]
            elif everywhere:
                for label in range(width(graph, variable)):
                    loans.links[link.slot + label] += residuals[first + label]


@on_links
@inline
def _refresh(graph: FactorGraph, factor: int, loans: Loans, work: Work, leanings: Array) -> int:
    """leanings[slot]: cost(on) − cost(off) in the factor with its loans. Returns the factor's size."""
    factor_marginals(graph, factor, loans.links, work)
    members = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]]
    for at in range(len(members)):
        slot = graph.links[members[at]].slot
        leanings[slot] = work.marginals[2 * at + 1] - work.marginals[2 * at] + loans.links[slot]
    case = first_case(graph, factor)
    if case.kind == Kind.CARDINALITY and case.places < 0:
        # Its sorted order settles all ties at once; else each would cost another sort.
        values, ranks, nudge = work.marginals, work.scratch.keys[0], 2 * _TIE * graph.forbidden
        for at in range(len(members)):
            values[at] = work.incoming[2 * at + 1] - work.incoming[2 * at]
        count = best_count(graph.program.parameters[case.first : case.end], values, ranks)
        for rank in range(len(members)):
            slot = graph.links[members[ranks[rank]]].slot
            if abs(leanings[slot]) < nudge:
                leanings[slot] = -nudge if rank < count else nudge
    return len(members)


@inline
def _agrees(graph: FactorGraph, leaning: float, label: int) -> bool:
    return (-leaning if label else leaning) > _TIE * graph.forbidden


@inline
def _clamp(graph: FactorGraph, variable: int, label: int, loans: Loans, leanings: Array, states: Array) -> None:
    clamp = _CLAMP * graph.forbidden
    for at in range(graph.pair_starts[2 * variable], graph.pair_starts[2 * variable + 2]):
        loans.pairs[at] = -clamp if label else clamp
    for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
        link = graph.links[at]
        for other in range(width(graph, variable)):
            loans.links[link.slot + other] = clamp if not label else -clamp if other + 1 == label else 0.0
        if link.mode >= Mode.WIDE and states[link.factor] != _OUTDATED:
            states[link.factor] = _BORNE_OUT if _agrees(graph, leanings[link.slot], label) else _OUTDATED


@on_links
@lean_kernel
def _pass_on(
    graph: FactorGraph, factor: int, loans: Loans, work: Work, leanings: Array, states: Array, labels: Array
) -> int:
    """Clamp the binary variables that this factor now forces, before their other factors come to count on them."""
    factor_marginals(graph, factor, loans.links, work)
    members = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]]
    for member in members:
        link = graph.links[member]
        if labels[link.variable] < 0 and width(graph, link.variable) == 1:
            message = work.marginals[link.place + 1] - work.marginals[link.place]
            if abs(message) > graph.forbidden / 2:
                _clamp(graph, link.variable, int(message < 0), loans, leanings, states)
    return len(members)


@lean_kernel
def decode(
    ticket: Array,
    graph: FactorGraph,
    loans: Loans,
    work: Work,
    order: Array,
    allowance: float,
    beliefs: Array,
    leanings: Array,
    states: Array,
    labels: Array,
) -> int:
    """Uses up `loans`. Labels start at -1.

    `allowance` limits the summed sizes of the factors recomputed; +inf is for a forest.
    """
    begin_lines(work)
    for variable in order:
        if stopped(ticket):
            break
        paired = collect_pairs(graph, variable, loans.pairs, False) + collect_pairs(graph, variable, loans.pairs, True)
        collect(graph, variable, loans, work, beliefs, paired)
        first, links = graph.offsets[variable], range(graph.link_starts[variable], graph.link_starts[variable + 1])
        label, surprised = 0, True
        while surprised:
            wide = 0.0
            for at in links:
                link = graph.links[at]
                if link.mode >= Mode.WIDE:
                    if states[link.factor] == _OUTDATED and allowance > 0:
                        allowance -= _refresh(graph, signed(link.factor), loans, work, leanings)
                        states[link.factor] = _FRESH
                    wide += leanings[link.slot]
            label, lowest, surprised = 0, 0.0, False
            for other in range(width(graph, variable)):
                if beliefs[first + other] + wide < lowest:
                    label, lowest = other + 1, beliefs[first + other] + wide
            for at in links:
                link = graph.links[at]
                if link.mode >= Mode.WIDE and states[link.factor] == _BORNE_OUT:  # noqa: SIM102
                    if not _agrees(graph, leanings[link.slot], label):
                        states[link.factor], surprised = _OUTDATED, True

        labels[variable] = label
        _clamp(graph, variable, label, loans, leanings, states)
        for at in links:
            link = graph.links[at]
            if link.mode == Mode.LINE:
                advance_line(loans, work, at, link.factor, loans.links[link.slot])
            elif link.has_later and 0 < allowance < np.inf and (label or link.mode == Mode.SMALL):
                allowance -= _pass_on(graph, signed(link.factor), loans, work, leanings, states, labels)
    return 0
