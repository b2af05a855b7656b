"""From two images' features to rough poses, by the paper's matching model.

Each feature of the first image is a variable, whose labels are the few features of the other that look most like it.
Appearance gives the unary costs. Geometry gives the pairwise ones: a pair of features fixes a local turn and size, and
so says where a neighbour's partner should be. The engine chooses the labels. So a pair that looks no better than its
runners-up, which a ratio test would drop, is kept if its neighbours bear it out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.matching.choosing import Links, choose, neighbour_pairs
from minsum.matching.images.features import Features
from minsum.matching.images.mapping import FEWEST_TO_BEND, Mapping, Observed, depths_of, fit_mapping, projected
from minsum.matching.points import as_pairs
from minsum.matching.result import size_of
from minsum.stages import stage

_LABELS = 3
_MOST_VARIABLES, _ROUNDS = 700, 6
_NEIGHBOURS = 10
_COST_OF_LIKENESS, _EVEN_RATIO = 8.0, 0.65  # A pair's cost grows with its distance over the next label's, from zero.
_LINK = 2.5  # The reward for two pairs that agree.
_MOST_TWIST, _MOST_MISS = 0.5, 0.35  # Between two that agree: of the log of their turns, and of their distance.
_LOWE_RATIO = 0.8
_TOLERANCE = 2.5  # Pixels of a view.
_FEWEST = 6
_DISTINCTIVE = 0.3  # The share of a pose's pairs that must pass the ratio test.
_SURE_COUNT, _SURE_SPREAD = 25, 0.25  # So many pairs, spread so widely, are more than a logo or a caption.
_ROWS_AT_ONCE = 1000


class Rough(NamedTuple):
    """A pose that is yet to be checked, and the pairs of points that gave it."""

    mapping: Mapping
    first: Array
    other: Array
    distinctive: bool = True  # Enough of those look like nothing else, so the pattern does not repeat.
    proved: bool = False  # It holds even if the pixels differ too much to check it.
    step: float = 1.0  # The size of a pixel at the resolution that it was found at, in the other image.

    @property
    def pairs(self) -> Observed:
        return Observed(self.first, self.other, np.ones(len(self.first)), self.step)


class Pairs(NamedTuple):
    """Of features, in their views."""

    first: Array
    other: Array
    unique: Array  # Whether each passes the ratio test.


class Pairing:
    def __init__(self, first: Features, other: Features, engine: bool) -> None:
        self._first, self._other, self._engine = first, other, engine
        candidates, distances = _nearest(first.descriptors, other.descriptors)
        ratios = distances[:, :-1] / distances[:, -1:]
        self._rows = np.argsort(ratios[:, 0], kind="stable")[:_MOST_VARIABLES]
        self._candidates = candidates[self._rows, :-1]
        self._costs = _COST_OF_LIKENESS * (ratios[self._rows] - _EVEN_RATIO)
        self._unique = (distances[:, 0] < _LOWE_RATIO * distances[:, 1])[self._rows]

    def poses(self, cancel: Cancel | None) -> Iterator[Rough]:
        """The best supported pose, then the best among the pairs which that leaves, and so on.

        If the engine chose many more pairs than the first pose suits, a bend through them all comes second.
        """
        first, other = self._first, self._other
        is_first = True
        while len(self._rows) >= _FEWEST:
            pairs = self.choose(cancel)
            matrix, agreeing = _consensus(pairs)
            if np.count_nonzero(agreeing) < _FEWEST:
                return
            own, theirs = self.in_images(pairs)
            between_images = other.to_image @ matrix @ np.linalg.inv(first.to_image)
            flat = Mapping(between_images * np.sign(depths_of(between_images, own[agreeing].mean())))
            yield self._rough(flat, pairs, agreeing)

            if is_first and len(own) >= max(FEWEST_TO_BEND, 1.3 * np.count_nonzero(agreeing)):
                bent = fit_mapping(Observed(own, theirs, np.ones(len(own)), self._pixel), flat)
                agreeing = abs(bent(own) - theirs) < _TOLERANCE * self._pixel
                if bent.modes and np.count_nonzero(agreeing) >= _FEWEST:
                    yield self._rough(bent, pairs, agreeing)
            is_first = False
            misses = other.places[self._candidates] - projected(matrix, first.places[self._rows])[:, None]
            self._candidates = np.where(abs(misses) < 2 * _TOLERANCE, -1, self._candidates)

    @property
    def _pixel(self) -> float:
        """Of the other's view, in its image."""
        return size_of(self._other.to_image)

    def _rough(self, mapping: Mapping, pairs: Pairs, agreeing: Array) -> Rough:
        own, theirs = self.in_images(pairs)
        distinctive = bool(np.mean(pairs.unique[agreeing]) > _DISTINCTIVE)
        spread = max(_spread(pairs.first[agreeing], self._first), _spread(pairs.other[agreeing], self._other))
        proved = distinctive and np.count_nonzero(agreeing) >= _SURE_COUNT and spread >= _SURE_SPREAD
        return Rough(mapping, own[agreeing], theirs[agreeing], distinctive, bool(proved), self._pixel)

    def choose(self, cancel: Cancel | None) -> Pairs:
        """With no engine, the pairs that pass the ratio test."""
        ranks = np.where(self._unique & (self._candidates[:, 0] >= 0), 0, -1)
        if self._engine:
            ranks = np.full(len(self._rows), -1)
            links = self._links()
            # Only a feature that looks right by itself, or has a link, could be worth matching.
            active = np.union1d(links.pairs, np.flatnonzero(self._costs[:, 0] < 0))
            links = Links(np.searchsorted(active, links.pairs), links.costs, _ROUNDS)
            if len(active):
                ranks[active] = choose(self._candidates[active], self._costs[active], links, cancel)
        kept = np.flatnonzero(ranks >= 0)
        partners = self._candidates[kept, ranks[kept]]
        unique = self._unique[kept] & (ranks[kept] == 0)
        return Pairs(self._first.places[self._rows[kept]], self._other.places[partners], unique)

    def in_images(self, pairs: Pairs) -> tuple[Array, Array]:
        return projected(self._first.to_image, pairs.first), projected(self._other.to_image, pairs.other)

    @stage("costs")
    def _links(self) -> Links:
        places = self._first.places[self._rows]
        partners = self._other.places[self._candidates].astype(np.complex64)
        turns = (self._other.frames[self._candidates] / self._first.frames[self._rows, None]).astype(np.complex64)
        pairs = neighbour_pairs(places, _NEIGHBOURS)
        pairs = pairs[abs(places[pairs[:, 0]] - places[pairs[:, 1]]) > _TOLERANCE]  # Not one spot found twice.
        one, two = pairs.T
        turn_one, turn_two = turns[one][:, :, None], turns[two][:, None, :]
        turn = (turn_one + turn_two) / 2
        expected = turn * (places[two] - places[one]).astype(np.complex64)[:, None, None]
        agree = abs(partners[two][:, None, :] - partners[one][:, :, None] - expected) < _MOST_MISS * abs(expected)
        agree &= abs(turn_one - turn_two) < _MOST_TWIST * abs(turn)
        agree &= (self._candidates[one] >= 0)[:, :, None] & (self._candidates[two] >= 0)[:, None, :]
        linked = agree.any(axis=(1, 2))
        return Links(pairs[linked], -_LINK * agree[linked])


