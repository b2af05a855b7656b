"""The objects of one image: what was drawn for each, and its mask. Everything here is a frozen value."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.objects.outlined import UNNAMED, Colour, Number
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import signed_area, simplified
from minsum.segmentation import CUT
from minsum.segmentation.nesting import MOSTLY, share_within
from minsum.segmentation.prompts import Marks, Polygon, Prompt, Settings, Stroke

MOST_OBJECTS = 5000
_COLOURS = (
    "#2ef2d0",
    "#ff6fb5",
    "#b6f23c",
    "#6cb4ff",
    "#ffa94d",
    "#c9a0ff",
    "#fff06a",
    "#5cff7a",
    "#ff8a80",
    "#7de8ff",
    "#f58cff",
)
_DENSE = 60  # A polygon with more vertices than this is edited through fewer handles.
_MOST_HANDLES, _HANDLE_TOLERANCE = 32, 0.035  # The tolerance is a share of the radius.
_MOST_PARTS, _LEAST_PART = 200, 12  # Of a traced mask, the parts that get a polygon; in pixels.


def colour_of(number: int) -> str:
    """Numbers count from 1."""
    return _COLOURS[(number - 1) % len(_COLOURS)]


@dataclass(frozen=True)
class Given:
    """A mask that was imported or merged. It changes only where it is brushed, or where a handle has moved."""

    mask: Mask
    imported: bool = False
    handles: tuple[Polygon, ...] = ()  # Where they stood before the first was moved.


@dataclass(frozen=True)
class SceneObject:
    """Use `edited` for a change that calls for a new mask, and `dataclasses.replace` for any other."""

    id: Number  # Its number on screen and in exports. It never changes.
    polygons: tuple[Polygon, ...] = ()  # One round each part.
    prompt: Prompt | None = None  # What gave those polygons, for as long as they are as it gave them.
    strokes: tuple[Stroke, ...] = ()
    marks: Marks = Marks()  # noqa: RUF009 (Strokes that came as masks. The others paint over them.)
    remnant: Mask = EMPTY  # Parts of an imported mask that were too small to refine, and stay.
    area: float | None = None  # In pixels or, under 1, a share of the polygons' area.
    area_strength: float = math.inf
    convex: bool = False
    convex_strength: float = math.inf
    settings: Settings = Settings()  # noqa: RUF009
    snapped: bool = True  # If not, the polygons themselves are the mask.
    given: Given | None = None
    mask: Mask | None = None  # All of it, hidden parts included. None until it has been solved.
    trouble: str = ""  # Why it has no mask.
    loop: str = CUT  # The solver that was asked for its mask.
    name: str = UNNAMED
    colour: Colour = _COLOURS[0]
    level: int = 0  # Raised and lowered by the user. See `stacking`.
    order: int = 0  # Its place within its level, from the back, if that is not its id.
    turn: int = 0  # Pending objects are solved together if this is equal, and else in its order.
    yielding: bool = False  # It has shared out its borders, so takes its neighbours' pixels only by a stroke.
    followed: int = 0  # 1 or -1 if it was carried here forwards or backwards, and has not been corrected.
    locked: bool = False
    shown: bool = True  # On screen only. Exports hold every object.
    extras: str = ""  # The other fields that labelme had for it, as JSON.
    source: str = ""  # Its labelme shapes as JSON, for as long as its mask is theirs.

    def __post_init__(self) -> None:
        if not self.polygons and self.given is None:
            raise InputError("An object needs a polygon or a given mask.")

    @property
    def pending(self) -> bool:
        return self.mask is None and not self.trouble

    @property
    def verbatim(self) -> bool:
        """Whether the mask is the user's own, and not a solver's."""
        return self.given is not None or not self.snapped

    @property
    def stays_whole(self) -> bool:
        """Annotations may overlap on purpose."""
        return self.given.imported if self.given else not self.snapped

    @property
    def depth(self) -> tuple[int, int, float, int]:
        """The greater is in front."""
        return self.level, self.order or self.id, -self.drawn_area, self.id

    @property
    def takes_strokes(self) -> bool:
        return self.given is not None or (self.snapped and self.settings.refine)

    @cached_property
    def brushed(self) -> Marks:
        return self.marks.brushed(self.strokes) if self.takes_strokes else Marks()

    @property
    def guiding(self) -> Marks:
        """Those that the solver hears of. It must hear of all of them to keep to a prior."""
        if self.area or self.convex or not any(stroke.exact for stroke in self.strokes):
            return self.brushed
        return self.marks.brushed(stroke for stroke in self.strokes if not stroke.exact)

    @cached_property
    def outlines(self) -> tuple[Polygon, ...]:
        """Its polygons or, for a mask that came with none, those of its parts."""
        if self.polygons or not self.given:
            return self.polygons
        return tuple(Polygon.of(simplified(loop - 0.5, 0.75)) for loop in _main_parts(self.given.mask))

    @cached_property
    def handles(self) -> tuple[Polygon, ...]:
        """The polygons that the user drags."""
        dense = not self.polygons or any(len(each.points) > _DENSE for each in self.polygons)
        if not dense or self.mask is None or not (self.snapped or self.given) or (self.given and self.given.handles):
            return self.outlines
        return tuple(map(_with_few_vertices, self.outlines))

    @property
    def moved(self) -> list[tuple[Polygon, Polygon]]:
        """Of a given mask, the polygons whose handles have moved: as they were, and as they are."""
        pairs = zip(self.given.handles if self.given else (), self.polygons, strict=False)
        return [(before, after) for before, after in pairs if before.points != after.points]

    @property
    def snapping(self) -> tuple[Polygon, ...]:
        """The polygons that need a snake."""
        if self.given:
            return tuple(after for _, after in self.moved)
        return self.polygons if self.snapped else ()

    @cached_property
    def box(self) -> Box:
        """Round its polygons and its mask."""
        masks = self.mask, self.given.mask if self.given else None
        return Box.holding([*(each.box for each in self.polygons), *(each.box for each in masks if each is not None)])

    @property
    def drawn_area(self) -> float:
        return sum(each.area for each in self.outlines)

    def edited(self, **changes: Any) -> Self:
        """With these fields changed, and waiting for a new mask."""
        return replace(self, **changes, mask=None, trouble="", source="", followed=0)

    def prompted(self, prompt: Prompt, polygons: Sequence[Polygon]) -> Self:
        """With these outlines for that prompt, whose clicks take the place of its last one's."""
        earlier = self.prompt.corrections if self.prompt else ()
        strokes = (*(each for each in self.strokes if each not in earlier), *prompt.corrections)
        return self.edited(polygons=tuple(polygons), prompt=prompt, strokes=strokes, given=None, snapped=True)

    def with_handles(self, handles: Sequence[Polygon]) -> Self:
        given = self.given
        if given and (corners := _dragged_box(given.mask, self.handles, handles)) is not None:
            box = Box.round(corners)
            mask = Mask.of(np.ones(box.shape, np.bool_), box.origin)
            return self.edited(polygons=(Polygon.of(corners),), given=replace(given, mask=mask, handles=()))
        if given and not given.handles:
            given = replace(given, handles=self.handles)
        elif not given and self.mask is not None and self.handles != self.polygons and not (self.area or self.convex):
            given = Given(self.mask, handles=self.handles)  # The detail between the handles must not be lost.
        return self.edited(polygons=tuple(handles), prompt=None, given=given)

    def refined(self) -> Self:
        """To be solved afresh from its outlines. A given mask's holes stay holes."""
        if self.given is None:
            return self.edited(snapped=True, yielding=False)
        marks = replace(self.marks, outside=self.marks.outside | self.given.mask.holes)
        remnant = _lesser_parts(self.given.mask) if not self.polygons or self.given.handles else EMPTY
        return self.edited(
            polygons=self.outlines, given=None, snapped=True, marks=marks, remnant=remnant, yielding=False
        )

    def shifted(self, dx: int, dy: int) -> Self:
        """Moved whole, with its mask as it is."""
        given = self.given
        if given:
            handles = tuple(each.shifted(dx, dy) for each in given.handles)
            given = replace(given, mask=given.mask.shifted(dx, dy), handles=handles)
        return replace(
            self,
            polygons=tuple(each.shifted(dx, dy) for each in self.polygons),
            strokes=tuple(each.shifted(dx, dy) for each in self.strokes),
            marks=Marks(self.marks.inside.shifted(dx, dy), self.marks.outside.shifted(dx, dy)),
            prompt=None,
            remnant=self.remnant.shifted(dx, dy),
            given=given,
            mask=self.mask and self.mask.shifted(dx, dy),
            source="",
        )


