"""Discards the states of a cycle that cannot be part of its best labelling, in O(m n²).

Cut the cycle at variable 0, so that it becomes a chain with that variable at both ends. Adding any
costs at the start and subtracting them at the end changes no closed labelling. With the message
that a lap brings back as those costs, the chain's best paths nearly always close. Forward and
backward messages then bound each state from below, any closed labelling bounds the optimum from
above, and few states lie between. Every lower bound is rounded down, so the optimum always survives.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.exact.elimination import Graph, eliminate
from minsum.inference.model import Model, Steps
from minsum.jit import inline, kernel
from minsum.msp.vectors import add, lane_count, load, load_some, minimum, rounded_down, store, strip_of
from minsum.parallel import run
from minsum.tickets import stopped

_WARM_UP = 12  # Steps after which a message has all but forgotten where it began.
_MOST_PADDING = 4


class Ring(NamedTuple):
    """A cycle, with its domains padded to one size by forbidden states."""

    variables: Array  # In order round the cycle.
    unary: Array  # [place, state], float64.
    tables: Array  # [place, state, state at the next place]


def as_ring(model: Model) -> Ring | None:
    """The model as a ring, if its pairwise factors form one cycle through all its variables."""
    count, size = len(model), int(model.domains.max(initial=0))
    batches = [batch for batch in model.tables if batch.scopes.shape[1] > 1]
    if count < 3 or sum(batch.scopes.size for batch in batches) != 2 * count:
        return None
    if model.potentials or any(batch.scopes.shape[1] > 2 for batch in batches):
        return None
    scopes, costs = batches[0]
    in_order = len(batches) == 1 and np.array_equal(scopes[:, 1], np.roll(scopes[:, 0], -1))
    if in_order and costs.flags.carray and np.bincount(scopes[:, 0]).max() == 1:
        variables, tables = scopes[:, 0], costs
    else:
        if count * size**2 > _MOST_PADDING * sum(batch.costs.size for batch in batches):
            return None
        path = _walk_cycle(model)
        if path is None:
            return None
        variables = np.array([variable for variable, _ in path])
        tables = np.full((count, size, size), np.inf, model.dtype)
        for padded, (_, table) in zip(tables, path, strict=True):
            padded[: table.shape[0], : table.shape[1]] = table

    unary = np.where(np.arange(size) < model.domains[:, None], 0.0, np.inf)
    for scopes, costs in model.tables:
        if scopes.shape[1] == 1:
            places = scopes * size + np.arange(costs.shape[1])
            np.add.at(unary.reshape(-1), places.ravel(), costs.astype(np.float64).ravel())
    return Ring(variables.copy(), unary[variables], tables)


def _walk_cycle(model: Model) -> list[tuple[int, Array]] | None:
    """Each variable with its table towards the next, or None if they do not form one cycle."""
    around: list[dict[int, Array]] = [{} for _ in range(len(model))]
    for scopes, batch in model.tables:
        if scopes.shape[1] == 2:
            for (first, second), costs in zip(scopes.tolist(), batch, strict=True):
                around[first][second], around[second][first] = costs, costs.T
    if any(len(tables) != 2 for tables in around):
        return None
    path: list[tuple[int, Array]] = []
    variable = 0
    while not path or variable != 0:
        following, table = around[variable].popitem()
        del around[following][variable]
        path.append((variable, table))
        variable = following
    return path if len(path) == len(model) else None


def surviving_states(ring: Ring, cancel: Cancel | None) -> tuple[Array, int]:
    """A mask over [place, state], and the number of sums formed."""
    alive = np.ones(ring.unary.shape, np.bool_)
    seconds = 2e-10 * ring.tables.size
    return alive, run(_discard, ring.unary, ring.tables, alive, seconds=seconds, cancel=cancel, serial=True)


def finish(ring: Ring, alive: Array) -> Steps:
    """Solve what survived by elimination. Places left with one state drop out as unary costs."""
    count = len(alive)
    states, graph = alive.argmax(axis=1), Graph()
    options = {place: np.flatnonzero(alive[place]) for place in np.flatnonzero(alive.sum(axis=1) > 1).tolist()}
    # What is left is small, unless the bounds failed; then it keeps the tables' own, faster type.
    dtype = np.float64 if alive.sum() < 16 * count else ring.tables.dtype
    for place, kept in options.items():
        before, after = (place - 1) % count, (place + 1) % count
        costs = ring.unary[place, kept]
        if before not in options:
            costs += ring.tables[before, states[before], kept]
        if after not in options:
            costs += ring.tables[place, kept, states[after]]
        graph.add_variable(place, costs.astype(dtype))
    for place, kept in options.items():
        after = (place + 1) % count
        if after in options:
            graph.add_table(place, after, ring.tables[place, kept[:, None], options[after]].astype(dtype))
    choices = yield from eliminate(graph, np.zeros(count, np.int64))
    for place, kept in options.items():
        states[place] = kept[choices[place]]
    labels = np.empty(count, np.int64)
    labels[ring.variables] = states
    return labels


@inline
def _lap(ticket: Array, unary: Array, tables: Array, first: int, forward: Array, scratch: Array) -> int:
    """Pass forward[first] on to the end of the chain, and count the sums formed.

    forward[place] bounds the cost of reaching each state, its own unary cost left out.
    """
    size, forbidden = unary.shape[1], strip_of(tables, np.inf)
    additions = 0
    for place in range(first, len(unary)):
        if stopped(ticket):
            break
        # The least cost is carried in float64, so that the tables' type only has to hold differences.
        least = np.finfo(np.float64).max
        for x in range(size):
            least = min(least, forward[place, x] + unary[place, x])
        for y in range(len(scratch)):
            scratch[y] = np.inf
        for x in range(size):
            above = rounded_down(forward[place, x] + unary[place, x], forward) - least
            if above < np.inf:
                start = rounded_down(tables.dtype.type(min(above, np.finfo(tables.dtype).max)), tables)
                for y in range(0, size, lane_count(forbidden)):
                    row = load_some(tables, (place * size + x) * size + y, size - y, forbidden)
                    store(scratch, y, minimum(add(row, start), load(scratch, y, row)))
                additions += size
        for y in range(size):
            forward[place + 1, y] = rounded_down(rounded_down(scratch[y], tables) + least, forward)
    return additions


@inline
def _trace_back(unary: Array, tables: Array, forward: Array, end: int) -> tuple[int, float]:
    """Where the best path to state `end` starts, and its cost, rounded up."""
    state, total = end, 0.0
    for place in range(len(unary) - 1, -1, -1):
        best, previous = np.inf, 0
        for x in range(unary.shape[1]):
            cost = forward[place, x] + unary[place, x] + tables[place, x, state]
            if cost < best:
                best, previous = cost, x
        total = -rounded_down(-total - unary[place, previous], forward)
        total = -rounded_down(-total - tables[place, previous, state], forward)
        state = previous
    return state, total


@inline
def _sweep_back(
    ticket: Array, unary: Array, tables: Array, forward: Array, upper: float, alive: Array, work: Array, ahead: Array
) -> int:
    """Pass messages back through the living states, and discard those whose bound exceeds `upper`."""
    size, living, additions = unary.shape[1], 0, 0
    onward, updated = work[0], work[1]  # The cost of going on to the end, from each living state ahead.
    for y in range(size):
        if alive[0, y] and forward[0, y] < np.inf:
            ahead[living], onward[living] = y, -forward[0, y]
            living += 1
    for place in range(len(unary) - 1, -1, -1):
        if stopped(ticket):
            break
        for x in range(size):
            if alive[place, x]:
                best = np.inf
                for at in range(living):
                    best = min(best, tables[place, x, ahead[at]] + onward[at])
                additions += living
                updated[x] = rounded_down(rounded_down(best, forward) + unary[place, x], forward)
                bound = rounded_down(forward[place, x] + updated[x], forward)
                alive[place, x] = bound <= upper and bound < np.inf
        living = 0
        for x in range(size):
            if alive[place, x]:
                ahead[living], onward[living] = x, updated[x]
                living += 1
    return additions


@kernel
def _discard(ticket: Array, unary: Array, tables: Array, alive: Array) -> int:
    count, size = unary.shape
    forward, conditioned = np.zeros((count + 1, size)), np.empty((count + 1, size))
    scratch = np.empty(size + lane_count(strip_of(tables, 0)), tables.dtype)
    additions = _lap(ticket, unary, tables, max(0, count - _WARM_UP), forward, scratch)
    for x in range(size):
        forward[0, x] = forward[count, x]
    additions += _lap(ticket, unary, tables, 0, forward, scratch)

    end = 0
    for x in range(size):
        if forward[count, x] + unary[0, x] < forward[count, end] + unary[0, end]:
            end = x
    upper = np.inf
    for _ in range(3):  # Paths merge, so the start of one is very likely the start and end of the next.
        start, cost = _trace_back(unary, tables, forward, end)
        if start == end:
            upper = cost
            break
        end = start
    if upper == np.inf:
        for x in range(size):
            conditioned[0, x] = 0.0 if x == end else np.inf
        additions += _lap(ticket, unary, tables, 0, conditioned, scratch)
        start, cost = _trace_back(unary, tables, conditioned, end)
        upper = cost if start == end else np.inf

    work, ahead = np.empty((2, size)), np.empty(size, np.uint32)
    for _ in range(2):  # The second sweep knows which states survived at the cut.
        additions += _sweep_back(ticket, unary, tables, forward, upper, alive, work, ahead)
    return additions
