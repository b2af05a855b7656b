"""Exact inference on any model whose junction tree fits the budget, whatever its factors."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.exact.buckets import Tree, new_inputs, tree_of
from minsum.inference.exact.flat import Flat, flattened
from minsum.inference.exact.messages import eliminate_all, spread_beliefs
from minsum.inference.exact.ordering import choose_order
from minsum.inference.lowering import MOST_TABULATED, lowered
from minsum.inference.model import Model, Solution
from minsum.inference.solver import Options, Solver
from minsum.parallel import run

MOST_ENTRIES = 1 << 27  # In all messages together.
MOST_SUMS = 1 << 32  # Entries of all buckets together.
_GOOD_ENOUGH = 1 << 24  # Sums. A better order would save less than finding it costs.
_ORDERS_TRIED, _MOST_FACTORS_RETRIED = 8, 20_000


class JunctionTree(Solver):
    @cached_property
    def tables(self) -> Model | None:
        """The model with its potentials as tables."""
        return lowered(self.model)

    @cached_property
    def flat(self) -> Flat:
        assert self.tables is not None
        return flattened(self.tables, self.tables.dtype)

    @cached_property
    def tree(self) -> Tree | None:
        """The smallest that was found, if it fits the budget."""
        if self.tables is None:
            return None
        count, random = len(self.flat.domains), np.random.default_rng(0)
        best = None
        for attempt in range(_ORDERS_TRIED if len(self.flat.table_starts) < _MOST_FACTORS_RETRIED else 1):
            noise = random.random(count) if attempt else np.zeros(count)
            tree = planned(self.flat, np.ones(count, np.bool_), noise, math.log2(MOST_SUMS), False, self.options.cancel)
            if tree and tree.entries <= MOST_ENTRIES and tree.sums <= (best.sums if best else MOST_SUMS):
                best = tree
            if best and (best.widest <= 3 or best.sums <= max(_GOOD_ENOUGH, best.entries * 32)):
                break
        return best

    @property
    def refusal(self) -> str:
        if self.tables is None:
            return f"A potential is too large for exact inference. One of your own may have {MOST_TABULATED} variables."
        if self.tree is None:
            return (
                "The model's tree-width is too great for exact inference: its junction tree may have "
                f"{MOST_ENTRIES:,} entries in its messages and {MOST_SUMS:,} in its cliques."
            )
        return ""

    def solutions(self) -> Iterator[Solution]:
        assert self.tree
        labels = np.zeros(len(self.flat.domains), np.int64)
        solve_tree(self.flat, self.tree, labels, self.options.cancel)
        yield Solution.proved(self.model, labels[: len(self.model)], int(self.tree.sums))


def planned(
    flat: Flat, free: Array, noise: Array, most_bits: float, may_fix: bool, cancel: Cancel | None
) -> Tree | None:
    """See `choose_order`."""
    order = np.empty(len(free), np.int64)
    arguments = flat, free, noise, float(most_bits), may_fix, order
    count = run(choose_order, *arguments, seconds=2e-6 * len(flat.scopes), cancel=cancel, serial=True)
    return None if count < 0 else tree_of(flat, order[:count])


def solve_tree(flat: Flat, tree: Tree, labels: Array, cancel: Cancel | None) -> Array:
    """Give the tree's variables their best labels, in place. Returns the tables, followed by the messages."""
    values = recycled((len(flat.tables) + int(tree.message_starts[-1]),), flat.tables.dtype)
    values[: len(flat.tables)] = flat.tables
    run(
        eliminate_all,
        flat,
        tree,
        new_inputs(flat, tree),
        values,
        labels,
        seconds=1e-9 * tree.sums,
        cancel=cancel,
        serial=True,
    )
    return values


def min_marginals(model: Model, *, cancel: Cancel | None = None) -> list[Array]:
    """[variable][state]: the least energy of any labelling with that state, or +inf if there is none.

    They are exact. Raises InputError if the model's junction tree is over the budget.
    """
    solver = JunctionTree(model, Options(cancel=cancel))
    if solver.refusal or not solver.tree:
        raise InputError(solver.refusal)
    tree = solver.tree
    flat = solver.flat._replace(tables=solver.flat.tables.astype(np.float64, copy=False))
    labels = np.zeros(len(flat.domains), np.int64)
    values = solve_tree(flat, tree, labels, cancel)
    least = model.energy(labels[: len(model)])
    starts = np.r_[0, flat.domains.cumsum()]
    marginals = np.full(starts[-1], np.inf)
    if least < np.inf and len(model):
        marginals[starts[:-1][tree.buckets < 0]] = 0  # A variable with one state is in no bucket.
        arguments = flat, tree, new_inputs(flat, tree), values, starts, marginals
        run(spread_beliefs, *arguments, seconds=1e-8 * tree.sums, cancel=cancel, serial=True)
        # They are right only up to a constant for each variable.
        marginals += np.repeat(least - np.minimum.reduceat(marginals, starts[:-1]), flat.domains)
    return np.split(marginals, starts[1:])[: len(model)]
