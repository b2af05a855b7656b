"""Builds the FactorGraph of a model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minsum.arrays import Array, kernel_form
from minsum.buffers import recycled
from minsum.errors import InputError
from minsum.hops import Cardinality, ConvexSet
from minsum.hops.program import Assembler
from minsum.inference.loops.factor_graph import FACTOR, LINK, PAIR_END, FactorGraph, Mode, ends_of
from minsum.inference.model import Model, Potentials, Tables
from minsum.jit import index32, kernel, lean_kernel, signed

_SMALL = 32
_MOST_COST = 1e250
_FLOAT = np.dtype(np.float64)


class _OwnCosts(NamedTuple):
    offsets: Array
    bases: Array
    unary: Array
    forbidden: float


class Layout:
    """A model's FactorGraph, and the way between its batches and the loops' state.

    `plain` makes every factor a linked one that is computed whole.
    """

    def __init__(self, model: Model, plain: bool) -> None:
        self.assembler, ceiling = Assembler(), _ceiling(model)
        if ceiling > _MOST_COST:
            raise InputError("The costs are too large for an outer loop. Use +inf to forbid labels.")
        offsets = np.concatenate([[0], (model.domains - 1).cumsum()]).astype(np.uint32)
        own = _OwnCosts(offsets, np.zeros(len(model)), np.zeros(offsets[-1]), 4 * ceiling or 1.0)

        pairs, linked = [], []
        self._parts: list[tuple[bool, int]] = []  # For each batch: whether it is of pairs, and its number of messages.
        for batch in model.tables:
            arity, is_pair = batch.scopes.shape[1], not plain and batch.costs.shape[1:] == (2, 2)
            self._parts.append((is_pair, len(batch.scopes) * (sum(batch.costs.shape[1:]) - arity) * (arity > 1)))
            if arity == 1:
                _add_unary(batch.scopes[:, 0].copy(), _floats(batch.costs), *own)
            elif is_pair:
                pairs.append(batch)
            else:
                linked.append(batch)
        self._parts += [(False, len(each.variables)) for each in model.potentials]

        of_pairs, of_links = self._lay_pairs(pairs, own), self._lay_links(model, linked, plain, own)
        of_variables = offsets, own.bases, own.unary, np.empty(len(model))
        program: Any = self.assembler.program() if linked or model.potentials else None
        self.graph = FactorGraph(*of_variables, *of_pairs, *of_links, program, ceiling, own.forbidden)
        _find_shares(self.graph)

    def _lay_pairs(self, batches: list[Tables], own: _OwnCosts) -> tuple[Array, Array]:
        starts = np.zeros(2 * len(own.bases) + 1, np.uint32)
        for batch in batches:
            _count_ends(batch.scopes, starts)
        np.cumsum(starts, out=starts)
        count, filled, first = int(starts[-1]), starts.copy(), 0
        ends = recycled((count,), PAIR_END)
        self._pair_slots, self._pair_loans = np.empty(count, np.uint32), recycled((count,), np.float64)
        for scopes, costs in batches:
            _place_pairs(
                scopes, _floats(_distinct(costs)), filled, ends, self._pair_slots[first:], self._pair_loans, *own
            )
            first += scopes.size
        return starts, ends

    def _lay_links(
        self, model: Model, batches: list[Tables], plain: bool, own: _OwnCosts
    ) -> tuple[Array, Array, Array, Array, Array, Array]:
        variables, sizes, factors = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0, FACTOR)]
        tables, table_end = [np.empty(0)], 0
        for batch in batches:
            variables.append(batch.scopes.ravel())
            sizes.append(np.full(len(batch.scopes), batch.scopes.shape[1]))
            factors.append(_table_factors(batch, table_end))
            tables.append(np.minimum(_distinct(batch.costs), own.forbidden, dtype=_FLOAT).ravel())
            table_end += len(tables[-1])
        for each in model.potentials:
            variables.append(each.variables)
            sizes.append(np.diff(each.starts))
            factors.append(_potential_factors(each, self.assembler, plain))

        scope, factor_list = np.concatenate(variables), np.concatenate(factors)
        member_starts = np.concatenate([[0], np.concatenate(sizes).cumsum()])
        starts = np.concatenate([[0], np.bincount(scope, minlength=len(model)).cumsum()]).astype(np.uint32)
        links, members = np.empty(len(scope), LINK), np.empty(len(scope), np.uint32)
        self._link_slots = np.empty((model.domains[scope] - 1).sum(), np.int64)
        self.widest = _place_links(
            scope, member_starts, factor_list, own.offsets, starts, links, members, self._link_slots
        )
        return starts, links, factor_list, member_starts, members, np.concatenate(tables)

    def loans(self, messages: tuple[Array, ...]) -> tuple[Array, Array]:
        """What the pairs and the links have been lent. Batches that `messages` does not fit start cold."""
        pair_lent, lent = recycled(self._pair_loans.shape, np.float64), np.zeros(len(self._link_slots))
        pair_lent[:] = self._pair_loans
        for (is_pair, slots), given in zip(self._slots(), messages, strict=False):
            if given.shape == slots.shape and np.isfinite(given).all():
                np.add.at(pair_lent if is_pair else lent, slots, given)
        return pair_lent, lent

    def messages(self, pair_lent: Array, lent: Array) -> tuple[Array, ...]:
        """The reverse of `loans`: for each batch, by factor, then variable, then label. Uses `pair_lent` up."""
        pair_lent -= self._pair_loans
        return tuple((pair_lent if is_pair else lent).take(slots) for is_pair, slots in self._slots())

    def _slots(self) -> Iterator[tuple[bool, Array]]:
        rest = {True: self._pair_slots, False: self._link_slots}
        for is_pair, size in self._parts:
            yield is_pair, rest[is_pair][:size]
            rest[is_pair] = rest[is_pair][size:]


def _floats(costs: Array) -> Array:
    return kernel_form(costs, _FLOAT)


def _distinct(costs: Array) -> Array:
    """A batch's tables, or just the one if they share it."""
    return costs if costs.strides[0] else costs[:1]