def _spread(points: Array, features: Features) -> float:
    """The share of the cells with features, in a coarse grid, that hold one of these points."""
    side = features.places.std() / 3
    return len(np.unique((points / side).round())) / len(np.unique((features.places / side).round()))


@stage("costs")
def _nearest(own: Array, others: Array) -> tuple[Array, Array]:
    """For each descriptor, the nearest few among the others, and their distances."""
    count = len(own) if len(others) > _LABELS else 0
    nearest, likeness = np.empty((count, _LABELS + 1), np.int64), np.empty((count, _LABELS + 1))
    for top in range(0, count, _ROWS_AT_ONCE):
        products = own[top : top + _ROWS_AT_ONCE] @ others.T
        rows = np.arange(len(products))
        for rank in range(_LABELS + 1):
            best = products.argmax(axis=1)
            nearest[top + rows, rank], likeness[top + rows, rank] = best, products[rows, best]
            products[rows, best] = -1
    return nearest, np.sqrt(np.maximum(2 - 2 * likeness, 1e-3))


@stage("fitting")
def _consensus(pairs: Pairs) -> tuple[Array, Array]:
    """A similarity, or a homography if that suits clearly more of the pairs; and which of them it suits."""
    matrix: Array = np.eye(3)
    agreeing = np.zeros(len(pairs.first), np.bool_)
    if len(pairs.first) < _FEWEST:
        return matrix, agreeing
    first, other = as_pairs(pairs.first), as_pairs(pairs.other)
    similarity, suited = cv2.estimateAffinePartial2D(first, other, ransacReprojThreshold=_TOLERANCE, maxIters=500)
    if similarity is not None:
        matrix[:2], agreeing = similarity, suited.ravel() > 0
    if np.mean(agreeing) < 0.9:
        homography, suited = cv2.findHomography(first, other, cv2.USAC_FAST, _TOLERANCE, maxIters=1000)
        if homography is not None and np.count_nonzero(suited) > 1.1 * np.count_nonzero(agreeing) + 3:
            matrix, agreeing = homography, suited.ravel() > 0
    distinct = min(len(np.unique(points[agreeing].round())) for points in (pairs.first, pairs.other))
    return matrix, agreeing & (distinct >= _FEWEST - 1)
