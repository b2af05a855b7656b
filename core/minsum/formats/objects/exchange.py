"""Reads objects from, and writes them to, any of the formats."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, PngImagePlugin

from minsum.errors import InputError
from minsum.formats.files import replacing
from minsum.formats.images import write_png
from minsum.formats.objects import FORMATS, labelme
from minsum.formats.objects.coco import write_coco
from minsum.formats.objects.imagej import read_rois, write_rois
from minsum.formats.objects.measurements import table_of
from minsum.formats.objects.outlined import Annotated, Annotation, Imported
from minsum.formats.points import read_points
from minsum.formats.stacks import Stack
from minsum.formats.tables import write_table


def read_objects(path: Path, shape: tuple[int, int], stack: Stack | None = None, page: int = 0) -> Imported:
    """From ImageJ's or labelme's files, or one from a table of points. The rest describe the image on screen."""
    if path.suffix.lower() in (".roi", ".zip"):
        found = read_rois(path, shape, stack or Stack(), page)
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
    """Only the `joint` formats take several images, and those for a `whole_stack` several pages, in order."""
    require_suffix(kind, path)
    if kind == "coco":
        write_coco(path, images)
    elif kind == "measurements":
        write_table(path, table_of(images))
    elif kind == "imagej":
        write_rois(path, images)
    elif kind == "stack":
        _label_stack(path, list(images))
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


def _label_stack(path: Path, pages: Sequence[Annotated]) -> None:
    """An ImageJ hyperstack with the source's slices, frames and calibration. Pages with no objects are blank."""
    import tifffile

    stack, shape = pages[0].stack, pages[0].shape
    if any(each.shape != shape for each in pages):
        raise InputError("The pages differ in size, so they cannot be one stack of labels.")
    by_page, blank = {each.page or 0: each for each in pages}, np.zeros(shape, np.uint16)
    planes = (by_page[page].labels().astype(np.uint16) if page in by_page else blank for page in range(stack.pages))
    scale, slices = stack.calibration, stack.pages if stack.axes == ["series"] else stack.counts.slice
    fields = {"unit": "um" if scale.width else "", "spacing": scale.depth, "finterval": scale.interval}
    with replacing(path) as file:
        tifffile.imwrite(
            file,
            planes,
            shape=(stack.pages // slices, slices, *shape),
            dtype=np.uint16,
            imagej=True,
            compression="zlib",
            resolution=(1 / (scale.width or 1), 1 / (scale.height or 1)),
            metadata={"axes": "TZYX", **{name: value for name, value in fields.items() if value}},
        )


_WRITERS = {"labelme": labelme.write_labelme, "mask": _mask, "labels": _labels, "classes": _classes, "cutout": _cutout}
