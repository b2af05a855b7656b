"""labelme's JSON files."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import relative_path, write_json
from minsum.formats.images import decode_image, png_bytes, read_image
from minsum.formats.objects import keyholes
from minsum.formats.objects.labelme_shapes import (
    FINISHED,
    NUMBER,
    UNSNAPPED,
    Shape,
    annotations_of,
    fields_for,
    marked_locked,
    mask_of,
    points_of,
)
from minsum.formats.objects.outlined import UNNAMED, Annotated, Imported, Outlined
from minsum.formats.tables import parsing

_MOST_BYTES = 200 << 20  # The image may be inside.
_NEW_FILE: dict[str, Any] = {"version": "5.5.0", "flags": {}, "shapes": [], "imageData": None}


def read_labelme(path: Path) -> dict[str, Any] | None:
    """None if the file is JSON of some other kind."""
    with parsing(path, "annotations", most_bytes=_MOST_BYTES) as text:
        content = json.loads(text)
        if not isinstance(content, dict) or "shapes" not in content:
            return None
        if not isinstance(content["shapes"], list) or not all(isinstance(each, dict) for each in content["shapes"]):
            raise InputError("its shapes are not a list of objects")
        for shape in content["shapes"]:
            points_of(shape)
        return content


def imported(path: Path, content: dict[str, Any], shape: tuple[int, int]) -> Imported:
    """The file's objects, for an image of this shape."""
    require_fitting(shape, path, content)
    return annotations_of(content["shapes"], shape)


def image_path(path: Path, content: dict[str, Any]) -> Path:
    """Where the file says, or else under that name beside it. It may have been written on Windows."""
    named = PureWindowsPath(str(content.get("imagePath") or ""))
    stated = path.parent / named.as_posix()
    return stated if stated.is_file() else path.parent / named.name


def beside(image: Path) -> tuple[Path, dict[str, Any]] | None:
    """The labelme file of an image's name. Where two images share a stem, it is a.png.json and a.jpg.json."""
    for path in (image.with_name(f"{image.name}.json"), image.with_suffix(".json")):
        content = read_labelme(path) if path.is_file() else None
        if content and not _is_for_namesake(path, content, image):
            return path, content
    return None


def _is_for_namesake(path: Path, content: dict[str, Any], image: Path) -> bool:
    named = image_path(path, content)
    return named.is_file() and named.suffix != image.suffix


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
    if None not in stated and [str(each).removesuffix(".0") for each in stated] != [str(width), str(height)]:
        raise InputError(
            f"{path.name} is for an image of {stated[0]} × {stated[1]}, and this one is {width} × {height}."
        )


def write_labelme(path: Path, image: Annotated) -> None:
    """Points, lines and other fields of the image's own file are kept. A file that would not change is left alone."""
    source, original = _own_file(path, image) or (None, _NEW_FILE)
    content = with_objects(original, image) | {"imageHeight": image.shape[0], "imageWidth": image.shape[1]}
    if image.path is None or image.page is not None:  # labelme could not find it otherwise.
        content |= {"imagePath": f"{path.stem}.png", "imageData": base64.b64encode(png_bytes(image.pixels())).decode()}
    else:
        content["imagePath"] = relative_path(image.path, path.parent)
    if not (source == path and content["shapes"] == original["shapes"] and _is_for(path, original, image)):
        write_json(path, content)


def with_objects(original: dict[str, Any], image: Annotated) -> dict[str, Any]:
    """A file's content with these objects in place of its own. Shapes that stay keep their order."""
    others = [shape for shape in original["shapes"] if not mask_of(shape, image.shape)]
    extras = (json.loads(each.extras or "{}") for each in image.objects)
    taken = (shape.get("group_id") for shape in (*extras, *original["shapes"]))
    free_groups = count(1 + max((each for each in taken if isinstance(each, int)), default=0))
    instances = set()
    shapes = []
    for each in image.objects:
        parts = _shapes_of(each)
        group = parts[0].get("group_id") if parts else None
        ungrouped = group is None and len(parts) > 1
        clashing = group is not None and (each.name, str(group)) in instances  # As a change of name can cause.
        if ungrouped or clashing:
            group = next(free_groups)
            parts = [part | {"group_id": group} for part in parts]
        instances.add((each.name, str(group)))
        shapes += parts
    return original | {"shapes": list(_in_order(shapes + others, original["shapes"]))}


def _in_order(shapes: list[Shape], original: list[Shape]) -> Iterator[Shape]:
    """A shape that is new follows the one that it follows now."""
    places = {json.dumps(shape): place for place, shape in enumerate(original)}
    keys = [-1]
    for shape in shapes:
        keys.append(places.get(json.dumps(shape), keys[-1]))
    return (shape for _, shape in sorted(zip(keys[1:], shapes, strict=True), key=lambda pair: pair[0]))


def _shapes_of(each: Outlined) -> list[Shape]:
    if each.source:
        shapes = json.loads(each.source)
        return [
            shape | {"label": each.name} if shape.get("label") or each.name != UNNAMED else shape for shape in shapes
        ]
    marks: Shape = {NUMBER: each.number} | ({UNSNAPPED: True} if each.unsnapped else {})
    parts = each.unsnapped
    if not (parts and keyholes.keeps(parts, each.mask)):
        parts = keyholes.polygons(each.mask)
        marks[FINISHED] = True
    shapes = []
    for part in parts:
        fields = {"group_id": None, "description": "", "flags": {}, **fields_for(each.extras, part)}
        shape = {"label": each.name, "points": part.astype(float).tolist(), **fields, "shape_type": "polygon", **marks}
        if fields.get("shape_type") == "rectangle" and each.mask.area == each.mask.box.area:
            left, top, right, bottom = map(float, each.mask.box)
            shape |= {"points": [[left, top], [right - 1, bottom - 1]], "shape_type": "rectangle"}
        shapes.append(marked_locked(shape, each.locked))
    return shapes


def _own_file(target: Path, image: Annotated) -> tuple[Path, dict[str, Any]] | None:
    """The one that is being replaced, if it is for this image, or else the one that came with the image."""
    for path in filter(None, (target, image.labelme)):
        with suppress(InputError):  # A damaged file has nothing to keep.
            if path.is_file() and (content := read_labelme(path)) and _is_for(path, content, image):
                return path, content
    with suppress(InputError):
        return beside(image.path) if image.path and image.page is None else None
    return None


def _is_for(path: Path, content: dict[str, Any], image: Annotated) -> bool:
    if path == image.labelme:
        return True
    named = image_path(path, content)
    return bool(
        image.path and image.page is None and named.is_file() and image.path.is_file() and named.samefile(image.path)
    )
