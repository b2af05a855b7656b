"""The public entry to point matching."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference.solve import solve
from minsum.matching.chance import structure_penalty
from minsum.matching.choosing import Fit
from minsum.matching.points import Points, as_points, is_collinear, spacing
from minsum.matching.poses import POSE, Search, new_claims, refine
from minsum.matching.proposals import KEPT, propose
from minsum.matching.result import Match
from minsum.matching.ring import RingProblem
from minsum.matching.scene import FARTHEST, index_scene
from minsum.msp import METHODS
from minsum.parallel import run
from minsum.stages import stage

MODELS = ("default", "ring")
_ENOUGH_EVIDENCE = 2.5  # Nats. Clutter alone reaches it in well under 1 scene in 100.
_LEAST_SHARE = 0.4  # Of the template, for it to count as found.
_FEWEST_ELASTIC = 5
_ELASTIC_SCALE = 1.25  # A change of viewpoint changes the apparent size too.
# In turn, until one convinces: a tolerance in scene spacings, the pairs to try, and the poses to refine for each.
_RIGID_STAGES = ((0.19, 30, 8), (0.35, 8, 8))
_ELASTIC_STAGES = ((0.25, 12, 12), (0.5, 60, 30))


def match_points(
    template: ArrayLike,
    scene: ArrayLike,
    scale: tuple[float, float] = (1, 1),
    mirror: bool = False,
    elastic: bool = False,
    *,
    model: str = "default",
    method: str = "auto",
    engine: bool = True,
    cancel: Cancel | None = None,
) -> Match:
    """Find the template's (x, y) points among the scene's, at any rotation and shift, in any units.

    `scale` is the range of the pattern's size in the scene, relative to the template. `mirror` allows
    mirror images too, and `elastic` a change of viewpoint or a smooth deformation. Matches are one to
    one, and a repeated point counts once. `model="ring"` gives the paper's answer instead, by loopy
    belief propagation with the product `method`. `engine=False` takes the nearest candidates in place
    of the engine's choice, for comparison.
    """
    require_choice("model", model, MODELS)
    require_choice("method", method, METHODS)
    own, others, sizes = as_points(template, "template"), as_points(scene, "scene"), as_numbers(scale, "The scale")
    if sizes.shape != (2,) or not 0 < sizes[0] <= sizes[1] <= 100 * sizes[0] < math.inf:
        raise InputError(f"The scale must be (least, greatest), positive and within a factor of 100, not {scale!r}.")
    low, high = map(float, sizes)
    if is_collinear(others.distinct) or (elastic and is_collinear(own.distinct)):
        raise InputError(
            f"The {'scene' if is_collinear(others.distinct) else 'template'}'s points all lie on one line."
        )

    if elastic and min(len(own.distinct), len(others.distinct)) < _FEWEST_ELASTIC:
        raise InputError(
            f"Elastic matching needs at least {_FEWEST_ELASTIC} points, since it could bend fewer to fit anything."
        )

    if model == "ring":
        if low < high or elastic:
            raise InputError(
                "The ring model keeps distances as they are, so it takes no scale range and is not elastic."
            )
        match = _by_ring(
            _Matcher(own, others, low, high, mirror, False, cancel), RingProblem(template, scene, low, cancel), method
        )
    elif len(own.distinct) > len(others.distinct) and not is_collinear(own.distinct):
        match = _turned_round(
            _Matcher(others, own, 1 / high, 1 / low, mirror, elastic, cancel).search(engine), own, others
        )
    else:
        match = _Matcher(own, others, low, high, mirror, elastic, cancel).search(engine)
    if match.found:
        return match
    if model == "ring":
        return replace(match, advice="Not found: the ring model's answer is no turned copy. Try the default model.")
    untried = (
        ["a range of scales"] * (low == high) + ["mirror images"] * (not mirror) + ["elastic matching"] * (not elastic)
    )
    tries = untried or ["a wider range of scales"]
    return replace(match, advice=f"Not found: no match is better than chance. Try {', '.join(tries)} or more points.")


class _Matcher:
    def __init__(
        self, own: Points, others: Points, low: float, high: float, mirror: bool, elastic: bool, cancel: Cancel | None
    ) -> None:
        self.own, self.others, self.cancel = own, others, cancel
        self.unit, self._origin = spacing(others.distinct), others.distinct[len(others.distinct) // 2]
        self._centre, self._size = own.distinct.mean(), math.sqrt(low) * math.sqrt(high)
        template = (own.distinct - self._centre) * (self._size / self.unit)
        self._radius = math.sqrt(np.vdot(template, template).real / len(template))
        if not 1e-9 < self._radius < 1e9:
            raise InputError("The template and the scene are of wholly different sizes. Give the scale between them.")
        # Whole-number coordinates coincide by chance, so they are never taken as more exact than rounding left them.
        rounded = len(others.distinct) > 2 * len(template) and (others.distinct == others.distinct.round()).all()
        least_noise = max(min(0.4 / self.unit, 0.1) if rounded else 0.0, 1e-6 * self._radius)
        leeway = _ELASTIC_SCALE if elastic else 1.0
        self._search = Search(
            template, low / self._size / leeway, high / self._size * leeway, bool(elastic), bool(mirror), least_noise
        )
        scene = (others.distinct - self._origin) / self.unit
        if abs(scene).max() > FARTHEST:
            raise InputError("One of the scene's points is absurdly far from the others. Leave it out.")
        self._scene = index_scene(scene)
        self._claims = new_claims(self._search, self._scene)

    @stage("poses")
    def search(self, engine: bool) -> Match:
        search, kept = self._search, np.zeros(KEPT, POSE)
        kept["evidence"] = -np.inf
        for share, bases, refined in _ELASTIC_STAGES if search.elastic else _RIGID_STAGES:
            arguments = (
                search,
                self._scene,
                self._claims,
                share * min(1.0, self._radius * search.low),
                bases,
                refined,
                kept,
            )
            if run(propose, *arguments, seconds=2e-8 * len(self._scene.points) ** 2, cancel=self.cancel, serial=True):
                break
        poses = [kept[rank : rank + 1] for rank in range(KEPT if search.elastic else 1) if kept[rank][-1] > -np.inf]
        if not poses:
            return self.result(kept[:1], np.full(len(search.template), -1), -math.inf)
        fits = (Fit(search, self._scene, self._claims, pose, engine, self.cancel) for pose in poses)
        best = max(fits, key=lambda fit: fit.evidence)
        return self.result(best.pose, best.chosen, best.evidence)

    def fitted(self, chosen: Array) -> Array:
        """The best supported pose among those that neighbouring pairs of these matches imply."""
        template, targets = self._search.template, self._scene.points[chosen]
        poses = np.zeros((1 + self._search.mirror) * len(chosen), POSE)
        for mirrored, row in enumerate(poses.reshape(-1, len(chosen))):
            own = template.conj() if mirrored else template
            turns = np.exp(1j * np.angle((np.roll(targets, 1) - targets) / (np.roll(own, 1) - own)))
            row["turn"], row["shift"], row["mirrored"], row["xx"], row["yy"] = (
                turns,
                targets - turns * own,
                mirrored,
                0.01,
                0.01,
            )
        for number in range(len(poses)):
            refine(self._search, self._scene, poses, number, self._claims, 15)
        return poses[[poses["evidence"].argmax()]]

    def result(self, pose: Array, chosen: Array, evidence: float) -> Match:
        turn, skew, shift, mirrored, xx, xy, yy = pose[0].item()[:7]
        if evidence >= _ENOUGH_EVIDENCE:
            evidence -= structure_penalty(self._scene, chosen, (xx * yy - xy**2) ** 0.25, self._claims.found)
        turn, skew = (self._size * each for each in ((skew, turn or 1) if mirrored else (turn or 1, skew)))
        shift = self._origin + self.unit * shift - turn * self._centre - skew * self._centre.conjugate()
        along_x, along_y = turn + skew, 1j * (turn - skew)
        matrix = np.array(
            [[along_x.real, along_y.real, shift.real], [along_x.imag, along_y.imag, shift.imag], [0, 0, 1]]
        )
        indices = np.full(len(self.own.given), -1)
        indices[self.own.rows] = np.where(chosen >= 0, self.others.rows[chosen], -1)
        enough = np.count_nonzero(chosen >= 0) >= max(3, _LEAST_SHARE * len(chosen))
        residuals = _residuals(matrix, self.own, self.others, indices)
        return Match(
            indices, matrix, residuals, bool(enough and evidence >= _ENOUGH_EVIDENCE), evidence, similar=not skew
        )


def _residuals(matrix: Array, own: Points, others: Points, indices: Array) -> Array:
    along_x, along_y, shift = (matrix[0] + 1j * matrix[1]).tolist()
    places = along_x * own.given.real + along_y * own.given.imag + shift
    return np.where(indices >= 0, abs(places - others.given[indices]), np.nan)


def _turned_round(match: Match, own: Points, others: Points) -> Match:
    """From the scene's match in the template, which is how a template larger than the scene is searched."""
    indices, matched = np.full(len(own.given), -1), np.flatnonzero(match.indices >= 0)
    indices[match.indices[matched]] = matched
    matrix = np.linalg.inv(match.matrix)
    matrix[2] = 0, 0, 1
    return replace(match, indices=indices, matrix=matrix, residuals=_residuals(matrix, own, others, indices))


@stage("messages")
def _by_ring(matcher: _Matcher, problem: RingProblem, method: str) -> Match:
    """The ring's labels, made one to one. Distances cannot tell a mirror image, so a fitted pose judges them."""
    solution = solve(problem.model, method, loop="cliques", cancel=matcher.cancel)
    chosen = np.empty(len(matcher.own.given), np.int64)
    chosen[problem.order] = solution.labels
    chosen = chosen[matcher.own.rows]
    pose = matcher.fitted(chosen)
    match = matcher.result(pose, chosen, float(pose["evidence"][0]))
    # Where the ring uses a scene point twice, the template point that fits it best keeps it.
    best_first = np.argsort(match.residuals)
    kept = np.zeros(len(best_first), np.bool_)
    kept[best_first[np.unique(match.indices[best_first], return_index=True)[1]]] = True
    match = replace(match, indices=np.where(kept, match.indices, -1), residuals=np.where(kept, match.residuals, np.nan))
    agreeing = np.count_nonzero(match.residuals < 0.3 * matcher.unit)
    return replace(match, found=bool(match.found and 2 * agreeing >= len(chosen)), energy=solution.energy)
