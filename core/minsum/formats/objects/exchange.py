"""Reads objects from, and writes them to, any of the formats."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, PngImagePlugin

from minsum.errors import InputError
from minsum.formats.files import replacing
from minsum.formats.images import write_png
from minsum.formats.objects import FORMATS, labelme
from minsum.formats.objects.coco import write_coco
from minsum.formats.objects.imagej import read_rois, write_rois
from minsum.formats.objects.outlined import Annotated, Annotation, Imported
from minsum.formats.points import read_points
from minsum.formats.tables import write_table


def read_objects(path: Path, shape: tuple[int, int]) -> Imported:
    """From ImageJ's or labelme's files, or one from a table of points. `shape` is that of the image they are for."""
    if path.suffix.lower() in (".roi", ".zip"):
        found = read_rois(path, shape)
    elif path.suffix.lower() == ".json" and (content := labelme.read_labelme(path)) is not None:
        found = labelme.imported(path, content, shape)
    else:
        points = read_points(path)
        found = Imported([Annotation([points])] if len(points) >= 3 else [])
    if not found.annotations:
        raise InputError(f"{path.name} holds no polygon of three points or more. {found.note}".strip())
    return found


def require_suffix(kind: str, path: Path) -> None:
    suffix = Path(f"x{FORMATS[kind].ending}").suffix
    if path.suffix.lower() != suffix:
        raise InputError(f"For the format {kind}, {path.name} must end in {suffix}.")


def write_objects(kind: str, path: Path, images: Iterable[Annotated]) -> None:
    """Only the `joint` formats take more than one image."""
    require_suffix(kind, path)
    if kind == "coco":
        write_coco(path, images)
    elif kind == "measurements":
        write_table(path, _measurements(images))
    else:
        (image,) = images
        _WRITERS[kind](path, image)


def _mask(path: Path, image: Annotated) -> None:
    write_png(path, image.labels() > 0)


def _labels(path: Path, image: Annotated) -> None:
    write_png(path, image.labels())


def _classes(path: Path, image: Annotated) -> None:
    """Class ids, with the classes' colours as a palette while they fit one, and their names in a text field."""
    labels = image.class_labels()
    picture = Image.fromarray(labels)
    if labels.dtype == np.uint8:
        palette = np.zeros((256, 3), np.uint8)
        for each in image.classes.values():
            palette[each.id : each.id + 1] = ImageColor.getrgb(each.colour)
        picture.putpalette(palette.tobytes())
    fields = PngImagePlugin.PngInfo()
    fields.add_text("classes", json.dumps({each.id: name for name, each in image.classes.items()}))
    with replacing(path) as file:
        picture.save(file, "PNG", pnginfo=fields, compress_level=2)


def _cutout(path: Path, image: Annotated) -> None:
    """What is cut away is blanked, and not merely hidden."""
    kept = image.labels() > 0
    cut = np.zeros((*image.shape, 4), np.uint8)
    np.copyto(cut[..., :3], np.atleast_3d(image.pixels()), where=kept[..., None])
    np.copyto(cut[..., 3], 255, where=kept)
    write_png(path, cut)


def _measurements(images: Iterable[Annotated]) -> Iterator[tuple[object, ...]]:
    yield "image", "page", "object", "name", "area", "perimeter", "centroid_x", "centroid_y"
    for image in images:
        for each in image.objects:
            area, *others = each.mask.measures
            rounded = (round(value, 3) if area else "" for value in others)
            yield image.name, (image.page or 0) + 1, each.number, each.name, area, *rounded


_WRITERS = {
    "labelme": labelme.write_labelme,
    "imagej": write_rois,
    "mask": _mask,
    "labels": _labels,
    "classes": _classes,
    "cutout": _cutout,
}