def _ceiling(model: Model) -> float:
    total = 0.0
    for batch in model.tables:
        distinct = _distinct(batch.costs)
        largest = _sum_largest(_floats(distinct.reshape(len(distinct), -1)))
        total += largest * len(batch.costs) / len(distinct)
    for potential, _, starts in model.potentials:
        size = int(np.diff(starts).max())
        for part, members, _ in potential.cases(size):
            # The costs of a potential written in Python can only be sampled.
            sample = part.parameters if part.kind else 1e3 * (1 + abs(part.min_marginals(np.zeros((len(members), 2)))))
            total += _sum_largest(_floats(np.reshape(sample, (1, -1)))) * (len(starts) - 1)
    return total


def _table_factors(batch: Tables, first_entry: int) -> Array:
    factors = np.zeros(len(batch.scopes), FACTOR)
    factors["potential"] = -1
    factors["table"] = first_entry + np.arange(len(factors)) * batch.costs[0].size * bool(batch.costs.strides[0])
    return factors


def _potential_factors(batch: Potentials, assembler: Assembler, plain: bool) -> Array:
    potential, sizes = batch.potential, np.diff(batch.starts)
    factors = np.zeros(len(sizes), FACTOR)
    factors["mode"][sizes > _SMALL] = (
        Mode.COUNT if isinstance(potential, Cardinality) and potential.convex else Mode.WIDE
    )
    if isinstance(potential, ConvexSet):
        factors["potential"], factors["penalty"] = assembler.add(potential, 1), potential.parameters[0]
        falls = np.diff(batch.variables, prepend=0) < 0
        falls[batch.starts[:-1]] = False
        if not plain:
            factors["mode"][~np.logical_or.reduceat(falls, batch.starts[:-1])] = Mode.LINE
    else:
        for size in np.unique(sizes).tolist():
            factors["potential"][sizes == size] = assembler.add(potential, size)
    return factors


@lean_kernel
def _sum_largest(rows: Array) -> float:
    """The largest finite size in each row, summed."""
    total = 0.0
    for row in range(len(rows)):
        largest = 0.0
        for at in range(rows.shape[1]):
            largest = max(largest, abs(rows[row, at]) if rows[row, at] < np.inf else 0.0)
        total += largest
    return total


