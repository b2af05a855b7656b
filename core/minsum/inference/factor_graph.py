"""A model laid out for the outer loops' kernels.

All loops keep one kind of state: the cost that each variable has *lent* to each of its factors. What
it has not lent is its residual. Lending changes no labelling's energy, so the least of every residual
plus the least of every factor is always a lower bound.

Costs on a variable are kept as differences from its label 0, so a binary variable needs one number.
A table on two binary variables is a *pair*: one coupling, paid when both are on. Any other factor is
joined to its variables by *links*. Hard rules cost `forbidden`, a finite price that no labelling which
obeys them can reach, so messages stay finite.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array, kernel_form
from minsum.hops import Cardinality, ConvexSet
from minsum.hops.program import Assembler, Program
from minsum.inference.model import Model, Potentials, Tables
from minsum.jit import kernel, lean_kernel

_SMALL = 32
_FLOAT = np.dtype(np.float64)


class Mode(IntEnum):
    """How a sweep through the variables gets a factor's messages."""

    SMALL = 0  # Computed afresh at each of its variables.
    LINE = 1  # A convex set that runs in the sweep's order, and is carried along with it.
    WIDE = 2  # Too large for either: updated between sweeps.
    COUNT = 3  # A wide cardinality with convex costs: one price for being on is all that it needs.


PAIR_END = np.dtype([("coupling", np.float64), ("other", np.uint32), ("partner", np.uint32)])
LINK = np.dtype(
    [(name, np.uint32) for name in ("variable", "factor", "slot", "place")]  # Slot in `lent`; place in the factor.
    + [(name, np.uint8) for name in ("mode", "has_later", "has_earlier")],
    align=True,
)
FACTOR = np.dtype([("mode", np.int64), ("potential", np.int64), ("table", np.int64), ("penalty", np.float64)])


class FactorGraph(NamedTuple):
    offsets: Array  # Where each variable's differences begin.
    bases: Array  # The cost of label 0.
    unary: Array
    shares: Array  # Of its belief, what a variable lends to each factor that a sweep has yet to finish.
    pair_starts: Array
    pair_ends: Array  # Grouped by variable, as the links are.
    link_starts: Array
    links: Array
    factors: Array  # `potential` is -1 for a table.
    member_starts: Array
    members: Array  # The links of each factor, in its own order.
    tables: Array
    program: Program
    ceiling: float  # No labelling that obeys the hard rules costs more.
    forbidden: float


class Layout:
    """A model's FactorGraph, and the way between its batches and the loops' state.

    `plain` makes every factor a linked one that is computed whole.
    """

    def __init__(self, model: Model, plain: bool) -> None:
        self._model, self.assembler = model, Assembler()
        ceiling = _ceiling(model)
        forbidden = 4 * ceiling or 1.0
        count, offsets = len(model), np.concatenate([[0], (model.domains - 1).cumsum()])
        bases, unary = np.zeros(count), np.zeros(offsets[-1])

        paired = [not plain and batch.costs.shape[1:] == (2, 2) for batch in model.tables]
        pairs = [batch for batch, is_pair in zip(model.tables, paired, strict=True) if is_pair]
        scopes = np.concatenate([np.empty((0, 2), np.int64), *(batch.scopes for batch in pairs)])
        costs = np.concatenate([np.empty((0, 2, 2)), *(batch.costs for batch in pairs)])
        pair_starts, pair_ends = _starts(scopes.ravel(), count), np.empty(scopes.size, PAIR_END)
        self._pair_slots, self._pair_loans = np.empty(scopes.size, np.int64), np.empty(scopes.size)
        _place_pairs(
            scopes, costs, forbidden, offsets, pair_starts, pair_ends, self._pair_slots, self._pair_loans, bases, unary
        )

        variables, sizes, factors = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0, FACTOR)]
        tables, table_end = [np.empty(0)], 0
        self._parts: list[tuple[bool, int]] = []  # For each batch: whether it is of pairs, and its number of messages.
        for batch, is_pair in zip(model.tables, paired, strict=True):
            arity = batch.scopes.shape[1]
            self._parts.append((is_pair, len(batch.scopes) * (sum(batch.costs.shape[1:]) - arity) * (arity > 1)))
            if arity == 1:
                _add_unary(
                    batch.scopes[:, 0].copy(), kernel_form(batch.costs, _FLOAT), forbidden, offsets, bases, unary
                )
            elif not is_pair:
                variables.append(batch.scopes.ravel())
                sizes.append(np.full(len(batch.scopes), arity))
                factors.append(_table_factors(batch, table_end))
                tables.append(np.minimum(_distinct(batch.costs), forbidden, dtype=_FLOAT).ravel())
                table_end += len(tables[-1])
        for each in model.potentials:
            self._parts.append((False, len(each.variables)))
            variables.append(each.variables)
            sizes.append(np.diff(each.starts))
            factors.append(_potential_factors(each, self.assembler, plain))

        scope, factor_list = np.concatenate(variables), np.concatenate(factors)
        member_starts = np.concatenate([[0], np.concatenate(sizes).cumsum()])
        link_starts, links, members = _starts(scope, count), np.empty(len(scope), LINK), np.empty(len(scope), np.uint32)
        self._link_slots = np.empty((model.domains[scope] - 1).sum(), np.int64)
        self.widest = _place_links(
            scope, member_starts, factor_list, offsets, link_starts, links, members, self._link_slots
        )
        self.graph = FactorGraph(
            *(offsets, bases, unary, np.empty(count), pair_starts, pair_ends, link_starts, links),
            *(
                factor_list,
                member_starts,
                members,
                np.concatenate(tables),
                self.assembler.program(),
                ceiling,
                forbidden,
            ),
        )
        _find_shares(self.graph)

    def loans(self, messages: tuple[Array, ...]) -> tuple[Array, Array]:
        """What the pairs and the links have been lent. Batches that `messages` does not fit start cold."""
        given: dict[bool, list[Array]] = {True: [np.empty(0)], False: [np.empty(0)]}
        for number, (is_pair, size) in enumerate(self._parts):
            fits = number < len(messages) and messages[number].shape == (size,) and np.isfinite(messages[number]).all()
            given[is_pair].append(messages[number] if fits else np.zeros(size))
        pair_lent, lent = np.empty(len(self._pair_slots)), np.empty(len(self._link_slots))
        pair_lent[self._pair_slots] = np.concatenate(given[True]) + self._pair_loans
        lent[self._link_slots] = np.concatenate(given[False])
        return pair_lent, lent

    def messages(self, pair_lent: Array, lent: Array) -> tuple[Array, ...]:
        """The reverse of `loans`: for each batch, by factor, then variable, then label."""
        rest = {True: pair_lent[self._pair_slots] - self._pair_loans, False: lent[self._link_slots]}
        messages = []
        for is_pair, size in self._parts:
            messages.append(rest[is_pair][:size])
            rest[is_pair] = rest[is_pair][size:]
        return tuple(messages)


