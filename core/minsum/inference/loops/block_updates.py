"""Updates of one whole factor at a time: max-product, GEMPLP, and the exact pass up a tree."""

from enum import IntEnum

import numpy as np

from minsum.arrays import Array
from minsum.inference.loops.factor_graph import FactorGraph, ends_of
from minsum.inference.loops.factors import Loans, Work, factor_marginals, pair_message, width
from minsum.jit import inline, lean_kernel
from minsum.tickets import stopped


class Rule(IntEnum):
    MAX_PRODUCT = 0  # Loans move towards minus the factor's messages, so residuals are beliefs.
    GEMPLP = 1  # The factor's min-marginals are shared equally (Globerson and Jaakkola).
    COLLECT = 2  # One variable, the parent, gets them all.


@inline
def _new_loan(rule: int, offered: float, message: float, before: float, share: float) -> float:
    """`share` is the damping for max-product, and otherwise this variable's part of the min-marginal."""
    if rule == Rule.MAX_PRODUCT:
        return share * before - (1 - share) * message
    return offered - share * (offered + message)


@lean_kernel
def update_pairs(graph: FactorGraph, loans: Loans, residuals: Array, rule: int, damping: float, forward: bool) -> None:
    lent, count = loans.pairs, len(graph.shares)
    share = damping if rule == Rule.MAX_PRODUCT else 0.5
    for step in range(count):
        variable = step if forward else count - 1 - step
        for at in ends_of(graph, variable, forward):
            end = graph.pair_ends[at]
            own, other = graph.offsets[variable], graph.offsets[end.other]
            mine, theirs = residuals[own] + lent[at], residuals[other] + lent[end.partner]
            lent[at] = _new_loan(rule, mine, pair_message(end.coupling, theirs), lent[at], share)
            lent[end.partner] = _new_loan(rule, theirs, pair_message(end.coupling, mine), lent[end.partner], share)
            residuals[own], residuals[other] = mine - lent[at], theirs - lent[end.partner]


@lean_kernel
def update_factors(
    ticket: Array,
    graph: FactorGraph,
    loans: Loans,
    residuals: Array,
    work: Work,
    order: Array,
    parents: Array,
    rule: int,
    damping: float,
) -> int:
    """Each factor is offered all that its variables have, and hands back what the rule says."""
    lent = loans.links
    for factor in order:
        if stopped(ticket):
            break
        members = graph.members[graph.member_starts[factor] : graph.member_starts[factor + 1]]
        for member in members:
            link = graph.links[member]
            for label in range(width(graph, link.variable)):
                lent[link.slot + label] += residuals[graph.offsets[link.variable] + label]
        factor_marginals(graph, factor, lent, work)
        for member in members:
            link = graph.links[member]
            share = damping if rule == Rule.MAX_PRODUCT else 1 / len(members)
            if rule == Rule.COLLECT:
                share = np.float64(link.variable == parents[factor])
            for label in range(width(graph, link.variable)):
                at, offered = graph.offsets[link.variable] + label, lent[link.slot + label]
                message = work.marginals[link.place + 1 + label] - work.marginals[link.place]
                lent[link.slot + label] = _new_loan(rule, offered, message, offered - residuals[at], share)
                residuals[at] = offered - lent[link.slot + label]
    return 0