@dataclass(frozen=True)
class Scene:
    objects: tuple[SceneObject, ...] = ()
    last_id: int = 0  # The highest that a deleted object had, so that no id is used twice.

    def __post_init__(self) -> None:
        if len(self.objects) > MOST_OBJECTS:
            raise InputError(f"An image may have up to {MOST_OBJECTS:,} objects.")
        if len(self.places) < len(self.objects):
            raise InputError("Two objects have the same id.")

    @cached_property
    def places(self) -> dict[int, int]:
        """Where each id stands in `objects`."""
        return {each.id: place for place, each in enumerate(self.objects)}

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(each.name for each in self.objects)

    def __getitem__(self, id: int) -> SceneObject:
        return self.objects[self.places[id]]

    def __contains__(self, id: object) -> bool:
        return id in self.places

    @property
    def next_id(self) -> int:
        return max(self.last_id, max(self.places, default=0)) + 1

    @property
    def pending(self) -> list[SceneObject]:
        return [each for each in self.objects if each.mask is None and each.pending]  # The first test is the quicker.

    def with_objects(self, *objects: SceneObject) -> "Scene":
        """Each takes the place of the one with its id, or else is added: in front, but behind any that lie on it."""
        changed = list(self.objects)
        for each in objects:
            if each.id in self.places:
                changed[self.places[each.id]] = each
            else:
                changed.append(each)
        if len(changed) > max(len(self.objects), 1) and len(changed) <= MOST_OBJECTS:
            _slide_under(changed, len(self.objects))
        return Scene(tuple(changed), self.last_id)

    def without(self, ids: Iterable[int]) -> "Scene":
        gone = set(ids)
        kept = tuple(each for each in self.objects if each.id not in gone)
        return self if len(kept) == len(self.objects) else Scene(kept, self.next_id - 1)

    def to_solve_together(self, ids: Iterable[int]) -> "Scene":
        """Whatever is pending at once is solved together. Locked and unsnapped objects stay as they are."""
        chosen = (self[id] for id in ids)
        return self.with_objects(*(each.refined() for each in chosen if each.snapped and not each.locked))

    def restacked(self, ids: Iterable[int], to_front: bool) -> "Scene":
        levels = [each.level for each in self.objects]
        level = max(0, *levels) + 1 if to_front else min(0, *levels) - 1
        return self.with_objects(*(replace(self[id], level=level) for id in ids))

    def merged(self, masks: Mapping[int, Mask]) -> "Scene":
        """The first of these ids takes in the others. `masks` are what shows of each, which is what the whole shows."""
        first, *others = chosen = [self[id] for id in masks]
        mask = Mask.union(masks.values())
        level, order, *_ = max(each.depth for each in chosen)
        given = Given(mask, imported=all(each.stays_whole for each in chosen))
        bare = first.edited(polygons=(), strokes=(), marks=Marks(), remnant=EMPTY, area=None, convex=False, given=given)
        whole = replace(bare, prompt=None, mask=mask, snapped=True, level=level, order=order)
        return self.with_objects(whole).without(each.id for each in others)


