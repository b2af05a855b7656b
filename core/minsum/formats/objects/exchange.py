"""Reads polygons from, and writes objects to, any of the formats."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from minsum.errors import InputError
from minsum.formats.images import write_png
from minsum.formats.objects import FORMATS
from minsum.formats.objects.coco import write_coco
from minsum.formats.objects.imagej import read_rois, write_rois
from minsum.formats.objects.labelme import read_labelme, require_fitting, rough, write_labelme
from minsum.formats.objects.outlined import Annotated, Rough, measure
from minsum.formats.points import read_points
from minsum.formats.tables import write_table


def read_polygons(path: Path, shape: tuple[int, int] | None = None) -> list[Rough]:
    """From ImageJ's or labelme's files, or one from a table of points. `shape` is that of the image they are for."""
    if path.suffix.lower() in (".roi", ".zip"):
        found = read_rois(path)
    elif path.suffix.lower() == ".json" and (content := read_labelme(path)) is not None:
        if shape:
            require_fitting(shape, path, content)
        found = list(filter(None, map(rough, content["shapes"])))
    else:
        found = [Rough(points) for points in [read_points(path)] if len(points) >= 3]
    if not found:
        raise InputError(f"{path.name} holds no polygon of three points or more.")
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
        {"labelme": write_labelme, "imagej": write_rois, "mask": _mask, "labels": _labels, "cutout": _cutout}[kind](
            path, image
        )


def _mask(path: Path, image: Annotated) -> None:
    write_png(path, image.labels() > 0)


def _labels(path: Path, image: Annotated) -> None:
    write_png(path, image.labels())


def _cutout(path: Path, image: Annotated) -> None:
    """What is cut away is blanked, and not merely hidden."""
    pixels, cut = np.atleast_3d(image.pixels()), np.zeros((*image.shape, 4), np.uint8)
    for each in image.objects:
        np.copyto(cut[each.box][..., :3], pixels[each.box], where=each.mask[..., None])
        np.copyto(cut[each.box][..., 3], 255, where=each.mask)
    write_png(path, cut)


def _measurements(images: Iterable[Annotated]) -> Iterator[tuple[object, ...]]:
    yield "image", "page", "object", "name", "area", "perimeter", "centroid_x", "centroid_y"
    for image in images:
        for number, each in enumerate(image.objects, 1):
            area, *others = measure(each.loops)
            rounded = (round(value, 3) if area else "" for value in others)
            yield image.name, (image.page or 0) + 1, number, each.name, area, *rounded
