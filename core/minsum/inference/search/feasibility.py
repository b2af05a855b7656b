"""Finds labels that obey a model's hard tables, or proves that there are none.

This is backtracking with arc consistency. Variables take their favourite label in turn, and after each, every label
that some table can no longer support is struck out. Variables that have run into dead ends go first (Boussemart,
Hemery, Lecoutre and Sais 2004), and the search starts again after ever longer runs.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.model import Model
from minsum.jit import inline, kernel
from minsum.parallel import run
from minsum.tickets import stopped

_FIRST_RUN, _RUN_GROWTH = 20, 1.5  # Dead ends before a restart.
_MOST_ROW_ENTRIES = 1 << 27


class Outcome(IntEnum):
    GAVE_UP = 0
    FOUND = 1
    NONE_EXISTS = 2


class Rules(NamedTuple):
    """States are numbered through all variables. A rule lists the rows of states that it allows, end to end."""

    state_starts: Array
    scope_starts: Array
    scopes: Array
    row_starts: Array
    rows: Array
    rule_starts: Array  # Of the rules that each variable is in.
    rules: Array


class _Search(NamedTuple):
    alive: Array  # For each state.
    supported: Array
    left: Array  # How many states each variable has alive.
    trail: Array  # [removal]: the variable and the state.
    queue: Array  # A stack of rules to look at.
    queued: Array
    weights: Array  # The dead ends that each variable has been part of.
    troubled: Array  # The variables that have any.
    counts: Array  # The lengths of the trail, the queue and `troubled`, and the work done.


_TRAIL, _QUEUE, _TROUBLED, _WORK = range(4)


def hard_rules(model: Model) -> Rules | None:
    """None if there are none, if some are potentials, or if they allow too many rows to list."""
    state_starts = np.r_[0, model.domains.cumsum()]
    arities, members, lengths = [], [], []
    rows: list[Array] = []
    for scopes, costs in () if model.potentials else model.tables:
        shared = costs.strides[0] == 0
        allowed = (costs[:1] if shared else costs) < np.inf
        hard = ~allowed.reshape(len(allowed), -1).all(axis=1)
        if not hard.any():
            continue
        scopes, allowed = (scopes, allowed) if shared else (scopes[hard], allowed[hard])
        if sum(map(len, rows)) + np.count_nonzero(allowed) * scopes.size // len(allowed) > _MOST_ROW_ENTRIES:
            return None
        found = np.argwhere(allowed)
        firsts = state_starts[scopes]
        rows.append(
            (firsts[:, None] + found[:, 1:] if shared else firsts[found[:, 0]] + found[:, 1:]).astype(np.int32).ravel()
        )
        lengths.append(np.resize(np.bincount(found[:, 0], minlength=len(allowed)), len(scopes)) * scopes.shape[1])
        arities.append(np.full(len(scopes), scopes.shape[1]))
        members.append(scopes.ravel())
    if not rows:
        return None
    arity, member = np.concatenate(arities), np.concatenate(members)
    rules = np.repeat(np.arange(len(arity)), arity)[np.argsort(member, kind="stable")]
    counts = arity, np.concatenate(lengths), np.bincount(member, minlength=len(model))
    scope_starts, row_starts, rule_starts = (np.r_[0, each.cumsum()] for each in counts)
    return Rules(state_starts, scope_starts, member, row_starts, np.concatenate(rows), rule_starts, rules)


def costs_of_beliefs(rules: Rules, beliefs: Array) -> Array:
    """For each state, from beliefs as a decoder gets them."""
    firsts = rules.state_starts[:-1]
    return np.insert(beliefs, firsts - np.arange(len(firsts)), 0.0)


def satisfy(rules: Rules, costs: Array, most_work: float, cancel: Cancel | None) -> tuple[Outcome, Array]:
    """States with low `costs` are tried first, and variables with a clear favourite. Work is in entries of rows."""
    firsts = rules.state_starts[:-1]
    costs = costs - np.repeat(np.minimum.reduceat(costs, firsts), np.diff(rules.state_starts))
    margins = np.minimum.reduceat(np.where(costs > 0, costs, np.inf), firsts)
    margins[np.add.reduceat(costs == 0, firsts) > 1] = 0
    order = np.argsort(-margins, kind="stable")
    labels = np.zeros(len(firsts), np.int64)
    outcome = run(
        _search, rules, costs, order, float(most_work), labels, seconds=1e-9 * most_work, cancel=cancel, serial=True
    )
    return Outcome(outcome), labels


@inline
def _strike(rules: Rules, search: _Search, variable: int, state: int) -> None:
    search.alive[state] = False
    search.left[variable] -= 1
    search.trail[search.counts[_TRAIL], 0], search.trail[search.counts[_TRAIL], 1] = variable, state
    search.counts[_TRAIL] += 1
    for rule in rules.rules[rules.rule_starts[variable] : rules.rule_starts[variable + 1]]:
        if not search.queued[rule]:
            search.queued[rule] = True
            search.queue[search.counts[_QUEUE]] = rule
            search.counts[_QUEUE] += 1


@inline
def _undo(search: _Search, length: int) -> None:
    for at in range(length, search.counts[_TRAIL]):
        search.left[search.trail[at, 0]] += 1
        search.alive[search.trail[at, 1]] = True
    search.counts[_TRAIL] = length


@inline
def _revise(rules: Rules, search: _Search, rule: int) -> bool:
    """Strike the states that no living row of the rule holds. False if there is no such row."""
    scope = rules.scopes[rules.scope_starts[rule] : rules.scope_starts[rule + 1]]
    possible = False
    for row in range(rules.row_starts[rule], rules.row_starts[rule + 1], len(scope)):
        living = True
        for at in range(row, row + len(scope)):
            living &= search.alive[rules.rows[at]]
        for at in range(row, row + len(scope) if living else row):
            search.supported[rules.rows[at]] = True
        possible |= living
    search.counts[_WORK] += 10 + rules.row_starts[rule + 1] - rules.row_starts[rule]
    for variable in scope:
        for state in range(rules.state_starts[variable], rules.state_starts[variable + 1]):
            if possible and search.alive[state] and not search.supported[state]:
                _strike(rules, search, variable, state)
            search.supported[state] = False
        if not possible:
            search.troubled[search.counts[_TROUBLED]] = variable
            search.counts[_TROUBLED] += search.weights[variable] == 0
            search.weights[variable] += 1
    return possible


@inline
def _propagate(rules: Rules, search: _Search) -> bool:
    """False at a dead end. Either way the queue is left empty."""
    possible = True
    while search.counts[_QUEUE]:
        search.counts[_QUEUE] -= 1
        rule = search.queue[search.counts[_QUEUE]]
        possible = possible and _revise(rules, search, rule)
        search.queued[rule] = False  # Only now, since a rule's own strikes leave it consistent.
    return possible


@inline
def _most_troubled(search: _Search) -> int:
    chosen, least = -1, np.inf
    for variable in search.troubled[: search.counts[_TROUBLED]]:
        if search.left[variable] > 1 and search.left[variable] / search.weights[variable] < least:
            chosen, least = variable, search.left[variable] / search.weights[variable]
    search.counts[_WORK] += search.counts[_TROUBLED]
    return chosen


@inline
def _favourite(rules: Rules, search: _Search, costs: Array, variable: int) -> int:
    best = -1
    for state in range(rules.state_starts[variable], rules.state_starts[variable + 1]):
        if search.alive[state] and (best < 0 or costs[state] < costs[best]):
            best = state
    return best


@kernel
def _search(ticket: Array, rules: Rules, costs: Array, order: Array, most_work: float, labels: Array) -> int:
    """Every state that is struck with no decision in force is in no solution, so a dead end there is a proof."""
    count, rule_count = len(order), len(rules.row_starts) - 1
    search = _Search(
        np.ones(len(costs), np.bool_),
        np.zeros(len(costs), np.bool_),
        rules.state_starts[1:] - rules.state_starts[:-1],
        np.empty((len(costs), 2), np.int64),
        np.arange(rule_count),
        np.ones(rule_count, np.bool_),
        np.zeros(count, np.int64),
        np.empty(count + 1, np.int64),
        np.zeros(4, np.int64),
    )
    search.counts[_QUEUE] = rule_count
    decisions = np.empty((count, 4), np.int64)  # Variable, state, length of the trail, and place in `order`.
    depth = place = dead_ends = 0
    run_length = float(_FIRST_RUN)
    while not stopped(ticket):
        if not _propagate(rules, search):
            if depth == 0:
                return Outcome.NONE_EXISTS.value
            if search.counts[_WORK] > most_work:
                break
            depth -= 1
            dead_ends += 1
            variable, state, length, place = (
                decisions[depth, 0],
                decisions[depth, 1],
                decisions[depth, 2],
                decisions[depth, 3],
            )
            if dead_ends > run_length and depth:
                _undo(search, decisions[0, 2])
                depth = place = dead_ends = 0
                run_length *= _RUN_GROWTH
            else:
                _undo(search, length)
                _strike(rules, search, variable, state)
            continue
        while place < count and search.left[order[place]] == 1:
            place += 1
        if place == count:
            for variable in range(count):
                labels[variable] = _favourite(rules, search, costs, variable) - rules.state_starts[variable]
            return Outcome.FOUND.value
        variable = _most_troubled(search)
        variable = order[place] if variable < 0 else variable
        state = _favourite(rules, search, costs, variable)
        decisions[depth, 0], decisions[depth, 1] = variable, state
        decisions[depth, 2], decisions[depth, 3] = search.counts[_TRAIL], place
        depth += 1
        for other in range(rules.state_starts[variable], rules.state_starts[variable + 1]):
            if other != state and search.alive[other]:
                _strike(rules, search, variable, other)
    return Outcome.GAVE_UP.value
