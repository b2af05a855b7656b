"""One search for a template in a scene: from the user's units to the scene's own, and back."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.matching.chance import structure_penalty
from minsum.matching.elastic.fits import fit_elastically
from minsum.matching.fitting import Fit, fit_rigidly
from minsum.matching.points import Points, is_collinear, spacing
from minsum.matching.poses import FEWEST_IN_PART, LEAST_SHARE, Search, is_sharp
from minsum.matching.result import Match
from minsum.matching.scene import FARTHEST, convex_hull, covers, index_scene
from minsum.matching.search import Effort, PoseSearch

ENOUGH_EVIDENCE = 2.5  # Nats. Clutter alone reaches it in well under 1 scene in 100.
FEWEST_ELASTIC = 5
_ENOUGH_POINTS = 12  # So many matches count, however small a share they are.
_ELASTIC_SCALE = 1.25  # A change of viewpoint changes the apparent size too.
_OPEN_RANGE = 1 / 24, 4  # The template's size against the scene's, at an open end. See `Problem._closed`.


class Allowed(NamedTuple):
    """What may have been done to the template, besides turning and shifting it."""

    low: float  # The range of scales. Zero and infinity leave an end open.
    high: float
    mirror: bool
    elastic: bool
    engine: bool = True


class Outcome(NamedTuple):
    """Of one search."""

    best: Match
    ties: list[Match]  # Other poses with about as much evidence.
    sharp: bool  # See `is_sharp`.
    regular: bool  # It would have been found, but that it fits all over the scene.
    cut_short: bool  # There were more poses than time to try them.


def is_searchable(own: Points, others: Points, elastic: bool) -> bool:
    if min(len(own.distinct), len(others.distinct)) < (FEWEST_ELASTIC if elastic else 3):
        return False
    return not is_collinear(others.distinct) and not (elastic and is_collinear(own.distinct))


def residuals_of(matrix: Array, own: Points, others: Points, indices: Array) -> Array:
    along_x, along_y, shift = (matrix[0] + 1j * matrix[1]).tolist()
    places = along_x * own.given.real + along_y * own.given.imag + shift
    return np.where(indices >= 0, abs(places - others.given[indices]), np.nan)


def find(own: Points, others: Points, allowed: Allowed, effort: Effort) -> Outcome:
    return Problem(own, others, allowed).solve(effort)


class Problem:
    """The smaller set is always sought in the larger, so inside this class the two may have changed places."""

    def __init__(self, own: Points, others: Points, allowed: Allowed, may_swap: bool = True) -> None:
        self._swapped = may_swap and len(own.distinct) > len(others.distinct) and not is_collinear(own.distinct)
        self._allowed = allowed
        low, high = allowed.low, allowed.high
        if self._swapped:
            own, others = others, own
            low, high = 1 / high, 1 / low if low else math.inf
        self._own, self._others = own, others

        self.unit = spacing(others.distinct)
        self._origin = others.distinct[len(others.distinct) // 2]
        scene = (others.distinct - self._origin) / self.unit
        if abs(scene.view(np.float64)).max() > FARTHEST:
            raise InputError("One of the scene's points is absurdly far from the others. Leave it out.")
        self.scene = index_scene(scene)

        self._centre = own.distinct.mean()
        template = (own.distinct - self._centre) / self.unit
        radius = math.sqrt(np.vdot(template, template).real / len(template))
        if not low or high == math.inf:
            low, high = self._closed(low, high, radius)
        self._size = math.sqrt(low) * math.sqrt(high)
        radius *= self._size
        if not 1e-9 < radius < 1e9:
            raise InputError("The template and the scene are of wholly different sizes. Give the scale between them.")

        # Whole-number coordinates coincide by chance, so they are never taken as more exact than rounding left them.
        # A set that matches another of its own size throughout is no such chance, so that is left to the verdict.
        self._rounding = min(0.4 / self.unit, 0.1) if _is_whole(others.distinct) else 0.0
        least_noise = max(self._rounding * (len(others.distinct) > 2 * len(template)), 1e-6 * radius)
        leeway = _ELASTIC_SCALE if allowed.elastic else 1.0
        low, high = low / self._size / leeway, high / self._size * leeway
        self.search = Search(template * self._size, radius, low, high, allowed.elastic, allowed.mirror, least_noise)

    def _closed(self, low: float, high: float, radius: float) -> tuple[float, float]:
        """From a template that is a clump far tighter than the scene, to one that is a few times as wide."""
        as_crowded = math.sqrt(len(self._own.distinct) / 6) / radius
        as_wide = float(np.std(self.scene.points)) / radius
        least = low or min(_OPEN_RANGE[0] * as_crowded, high)
        return least, high if high < math.inf else max(_OPEN_RANGE[1] * as_wide, least)

    def solve(self, effort: Effort) -> Outcome:
        searching = PoseSearch(self.search, self.scene, effort)
        poses = searching.run()
        engine = self._allowed.engine
        if self.search.elastic:
            fits = fit_elastically(self.search, self.scene, poses, engine, effort)
        else:
            evidences = poses["evidence"].tolist()
            ranks = (rank for rank, each in enumerate(evidences) if not rank or self._ties(each, evidences[0]))
            fits = [
                fit_rigidly(self.search, self.scene, poses[rank : rank + 1], engine, effort.cancel) for rank in ranks
            ]
        if not fits:
            fits = [Fit(1, 0, 0, np.full(len(self.search.template), -1), 0, 0.0, -math.inf)]

        best = self.judged(fits[0])
        ties = [self.judged(fit) for fit in fits[1:] if best.found and self._ties(fit.evidence, fits[0].evidence)]
        regular = best.evidence < ENOUGH_EVIDENCE < fits[0].evidence / 3 and best.count > FEWEST_IN_PART
        sharp = best.found and is_sharp(self.search, abs(fits[0].turn) + abs(fits[0].skew), best.count, fits[0].noise)
        return Outcome(best, ties, sharp, regular, searching.cut_short)

    def _ties(self, evidence: float, best: float) -> bool:
        """Noise alone moves the evidence for equally good poses by the root of the number of points."""
        margin = min(3 + 2 * math.sqrt(len(self.search.template)), best / 4)
        return evidence >= max(ENOUGH_EVIDENCE, best - margin)

    def judged(self, fit: Fit) -> Match:
        """The fit in the user's terms, with a verdict."""
        evidence = fit.evidence
        count, covered = int(np.count_nonzero(fit.chosen >= 0)), fit.seen
        if 0 < fit.noise < self._rounding and count < len(fit.chosen):
            evidence -= (2 * count - 3) * math.log(self._rounding / fit.noise)
        if evidence >= ENOUGH_EVIDENCE:
            evidence -= structure_penalty(self.scene, fit.chosen, fit.noise)
        if 0 < count < min(LEAST_SHARE * covered, _ENOUGH_POINTS):  # The scene may be the sparser there.
            places = fit.turn * self.search.template + fit.skew * self.search.template.conj() + fit.shift
            under_template = np.count_nonzero(covers(convex_hull(np.sort(places)), self.scene.points))
            covered = min(covered, max(count, int(under_template)))
        fewest = 3 if count >= LEAST_SHARE * len(fit.chosen) else FEWEST_IN_PART
        found = evidence >= ENOUGH_EVIDENCE and count >= max(fewest, min(LEAST_SHARE * covered, _ENOUGH_POINTS))

        own, others, matrix = self._own, self._others, self._matrix(fit)
        rows, partners = own.rows[fit.chosen >= 0], others.rows[fit.chosen[fit.chosen >= 0]]
        if self._swapped:
            own, others = others, own
            rows, partners = partners, rows
            matrix = np.linalg.pinv(matrix) if not np.linalg.det(matrix) else np.linalg.inv(matrix)
            matrix[2] = 0, 0, 1
        indices = np.full(len(own.given), -1)
        indices[rows] = partners
        residuals = residuals_of(matrix, own, others, indices)
        return Match(indices, matrix, residuals, bool(found), evidence, similar=not fit.skew)

    def _matrix(self, fit: Fit) -> Array:
        turn, skew = self._size * fit.turn, self._size * fit.skew
        shift = self._origin + self.unit * fit.shift - turn * self._centre - skew * self._centre.conjugate()
        along_x, along_y = turn + skew, 1j * (turn - skew)
        return np.array([[along_x.real, along_y.real, shift.real], [along_x.imag, along_y.imag, shift.imag], [0, 0, 1]])


def _is_whole(points: Array) -> bool:
    return bool(points[0].real.is_integer() and (points == points.round()).all())
