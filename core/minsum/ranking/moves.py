"""Improves an order by moving items, which message passing alone leaves a few places off.

Passing one item over another changes the energy by an amount that depends on those two alone. So one walk along the
order prices every new place for an item.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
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
def _move(pulls: Pulls, order: Array, place: int, target: int, against: Array) -> float:
    """To `target`, or if that is -1 to the best place there is. Returns the change in energy."""
    item, change, best = order[place], 0.0, place
    _load(pulls, item, against, 1)
    for step in (-1, 1):
        total = 0.0
        for at in range(place + step, -1 if step < 0 else len(order), step):
            total += step * (pulls.weights[item] - pulls.weights[order[at]] + against[order[at]])
            if at == target or (target < 0 and total < change - _GAIN):
                change, best = total, at
    _load(pulls, item, against, 0)
    step = 1 if best > place else -1
    for at in range(place, best, step):
        order[at] = order[at + step]
    order[best] = item
    return change


@inline
def _descend(ticket: Array, pulls: Pulls, order: Array, against: Array) -> float:
    total, before = 0.0, np.inf
    while total < before and not stopped(ticket):
        before = total
        for place in range(len(order)):
            total += _move(pulls, order, place, -1, against)
    return total


@kernel
def improve(ticket: Array, pulls: Pulls, order: Array, shakes: Array) -> int:
    """Descend in place. Then for each row of `shakes`, move a run of items, descend, and keep that if it is no worse.

    A row holds the run's start, its length and how far it goes. Runs carry items that preferences tie together.
    """
    against, trial = np.zeros(len(order)), np.empty_like(order)
    _descend(ticket, pulls, order, against)
    for shake in range(len(shakes)):
        start, length, shift = shakes[shake, 0], shakes[shake, 1], shakes[shake, 2]
        change = 0.0
        for at in range(len(order)):
            trial[at] = order[at]
        for at in range(length):
            place = start + (at if shift < 0 else length - 1 - at)
            change += _move(pulls, trial, place, place + shift, against)
        if change + _descend(ticket, pulls, trial, against) < -_GAIN:
            for at in range(len(order)):
                order[at] = trial[at]
        if stopped(ticket):
            break
    return 0


def random_shakes(items: int, count: int) -> Array:
    random = np.random.default_rng(0)
    lengths = np.minimum(random.geometric(0.3, count), max(1, items // 2))
    starts, targets = random.integers(items - lengths + 1, size=(2, count))
    return np.stack([starts, lengths, targets - starts], axis=1)
