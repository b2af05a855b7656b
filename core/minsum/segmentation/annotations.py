"""Between a scene and other programs' files."""

import colorsys
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from minsum.errors import InputError
from minsum.formats.objects.labelme_shapes import marked_locked
from minsum.formats.objects.outlined import UNNAMED, Annotation, ObjectClass, Outlined
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY
from minsum.segmentation.prompts import Polygon, Settings
from minsum.segmentation.scene import MOST_OBJECTS, Given, Scene, SceneObject, colour_of
from minsum.segmentation.stacking import stacked

Classes = Mapping[str, ObjectClass]
_SAME_MASK = 0.97
_LEAST_HOLES = 4  # Pixels.


def with_annotations(scene: Scene, annotations: Iterable[Annotation], refine: bool = False) -> Scene:
    """They are added as masks, less any that the scene holds already.

    With `refine` they are left pending instead, unless they are finished, unsnapped or locked.
    """
    annotations = list(annotations)
    known = _known(scene, annotations)
    new = [each for place, each in enumerate(annotations) if place not in known]
    if len(scene.objects) + len(new) > MOST_OBJECTS:
        raise InputError(f"An image may have up to {MOST_OBJECTS:,} objects.")
    return scene.with_objects(
        *(object_of(each, id, refine) for id, each in zip(_ids_for(scene, new), new, strict=True))
    )


def _ids_for(scene: Scene, annotations: Sequence[Annotation]) -> list[int]:
    """Objects that MinSum exported get their numbers back, where those are free."""
    claims = {each.number: place for place, each in reversed(list(enumerate(annotations)))}
    claimed = {place: number for number, place in claims.items() if number and number > max(scene.places, default=0)}
    taken = set(claimed.values())
    free = (id for id in itertools.count(scene.next_id) if id not in taken)
    return [claimed.get(place) or next(free) for place in range(len(annotations))]


def _known(scene: Scene, annotations: Sequence[Annotation]) -> set[int]:
    """The places of those that have an object's polygons, or its name and mask, as the scene's own export does."""
    if not scene.objects:
        return set()
    drawn = {each.polygons for each in scene.objects if each.polygons}
    known = {place for place, each in enumerate(annotations) if tuple(map(Polygon.of, each.polygons)) in drawn}
    shown = stacked(scene).masks
    named = [(each.name or UNNAMED, each.mask or EMPTY) for each in annotations]
    named += [(scene[id].name, mask) for id, mask in shown.items()]
    for place, other in map(sorted, meeting_pairs([mask.box for _, mask in named])):
        (name, mask), (other_name, other_mask) = named[place], named[other]
        same = place < len(annotations) <= other and name == other_name
        if same and (mask & other_mask).area >= _SAME_MASK * (mask | other_mask).area:
            known.add(place)
    return known


def object_of(annotation: Annotation, id: int, refine: bool) -> SceneObject:
    as_drawn = not annotation.snapped and not annotation.finished
    mask = None if as_drawn else annotation.mask
    holed = mask is not None and mask.holes.area >= _LEAST_HOLES  # Its polygons then have slits, which are no outline.
    each = SceneObject(
        id,
        () if holed else tuple(map(Polygon.of, annotation.polygons)),
        settings=Settings(channels=() if annotation.channel is None else (annotation.channel,)),
        snapped=annotation.snapped,
        given=None if mask is None else Given(mask, imported=True),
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
    """labelme's field goes with it, in the shapes that it came from too."""
    extras = json.dumps(marked_locked(json.loads(each.extras or "{}"), False))
    source = each.source and json.dumps([marked_locked(shape, locked) for shape in json.loads(each.source)])
    return replace(each, locked=locked, extras=extras, source=source)


def as_copy(each: SceneObject, id: int, image: Box) -> SceneObject:
    """Another instance, so it leaves labelme's group. Its mask is cut to the image."""
    extras = json.loads(each.extras or "{}") | {"group_id": None}
    mask = each.mask and each.mask.cropped(image)
    return replace(
        with_lock(replace(each, extras=json.dumps(extras)), False),
        id=id,
        order=0,
        followed=0,
        source="",
        mask=mask or None,
        trouble="",
        shown=True,
    )


def outlined(scene: Scene) -> list[Outlined]:
    """What shows of each object, ready to write. Raises InputError if one has no mask."""
    for each in scene.objects:
        if each.mask is None:
            raise InputError(f"Object {each.id} has no mask. {each.trouble}".strip())
    masks = stacked(scene).masks
    found = []
    for each in scene.objects:
        if each.mask and not masks[each.id]:
            raise InputError(f"Object {each.id} is wholly hidden. Bring it to the front, or delete it.")
        whole = masks[each.id] == each.mask
        unsnapped = [polygon.array for polygon in each.polygons] if whole and not (each.snapped or each.given) else []
        source = each.source if whole else ""
        channel = each.settings.channels[0] if len(each.settings.channels) == 1 else None
        found.append(
            Outlined(
                each.id, each.name, each.colour, masks[each.id], each.extras, source, unsnapped, each.locked, channel
            )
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
