"""Goes on from a loop's answer: to labels that obey the hard rules, and then to better ones.

Each step fixes just enough variables for the rest to have a small junction tree, and solves that rest exactly. The
energy never rises. Steps are random but seeded, and the search is limited by work and not by time, so it repeats.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.junction_tree import JunctionTree, planned, solve_tree
from minsum.inference.model import Solution
from minsum.inference.search.feasibility import Outcome, hard_rules, satisfy

# Work is counted in about the time of one sum, a nanosecond or two.
_FEASIBILITY_WORK, _MOST_WORK = 3e9, 3e9
_PLANNING_WORK = 1500  # For each variable of each factor.
_LEAST_BITS, _MOST_BITS = 6, 21  # Of the largest bucket in a step.
_PATIENCE = 12  # Steps with no gain, after which the buckets grow.
_WIDE_GAP = 0.01  # A narrower one, relative to the energy, gets less work in proportion.


def searched(exact: JunctionTree, best: Solution) -> Iterator[Solution]:
    """`exact` is the solver that refused the model, and has it as tables."""
    model, options, tables = exact.model, exact.options, exact.tables
    if tables is None:
        return
    labels = _with_added_variables(exact, best.labels)
    if not best.feasible:
        rules = hard_rules(tables)
        if rules is None:
            return
        costs = np.ones(rules.state_starts[-1])
        costs[rules.state_starts[: len(model)] + best.labels] = 0
        outcome, labels = satisfy(rules, costs, _FEASIBILITY_WORK * options.effort, options.cancel)
        if outcome == Outcome.NONE_EXISTS:
            yield replace(best, bound=math.inf)
        if outcome != Outcome.FOUND:
            return
        best = best.improved_to(model, labels[: len(model)].copy())
        yield best

    flat, random = exact.flat, np.random.default_rng(0)
    bits = max(_LEAST_BITS, 2 * math.log2(flat.domains.max()))
    everything = np.ones(len(labels), np.bool_)
    work = fruitless = 0.0
    while not best.settled(options.tolerance) and bits <= _MOST_BITS:
        gap = (best.energy - best.bound) / max(abs(best.energy), abs(best.bound))
        if work > _MOST_WORK * options.effort * min(1, gap / _WIDE_GAP):
            return
        tree = planned(flat, everything, random.random(len(labels)), bits, True, options.cancel)
        assert tree
        solve_tree(flat, tree, labels, options.cancel)
        work += tree.sums + _PLANNING_WORK * len(flat.scopes)
        better = best.improved_to(model, labels[: len(model)].copy())
        fruitless = 0 if better.energy < best.energy else fruitless + 1
        if better.energy < best.energy:
            best = better
            yield best
        elif fruitless >= _PATIENCE * options.effort:
            bits, fruitless = bits + 1, 0


def _with_added_variables(exact: JunctionTree, labels: Array) -> Array:
    """The variables that stand for potentials form trees, and follow from the others."""
    flat = exact.flat
    whole = np.zeros(len(flat.domains), np.int64)
    whole[: len(labels)] = labels
    added = np.arange(len(whole)) >= len(labels)
    if added.any() and (tree := planned(flat, added, np.zeros(len(whole)), math.inf, False, exact.options.cancel)):
        solve_tree(flat, tree, whole, exact.options.cancel)
    return whole
