"""Chooses the order in which variables are eliminated, by the least fill-in (Kjærulff 1990).

Eliminating a variable ties its neighbours together. Its *bucket* is the table over it and them, and an order is good if
no bucket is large.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from minsum.arrays import Array
from minsum.inference.exact.flat import Flat
from minsum.jit import kernel
from minsum.tickets import stopped

_TOO_LARGE = 1e9  # Added to the score of a variable whose bucket is over the limit.
_SIZE_WEIGHT = 0.01  # Among equal fill-ins, the smaller bucket goes first.


class _Graph(NamedTuple):
    """Neighbours are kept in linked lists, from which those that have gone are dropped as they are met."""

    bits: Array  # log2 of each domain's size.
    present: Array
    sizes: Array  # log2 of the bucket that each would have now.
    firsts: Array
    nexts: list[int]
    targets: list[int]
    edges: dict[int, bool]  # As a set, which numba cannot keep in a tuple.


@register_jitable  # type: ignore[untyped-decorator]
def _join(graph: _Graph, first: int, second: int) -> None:
    key = min(first, second) * len(graph.bits) + max(first, second)
    if key not in graph.edges:
        graph.edges[key] = True
        for one, other in ((first, second), (second, first)):
            graph.nexts.append(graph.firsts[one])
            graph.targets.append(other)
            graph.firsts[one] = len(graph.targets) - 1
            graph.sizes[one] += graph.bits[other]


@register_jitable  # type: ignore[untyped-decorator]
def _list_neighbours(graph: _Graph, variable: int, found: Array) -> int:
    count = 0
    before, link = -1, graph.firsts[variable]
    while link >= 0:
        if graph.present[graph.targets[link]]:
            found[count] = graph.targets[link]
            count += 1
            before = link
        elif before < 0:
            graph.firsts[variable] = graph.nexts[link]
        else:
            graph.nexts[before] = graph.nexts[link]
        link = graph.nexts[link]
    return count


@register_jitable  # type: ignore[untyped-decorator]
def _score(graph: _Graph, variable: int, most_bits: float, scratch: Array) -> float:
    """The edges that eliminating it would add. The least goes next."""
    size = float(graph.sizes[variable])
    if size > most_bits + 1e-9:
        return _TOO_LARGE + size
    count = _list_neighbours(graph, variable, scratch)
    fill = 0
    for i in range(count):
        for j in range(i):
            fill += min(scratch[i], scratch[j]) * len(graph.bits) + max(scratch[i], scratch[j]) not in graph.edges
    return fill + _SIZE_WEIGHT * size


@kernel
def choose_order(
    ticket: Array, flat: Flat, free: Array, noise: Array, most_bits: float, may_fix: bool, order: Array
) -> int:
    """Write an order of the `free` variables in which no bucket has over 2**`most_bits` entries, and return its length.

    Where every bucket would be larger, it returns -1 or, if it `may_fix`, leaves out a variable with many neighbours.
    `noise`, from 0 to about 1 for each variable, varies the choices. Each step costs the cube of the bucket's width.
    """
    count = len(flat.domains)
    bits = np.log2(flat.domains.astype(np.float64))
    graph = _Graph(bits, free & (flat.domains > 1), bits.copy(), np.full(count, -1), [-1], [0], {-1: True})
    for factor in range(len(flat.table_starts)):
        for i in range(flat.scope_starts[factor], flat.scope_starts[factor + 1]):
            for j in range(flat.scope_starts[factor], i):
                if graph.present[flat.scopes[i]] and graph.present[flat.scopes[j]]:
                    _join(graph, flat.scopes[i], flat.scopes[j])

    around, scratch, scores = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    waiting = [(np.inf, -1)]
    for variable in range(count):
        if graph.present[variable]:
            scores[variable] = _score(graph, variable, most_bits, scratch) + noise[variable]
            heapq.heappush(waiting, (scores[variable], variable))
    done = 0
    while not stopped(ticket):
        score, variable = heapq.heappop(waiting)
        if variable < 0:
            break
        if not graph.present[variable] or score != scores[variable]:
            continue
        eliminated = score < _TOO_LARGE
        if eliminated:
            order[done] = variable
            done += 1
        elif not may_fix:
            return -1
        else:
            heapq.heappush(waiting, (score, variable))
            for other in around[: _list_neighbours(graph, variable, around)]:
                if graph.sizes[other] * (0.5 + noise[other]) > graph.sizes[variable] * (0.5 + noise[variable]):
                    variable = other
        graph.present[variable] = False
        neighbours = _list_neighbours(graph, variable, around)
        for i in range(neighbours):
            graph.sizes[around[i]] -= bits[variable]
            for j in range(i if eliminated else 0):
                _join(graph, around[i], around[j])
        for other in around[:neighbours]:
            scores[other] = _score(graph, other, most_bits, scratch) + noise[other]
            heapq.heappush(waiting, (scores[other], other))
    return done
