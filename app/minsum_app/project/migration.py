"""Brings the header of an older project up to the present version."""

import json
import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from minsum.geometry.boxes import Box
from minsum.geometry.polygons import Point
from minsum.segmentation.annotations import with_classes
from minsum.segmentation.prompts import Polygon, Settings, Stroke
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import nested

VERSION = 2
_STROKE_REACH = 70  # Pixels, or a third of a large object: how far off a stroke could change its mask.


@dataclass(frozen=True)
class _SharedStroke:
    """In version 1 strokes belonged to the image, and a stroke on the background held for every object."""

    owner: int | None
    points: tuple[Point, ...]
    radius: float


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """Raises LookupError, TypeError or ValueError if it is damaged."""
    if header["version"] >= 2:
        return header
    steps = {"segment": _segment_document, "match": _match_document}
    documents = msgspec.convert(header["documents"], dict[str, Any])
    return header | {"documents": {name: steps[name](old) if name in steps else old for name, old in documents.items()}}


def _match_document(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 allowed sizes from 1 / scale to scale."""
    old = msgspec.convert(old, dict[str, Any])
    options = msgspec.convert(old.get("options", {}), dict[str, Any])
    scale = msgspec.convert(options.get("scale", 1.0), Annotated[float, msgspec.Meta(gt=0)])
    return old | {"options": options | {"sizes": (1 / scale, scale)}}


def _segment_document(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held no masks, so every object is left pending. Its one set of settings goes to each object."""
    old = msgspec.convert(old, dict[str, Any])
    settings = msgspec.convert(old.get("settings", {}), Settings)
    *others, shown = sheets = [_sheet(each, settings) for each in (*old.get("others", ()), old)]
    names = (each["name"] for sheet in sheets for each in sheet["scene"]["objects"])
    shared = msgspec.to_builtins({"settings": settings, "classes": with_classes({}, names)})
    return {**shown, **shared, "others": others}


def _sheet(old: dict[str, Any], settings: Settings) -> dict[str, Any]:
    old = msgspec.convert(old, dict[str, Any])
    shapes = msgspec.convert(old.get("shapes", ()), list[dict[str, Any]])
    objects = [_object(id, shape, settings) for id, shape in enumerate(shapes, 1)]
    strokes = msgspec.convert(old.get("strokes", ()), list[_SharedStroke])
    for shared in strokes:
        _hand_out(shared, objects)
    scene = msgspec.to_builtins(Scene().with_objects(*_instances(objects)))
    untouched = old.get("given", False) and not strokes
    return {"picture": old["picture"], "scene": scene, "draft": old.get("draft", ()), "untouched": untouched}


def _object(id: int, shape: dict[str, Any], settings: Settings) -> SceneObject:
    polygon = msgspec.convert(shape, Polygon)
    own = msgspec.to_builtins({"id": id, "polygons": [polygon], "settings": settings})
    return msgspec.convert(shape | own, SceneObject)


def _instances(objects: list[SceneObject]) -> list[SceneObject]:
    """Version 1 made an object of each shape in a labelme group. Those with priors of their own stay apart."""
    instances: dict[object, SceneObject] = {}
    for each in objects:
        group = msgspec.convert(json.loads(each.extras or "{}"), dict[str, Any]).get("group_id")
        key = each.id if group is None or each.area or each.convex else (each.name, str(group), each.snapped)
        first = instances.setdefault(key, each)
        if first is not each:
            strokes = tuple(dict.fromkeys(first.strokes + each.strokes))
            instances[key] = replace(first, polygons=first.polygons + each.polygons, strokes=strokes)
    return list(instances.values())


def _hand_out(shared: _SharedStroke, objects: list[SceneObject]) -> None:
    """A background stroke goes to each object near it. An object's own also erases what it paints over in others."""
    erasing = msgspec.convert({"points": shared.points, "radius": shared.radius, "inside": False}, Stroke)
    if shared.owner is None:
        takers = [place for place, each in enumerate(objects) if _reach(each).meets(erasing.box)]
        by_distance = sorted(range(len(objects)), key=lambda place: math.dist(objects[place].box[:2], erasing.box[:2]))
        given = dict.fromkeys(takers or by_distance[:1], erasing)
    else:
        owner = objects[shared.owner]
        given = {
            place: erasing
            for place, each in enumerate(objects)
            if any(stroke.inside and stroke.box.meets(erasing.box) for stroke in each.strokes)
            and not nested(each, owner)
        }
        given[shared.owner] = replace(erasing, inside=True)
    for place, stroke in given.items():
        objects[place] = replace(objects[place], strokes=(*objects[place].strokes, stroke))


def _reach(each: SceneObject) -> Box:
    box = Box.holding([each.box, *(stroke.box for stroke in each.strokes if stroke.inside)])
    return box.grown(max(_STROKE_REACH, max(box.shape) / 3))