def _distinct(costs: Array) -> Array:
    """A batch's tables, or just the one if they share it."""
    return costs if costs.strides[0] else costs[:1]


def _ceiling(model: Model) -> float:
    total = 0.0
    for batch in model.tables:
        distinct = _distinct(batch.costs)
        largest = _sum_largest(kernel_form(distinct.reshape(len(distinct), -1), _FLOAT))
        total += largest * len(batch.costs) / len(distinct)
    for potential, _, starts in model.potentials:
        size = int(np.diff(starts).max())
        for part, members, _ in potential.cases(size):
            # The costs of a potential written in Python can only be sampled.
            sample = part.parameters if part.kind else 1e3 * (1 + abs(part.min_marginals(np.zeros((len(members), 2)))))
            total += _sum_largest(kernel_form(np.reshape(sample, (1, -1)), _FLOAT)) * (len(starts) - 1)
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


def _starts(variables: Array, count: int) -> Array:
    return np.concatenate([[0], np.bincount(variables, minlength=count).cumsum()]).astype(np.uint32)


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
def _add_unary(variables: Array, costs: Array, forbidden: float, offsets: Array, bases: Array, unary: Array) -> None:
    for at in range(len(variables)):
        base = min(costs[at, 0], forbidden)
        bases[variables[at]] += base
        for label in range(1, costs.shape[1]):
            unary[offsets[variables[at]] + label - 1] += min(costs[at, label], forbidden) - base


@kernel
def _place_pairs(
    scopes: Array,
    costs: Array,
    forbidden: float,
    offsets: Array,
    starts: Array,
    ends: Array,
    slots: Array,
    loans: Array,
    bases: Array,
    unary: Array,
) -> None:
    """Split each table into unary costs and a coupling. Lending it `loans` makes it the table again."""
    filled = starts.copy()
    for pair in range(len(scopes)):
        first, second = scopes[pair, 0], scopes[pair, 1]
        neither, both = min(costs[pair, 0, 0], forbidden), min(costs[pair, 1, 1], forbidden)
        only_first, only_second = min(costs[pair, 1, 0], forbidden), min(costs[pair, 0, 1], forbidden)
        bases[first] += neither
        for side, alone in enumerate((only_first, only_second)):
            own, other = scopes[pair, side], scopes[pair, 1 - side]
            end = ends[filled[own]]
            end.coupling, end.other, end.partner = (both - only_first) - (only_second - neither), other, filled[other]
            slots[2 * pair + side], loans[2 * pair + side] = filled[own], alone - neither
            unary[offsets[own]] += alone - neither
        filled[first] += 1
        filled[second] += 1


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
        width = offsets[variable + 1] - offsets[variable]
        first_slots[variable + 1] = first_slots[variable] + width * np.int64(starts[variable + 1] - starts[variable])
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
            place += offsets[variable + 1] - offsets[variable] + 1
        widest = max(widest, place)
    return widest


@lean_kernel
def _find_shares(graph: FactorGraph) -> None:
    """One part for each chain of factors that runs through the variable (Kolmogorov's weights)."""
    for variable in range(len(graph.shares)):
        later = earlier = wide = 0
        for end in range(graph.pair_starts[variable], graph.pair_starts[variable + 1]):
            later += graph.pair_ends[end].other > variable
            earlier += graph.pair_ends[end].other < variable
        for at in range(graph.link_starts[variable], graph.link_starts[variable + 1]):
            link = graph.links[at]
            if link.mode == Mode.SMALL or link.mode == Mode.LINE:
                later, earlier = later + (link.has_later > 0), earlier + (link.has_earlier > 0)
            wide += link.mode == Mode.WIDE
        graph.shares[variable] = 1 / max(max(later, earlier) + wide, 1)
