"""Finds labels that obey a model's hard tables, where reading them off the beliefs does not.

Variables take their favourite label in turn, and after each, every label that some table can no longer support is
struck out. A variable that runs into a dead end goes to the front of the queue, and the search starts again.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.model import Model
from minsum.jit import inline, kernel
from minsum.parallel import run
from minsum.tickets import stopped

_MOST_STARTS = 60


class Rules(NamedTuple):
    states: Array  # Where each variable's labels begin.
    scope_starts: Array
    scopes: Array
    table_starts: Array
    allowed: Array
    rule_starts: Array  # Of the tables that each variable is in.
    rules: Array


def hard_rules(model: Model) -> Rules | None:
    """None if there are none, or if some are potentials."""
    hard = [(scopes, costs < np.inf) for scopes, costs in model.tables if costs.max() == np.inf]
    if model.potentials or not hard:
        return None
    sizes = np.concatenate([np.tile([scopes.shape[1], allowed[0].size], (len(scopes), 1)) for scopes, allowed in hard])
    members, allowed = (np.concatenate([each.ravel() for each in part]) for part in zip(*hard, strict=True))
    rules = np.repeat(np.arange(len(sizes)), sizes[:, 0])[np.argsort(members, kind="stable")]
    counts = model.domains, sizes[:, 0], sizes[:, 1], np.bincount(members, minlength=len(model))
    states, scope_starts, table_starts, rule_starts = (np.r_[0, each.cumsum()] for each in counts)
    return Rules(states, scope_starts, members, table_starts, allowed, rule_starts, rules)


def repaired(rules: Rules, beliefs: Array, cancel: Cancel | None) -> list[Array]:
    """One labelling, or none. `beliefs` are as a decoder gets them."""
    firsts = rules.states[:-1]
    costs = np.insert(beliefs, firsts - np.arange(len(firsts)), 0.0)
    costs -= np.repeat(np.minimum.reduceat(costs, firsts), np.diff(rules.states))
    margins = np.minimum.reduceat(np.where(costs > 0, costs, np.inf), firsts)
    margins[np.add.reduceat(costs == 0, firsts) > 1] = 0
    labels, order = np.zeros(len(firsts), np.int64), np.argsort(-margins, kind="stable")
    found = run(_search, rules, costs, order, labels, seconds=1e-7 * len(rules.allowed), cancel=cancel, serial=True)
    return [labels] * found


@inline
def _mark_supported(rules: Rules, rule: int, alive: Array, supported: Array) -> None:
    scope = rules.scopes[rules.scope_starts[rule] : rules.scope_starts[rule + 1]]
    for entry in range(rules.table_starts[rule + 1] - rules.table_starts[rule]):
        possible = rules.allowed[rules.table_starts[rule] + entry]
        for marking in (False, True):
            rest = entry
            for variable in scope[::-1]:
                if not possible:
                    break
                rest, label = divmod(rest, rules.states[variable + 1] - rules.states[variable])
                possible = alive[rules.states[variable] + label]
                supported[rules.states[variable] + label] |= marking


@inline
def _propagate(rules: Rules, changed: int, alive: Array, supported: Array, waiting: Array) -> bool:
    """False if some variable is left with no label."""
    waiting[0], count = changed, 1
    while count:
        count -= 1
        for rule in rules.rules[rules.rule_starts[waiting[count]] : rules.rule_starts[waiting[count] + 1]]:
            _mark_supported(rules, rule, alive, supported)
            possible = True
            for variable in rules.scopes[rules.scope_starts[rule] : rules.scope_starts[rule + 1]]:
                left, lost = False, False
                for state in range(rules.states[variable], rules.states[variable + 1]):
                    left, lost = left | supported[state], lost | (alive[state] != supported[state])
                    alive[state], supported[state] = supported[state], False
                possible &= left
                waiting[count], count = variable, count + lost
            if not possible:
                return False
    return True


@kernel
def _search(ticket: Array, rules: Rules, costs: Array, order: Array, labels: Array) -> int:
    possible, supported = np.ones(len(costs), np.bool_), np.zeros(len(costs), np.bool_)
    waiting = np.empty(len(costs) + 2, np.int64)  # A variable joins it only on losing a label.
    for variable in order:
        if not _propagate(rules, variable, possible, supported, waiting):
            return 0
    for _ in range(_MOST_STARTS):
        alive, done = possible.copy(), 0
        while done < len(order) and not stopped(ticket):
            variable, best = order[done], -1
            for state in range(rules.states[variable], rules.states[variable + 1]):
                if alive[state] and (best < 0 or costs[state] < costs[best]):
                    best = state
                alive[state] = False
            alive[best], labels[variable] = True, best - rules.states[variable]
            if not _propagate(rules, variable, alive, supported, waiting):
                if not done:
                    possible[best] = False  # It fails with nothing else decided.
                    if not _propagate(rules, variable, possible, supported, waiting):
                        return 0
                for at in range(done, 0, -1):
                    order[at] = order[at - 1]
                order[0] = variable
                break
            done += 1
        if done == len(order):
            return 1
    return 0
