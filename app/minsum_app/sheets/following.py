"""Carries a sheet's objects through the other pages of its stack."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import minsum
from minsum.geometry.masks import EMPTY, Mask
from minsum.segmentation.prompts import Marks
from minsum.segmentation.scene import Given, Scene, SceneObject
from minsum.segmentation.stacking import stacked
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document, Sheet

AXIS_NAMES = {"frame": "frame", "slice": "slice", "series": "page"}
_TAKEN = "met another object of its number"


class Step(NamedTuple):
    """What following gave for one page."""

    picture: Picture
    objects: Sequence[SceneObject]
    stops: Mapping[int, str]  # Why each of these did not reach it.
    stale: Sequence[int]  # Objects that an earlier run left here, beyond where they now stop.


def pages_ahead(picture: Picture, axis: str, way: int) -> list[int]:
    pages = picture.stack.pages_along(axis, picture.page)[::way]
    return pages[pages.index(picture.page) + 1 :]


def follow(document: Document, ids: Sequence[int], axis: str, way: int, cancel: minsum.Cancel | None) -> Iterator[Step]:
    """From the sheet on screen. Where the user has drawn or corrected an object, it goes on from that."""
    from minsum.segmentation.following.follower import Follower

    start = document.picture
    scene = (
        minsum.Session(start.photo, cancel=cancel).solve(document.scene) if document.scene.pending else document.scene
    )
    shown = stacked(scene).masks
    by_channels: dict[tuple[int, ...], dict[int, Mask]] = defaultdict(dict)
    for id in filter(shown.get, ids):
        by_channels[scene[id].settings.channels][id] = shown[id]
    # A time-lapse is often saved as slices, and then has an interval.
    in_depth = axis == "slice" and ("frame" in start.stack.axes or not document.scale.interval)
    followers = {
        channels: Follower(start.through(channels), masks, in_depth) for channels, masks in by_channels.items()
    }

    stopped: list[int] = []
    for page in pages_ahead(start, axis, way):
        followers = {channels: each for channels, each in followers.items() if each.masks}
        if not followers and not stopped:
            return
        picture = start.on_page(page)
        present = (document.known(picture.key) or Sheet(picture)).scene
        objects, stops = [], dict[int, str]()
        for channels, follower in followers.items():
            stops |= follower.advance(picture.through(channels), cancel)
            for id, mask in follower.masks.items():
                if _is_free(present, id):
                    objects.append(_carried(scene[id], mask, way))
                elif (own := present[id].mask or EMPTY).overlaps(mask):
                    follower.take_up({id: own})
                else:
                    follower.drop(id)
                    stops[id] = _TAKEN
        stopped = [id for id in (*stopped, *stops) if id in present and present[id].followed == way]
        yield Step(picture, objects, stops, stopped)


def with_step(document: Document, step: Step) -> Document:
    sheet = document.known(step.picture.key) or Sheet(step.picture, calibration=document.calibration_for(step.picture))
    objects = [each for each in step.objects if _is_free(sheet.scene, each.id)]
    scene = sheet.scene.without(id for id in step.stale if _is_free(sheet.scene, id)).with_objects(*objects)
    return document if scene == sheet.scene else document.with_sheet(sheet.with_scene(scene))


def describe_stops(step: Step, axis: str) -> list[str]:
    at = getattr(step.picture.stack.place_of(step.picture.page), axis) + 1
    wording = {"was lost": "ended"} if axis == "slice" else {}
    return [
        f"Object {id} {wording.get(why, why)} at {AXIS_NAMES[axis]} {at}." for id, why in sorted(step.stops.items())
    ]


def _is_free(scene: Scene, id: int) -> bool:
    """Only what was itself followed is ever replaced."""
    return id not in scene or (bool(scene[id].followed) and not scene[id].locked)


def _carried(source: SceneObject, mask: Mask, way: int) -> SceneObject:
    bare = replace(source, polygons=(), given=Given(mask), prompt=None, strokes=(), marks=Marks(), remnant=EMPTY)
    return replace(bare, mask=mask, area=None, convex=False, snapped=True, locked=False, source="", followed=way)
