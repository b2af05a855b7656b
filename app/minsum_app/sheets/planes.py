"""Projects once counted each channel of a stack as a page. This puts their objects on the right planes."""

from contextlib import suppress
from dataclasses import replace

from minsum import InputError
from minsum.formats.images import page_of_sheet, stack_of
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document, Sheet


def on_planes(document: Document) -> Document:
    """The objects of one plane's channels come together, each guided by its own. A missing file's must wait."""
    if not any(sheet.picture.flat for sheet in document.sheets):
        return document
    planes: dict[object, Sheet] = {}
    moved = [_on_plane(sheet) for sheet in document.sheets]
    for sheet in moved:
        key = sheet.picture.key
        planes[key] = _joined(planes[key], sheet) if key in planes else sheet
    shown = planes.pop(moved[-1].picture.key)
    return replace(document.only_showing(shown), others=tuple(planes.values()))


def _on_plane(sheet: Sheet) -> Sheet:
    old = sheet.picture
    with suppress(InputError):
        if old.flat and old.path:
            page, channel = page_of_sheet(old.path, old.page)
            picture = Picture(old.name, old.shape, old.path, page, stack_of(old.path).pages)
            channels = () if channel is None else (channel,)
            objects = (
                replace(each, settings=replace(each.settings, channels=channels)) for each in sheet.scene.objects
            )
            return replace(sheet, picture=picture, scene=replace(sheet.scene, objects=tuple(objects)))
    return sheet


def _joined(sheet: Sheet, other: Sheet) -> Sheet:
    first = sheet.scene.next_id - 1
    added = (replace(each, id=first + each.id) for each in other.scene.objects)
    untouched = sheet.untouched and other.untouched
    return replace(sheet, scene=sheet.scene.with_objects(*added), draft=other.draft or sheet.draft, untouched=untouched)
