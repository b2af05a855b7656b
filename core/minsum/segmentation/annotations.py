"""Between a scene and other programs' files."""

import colorsys
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from minsum.errors import InputError
from minsum.formats.objects.labelme_shapes import LOCKED
from minsum.formats.objects.outlined import Annotation, ObjectClass, Outlined
from minsum.geometry.boxes import Box
from minsum.segmentation.prompts import Polygon
from minsum.segmentation.scene import MOST_OBJECTS, UNNAMED, Given, Scene, SceneObject, colour_of
from minsum.segmentation.stacking import stacked

Classes = Mapping[str, ObjectClass]
_LEAST_HOLES = 4  # Pixels.


def with_annotations(scene: Scene, annotations: Iterable[Annotation], refine: bool = False) -> Scene:
    """They are added as masks, less any that the scene holds already.

    With `refine` they are left pending instead, unless they are finished, unsnapped or locked.
    """
    present = {(each.name, each.mask) for each in scene.objects} | {
        each.polygons for each in scene.objects if each.polygons
    }
    added: list[SceneObject] = []
    first_id = scene.next_id
    for annotation in annotations:
        if len(scene.objects) + len(added) == MOST_OBJECTS:
            raise InputError(f"An image may have up to {MOST_OBJECTS:,} objects.")
        each = object_of(annotation, first_id + len(added), refine)
        if each.polygons not in present and (each.mask is None or (each.name, each.mask) not in present):
            added.append(each)
    return scene.with_objects(*added)


def object_of(annotation: Annotation, id: int, refine: bool) -> SceneObject:
    as_drawn = not annotation.snapped and not annotation.finished
    mask = None if as_drawn else annotation.mask
    holed = mask is not None and mask.holes.area >= _LEAST_HOLES  # Its polygons then have slits, which are no outline.
    each = SceneObject(
        id,
        () if holed else tuple(map(Polygon.of, annotation.polygons)),
        snapped=annotation.snapped,
        given=None if mask is None else Given(mask),
        mask=mask,
        name=annotation.name or UNNAMED,
        colour=annotation.colour or colour_of(id),
        locked=annotation.locked,
        extras=annotation.extras,
        source=annotation.source,
    )
    stays = annotation.finished or annotation.locked or as_drawn
    return each.refined() if refine and not stays else each


def with_lock(each: SceneObject, locked: bool) -> SceneObject:
    """labelme's field goes with it."""
    extras = {name: value for name, value in json.loads(each.extras or "{}").items() if name != LOCKED}
    if isinstance(extras.get("flags"), dict):
        extras["flags"].pop(LOCKED, None)
    return replace(each, locked=locked, extras=json.dumps(extras), source="")


def as_copy(each: SceneObject, id: int, image: Box) -> SceneObject:
    """Another instance, so it leaves labelme's group. Its mask is cut to the image."""
    extras = json.loads(each.extras or "{}") | {"group_id": None}
    mask = each.mask and each.mask.cropped(image)
    return replace(
        with_lock(replace(each, extras=json.dumps(extras)), False), id=id, mask=mask or None, trouble="", shown=True
    )


def outlined(scene: Scene) -> list[Outlined]:
    """What shows of each object, ready to write. Raises InputError if one has no mask."""
    for each in scene.objects:
        if each.mask is None:
            raise InputError(f"Object {each.id} has no mask. {each.trouble}".strip())
    masks = stacked(scene).masks
    found = []
    for each in scene.objects:
        whole = masks[each.id] == each.mask
        unsnapped = [polygon.array for polygon in each.polygons] if whole and not (each.snapped or each.given) else []
        source = each.source if whole else ""
        found.append(
            Outlined(each.id, each.name, each.colour, masks[each.id], each.extras, source, unsnapped, each.locked)
        )
    return found


def with_classes(classes: Classes, names: Iterable[str]) -> Classes:
    """Each new name gets the next id. The same mapping comes back if there is none."""
    new = [name for name in dict.fromkeys(names) if name not in classes]
    first = 1 + max((each.id for each in classes.values()), default=0)
    added = {name: ObjectClass(id, _class_colour(id)) for id, name in enumerate(new, first)}
    return {**classes, **added} if added else classes


def _class_colour(id: int) -> str:
    """Steps of the golden ratio keep any number of hues apart."""
    levels = colorsys.hsv_to_rgb((0.46 + 0.618034 * (id - 1)) % 1, 0.7, 1.0)
    return "#" + bytes(round(255 * level) for level in levels).hex()
