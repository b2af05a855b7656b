"""Edits of the class list, and of the class that objects belong to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from minsum import InputError
from minsum.formats.objects.outlined import UNNAMED
from minsum.segmentation.annotations import with_classes
from minsum.segmentation.scene import SceneObject, colour_of
from minsum_app.sheets.document import Document, Sheet


def named(document: Document, ids: Iterable[int], name: str) -> Document:
    document = with_class(document, name)
    return document.with_objects(*(dressed(document, replace(document.scene[id], name=name)) for id in ids))


def dressed(document: Document, each: SceneObject) -> SceneObject:
    """In its class's colour. Objects with no name yet each get their own, which tells neighbours apart."""
    known = document.classes.get(each.name)
    return replace(each, colour=known.colour if known and each.name != UNNAMED else colour_of(each.id))


def with_class(document: Document, name: str) -> Document:
    return replace(document, classes=dict(with_classes(document.classes, [name])))


def member_counts(document: Document) -> Counter[str]:
    return Counter(each.name for sheet in document.sheets for each in sheet.scene.objects)


def without_class(document: Document, name: str) -> Document:
    if count := member_counts(document)[name]:
        raise InputError(f"The class {name!r} still has {count:,} object{'s' * (count > 1)}.")
    return replace(document, classes={other: each for other, each in document.classes.items() if other != name})


def renamed_class(document: Document, name: str, new_name: str) -> Document:
    """It keeps its id, unless it joins a class that has that name already."""
    joined = new_name in document.classes and new_name != name
    classes = {
        new_name if other == name else other: each
        for other, each in document.classes.items()
        if not (joined and other == name)
    }
    return _with_members(replace(document, classes=classes), name, name=new_name)


def recoloured_class(document: Document, name: str, colour: str) -> Document:
    classes = document.classes | {name: document.classes[name]._replace(colour=colour)}
    return _with_members(replace(document, classes=classes), name, colour=colour)


def _with_members(document: Document, class_name: str, /, **changes: str) -> Document:
    def changed(sheet: Sheet) -> list[SceneObject]:
        return [replace(each, **changes) for each in sheet.scene.objects if each.name == class_name]  # type: ignore[arg-type]

    others = tuple(sheet.with_objects(*changed(sheet)) for sheet in document.others)
    return replace(document, others=others).with_objects(*changed(document))
