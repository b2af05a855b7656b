"""labelme's JSON files."""

import base64
import json
import math
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import relative_path, write_json
from minsum.formats.images import decode_image, png_bytes, read_image
from minsum.formats.objects.keyholes import polygons
from minsum.formats.objects.outlined import Annotated, Rough
from minsum.formats.tables import parsing

_MOST_BYTES = 200 << 20  # The image may be inside.
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)


def read_labelme(path: Path) -> dict[str, Any] | None:
    """None if the file is JSON of some other kind."""
    with parsing(path, "annotations", most_bytes=_MOST_BYTES) as text:
        content = json.loads(text)
        if not isinstance(content, dict) or "shapes" not in content:
            return None
        if not isinstance(content["shapes"], list) or not all(isinstance(each, dict) for each in content["shapes"]):
            raise InputError("its shapes are not a list of objects")
        for shape in content["shapes"]:
            rough(shape)
        return content


def kind_of(shape: dict[str, Any]) -> str:
    return str(shape.get("shape_type") or "polygon").strip().lower()


def rough(shape: dict[str, Any]) -> Rough | None:
    """None for points, lines and whatever else encloses nothing."""
    kind = kind_of(shape)
    if kind not in ("polygon", "rectangle", "circle"):
        return None
    try:
        points = np.array(shape.get("points"), np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or not (abs(points) < 1e9).all():
        raise InputError(f"the {kind} {str(shape.get('label'))[:40]!r} has points that are not pairs of numbers")
    if len(points) < (3 if kind == "polygon" else 2):
        return None
    if kind == "circle":
        points = points[0] + math.dist(points[0], points[1]) * np.c_[_CIRCLE.real, _CIRCLE.imag]
    elif len(points) == 2:
        points = np.c_[points[[0, 1, 1, 0], 0], points[[0, 0, 1, 1], 1]]
    extras = {name: value for name, value in shape.items() if name not in ("label", "points", "shape_type", "mask")}
    return Rough(points, str(shape.get("label") or ""), extras=json.dumps(extras))


def image_path(path: Path, content: dict[str, Any]) -> Path:
    """Where the file says, or else under that name beside it. It may have been written on Windows."""
    named = PureWindowsPath(str(content.get("imagePath") or ""))
    stated = path.parent / named.as_posix()
    return stated if stated.is_file() else path.parent / named.name


def beside(image: Path) -> tuple[Path, dict[str, Any]] | None:
    """The labelme file of an image's name, unless it is for another image of that name."""
    path = image.with_suffix(".json")
    content = read_labelme(path) if path.is_file() else None
    other = content and (named := image_path(path, content)).is_file() and named.suffix != image.suffix
    return (path, content) if content and not other else None


def embedded_image(path: Path, content: dict[str, Any]) -> Array | None:
    try:
        data = base64.b64decode(content.get("imageData") or "")
    except (TypeError, ValueError) as error:
        raise InputError(f"The image inside {path.name} is damaged.") from error
    return decode_image(data, f"the image inside {path.name}") if data else None


def pixels_of(path: Path, content: dict[str, Any]) -> Array:
    """The file's, since the copy inside may be of lower quality."""
    source = image_path(path, content)
    pixels = None if source.is_file() else embedded_image(path, content)
    pixels = read_image(source) if pixels is None else pixels
    require_fitting(pixels.shape, path, content)
    return pixels


def require_fitting(shape: tuple[int, ...], path: Path, content: dict[str, Any]) -> None:
    stated, (height, width) = (content.get("imageWidth"), content.get("imageHeight")), shape[:2]
    if None not in stated and tuple(map(str, stated)) != (str(width), str(height)):
        raise InputError(
            f"{path.name} is for an image of {stated[0]} × {stated[1]}, and this one is {width} × {height}."
        )


def write_labelme(path: Path, image: Annotated) -> None:
    """The parts of one object share a `group_id`. Points, lines and other fields of the image's own file are kept."""
    inside = image.path is None or image.page is not None  # labelme could not find it otherwise.
    _, original = (image.path and not inside and beside(image.path)) or (None, {"shapes": []})
    extras = [json.loads(each.extras or "{}") for each in image.objects]
    taken = (each.get("group_id") for each in (*extras, *original["shapes"]))
    shapes, first_group = [], max((each for each in taken if isinstance(each, int)), default=0)
    for number, (each, extra) in enumerate(zip(image.objects, extras, strict=True), first_group + 1):
        parts = polygons(each)
        common = {"group_id": None, "description": "", "flags": {}, **extra, "shape_type": "polygon"}
        if len(parts) > 1 and common["group_id"] is None:
            common["group_id"] = number
        shapes += [{"label": each.name, "points": part.astype(float).tolist(), **common} for part in parts]
    content = {
        "version": "5.5.0",
        "flags": {},
        **original,
        "shapes": shapes + [each for each in original["shapes"] if not rough(each)],
        "imagePath": relative_path(image.path, path.parent) if image.path and not inside else f"{path.stem}.png",
        "imageData": base64.b64encode(png_bytes(image.pixels())).decode() if inside else original.get("imageData"),
        "imageHeight": image.shape[0],
        "imageWidth": image.shape[1],
    }
    write_json(path, content)
