"""The public entry to point matching."""

import math
from collections.abc import Callable, Iterator

from numpy.typing import ArrayLike

from minsum.arrays import as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.matching.points import Points, as_points, is_collinear
from minsum.matching.problem import FEWEST_ELASTIC, Allowed
from minsum.matching.result import Match
from minsum.matching.ring import match_by_ring
from minsum.matching.search import Effort
from minsum.matching.verdict import each_copy
from minsum.msp import METHODS

MODELS = ("default", "ring")
_WIDEST_RANGE = 1e8

Scale = tuple[float, float] | None


def match_points(
    template: ArrayLike,
    scene: ArrayLike,
    scale: Scale = (1, 1),
    mirror: bool = False,
    elastic: bool = False,
    *,
    model: str = "default",
    method: str = "auto",
    engine: bool = True,
    on_progress: Callable[[str, float], None] | None = None,
    cancel: Cancel | None = None,
) -> Match:
    """Find the template's (x, y) points among the scene's, at any rotation and shift, in any units.

    `scale` is the range of the pattern's size in the scene, relative to the template, or None for any size. `mirror`
    allows mirror images too, and `elastic` a change of viewpoint or a smooth deformation. Matches are one to one, and
    a repeated point counts once. The two sets need only overlap in part.

    `model="ring"` gives the paper's answer instead, by loopy belief propagation with the product `method`.
    `engine=False` takes the nearest candidates in place of the engine's choice, for comparison. `on_progress` is told
    what is being done, and the share of that which is over.
    """
    require_choice("model", model, MODELS)
    require_choice("method", method, METHODS)
    own, others, allowed = _checked(template, scene, scale, mirror, elastic)
    if model == "default":
        return next(each_copy(own, others, allowed._replace(engine=engine), Effort(cancel, on_progress)))
    if allowed.low < allowed.high or elastic:
        raise InputError("The ring model keeps distances as they are, so it takes no scale range and is not elastic.")
    return match_by_ring(own, others, allowed, method, cancel)


def match_all(
    template: ArrayLike,
    scene: ArrayLike,
    scale: Scale = (1, 1),
    mirror: bool = False,
    elastic: bool = False,
    *,
    on_progress: Callable[[str, float], None] | None = None,
    cancel: Cancel | None = None,
) -> list[Match]:
    """A match for each copy of the template in the scene, with no scene point used twice.

    The first is that of `match_points`, whose options these are. If the list is empty, that function says why.
    """
    matches = iterate_matches(template, scene, scale, mirror, elastic, Effort(cancel, on_progress))
    return [each for each in matches if each.found]


def iterate_matches(
    template: ArrayLike, scene: ArrayLike, scale: Scale, mirror: bool, elastic: bool, effort: Effort
) -> Iterator[Match]:
    """The verdict, found or not, and then each further copy as it is found."""
    return each_copy(*_checked(template, scene, scale, mirror, elastic), effort)


def _checked(
    template: ArrayLike, scene: ArrayLike, scale: Scale, mirror: bool, elastic: bool
) -> tuple[Points, Points, Allowed]:
    own, others = as_points(template, "template"), as_points(scene, "scene")
    sizes = as_numbers((0, math.inf) if scale is None else scale, "The scale")
    if sizes.shape != (2,) or not (0 <= sizes[0] <= sizes[1] and sizes[0] < math.inf and sizes[1] > 0):
        raise InputError(f"The scale must be (least, greatest), or None for any size, not {scale!r}.")
    low, high = map(float, sizes)
    if 0 < _WIDEST_RANGE * low < high < math.inf:
        raise InputError("The range of scales is over a hundred million to one. Leave it open instead.")
    if is_collinear(others.distinct):
        raise InputError("The scene's points all lie on one line.")
    if elastic and is_collinear(own.distinct):
        raise InputError("The template's points all lie on one line.")
    if elastic and min(len(own.distinct), len(others.distinct)) < FEWEST_ELASTIC:
        raise InputError(
            f"Elastic matching needs at least {FEWEST_ELASTIC} points, since it could bend fewer to fit anything."
        )
    return own, others, Allowed(low, high, bool(mirror), bool(elastic))
