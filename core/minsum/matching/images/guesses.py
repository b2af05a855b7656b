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
from minsum.matching.images.mapping import Mapping
from minsum.matching.images.pairing import Pairing, Rough
from minsum.matching.images.pyramid import Pyramid
from minsum.matching.points import as_pairs, as_points
from minsum.matching.problem import Allowed, find, is_searchable
from minsum.matching.search import Effort
from minsum.parallel import in_turn

_SMALL, _MEDIUM, _LARGE, _HUGE = 60_000, 450_000, 1_800_000, 5_000_000  # Pixels of a view.
_TILTS = ((2.0, 5), (3.6, 8))  # Each with its number of directions.
_LONGEST_TO_TILT = 10
_FEW_STARS, _MANY_STARS = 60, 500
_FEWEST_STARS = 5
_SURE_OF_STARS, _STAR_MISS = 12.0, 0.003  # Nats, and a share of the image's side.


class Way(NamedTuple):
    name: str  # As in "Trying ...".
    poses: Callable[[Cancel | None], Iterator[Rough]]
    last_resort: bool = False  # Not worth trying once any pose holds.
    conclusive: bool = False  # A pose that it proves ends the search.


class Guesser:
    def __init__(self, first: Pyramid, other: Pyramid, engine: bool) -> None:
        self._pyramids, self._engine = (first, other), engine
        self._features: dict[tuple[int, View], Features] = {}
        self._stars: dict[int, Array] = {}
        self._signs = [starriness(each) for each in self._pyramids]

    def ways(self) -> list[Way]:
        small, medium = View(_SMALL), View(_MEDIUM)
        starry = min(self._signs) > 0
        stars = Way(
            "the brightest blobs",
            partial(self._by_stars, _FEW_STARS, _FEW_STARS),
            last_resort=not starry,
            conclusive=True,
        )
        ways = [self._way("features", small, small), self._way("finer features", medium, medium)]
        ways.insert(0 if starry else 2, stars)
        ways.append(self._way("a mirror image", small._replace(mirrored=True), small))

        # If one field is far the narrower, its brightest stars are among the other's faint ones.
        counts = (_MANY_STARS, _MANY_STARS), (_FEW_STARS // 3, _MANY_STARS), (_MANY_STARS, _FEW_STARS // 3)
        rest = [
            Way("fainter blobs", partial(self._by_stars, *each), conclusive=True) for each in counts if all(self._signs)
        ]
        # A strip, once turned, would fill a square as wide as it is long.
        sides = [sorted((each.width, each.height)) for each in self._pyramids]
        for tilt, directions in _TILTS if all(long <= _LONGEST_TO_TILT * short for short, long in sides) else ():
            for step in range(directions):
                slanted = View(2 * _SMALL, tilt, 180 * step / directions)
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

    def _by_stars(self, own_count: int, other_count: int, cancel: Cancel | None) -> Iterator[Rough]:
        """By geometry alone, since one star looks like another."""
        if not self._stars:
            jobs = (
                partial(detect_stars, *each) for each in zip(self._pyramids, [s or 1 for s in self._signs], strict=True)
            )
            self._stars = dict(enumerate(in_turn(jobs, 2)))
        first, other = self._stars[0][:own_count], self._stars[1][:other_count]
        if min(len(first), len(other)) < _FEWEST_STARS:
            return
        own, others = as_points(as_pairs(first), "first image"), as_points(as_pairs(other), "other image")
        allowed = Allowed(0, math.inf, mirror=True, elastic=False, engine=self._engine)
        while is_searchable(own, others, elastic=False):
            outcome = find(own, others, allowed, Effort(cancel, share=0.25))
            best = outcome.best
            if not best.found:
                return
            # Specks that have not moved may be the sensor's own, so they settle nothing.
            rows = np.flatnonzero(best.indices >= 0)
            settled = not outcome.ties and np.median(abs(first[rows] - other[best.indices[rows]])) > 1
            for match in (best, *outcome.ties):
                rows = np.flatnonzero(match.indices >= 0)
                exact = np.nanmedian(match.residuals) < _STAR_MISS * math.sqrt(self._pyramids[1].area)
                proved = bool(settled and exact and match.evidence > _SURE_OF_STARS)
                yield Rough(Mapping(match.matrix), first[rows], other[match.indices[rows]], bool(settled), proved)
            own, others = own.without(np.flatnonzero(best.indices >= 0)), others.without(best.indices)