def _dragged_box(mask: Mask, before: Sequence[Polygon], after: Sequence[Polygon]) -> Array | None:
    """An upright rectangle stays one when a corner is dragged. Returns its corners, or None for anything else."""
    if mask.area != mask.box.area or [len(each.points) for each in (*before, *after)] != [4, 4]:
        return None
    old, new = before[0].array, after[0].array
    moved = np.flatnonzero((old != new).any(axis=1))
    if len(moved) != 1 or (old == old[moved]).sum() != 4:
        return None
    return np.asarray(np.where(old == old[moved], new[moved], old).round())


def _slide_under(objects: list[SceneObject], first_new: int) -> None:
    """In place, each new object goes behind the earlier ones that lie on it."""
    for earlier, later in sorted(map(sorted, meeting_pairs([each.box for each in objects])), key=lambda pair: pair[1]):
        inner, outer = objects[earlier], objects[later]
        if later >= first_new and share_within(inner.outlines, outer.outlines) > MOSTLY:
            objects[later] = replace(outer, order=min(inner.order or inner.id, outer.order or outer.id))


def _main_parts(mask: Mask) -> list[Array]:
    """The corners round each, largest first."""
    parts = sorted(mask.corners, key=signed_area, reverse=True)[:_MOST_PARTS]
    return parts[:1] + [loop for loop in parts[1:] if signed_area(loop) >= _LEAST_PART]


def _lesser_parts(mask: Mask) -> Mask:
    from scipy import ndimage

    parts, _ = ndimage.label(mask.pixels)
    firsts = (loop[0] - mask.box.origin for loop in _main_parts(mask))  # A loop starts at a pixel's top left corner.
    return Mask.of(~np.isin(parts, [0, *(parts[y, x] for x, y in firsts)]), mask.box.origin)


def _with_few_vertices(polygon: Polygon) -> Polygon:
    tolerance = max(0.75, _HANDLE_TOLERANCE * math.sqrt(polygon.area / math.pi))
    return Polygon.of(simplified(polygon.array, tolerance, _MOST_HANDLES))
