"""Moving between images, each of which keeps its objects."""

import re
from dataclasses import replace
from pathlib import Path

from minsum import InputError
from minsum.formats.files import reading
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import FORMATS, labelme
from minsum_app.picture import Picture
from minsum_app.workspaces.segment.document import Document, Sheet

_EXPORTS = tuple(each.ending for each in FORMATS.values())


def natural_order(path: Path) -> list[object]:
    """cell2 comes before cell10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def images_in(folder: Path) -> list[Path]:
    """Without hidden files and MinSum's own exports."""
    with reading(folder):
        named = (each for each in folder.absolute().iterdir() if each.suffix.lower() in SUFFIXES)
        return sorted(
            (each for each in named if each.name[0] != "." and not each.name.endswith(_EXPORTS)), key=natural_order
        )


def with_image(document: Document, path: Path, page: int = 0) -> Document:
    return document.showing(document.known((path.absolute(), page)) or Sheet(Picture.of_file(path, page)))


def with_annotations(document: Document, path: Path) -> Document:
    """The polygons of a labelme file, on the image on screen."""
    content = labelme.read_labelme(path)
    if content is None:
        return document
    labelme.require_fitting(document.picture.shape, path, content)
    return document.with_polygons(filter(None, map(labelme.rough, content["shapes"])), given=not document.shapes)


def with_annotated_image(document: Document, path: Path) -> Document | None:
    """The image that a labelme file is for, with its polygons. None if the file has no image."""
    content = labelme.read_labelme(path)
    if content and (source := labelme.image_path(path, content)).is_file():
        shown = with_image(document, source)
        return with_annotations(replace(shown, shapes=()) if shown.given else shown, path)
    if content and (pixels := labelme.embedded_image(path, content)) is not None:
        return with_annotations(document.showing(Sheet(Picture.of_pixels(path.stem, pixels))), path)
    return None


def relocated(document: Document, path: Path) -> Document:
    """The missing image on screen is at `path`, and other missing ones may be beside it."""
    picture = document.picture.at(path)
    if not picture.pixels.size or document.known(picture.key):
        raise InputError(f"{path.name} has objects of its own already.")

    def found(sheet: Sheet) -> Sheet:
        beside = path if sheet.picture.path == document.picture.path else path.with_name(sheet.picture.name)
        free = not document.known((beside.absolute(), sheet.picture.page))
        return (
            replace(sheet, picture=sheet.picture.at(beside))
            if sheet.picture.missing and beside.is_file() and free
            else sheet
        )

    return replace(document, picture=picture, others=tuple(map(found, document.others)))
