"""Which part of each object shows where they overlap. This is the one rule, for every way into MinSum.

An object that is wholly inside a larger one, as a nucleus in its cell, is part of it: both keep those pixels. Otherwise
the one in front hides the one behind. One that lies mostly on a larger one, as a cup on its saucer, is in front of it,
and of equals the newer is. Masks that are the user's own are never hidden unasked.

Bringing an object to the front, or sending it to the back, overrides this, except that nothing hides what lies on it,
nor what is locked.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import encloses
from minsum.segmentation.prompts import Polygon
from minsum.segmentation.scene import Scene, SceneObject

_MOSTLY, _WHOLLY = 0.55, 0.93  # Shares of an object's polygons that are within the other's.
_SLOPPINESS = 0.1  # They are first shrunk by this much, since both were drawn roughly.
_SMALLER = 0.75  # The most that its area may be of the other's.
_SAMPLES = 150


class Stacked(NamedTuple):
    scene: Scene
    masks: Mapping[int, Mask]  # What shows of each object that has a mask, by id.


def lies_on(inner: SceneObject, outer: SceneObject) -> bool:
    return _share_within(inner, outer) > _MOSTLY


def nested(first: SceneObject, second: SceneObject) -> bool:
    """If so they are solved apart. But one that must meet an area competes with whatever would hide part of it."""
    inner, outer = sorted((first, second), key=lambda each: each.drawn_area)
    return _share_within(inner, outer) > (_MOSTLY if outer.area is None else _WHOLLY)


def hides(front: SceneObject, back: SceneObject) -> bool:
    if back.locked or lies_on(back, front):
        return False
    if front.level != back.level:
        return front.level > back.level or (front.locked and not lies_on(front, back))
    if back.verbatim:
        return False
    share = _share_within(front, back)
    return share <= _WHOLLY if share > _MOSTLY else _rank(front) > _rank(back)


def _share_within(inner: SceneObject, outer: SceneObject) -> float:
    """0 unless `inner` is clearly the smaller. It is judged by the polygons, so no stroke or prior changes it."""
    if not inner.outlines or not outer.outlines or inner.drawn_area > _SMALLER * outer.drawn_area:
        return 0.0
    own, other = (Box.holding(polygon.box for polygon in each.outlines) for each in (inner, outer))
    if (own & other).area < _MOSTLY / 2 * own.area:
        return 0.0
    points = np.concatenate([_points_in(polygon, inner.drawn_area) for polygon in inner.outlines])
    points += _SLOPPINESS * (points.mean(axis=0) - points)
    return float(np.any([encloses(polygon.array, points) for polygon in outer.outlines], axis=0).mean())


def stacked(scene: Scene, before: Stacked | None = None) -> Stacked:
    """With `before`, only the objects near a change are looked at again."""
    present = [each for each in scene.objects if each.mask is not None]
    stale = present if before is None else _near_changes(present, before.scene)
    stale_ids = {each.id for each in stale}
    masks = {each.id: each.mask or EMPTY for each in stale}
    if before is not None:
        masks |= {each.id: before.masks[each.id] for each in present if each.id not in stale_ids}
    reach = Box.holding(each.box for each in stale) if stale else EMPTY.box
    near = [each for each in present if each.box.meets(reach)]
    for first, second in meeting_pairs([each.box for each in near]):
        for one, other in ((near[first], near[second]), (near[second], near[first])):
            if one.id in stale_ids and other.mask and masks[one.id].overlaps(other.mask):
                masks[one.id] -= _taken(one, other)
    return Stacked(scene, masks)


def _taken(loser: SceneObject, rival: SceneObject) -> Mask:
    """Between equals, a correction wins its pixels whoever is in front."""
    whole = rival.mask or EMPTY
    if loser.level != rival.level or loser.locked or rival.locked or nested(loser, rival):
        return whole if hides(rival, loser) else EMPTY
    if hides(rival, loser):
        return whole - (_corrections(loser) - _corrections(rival))
    won = _corrections(rival)
    return won if _rank(rival) > _rank(loser) else won - _corrections(loser)


def _corrections(each: SceneObject) -> Mask:
    """The pixels that the user has added by hand."""
    mask = each.mask or EMPTY
    added = mask - each.given.mask if each.given and each.given.handles else EMPTY
    return added | (each.brushed.inside & mask)


def _rank(each: SceneObject) -> tuple[bool, int, bool, int]:
    return each.locked, each.level, each.verbatim, each.id


def _near_changes(present: Sequence[SceneObject], before: Scene) -> list[SceneObject]:
    old = {id(each): each for each in before.objects if each.mask is not None}
    new = [each for each in present if old.pop(id(each), None) is None]
    changed = [each.box for each in (*new, *old.values())]
    if not changed:
        return []
    reach = Box.holding(changed)
    return [each for each in present if each.box.meets(reach) or not each.box.area]


def _points_in(polygon: Polygon, whole_area: float) -> Array:
    """Evenly spread over its area, at a pitch that gives the whole object about _SAMPLES."""
    box = polygon.box
    pitch = math.sqrt(max(whole_area, box.area / 20) / _SAMPLES)
    xs, ys = np.meshgrid(np.arange(box.left, box.right, pitch), np.arange(box.top, box.bottom, pitch))
    points = np.stack([xs.ravel(), ys.ravel()], axis=1) + pitch / 3
    within = points[encloses(polygon.array, points)]
    return within if len(within) else polygon.array