@lean_kernel
def _add_unary(variables: Array, costs: Array, offsets: Array, bases: Array, unary: Array, forbidden: float) -> None:
    for at in range(len(variables)):
        base = min(costs[at, 0], forbidden)
        bases[variables[at]] += base
        for label in range(1, costs.shape[1]):
            unary[index32(offsets[variables[at]] + label - 1)] += min(costs[at, label], forbidden) - base


@lean_kernel
def _count_ends(scopes: Array, counts: Array) -> None:
    for pair in range(len(scopes)):
        first, second = scopes[pair, 0], scopes[pair, 1]
        counts[index32(2 * first + (second > first) + 1)] += 1
        counts[index32(2 * second + (first > second) + 1)] += 1


@lean_kernel
def _place_pairs(
    scopes: Array,
    tables: Array,
    filled: Array,
    ends: Array,
    slots: Array,
    loans: Array,
    offsets: Array,
    bases: Array,
    unary: Array,
    forbidden: float,
) -> None:
    """Split each table into unary costs and a coupling. Lending it `loans` makes it the table again."""
    for pair in range(len(scopes)):
        first, second, costs = index32(scopes[pair, 0]), index32(scopes[pair, 1]), tables[pair * (len(tables) > 1)]
        neither, both = min(costs[0, 0], forbidden), min(costs[1, 1], forbidden)
        only_first, only_second = min(costs[1, 0], forbidden) - neither, min(costs[0, 1], forbidden) - neither
        near_group, far_group = index32(2 * first + (second > first)), index32(2 * second + (first > second))
        near, far = filled[near_group], filled[far_group]
        filled[near_group], filled[far_group] = near + 1, far + 1
        ends[near].coupling = ends[far].coupling = (both - neither - only_first) - only_second
        ends[near].other, ends[near].partner, ends[far].other, ends[far].partner = second, far, first, near
        slots[2 * pair], slots[2 * pair + 1], loans[near], loans[far] = near, far, only_first, only_second
        bases[first] += neither
        unary[offsets[first]] += only_first
        unary[offsets[second]] += only_second


@kernel
def _place_links(
    scope: Array,
    member_starts: Array,
    factors: Array,
    offsets: Array,
    starts: Array,
    links: Array,
    members: Array,
    slots: Array,
) -> int:
    """Returns the most states that the variables of one factor have between them."""
    filled, first_slots = starts.copy(), np.zeros(len(starts), np.int64)
    for variable in range(len(starts) - 1):
        width = signed(offsets[variable + 1] - offsets[variable])
        first_slots[variable + 1] = first_slots[variable] + width * signed(starts[variable + 1] - starts[variable])
    widest = message = 0
    for factor in range(len(factors)):
        lowest, highest, place = len(starts), -1, 0
        for member in range(member_starts[factor], member_starts[factor + 1]):
            lowest, highest = min(lowest, scope[member]), max(highest, scope[member])
        for member in range(member_starts[factor], member_starts[factor + 1]):
            variable = scope[member]
            link, members[member] = links[filled[variable]], filled[variable]
            link.variable, link.factor, link.slot, link.place = variable, factor, first_slots[variable], place
            link.mode, link.has_later, link.has_earlier = factors[factor].mode, variable < highest, variable > lowest
            filled[variable] += 1
            for _ in range(offsets[variable + 1] - offsets[variable]):
                slots[message] = first_slots[variable]
                first_slots[variable] += 1
                message += 1
            place += signed(offsets[variable + 1] - offsets[variable]) + 1
        widest = max(widest, place)
    return widest


@lean_kernel
def _find_shares(graph: FactorGraph) -> None:
    """One part for each chain of factors that runs through the variable (Kolmogorov's weights)."""
    for variable in range(len(graph.shares)):
        later, earlier, wide = len(ends_of(graph, variable, True)), len(ends_of(graph, variable, False)), 0
        for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
            link = graph.links[at]
            if link.mode == Mode.SMALL or link.mode == Mode.LINE:
                later, earlier = later + (link.has_later > 0), earlier + (link.has_earlier > 0)
            wide += link.mode == Mode.WIDE
        graph.shares[variable] = 1 / max(max(later, earlier) + wide, 1)
