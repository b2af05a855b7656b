"""Which part of each object shows where they overlap. This is the one rule, for every way into MinSum.

Objects stand in one order, and one in front hides one behind. A new object goes in front, but behind any that lie on
it, as a cup does on its saucer. There are three exceptions, in which both keep their pixels:

- nothing hides an object that lies on it;
- one that is wholly inside a larger one, as a nucleus in its cell, is part of it;
- imported and unsnapped objects neither hide nor are hidden.

Bringing an object to the front, or sending it to the back, overrides the last two.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.parts import without_crumbs
from minsum.segmentation.nesting import MOSTLY, WHOLLY, share_within
from minsum.segmentation.scene import Scene, SceneObject


class Stacked(NamedTuple):
    scene: Scene
    masks: Mapping[int, Mask]  # What shows of each object that has a mask, by id.


def lies_on(inner: SceneObject, outer: SceneObject) -> bool:
    return share_within(inner.outlines, outer.outlines) > MOSTLY


def nested(first: SceneObject, second: SceneObject) -> bool:
    """If so they are solved apart. But one that must meet an area competes with whatever would hide part of it."""
    inner, outer = sorted((first, second), key=lambda each: each.drawn_area)
    return share_within(inner.outlines, outer.outlines) > (MOSTLY if outer.area is None else WHOLLY)


def hides(front: SceneObject, back: SceneObject) -> bool:
    if front.depth < back.depth or lies_on(back, front):
        return False
    if front.level > back.level:
        return True
    return not (front.stays_whole or back.stays_whole or share_within(front.outlines, back.outlines) > WHOLLY)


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
    masks |= {
        each.id: without_crumbs(masks[each.id], each.mask)
        for each in stale
        if each.mask and masks[each.id] is not each.mask
    }
    return Stacked(scene, masks)


def _taken(loser: SceneObject, rival: SceneObject) -> Mask:
    """Between neighbours that the user has not restacked, a stroke wins its pixels even from behind."""
    whole = rival.mask or EMPTY
    equals = loser.level == rival.level and not nested(loser, rival)
    if hides(rival, loser):
        return whole - (_brushed(loser) - _brushed(rival)) if equals else whole
    return _brushed(rival) - _brushed(loser) if equals and hides(loser, rival) else EMPTY


def _brushed(each: SceneObject) -> Mask:
    return each.brushed.inside & (each.mask or EMPTY)


def _near_changes(present: Sequence[SceneObject], before: Scene) -> list[SceneObject]:
    old = {id(each): each for each in before.objects if each.mask is not None}
    new = [each for each in present if old.pop(id(each), None) is None]
    changed = [each.box for each in (*new, *old.values())]
    if not changed:
        return []
    reach = Box.holding(changed)
    return [each for each in present if each.box.meets(reach) or not each.box.area]
