"""The ways to get rough poses for two images, cheapest and likeliest first."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.matching.images.detection import detect_stars, starriness
from minsum.matching.images.features import Features, View, detect_features
from minsum.matching.images.pairing import Pairing, Rough
from minsum.matching.images.pyramid import Pyramid
from minsum.matching.points import as_pairs, as_points
from minsum.matching.problem import Allowed, is_searchable
from minsum.matching.search import Effort
from minsum.matching.verdict import each_copy
from minsum.parallel import in_turn

_SMALL, _MEDIUM, _LARGE, _HUGE = 90_000, 450_000, 1_800_000, 5_000_000  # Pixels of a view.
_TILTS = ((2.0, 5), (3.6, 8))  # Each with its number of directions.
_FEW_STARS, _MANY_STARS = 60, 400
_FEWEST_STARS = 5
_SURE_OF_STARS = 12.0  # Nats.


class Way(NamedTuple):
    name: str  # As in "Trying ...".
    poses: Callable[[Cancel | None], Iterator[Rough]]
    last_resort: bool = False  # Not worth trying once any pose holds.


class Guesser:
    def __init__(self, first: Pyramid, other: Pyramid, engine: bool) -> None:
        self._pyramids, self._engine = (first, other), engine
        self._features: dict[tuple[int, View], Features] = {}
        self._stars: dict[int, Array] = {}
        self._signs = [starriness(each) for each in self._pyramids]

    def ways(self) -> list[Way]:
        small, medium = View(_SMALL), View(_MEDIUM)
        starry = min(self._signs) > 0
        stars = Way("the brightest blobs", partial(self._by_stars, _FEW_STARS), last_resort=not starry)
        ways = [self._way("features", small, small), self._way("finer features", medium, medium)]
        ways.insert(0 if starry else 2, stars)
        ways.append(self._way("a mirror image", small._replace(mirrored=True), small))

        rest = [Way("fainter blobs", partial(self._by_stars, _MANY_STARS))] if all(self._signs) else []
        for tilt, directions in _TILTS:
            for step in range(directions):
                slanted = View(_SMALL * 3 // 2, tilt, 180 * step / directions)
                rest += [self._way("slanted views", slanted, small), self._way("slanted views", small, slanted)]
        rest.append(self._way("a mirror image", medium._replace(mirrored=True), medium))
        rest.append(self._way("a negative", medium._replace(inverted=True), medium))
        # A small image may be a detail of a large one, which must then be seen in as much detail.
        first, other = (each.area for each in self._pyramids)
        if max(first, other) > 1.5 * _MEDIUM:
            finest = (min(area, _HUGE if area > 4 * min(first, other) else _LARGE) for area in (first, other))
            fine = self._way("the finest features", *(View(max(pixels, _MEDIUM)) for pixels in finest))
            rest.insert(0 if max(first, other) > 4 * min(first, other) else len(rest), fine)
        return ways + [each._replace(last_resort=True) for each in rest]

    def _way(self, name: str, *views: View) -> Way:
        return Way(name, partial(self._by_features, views))

    def pairing(self, views: tuple[View, ...] = (View(_SMALL), View(_SMALL))) -> Pairing:
        wanted = [key for key in enumerate(views) if key not in self._features]
        jobs = (partial(detect_features, self._pyramids[side], view) for side, view in wanted)
        self._features.update(zip(wanted, in_turn(jobs, 2), strict=True))
        return Pairing(self._features[0, views[0]], self._features[1, views[1]], self._engine)

    def _by_features(self, views: tuple[View, ...], cancel: Cancel | None) -> Iterator[Rough]:
        return self.pairing(views).poses(cancel)

    def _by_stars(self, count: int, cancel: Cancel | None) -> Iterator[Rough]:
        """By geometry alone, since one star looks like another."""
        if not self._stars:
            jobs = (partial(detect_stars, *each) for each in zip(self._pyramids, [s or 1 for s in self._signs], strict=True))
            self._stars = dict(enumerate(in_turn(jobs, 2)))
        first, other = self._stars[0][:count], self._stars[1][:count]
        if min(len(first), len(other)) < _FEWEST_STARS:
            return
        own, others = as_points(as_pairs(first), "first image"), as_points(as_pairs(other), "other image")
        if not is_searchable(own, others, elastic=False):
            return
        allowed = Allowed(0, math.inf, mirror=True, elastic=False, engine=self._engine)
        best = next(each_copy(own, others, allowed, Effort(cancel, share=0.25)))
        for match in (best, *best.alternatives):
            rows = np.flatnonzero(match.indices >= 0)
            if match.found or best.ambiguous:
                sure = best.found and not best.ambiguous and match.evidence > _SURE_OF_STARS
                yield Rough(match.matrix, first[rows], other[match.indices[rows]], not best.alternatives, sure)
