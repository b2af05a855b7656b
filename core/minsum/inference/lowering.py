"""Rewrites a model's potentials as tables, so that solvers which know only tables can take any model.

A small potential becomes one table. A large one becomes a chain over new variables that hold its automaton's state.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.hops.automaton import Automaton
from minsum.hops.potential import Potential
from minsum.inference.model import Model, Tables

_SMALL = 8  # Variables. Up to here one table is cheaper than a chain.
MOST_TABULATED = 16  # Variables of a potential with no automaton, whose `cost` is called for every assignment.
_MOST_CHAIN_STATES = 1024
_MOST_ADDED_STATES = 4_000_000


class _Guard(NamedTuple):
    """A cost that counts only when the variable `chooser`, with a label for each of the `cases`, takes `case`."""

    chooser: int
    case: int
    cases: int


def lowered(model: Model) -> Model | None:
    """Its first variables are the model's, with the same least energies. None if a potential is too large."""
    if not model.potentials:
        return model
    builder = _Builder(model)
    for potential, variables, starts in model.potentials:
        for scope in np.split(variables, starts[1:-1]):
            if not builder.add(potential, scope):
                return None
    tables = Model(builder.domains)
    tables.tables = [*model.tables, *builder.batches]
    return tables


class _Builder:
    def __init__(self, model: Model) -> None:
        self.domains: list[int] = model.domains.tolist()
        self.batches: list[Tables] = []
        self._added_states = 0
        known: dict[int, Potential] = {}  # By identity, since a user's potential may not be hashable.
        self._known = known
        self._automaton = cache(lambda key, size: known[key].automaton(size))
        self._table = cache(lambda key, size: known[key].table(size))
        self._links = cache(lambda key, size: _links_of(known[key].automaton(size)))

    def add(self, potential: Potential, scope: Array) -> bool:
        cases = potential.cases(len(scope))
        if len(cases) == 1:
            return self._add_plain(cases[0].potential, scope[cases[0].members], None)
        (chooser,) = self._new_variables(1, len(cases))
        for number, (part, members, fixed) in enumerate(cases):
            guard = _Guard(chooser, number, len(cases))
            for place, value in fixed.items():
                self._add_table(scope[place : place + 1], np.where(np.arange(2) == value, 0.0, np.inf), guard)
            if not self._add_plain(part, scope[members], guard):
                return False
        return True

    def _add_plain(self, potential: Potential, scope: Array, guard: _Guard | None) -> bool:
        self._known[id(potential)] = potential
        key = id(potential), len(scope)
        automaton = self._automaton(*key)
        if len(scope) <= (MOST_TABULATED if automaton is None else _SMALL):
            self._add_table(scope, self._table(*key), guard)
            return True
        if automaton is None or len(automaton.costs) > _MOST_CHAIN_STATES:
            return False
        states = self._new_variables(len(scope) + 1, len(automaton.costs))
        steps = np.stack([states[:-1], scope[automaton.order], states[1:]], axis=1)
        links = self._links(*key)
        for phase, link in enumerate(links):
            scopes = steps[phase :: len(links)]
            self.batches.append(Tables(scopes, np.broadcast_to(link, (len(scopes), *link.shape))))
        self._add_table(states[:1], np.where(np.arange(len(automaton.costs)) == 0, 0.0, np.inf), None)
        self._add_table(states[-1:], automaton.costs, guard)
        return self._added_states <= _MOST_ADDED_STATES

    def _new_variables(self, count: int, size: int) -> Array:
        self.domains += [size] * count
        self._added_states += size * count
        return np.arange(len(self.domains) - count, len(self.domains))

    def _add_table(self, scope: Array, costs: Array, guard: _Guard | None) -> None:
        if guard:
            guarded = np.zeros((guard.cases, *costs.shape))
            guarded[guard.case] = costs
            scope, costs = np.r_[guard.chooser, scope], guarded
        self.batches.append(Tables(scope[None], costs[None]))


def _links_of(automaton: Automaton | None) -> Array:
    """[step, state, value, next state]: 0 for the move that it makes, and +inf for any other."""
    assert automaton
    return np.where(automaton.moves[..., None] == np.arange(len(automaton.costs)), 0.0, np.inf)
