"""Chains with links to the next two variables (the paper's Figure 1a), and discarding for them.

Take any labelling as a guess. The best one departs from it in excursions, with two agreeing places between them, and
none of those costs more than the guess does, or it could be undone. So a state that lies on no such excursion can go.
Excursions are bounded from below by a first-order chain, which remembers of each neighbour only whether it departs.
A skip link is then exact unless both its ends depart. The bound starts afresh wherever two places agree, so it does
not loosen with the chain's length.
"""

from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array, kernel_form
from minsum.cancel import Cancel
from minsum.inference.exact.elimination import Graph, eliminate
from minsum.inference.model import Model, Steps
from minsum.jit import index32, inline, kernel
from minsum.msp.dispatch import min_sum_product
from minsum.msp.vectors import add, lane_count, least_lane, load, minimum, store, strip_of
from minsum.parallel import run
from minsum.tickets import stopped

_FLOAT = np.dtype(np.float32)
_ALL = slice(None)
_PADDING = 64  # States, so that rows are whole vectors.
_EXACT_ROWS = 24  # About this many of the cheapest departures take their true link to the next place.
_ROUNDING = 1e-4  # Of the largest cost: far more than float32 can lose over one excursion.
_ONWARD = 2  # Added to a message's row if the next place departs; 1 is added if the previous one does.


class _Direction(NamedTuple):
    """The tables as seen walking one way, padded, and the least that a link from or to each state can cost."""

    near: Array
    skip: Array
    near_to: Array
    skip_from: Array  # skip[x, y] >= skip_from[x] + skip_to[y]
    skip_to: Array


class Links:
    """The two finite tables that every place of a skip chain shares. Prepare them once for many chains."""

    def __init__(self, near: Array, skip: Array) -> None:
        self.near, self.skip = kernel_form(near, _FLOAT), kernel_form(skip, _FLOAT)

    @cached_property
    def directions(self) -> tuple[_Direction, _Direction]:
        near, skip = self.near, self.skip
        leaving = skip.min(axis=1) / 2
        arriving = min_sum_product(-leaving[None], skip, "dense")[0]
        onward = near, skip, near.min(axis=0), leaving, arriving
        back = near.T, skip.T, near.min(axis=1), arriving, leaving
        return _Direction(*map(_padded, onward)), _Direction(*map(_padded, back))

    @cached_property
    def tolerance(self) -> float:
        return _ROUNDING * float(np.max([self.near.max(), -self.near.min(), self.skip.max(), -self.skip.min()]))


