"""Moving between images, each of which keeps its objects."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from minsum import InputError
from minsum.formats.files import canonical, reading
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import FORMATS, labelme
from minsum.formats.objects.outlined import Rough
from minsum_app.picture import Picture
from minsum_app.workspaces.segment.document import Document, Sheet

_Sheet = TypeVar("_Sheet", bound=Sheet)
_EXPORT = re.compile(rf"(.*?)(?:-page\d+)?(?:{'|'.join(re.escape(each.ending) for each in FORMATS.values())})")


def natural_order(path: Path) -> list[object]:
    """cell2 comes before cell10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def images_in(folder: Path) -> list[Path]:
    """Without hidden files, and without what MinSum exported from the others."""
    with reading(folder):
        images = [
            each for each in folder.resolve().iterdir() if each.suffix.lower() in SUFFIXES and each.name[0] != "."
        ]
    stems = {each.stem for each in images}
    own = (each for each in images if not ((export := _EXPORT.fullmatch(each.name)) and export[1] in stems))
    return sorted(own, key=natural_order)


def with_image(document: Document, path: Path, page: int = 0) -> Document:
    """It is read afresh, in case it has changed."""
    known = document.known((canonical(path), page))
    return document.showing(
        replace(known, picture=known.picture.at(path)) if known else Sheet(Picture.of_file(path, page), given=True)
    )


def with_annotations(sheet: _Sheet, path: Path, content: dict[str, Any]) -> _Sheet:
    labelme.require_fitting(sheet.picture.shape, path, content)
    return sheet.with_polygons(filter(None, map(labelme.rough, content["shapes"])), given=sheet.given)


def with_annotated_image(document: Document, path: Path) -> Document | None:
    """The image that a labelme file is for, with its polygons. None if the file has no image."""
    content = labelme.read_labelme(path)
    if content and (source := labelme.image_path(path, content)).is_file():
        shown = with_image(document, source)
        return with_annotations(replace(shown, shapes=()) if not shown.is_work else shown, path, content)
    if content and (pixels := labelme.embedded_image(path, content)) is not None:
        return with_annotations(document.showing(Sheet(Picture.of_pixels(path.stem, pixels))), path, content)
    return None


def with_polygons(document: Document, polygons: list[Rough]) -> Document:
    """In a stack, each goes to its own page."""
    picture, pages = document.picture, defaultdict(list)
    for each in polygons:
        pages[picture.page if each.page is None or picture.pages == 1 else each.page].append(each)
    if max(pages) >= picture.pages:
        raise InputError(
            f"Some of these polygons are for page {max(pages) + 1}, and {picture.name} has {picture.pages}."
        )
    for page in sorted(pages, key=lambda page: (page == picture.page, -page)):
        blank = Sheet(
            picture if page == picture.page else Picture(picture.name, picture.shape, picture.path, page, picture.pages)
        )
        document = document.showing(document.known(blank.picture.key) or blank).with_polygons(pages[page])
    return document


def sheets_with_objects(document: Document) -> list[Sheet]:
    """Those of the project, and the folder's other images that have a labelme file."""
    sheets, here = list(document.sheets), document.picture.path
    seen = {sheet.picture.path for sheet in sheets}
    for image in images_in(here.parent) if here and here.parent.is_dir() else ():
        if image not in seen and (annotations := labelme.beside(image)):
            height, width = (annotations[1].get(side) for side in ("imageHeight", "imageWidth"))
            stated = isinstance(height, int) and isinstance(width, int)  # Which saves decoding it twice.
            picture = Picture(image.name, (height or 0, width or 0), image) if stated else Picture.of_file(image)
            sheets.append(with_annotations(Sheet(picture), *annotations))
    return sorted((sheet for sheet in sheets if sheet.shapes), key=sheet_order)


def sheet_order(sheet: Sheet) -> tuple[list[object], int]:
    return natural_order(Path(sheet.picture.name)), sheet.picture.page


def relocated(document: Document, path: Path) -> Document:
    """The missing image on screen is at `path`, and other missing ones may be beside it."""
    picture = document.picture.at(path)
    if not picture.pixels.size or document.known(picture.key):
        raise InputError(f"{path.name} has objects of its own already.")

    def found(sheet: Sheet) -> Sheet:
        beside = path if sheet.picture.path == document.picture.path else path.with_name(sheet.picture.name)
        free = not document.known((canonical(beside), sheet.picture.page))
        return (
            replace(sheet, picture=sheet.picture.at(beside))
            if sheet.picture.missing and beside.is_file() and free
            else sheet
        )

    return replace(document, picture=picture, others=tuple(map(found, document.others)))
