"""The HOP poster's ranking model: a binary variable for each item at each place."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from minsum.arrays import Array, as_indices, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.hops import BeforeAfter, one_of_n
from minsum.inference import LOOPS
from minsum.inference.loops.iteration import iterate
from minsum.inference.model import Model, Solution
from minsum.parallel import run
from minsum.ranking import MOVES, USUAL_LOOP, USUAL_STRENGTH
from minsum.ranking.moves import improve, pulls_of, random_shakes
from minsum.stages import stage

MOST_ITEMS, MOST_PREFERENCES = 10_000, 1_000_000
MOST_LINKS = 1_000_000  # Of the model. A larger problem is solved by moves alone.
_ROUNDS = 20
_MOST_SHAKES, _SHAKE_WORK = 4000, 6e5


@dataclass(frozen=True)
class Ranking:
    order: Array  # Items, best first: their numbers, or their names if the scores had any.
    broken: Array  # Whether each preference is.
    energy: float
    bound: float  # No order has a lower energy.
    optimal: bool
    loop: str = MOVES  # The one that was asked for, unless the problem is too large for any.


class RankProblem:
    """An item pays its score, scaled to run from 0 to 1, times the share of the list that is ahead of it.

    Each broken preference costs `strength`. `preferences` are pairs of item numbers: the first before the second.
    """

    def __init__(self, scores: ArrayLike, preferences: ArrayLike, strength: float = USUAL_STRENGTH) -> None:
        values, pairs = as_numbers(scores, "Scores").astype(np.float64), as_indices(preferences, "Preferences")
        if values.ndim != 1 or not np.isfinite(values).all():
            raise InputError("Scores must be a list of finite numbers, one for each item.")
        if pairs.size and (pairs.shape[1:] != (2,) or pairs.min() < 0 or pairs.max() >= len(values)):
            raise InputError(f"Preferences must be pairs of item numbers, from 0 to {len(values) - 1}.")
        self.count, self.pairs, self.strength = len(values), pairs.reshape(-1, 2), float(strength)
        if self.count > MOST_ITEMS or len(self.pairs) > MOST_PREFERENCES:
            raise InputError(f"Up to {MOST_ITEMS:,} items and {MOST_PREFERENCES:,} preferences can be ranked.")
        if (self.pairs[:, 0] == self.pairs[:, 1]).any():
            raise InputError("An item cannot be preferred to itself.")
        if not 0 <= self.strength <= 1e6:
            raise InputError(f"The strength must be from 0 to a million, not {strength}.")
        above = values / 2 - values.min(initial=math.inf) / 2  # Halved, so that no difference overflows.
        self.weights = above / (above.max(initial=0) or 1) / max(self.count, 1)
        self.by_score = np.argsort(-values, kind="stable")
        self._by_score_alone = float(self.weights[self.by_score] @ np.arange(self.count))
        self._pulls = pulls_of(self.weights, self.pairs, self.strength)

    def broken(self, order: Array) -> Array:
        places = np.argsort(order)
        return np.asarray(places[self.pairs[:, 0]] > places[self.pairs[:, 1]])

    def energy(self, order: Array) -> float:
        return float(self.weights[order] @ np.arange(self.count) + self.strength * self.broken(order).sum())

    @property
    def fits_engine(self) -> bool:
        return 2 * self.count * (self.count + len(self.pairs)) <= MOST_LINKS

    @cached_property
    @stage("costs")
    def model(self) -> Model:
        """Variable `item * count + place` is on if the item is there."""
        count = self.count
        model, cells = Model(np.full(count**2, 2)), np.arange(count**2).reshape(count, count)
        # Every place and item is used once, so each can carry a price. These leave the order by score at no cost and
        # every other cell above it, which gives the loops that order's energy as their first bound.
        ranked = self.weights[self.by_score]
        costs = np.outer(self.weights, np.arange(count)) - np.r_[0, np.cumsum(ranked[1:] + ranked[:-1]) / 2]
        costs -= costs.min(axis=1, keepdims=True)
        model.add_unary(cells.ravel(), np.c_[np.zeros(count**2), costs.ravel()])
        model.add_unary(0, np.full(2, self._by_score_alone))
        model.add_potential(one_of_n(count), np.r_[cells, cells.T])
        model.add_potential(BeforeAfter(self.strength), cells[self.pairs].reshape(-1, 2 * count))
        return model

    def rounds(self, loop: str, most: int = _ROUNDS, cancel: Cancel | None = None) -> Iterator[Solution]:
        """Each labelling is the permutation that the beliefs like best, after moves that lower its energy."""

        def decoder(beliefs: Array) -> list[Array]:
            order = linear_sum_assignment(beliefs.reshape(self.count, self.count).T)[1]
            return [np.eye(self.count, dtype=np.int64)[self.improved(order, 0, cancel)].T.ravel()]

        return iterate(self.model, loop, rounds=most, decoder=decoder, cancel=cancel)

    @stage("moves")
    def improved(self, order: Array, shakes: int, cancel: Cancel | None) -> Array:
        moved, seconds = order.astype(np.int64), 1e-8 * self.count**2 * (1 + shakes)
        run(improve, self._pulls, moved, random_shakes(self.count, shakes), seconds=seconds, cancel=cancel, serial=True)
        return moved

    def solve(self, loop: str, cancel: Cancel | None = None) -> Ranking:
        require_choice("loop", loop, (*LOOPS, MOVES))
        loop = loop if self.fits_engine else MOVES
        order, bound = self.by_score, self._by_score_alone
        if self.strength and self.broken(order).any():
            order = self.improved(order, 0, cancel)
            if loop != MOVES:
                *_, solution = self.rounds(loop, cancel=cancel)
                found = solution.labels.reshape(self.count, self.count).argmax(axis=0)
                order, bound = min(order, found, key=self.energy), max(bound, solution.bound)
            shakes = min(_MOST_SHAKES, 60 * self.count, int(_SHAKE_WORK / (self.count + len(self.pairs))))
            order = self.improved(order, shakes, cancel)
        energy = self.energy(order)
        optimal = math.isclose(energy, bound, rel_tol=1e-7)
        return Ranking(order, self.broken(order), energy, min(bound, energy), optimal, loop)


def aggregate_ranks(
    scores: ArrayLike | Mapping[Any, float],
    preferences: Iterable[Sequence[Hashable]] = (),
    strength: float = USUAL_STRENGTH,
    *,
    loop: str = USUAL_LOOP,
    cancel: Cancel | None = None,
) -> Ranking:
    """High scores first, except where `preferences`, each a pair (before, after), are worth more.

    They may contradict each other. At a `strength` of 1 any lone preference is kept, and at 0 none counts. If `scores`
    maps names to numbers, the preferences and the order hold names too. `loop="moves"` runs no outer loop.
    """
    if not isinstance(scores, Mapping):
        return RankProblem(scores, list(preferences), strength).solve(loop, cancel)  # type: ignore[arg-type]
    numbers = {name: number for number, name in enumerate(scores)}
    try:
        pairs = [[numbers[name] for name in pair] for pair in preferences]
    except KeyError as error:
        raise InputError(f"A preference names {error}, which has no score.") from error
    found = RankProblem(list(scores.values()), pairs, strength).solve(loop, cancel)
    return replace(found, order=np.fromiter(scores, object)[found.order])
