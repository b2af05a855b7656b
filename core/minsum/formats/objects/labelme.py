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


def rough(shape: dict[str, Any]) -> Rough | None:
    """None for points, lines and whatever else encloses nothing."""
    kind = shape.get("shape_type") or "polygon"
    if kind not in ("polygon", "rectangle", "circle"):
        return None
    try:
        points = np.array(shape.get("points"), np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or len(points) < (3 if kind == "polygon" else 2) or not (abs(points) < 1e9).all():
        raise InputError(
            f"the {kind} {str(shape.get('label'))[:40]!r} has too few points, or ones that are not numbers"
        )
    if kind == "circle":
        points = points[0] + math.dist(points[0], points[1]) * np.c_[_CIRCLE.real, _CIRCLE.imag]
    elif len(points) == 2:
        points = np.c_[points[[0, 1, 1, 0], 0], points[[0, 0, 1, 1], 1]]
    return Rough(points, str(shape.get("label") or ""))


def image_path(path: Path, content: dict[str, Any]) -> Path:
    """Where the file says, or else under that name beside it. It may have been written on Windows."""
    named = PureWindowsPath(str(content.get("imagePath") or ""))
    stated = path.parent / named.as_posix()
    return stated if stated.is_file() else path.parent / named.name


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
    if None not in stated and stated != (width, height):
        raise InputError(
            f"{path.name} is for an image of {stated[0]} × {stated[1]}, and this one is {width} × {height}."
        )


def write_labelme(path: Path, image: Annotated) -> None:
    """The parts of one object share a `group_id`. An image with no file of its own goes inside."""
    shapes = []
    for number, each in enumerate(image.objects, 1):
        parts = polygons(each)
        common: dict[str, object] = {
            "group_id": number if len(parts) > 1 else None,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
        }
        shapes += [{"label": each.name, "points": part.astype(float).tolist(), **common} for part in parts]
    inside = image.path is None or image.page is not None
    content: dict[str, object] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": relative_path(image.path, path.parent) if image.path else f"{path.stem}.png",
        "imageData": base64.b64encode(png_bytes(image.pixels())).decode() if inside else None,
        "imageHeight": image.shape[0],
        "imageWidth": image.shape[1],
    }
    write_json(path, content)
