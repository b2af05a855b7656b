"""Moving between images, each of which keeps its objects."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from minsum import InputError
from minsum.formats.files import canonical, reading
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import FORMATS, labelme
from minsum.formats.objects.outlined import Annotation, Imported
from minsum.segmentation.annotations import with_annotations
from minsum.segmentation.scene import Scene
from minsum_app.picture import Picture
from minsum_app.sheets.classes import dressed
from minsum_app.sheets.document import Document, Sheet
from minsum_app.sheets.planes import on_planes

_EXPORT = re.compile(rf"(.*?)(?:-page\d+)?(?:{'|'.join(re.escape(each.ending) for each in FORMATS.values())})")


class Opened(NamedTuple):
    document: Document
    note: str = ""  # Names whatever was left out.


def natural_order(path: Path) -> list[object]:
    """cell2 comes before cell10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def images_in(folder: Path) -> list[Path]:
    """Without hidden files, and without what MinSum exported from the others."""
    with reading(folder):
        images = [
            each for each in folder.resolve().iterdir() if each.suffix.lower() in SUFFIXES and each.name[0] != "."
        ]
    stems = {name for each in images for name in (each.stem, each.name)}
    own = (each for each in images if not ((export := _EXPORT.fullmatch(each.name)) and export[1] in stems))
    return sorted(own, key=natural_order)


def picture_after(picture: Picture) -> Picture | None:
    """The next page of its file, or else the next image of its folder."""
    if not picture.path:
        return None
    if picture.page + 1 < picture.pages:
        return Picture.of_file(picture.path, picture.page + 1)
    later = (each for each in images_in(picture.path.parent) if natural_order(each) > natural_order(picture.path))
    return next(map(Picture.of_file, later), None)


def with_image(document: Document, path: Path, page: int = 0) -> Document:
    """It is read afresh, in case it has changed."""
    document = on_planes(document)
    known = document.known((canonical(path), page))
    if known:
        return document.showing(replace(known, picture=known.picture.at(path))).numbered_apart()
    picture = Picture.of_file(path, page)
    return document.showing(
        Sheet(picture, untouched=True, calibration=document.calibration_for(picture))
    ).numbered_apart()


def with_own_annotations(document: Document) -> Opened:
    """As in labelme, the annotations of an image's name come with it, unless it has been worked on."""
    picture = document.picture
    found = labelme.beside(picture.path) if picture.path and picture.pages == 1 and not document.is_work else None
    return _with_labelme(document, *found) if found else Opened(document)


def with_annotated_image(document: Document, path: Path) -> Opened | None:
    """The image that a labelme file is for, with its objects. None if the file has no image."""
    content = labelme.read_labelme(path)
    if content and (source := labelme.image_path(path, content)).is_file():
        return _with_labelme(with_image(document, source), path, content)
    if content and (pixels := labelme.embedded_image(path, content)) is not None:
        return _with_labelme(document.showing(Sheet(Picture.of_pixels(path.stem, pixels))), path, content)
    return None


def _with_labelme(document: Document, path: Path, content: dict[str, Any]) -> Opened:
    """The file's objects take the place of untouched ones, and join any others."""
    imported = labelme.imported(path, content, document.picture.shape)
    note = imported.note and f"{imported.note} A labelme export keeps them."
    scene = document.scene if document.is_work else Scene()
    added = _with_annotations(replace(document, scene=scene), list(imported.annotations))
    return Opened(replace(added, untouched=document.untouched, labelme=canonical(path)), note)


def with_imported(document: Document, imported: Imported) -> Opened:
    """In a stack, each object goes to its own page."""
    picture, pages = document.picture, defaultdict(list)
    for each in imported.annotations:
        pages[picture.page if each.page is None or picture.pages == 1 else each.page].append(each)
    if max(pages) >= picture.pages:
        raise InputError(
            f"Some of these polygons are for page {max(pages) + 1}, and {picture.name} has {picture.pages}."
        )
    for page in sorted(pages, key=lambda page: (page == picture.page, -page)):
        blank = Sheet(picture.on_page(page), calibration=document.calibration)
        document = _with_annotations(
            document.showing(document.known(blank.picture.key) or blank).numbered_apart(), pages[page]
        )
    return Opened(document.numbered_apart(), imported.note)


def _with_annotations(document: Document, annotations: list[Annotation]) -> Document:
    """They take their classes' colours, unless their file gives its own."""
    before = len(document.scene.objects)
    document = document.with_scene(with_annotations(document.scene, annotations))
    document = document.listing(document)
    added = (
        replace(
            each, settings=replace(document.settings, channels=each.settings.channels or document.settings.channels)
        )
        for each in document.scene.objects[before:]
    )
    coloured = any(each.colour for each in annotations)
    return document.with_objects(*(each if coloured else dressed(document, each) for each in added))


def every_sheet(document: Document) -> tuple[list[Sheet], str]:
    """Those of the project and the folder's other images with a labelme file; and a note of any that is damaged."""
    sheets = [*(refreshed(sheet, document) for sheet in document.others), document.sheet]
    here, seen = document.picture.path, {sheet.picture.path for sheet in sheets}
    errors = []
    for image in images_in(here.parent) if here and here.parent.is_dir() else ():
        try:
            if image not in seen and (found := labelme.beside(image)):
                height, width = (found[1].get(side) for side in ("imageHeight", "imageWidth"))
                stated = isinstance(height, int) and isinstance(width, int)  # Which saves decoding it.
                picture = Picture(image.name, (height or 0, width or 0), image) if stated else Picture.of_file(image)
                sheets.append(_sheet_of(picture, *found, document))
        except InputError as error:
            errors.append(str(error))
    note = f"Passed over {len(errors)} of the folder's images. {errors[0]}" if errors else ""
    return sorted(sheets, key=sheet_order), note


def refreshed(sheet: Sheet, document: Document) -> Sheet:
    """An untouched sheet as its labelme file has it now, since another program may have changed that."""
    with suppress(InputError):
        if sheet.labelme and not sheet.is_work and (content := labelme.read_labelme(sheet.labelme)):
            return _sheet_of(sheet.picture, sheet.labelme, content, document)
    return sheet


def _sheet_of(picture: Picture, path: Path, content: dict[str, Any], document: Document) -> Sheet:
    return _with_labelme(Document(picture, untouched=True, classes=document.classes), path, content).document.sheet


def sheet_order(sheet: Sheet) -> tuple[list[object], int]:
    return natural_order(Path(sheet.picture.name)), sheet.picture.page


def relocated(document: Document, path: Path) -> Document:
    """The missing image on screen is at `path`, and other missing ones may be beside it."""
    picture = document.picture.at(path)
    if not (
        Picture(picture.name, picture.shape, picture.path) if picture.flat else picture
    ).planes.size or document.known(picture.key):
        raise InputError(f"{path.name} has objects of its own already.")

    def found(sheet: Sheet) -> Sheet:
        beside = path if sheet.picture.path == document.picture.path else path.with_name(sheet.picture.name)
        free = not document.known((canonical(beside), sheet.picture.page))
        return (
            replace(sheet, picture=sheet.picture.at(beside))
            if sheet.picture.missing and beside.is_file() and free
            else sheet
        )

    return on_planes(replace(document, picture=picture, others=tuple(map(found, document.others))))