def _padded(costs: Array, filling: float = 0.0) -> Array:
    size = costs.shape[-1]
    padded = np.full((*costs.shape[:-1], -(-size // _PADDING) * _PADDING), filling, _FLOAT)
    padded[..., :size] = costs
    return padded


class SkipChain(Model):
    """`unary` has a row for each place. The better the `guess`, which must be allowed, the more is discarded."""

    def __init__(self, unary: Array, links: Links, guess: Array) -> None:
        super().__init__(np.full(len(unary), len(links.near)))
        self.unary, self.links, places = kernel_form(unary, _FLOAT), links, np.arange(len(unary))
        self.guess = guess
        self.add_table(places[:, None], self.unary, check=False, copy=False)
        for reach, table in ((1, links.near), (2, links.skip)):
            self.add_table(np.c_[places[:-reach], places[reach:]], table, check=False, copy=False)
        self.discarder = self.discard

    def costs_at(
        self, place: int, labels: Array, states: Array | slice = _ALL, open_places: Container[int] = ()
    ) -> Array:
        """What some states of a place cost, with their links to the labels of the places that are not open."""
        costs = self.unary[place, states].copy()
        for reach, table in ((1, self.links.near), (2, self.links.skip)):
            if place - reach >= 0 and place - reach not in open_places:
                costs += table[labels[place - reach], states]
            if place + reach < len(labels) and place + reach not in open_places:
                costs += table[states, labels[place + reach]]
        return costs

    def discard(self, cancel: Cancel | None) -> tuple[Steps, int]:
        """The steps that solve what survives, and the number of sums formed so far."""
        unary, guess = _padded(self.unary, np.inf), self.guess.astype(np.int64)
        arguments = unary, guess, *self.links.directions, np.float32(self.links.tolerance)
        additions = run(_discard, *arguments, seconds=1e-8 * unary.size, cancel=cancel, serial=True)
        return self._finish(unary[:, : self.unary.shape[1]] < np.inf, guess), additions

    def _finish(self, alive: Array, labels: Array) -> Steps:
        """Places left with one state drop out as unary costs."""
        options = {place: np.flatnonzero(alive[place]) for place in np.flatnonzero(alive.sum(axis=1) > 1).tolist()}
        graph = Graph()
        for place, kept in options.items():
            graph.add_variable(place, self.costs_at(place, labels, kept, options))
            for before, table in ((place - 1, self.links.near), (place - 2, self.links.skip)):
                if before in options:
                    graph.add_table(before, place, table[options[before][:, None], kept])
        choices = yield from eliminate(graph, np.zeros(len(labels), np.int64))
        for place, kept in options.items():
            labels[place] = kept[choices[place]]
        return labels


@inline
def _least(costs: Array, row: int) -> np.float32:
    best = strip_of(costs, np.inf)
    for at in range(row * costs.shape[1], (row + 1) * costs.shape[1], lane_count(best)):
        best = minimum(best, load(costs, at, best))
    return np.float32(least_lane(best))


@inline
def _threshold(work: Array, row: int) -> np.float32:
    """A value that about _EXACT_ROWS entries of the row are under."""
    low, width = _least(work, row), np.float32(8)
    for _ in range(6):
        count, limit = index32(0), np.float32(low + width)
        for x in range(work.shape[1]):
            count += index32(work[row, x] < limit)
        if _EXACT_ROWS // 2 <= count <= 2 * _EXACT_ROWS:
            break
        width *= np.float32(0.75 if count > _EXACT_ROWS else 1.6)
    return np.float32(low + width)


@inline
def _link_departures(way: _Direction, work: Array) -> int:
    """work[4 + k, y] <= work[k, x] + near[x, y] for all x, and equal where the cheapest rows x decide it."""
    size, additions = work.shape[1], 0
    for x in range(size):
        work[8, x] = min(min(work[0, x], work[1, x]), min(work[2, x], work[3, x]))
    limit, strip = _threshold(work, 8), strip_of(work, 0)
    for k in range(4):
        for x in range(size):
            work[9, x] = work[k, x] if work[8, x] >= limit else np.float32(np.inf)
        rest = _least(work, 9)
        for y in range(size):
            work[4 + k, y] = rest + way.near_to[y]
    for x in range(len(way.near)):
        if work[8, x] < limit:
            additions += 4 * size
            for y in range(0, size, lane_count(strip)):
                links = load(way.near, x * size + y, strip)
                for k in range(4):
                    at = (4 + k) * size + y
                    store(work, at, minimum(load(work, at, strip), add(links, work[k, x])))
    return additions


@inline
def _sweep(
    ticket: Array, unary: Array, guess: Array, way: _Direction, back: _Direction, step: int, bounds: Array, work: Array
) -> int:
    """bounds[place, row, x] is at most what an excursion has cost, over the guess, when it reaches x at that place.

    It counts the skip link that ends at x, and not the one that starts there.
    """
    (count, size), additions = unary.shape, 0
    first, never = 0 if step > 0 else count - 1, np.float32(np.inf)
    rejoined = never  # At the guess's state, between two departures.
    for x in range(size):
        bounds[first, 0, x] = bounds[first, _ONWARD, x] = unary[first, x]
        bounds[first, 1, x] = bounds[first, 1 + _ONWARD, x] = never
    for walked in range(1, count):
        if stopped(ticket):
            break
        here, place = first + (walked - 1) * step, first + walked * step
        has_before, has_after = np.float32(walked > 1), np.float32(walked < count - 1)
        before, at, to = guess[here - step * (walked > 1)], guess[here], guess[place]
        after = guess[place + step * (walked < count - 1)]
        near, skip_in, skip_out = way.near[at, to], way.skip[before, to], way.skip[at, after]

        for x in range(size):
            onto_guess, onto_other = has_after * (back.skip[after, x] - skip_out), has_after * way.skip_from[x]
            fresh, running = bounds[here, _ONWARD, x], bounds[here, 1 + _ONWARD, x]
            work[0, x], work[1, x] = fresh + onto_guess, running + onto_guess
            work[2, x], work[3, x] = fresh + onto_other, running + onto_other
            rejoining = min(bounds[here, 0, x], bounds[here, 1, x]) + back.near[to, x] - near
            work[10, x] = rejoining + onto_other
        additions += _link_departures(way, work) + 16 * size
        for y in range(size):
            own = unary[place, y] - near
            from_guess, from_other = has_before * (way.skip[before, y] - skip_in), way.skip_to[y] - skip_in
            fresh = own + way.near[at, y] + min(from_guess, rejoined + from_other)
            bounds[place, 0, y] = bounds[place, _ONWARD, y] = fresh
            bounds[place, 1, y] = own + min(work[4, y] + from_guess, work[5, y] + from_other)
            bounds[place, 1 + _ONWARD, y] = own + min(work[6, y] + from_guess, work[7, y] + from_other)
        rejoined = _least(work, 10)
    return additions


@kernel
def _discard(ticket: Array, unary: Array, guess: Array, onward: _Direction, back: _Direction, tolerance: float) -> int:
    """Leave finite unary costs only on the states that survive."""
    (count, size), additions = unary.shape, 0
    for place in range(count):
        own = unary[place, guess[place]]
        for x in range(size):
            unary[place, x] -= own
        unary[place, guess[place]] = np.inf  # The sweeps carry the guess apart from the departures.
    ahead, behind = np.empty((count, 4, size), np.float32), np.empty((count, 4, size), np.float32)
    work = np.empty((11, size), np.float32)
    for _ in range(2):  # The second round need not allow for the states that the first discarded.
        additions += _sweep(ticket, unary, guess, onward, back, 1, ahead, work)
        additions += _sweep(ticket, unary, guess, back, onward, -1, behind, work)
        for place in range(count):
            for x in range(size):
                alone = ahead[place, 0, x] + behind[place, 0, x]
                inside = ahead[place, 1 + _ONWARD, x] + behind[place, 1 + _ONWARD, x]
                opening = ahead[place, _ONWARD, x] + behind[place, 1, x]
                closing = ahead[place, 1, x] + behind[place, _ONWARD, x]
                if min(min(alone, inside), min(opening, closing)) > unary[place, x] + tolerance:
                    unary[place, x] = np.inf
    for place in range(count):
        unary[place, guess[place]] = 0
    return additions
