"""labelme's shapes: which of them form an object, and the pixels that labelme gives them."""

import base64
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.images import decode_image
from minsum.formats.objects.outlined import Annotation, Imported
from minsum.geometry.boxes import Box
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import spans_area

Shape = dict[str, Any]
FINISHED, UNSNAPPED, LOCKED = "minsum_finished", "minsum_unsnapped", "locked"  # Fields of a shape.
NUMBER = "minsum_number"
_LEAST_POINTS = {"polygon": 3, "oriented_rectangle": 4, "rectangle": 2, "circle": 2, "mask": 2}
_OWN_FIELDS = ("label", "points", "shape_type", "mask", FINISHED, UNSNAPPED, NUMBER)
_PARTS = "minsum_parts"  # In `extras`, where a group's shapes differ: each one's centroid and fields.
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)
_FARTHEST = 1e6


def kind_of(shape: Shape) -> str:
    return str(shape.get("shape_type") or "polygon").strip().lower()


def points_of(shape: Shape) -> Array | None:
    """None for points, lines and whatever else has no inside."""
    kind = kind_of(shape)
    if kind not in _LEAST_POINTS:
        return None
    try:
        points = np.array(shape.get("points"), np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.array([np.nan])
    if points.size and (points.shape[1:] != (2,) or not (abs(points) < _FARTHEST).all()):
        raise InputError(f"{_described(shape)} has points that are not pairs of numbers")
    return points if len(points) >= _LEAST_POINTS[kind] else None


def mask_of(shape: Shape, size: tuple[int, int]) -> Mask:
    """Within an image of this (height, width)."""
    points, kind = points_of(shape), kind_of(shape)
    if points is None:
        return EMPTY
    if kind == "mask":
        return _embedded_mask(shape, points).cropped(Box.of_shape(size))
    if kind == "circle":
        radius = math.dist(points[0], points[1])
        return _drawn("ellipse", points[0] + np.array([[-radius], [radius]]), size)
    if kind == "rectangle" and len(points) == 2:
        return _drawn("rectangle", np.sort(points, axis=0), size)
    return polygon_mask(points, size)


def polygon_mask(points: Array, size: tuple[int, int]) -> Mask:
    return _drawn("polygon", points, size)


def annotations_of(shapes: Sequence[Shape], size: tuple[int, int]) -> Imported:
    """Shapes with the same label and `group_id` are one object, as they are one instance to labelme."""
    instances = defaultdict[object, list[tuple[Shape, Mask]]](list)
    left_out = []
    for place, shape in enumerate(shapes):
        if mask := mask_of(shape, size):
            grouped = shape.get("group_id") is not None
            instances[(str(shape.get("label")), str(shape["group_id"])) if grouped else place].append((shape, mask))
        else:
            left_out.append(_described(shape))
    return Imported([_annotation(parts) for parts in instances.values()], left_out)


def _annotation(parts: Sequence[tuple[Shape, Mask]]) -> Annotation:
    shapes = [shape for shape, _ in parts]
    kinds = set(map(kind_of, shapes))
    polygons = [] if "mask" in kinds else [polygon for polygon in map(_polygon, shapes) if spans_area(polygon)]
    extras, *others = own = [
        {name: value for name, value in each.items() if name not in _OWN_FIELDS} for each in shapes
    ]
    if any(each != extras for each in others):
        extras = extras | {_PARTS: [[*mask.measures[2:], fields] for (_, mask), fields in zip(parts, own, strict=True)]}
    if len(shapes) == 1 and kinds == {"rectangle"}:
        extras["shape_type"] = "rectangle"  # To be written as one for as long as it is one.
    number = shapes[0].get(NUMBER)
    return Annotation(
        polygons,
        Mask.union(mask for _, mask in parts),
        str(shapes[0].get("label") or ""),
        finished=not polygons or any(shape.get(FINISHED) for shape in shapes),
        snapped=not any(shape.get(UNSNAPPED) for shape in shapes),
        locked=any(map(_is_locked, shapes)),
        boxed="polygon" not in kinds,
        extras=json.dumps(extras),
        source=json.dumps(shapes),
        number=number if type(number) is int and 0 < number < 1 << 15 else None,
    )


def fields_for(extras: str, polygon: Array) -> Shape:
    """labelme's other fields for one part of an object: those of the shape that was nearest to it."""
    fields: Shape = json.loads(extras or "{}")
    parts = fields.pop(_PARTS, None)
    if not parts:
        return fields
    *_, nearest = min(parts, key=lambda part: math.dist(part[:2], polygon.mean(axis=0)))
    return marked_locked(nearest, False) | {"group_id": fields.get("group_id")}


def marked_locked(shape: Shape, locked: bool) -> Shape:
    if _is_locked(shape) == locked:
        return shape
    marked = {name: value for name, value in shape.items() if name != LOCKED}
    if isinstance(marked.get("flags"), dict):
        marked["flags"] = {name: value for name, value in marked["flags"].items() if name != LOCKED}
    return marked | {LOCKED: True} if locked else marked


def _is_locked(shape: Shape) -> bool:
    flags = shape.get("flags")
    return bool(shape.get(LOCKED) or (isinstance(flags, dict) and flags.get(LOCKED)))


def _polygon(shape: Shape) -> Array:
    points = np.array(shape["points"], np.float64)
    if kind_of(shape) == "circle":
        return np.asarray(points[0] + math.dist(points[0], points[1]) * np.c_[_CIRCLE.real, _CIRCLE.imag])
    return np.c_[points[[0, 1, 1, 0], 0], points[[0, 0, 1, 1], 1]] if len(points) == 2 else points


def _drawn(figure: str, points: Array, size: tuple[int, int]) -> Mask:
    """Pillow cuts coordinates to whole numbers, so a box of the image gets the pixels that the whole would."""
    box = Box.round(points).grown(1) & Box.of_shape(size)
    if not box.area:
        return EMPTY
    sheet = Image.new("1", box.shape[::-1])
    getattr(ImageDraw.Draw(sheet), figure)((np.trunc(points) - box.origin).ravel().tolist(), fill=1, outline=1)
    return Mask.of(np.asarray(sheet), box.origin)


def _embedded_mask(shape: Shape, corners: Array) -> Mask:
    try:
        pixels = decode_image(base64.b64decode(shape.get("mask") or ""), _described(shape), backdrop="black")
    except (TypeError, ValueError) as error:
        raise InputError(f"The pixels of {_described(shape)} are damaged.") from error
    return Mask.of(np.atleast_3d(pixels).max(axis=2) > 0, corners.min(axis=0).round().astype(int).tolist())


def _described(shape: Shape) -> str:
    return f"the {kind_of(shape)[:40]} {str(shape.get('label'))[:40]!r}"
