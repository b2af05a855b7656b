"""From an object of a scene, and the objects round it, to what the pixel model is told."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.raster import filled, signed_distances
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.priors import Conflict, Priors
from minsum.segmentation.scale import enclosed_area
from minsum.segmentation.scene import SceneObject
from minsum.segmentation.snake.problem import Snake
from minsum.segmentation.stacking import hides

_SURROUNDINGS = 24  # Steps from the snake, for an object of full size.


def priors_of(each: SceneObject, shape: tuple[int, int]) -> Priors:
    area = each.area
    if isinstance(area, float | np.floating) and 0 < area < 1:
        area = area * sum(enclosed_area(polygon.array, shape) for polygon in each.polygons)
    return checked_priors(shape, area, each.area_strength, each.convex_strength if each.convex else 0.0)


def checked_priors(shape: tuple[int, int], area: float | None, area_strength: float, convexity: float) -> Priors:
    if area is not None and not isinstance(area, int | float | np.integer | np.floating):
        raise InputError(f"An area must be a positive number, not {area!r}.")
    if area is not None and area > shape[0] * shape[1]:
        raise Conflict(f"An area of {area:,.0f} pixels does not fit in an image of {shape[0] * shape[1]:,}.")
    return Priors(area, area_strength, convexity)


def surroundings(each: SceneObject, snakes: Sequence[Snake]) -> Box:
    """Where other objects matter to this one."""
    swell = math.sqrt(each.area or 0) / 2
    boxes = [Box.round(snake.polygon).grown(_SURROUNDINGS * snake.unit * snake.step + 2 + swell) for snake in snakes]
    return Box.holding([*boxes, each.brushed.inside.box] if each.brushed.inside else boxes)


def subjects_of(
    each: SceneObject, snakes: Sequence[Snake], rivals: Sequence[tuple[SceneObject, Mask]], shape: tuple[int, int]
) -> list[Subject]:
    """One for each of its parts. Each rival comes with its mask or, if it is pending too, with its filled snakes."""
    priors = Priors() if each.given else priors_of(each, shape)
    marks = each.guiding
    inside = marks.inside.cropped(Box.of_shape(shape))
    barred = Mask.union(_barred_by(rival, each, snakes, priors, shape) for rival, _ in rivals) - inside
    neighbours = tuple(mask for _, mask in rivals)
    whole = Subject(snakes[0], priors, inside, marks.outside, barred, neighbours)
    if len(snakes) == 1:
        return [whole]
    areas = [enclosed_area(snake.polygon, shape) for snake in snakes]
    parts = []
    for snake, area, own in zip(snakes, areas, _shared_out(inside, snakes), strict=True):
        share = replace(priors, area=priors.area and max(1.0, priors.area * area / sum(areas)))
        others = tuple(filled(other.polygon, shape) for other in snakes if other is not snake)
        parts.append(replace(whole, snake=snake, priors=share, inside=own, neighbours=neighbours + others))
    return parts


def _barred_by(
    rival: SceneObject, each: SceneObject, snakes: Sequence[Snake], priors: Priors, shape: tuple[int, int]
) -> Mask:
    """A finished rival gives way only where this object was drawn over it."""
    if rival.mask is None:
        return rival.brushed.inside if rival.id > each.id else rival.brushed.inside - each.brushed.inside
    if each.yielding and each.level == rival.level:
        return rival.mask
    if hides(rival, each):
        # What is hidden stays in the mask, to show again later, but must not count towards an area.
        return rival.mask if priors.sized else _beyond(rival.mask, snakes, shape)
    if rival.locked and hides(each, rival):
        return rival.mask
    return _beyond(rival.mask, snakes, shape) | rival.brushed.inside


def _beyond(mask: Mask, snakes: Sequence[Snake], shape: tuple[int, int]) -> Mask:
    for snake in snakes:
        mask -= filled(snake.guide, shape)
    return mask


def _shared_out(marked: Mask, snakes: Sequence[Snake]) -> list[Mask]:
    """Each pixel goes to the nearest outline."""
    if not marked:
        return [EMPTY] * len(snakes)
    box = marked.box
    reach = math.hypot(*Box.holding([box, *(Box.round(snake.polygon) for snake in snakes)]).shape)
    nearest = np.argmin([signed_distances(snake.polygon - box.origin, box.shape, reach) for snake in snakes], axis=0)
    return [Mask.of(marked.pixels & (nearest == number), box.origin) for number in range(len(snakes))]
