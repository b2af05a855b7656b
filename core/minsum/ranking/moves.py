"""Improves an order by moving items, which message passing alone leaves a few places off.

Passing one item over another changes the energy by an amount that depends on those two alone. So one walk along the
order prices every new place for an item.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel
from minsum.tickets import stopped

_GAIN = 1e-12  # Less may be rounding.


class Pulls(NamedTuple):
    """Moving item i from just before j to just after it costs weights[i] − weights[j], plus their `amounts`."""

    weights: Array
    starts: Array  # Of each item's partners.
    partners: Array
    amounts: Array


def pulls_of(weights: Array, pairs: Array, strength: float) -> Pulls:
    owners = pairs.T.ravel()
    order, starts = np.argsort(owners), np.r_[0, np.bincount(owners, minlength=len(weights)).cumsum()]
    return Pulls(weights, starts, pairs.T[::-1].ravel()[order], np.repeat([strength, -strength], len(pairs))[order])


@inline
def _load(pulls: Pulls, item: int, against: Array, sign: float) -> None:
    for at in range(pulls.starts[item], pulls.starts[item + 1]):
        against[pulls.partners[at]] = against[pulls.partners[at]] + pulls.amounts[at] if sign else 0.0


@inline
def _move(pulls: Pulls, order: Array, places: Array, item: int, target: int, against: Array) -> float:
    """To `target`, or if that is -1 to the best place there is. Returns the change in energy."""
    place = best = places[item]
    change, weight = 0.0, pulls.weights[item]
    _load(pulls, item, against, 1)
    for step in (-1, 1):
        total = 0.0
        for at in range(place + step, -1 if step < 0 else len(order), step):
            other = index64(order[index64(at)])
            total += step * (weight - pulls.weights[other] + against[other])
            if at == target or (target < 0 and total < change - _GAIN):
                change, best = total, at
    _load(pulls, item, against, 0)
    step = 1 if best > place else -1
    for at in range(place, best, step):
        order[at] = order[at + step]
        places[order[at]] = at
    order[best], places[item] = item, best
    return change


@inline
def _unsettle(pulls: Pulls, item: int, restless: Array) -> None:
    for at in range(pulls.starts[item], pulls.starts[item + 1]):
        restless[pulls.partners[at]] = True


@inline
def _descend(
    ticket: Array, pulls: Pulls, order: Array, places: Array, restless: Array, against: Array, backwards: bool
) -> float:
    """Move the `restless` items to their best places. One that moves makes its partners restless."""
    total, before = 0.0, np.inf
    while total < before and not stopped(ticket):
        before = total
        for place in range(len(order)):
            item = order[len(order) - 1 - place if backwards else place]
            if restless[item]:
                restless[item], change = False, _move(pulls, order, places, item, -1, against)
                if change:
                    total += change
                    _unsettle(pulls, item, restless)
    return total


@kernel
def improve(ticket: Array, pulls: Pulls, order: Array, shakes: Array) -> int:
    """For each row of `shakes`, move a run of items, descend, and keep that if it is better. Ends at a local optimum.

    A row holds the run's start, its length and how far it goes. Runs carry items that preferences tie together.
    """
    count, gained, backwards = len(order), True, False
    against, restless = np.zeros(count), np.zeros(count, np.bool_)
    trial, places = np.empty_like(order), np.empty_like(order)
    for shake in range(len(shakes) + 1):
        for at in range(count):
            trial[at], places[order[at]] = order[at], at
        while gained and not stopped(ticket):
            for at in range(count):
                restless[at] = True
            gained = _descend(ticket, pulls, trial, places, restless, against, backwards) < 0
            backwards = not backwards  # A queue of items can pass a tied pair in one sweep, but only from its head.
            for at in range(count):
                order[at] = trial[at]
        if shake == len(shakes) or stopped(ticket):
            break
        start, length, shift, change = shakes[shake, 0], shakes[shake, 1], shakes[shake, 2], 0.0
        for at in range(length):
            place = start + (at if shift < 0 else length - 1 - at)
            item = trial[place]
            change += _move(pulls, trial, places, item, place + shift, against)
            _unsettle(pulls, item, restless)
        # The others get the first chance to adapt, or the run would only move back.
        change += _descend(ticket, pulls, trial, places, restless, against, backwards)
        for at in range(length):
            restless[order[start + at]] = True
        gained = change + _descend(ticket, pulls, trial, places, restless, against, backwards) < -_GAIN
        for at in range(count if gained else 0):
            order[at] = trial[at]
    return 0


def random_shakes(items: int, count: int) -> Array:
    random = np.random.default_rng(0)
    lengths = np.minimum(random.geometric(0.3, count), max(1, items // 2))
    starts, targets = random.integers(items - lengths + 1, size=(2, count))
    return np.stack([starts, lengths, targets - starts], axis=1)
