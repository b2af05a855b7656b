"""The objects of one image: what was drawn for each, and its mask. Everything here is a frozen value."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from minsum.errors import InputError
from minsum.formats.objects.outlined import Colour, Number
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import signed_area, simplified
from minsum.segmentation.prompts import Marks, Polygon, Settings, Stroke

MOST_OBJECTS = 5000
UNNAMED = "object"
_COLOURS = ("#2ef2d0", "#ff6fb5", "#b6f23c", "#6cb4ff", "#ffa94d", "#c9a0ff")
_DENSE = 60  # A polygon with more vertices than this is edited through fewer handles.
_MOST_HANDLES, _HANDLE_TOLERANCE = 32, 0.035  # The tolerance is a share of the radius.
_MOST_PARTS, _LEAST_PART = 50, 12  # Of a traced mask, the parts that get a polygon; in pixels.


def colour_of(number: int) -> str:
    """Numbers count from 1."""
    return _COLOURS[(number - 1) % len(_COLOURS)]


@dataclass(frozen=True)
class Given:
    """A mask that was imported or merged. It changes only where it is brushed, or where a handle has moved."""

    mask: Mask
    handles: tuple[Polygon, ...] = ()  # Where they stood before the first was moved.


@dataclass(frozen=True)
class SceneObject:
    """Use `edited` for a change that calls for a new mask, and `dataclasses.replace` for any other."""

    id: Number  # Its number on screen and in exports. It never changes.
    polygons: tuple[Polygon, ...] = ()  # One round each part.
    strokes: tuple[Stroke, ...] = ()
    marks: Marks = Marks()  # noqa: RUF009 (Strokes that came as masks. The others paint over them.)
    area: float | None = None  # In pixels or, under 1, a share of the polygons' area.
    area_strength: float = math.inf
    convex: bool = False
    convex_strength: float = math.inf
    settings: Settings = Settings()  # noqa: RUF009
    snapped: bool = True  # If not, the polygons themselves are the mask.
    given: Given | None = None
    mask: Mask | None = None  # All of it, hidden parts included. None until it has been solved.
    trouble: str = ""  # Why it has no mask.
    name: str = UNNAMED
    colour: Colour = _COLOURS[0]
    level: int = 0  # Raised and lowered by the user. See `stacking`.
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
    def takes_strokes(self) -> bool:
        return self.given is not None or (self.snapped and self.settings.refine)

    @cached_property
    def brushed(self) -> Marks:
        return self.marks.brushed(self.strokes) if self.takes_strokes else Marks()

    @cached_property
    def outlines(self) -> tuple[Polygon, ...]:
        """Its polygons or, for a mask that came with none, those of its parts."""
        if self.polygons or not self.given:
            return self.polygons
        parts = sorted(self.given.mask.loops, key=signed_area, reverse=True)[:_MOST_PARTS]
        kept = parts[:1] + [loop for loop in parts[1:] if signed_area(loop) >= _LEAST_PART]
        return tuple(Polygon.of(simplified(loop, 0.75)) for loop in kept)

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
        return replace(self, **changes, mask=None, trouble="", source="")

    def with_handles(self, handles: Sequence[Polygon]) -> Self:
        given = self.given
        if given and not given.handles:
            given = replace(given, handles=self.handles)
        elif not given and self.mask is not None and self.handles != self.polygons:
            given = Given(self.mask, self.handles)  # The detail between the handles must not be lost.
        return self.edited(polygons=tuple(handles), given=given)

    def refined(self) -> Self:
        """To be solved afresh from its outlines. A given mask's holes stay holes."""
        if self.given is None:
            return self.edited(snapped=True)
        marks = replace(self.marks, outside=self.marks.outside | self.given.mask.holes)
        return self.edited(polygons=self.outlines, given=None, snapped=True, marks=marks)

    def shifted(self, dx: int, dy: int) -> Self:
        """Moved whole, with its mask as it is."""
        given = self.given and Given(
            self.given.mask.shifted(dx, dy), tuple(each.shifted(dx, dy) for each in self.given.handles)
        )
        return replace(
            self,
            polygons=tuple(each.shifted(dx, dy) for each in self.polygons),
            strokes=tuple(each.shifted(dx, dy) for each in self.strokes),
            marks=Marks(self.marks.inside.shifted(dx, dy), self.marks.outside.shifted(dx, dy)),
            given=given,
            mask=self.mask and self.mask.shifted(dx, dy),
            source="",
        )


@dataclass(frozen=True)
class Scene:
    objects: tuple[SceneObject, ...] = ()

    def __post_init__(self) -> None:
        if len(self.objects) > MOST_OBJECTS:
            raise InputError(f"An image may have up to {MOST_OBJECTS:,} objects.")
        if len(self.places) < len(self.objects):
            raise InputError("Two objects have the same id.")

    @cached_property
    def places(self) -> dict[int, int]:
        """Where each id stands in `objects`."""
        return {each.id: place for place, each in enumerate(self.objects)}

    def __getitem__(self, id: int) -> SceneObject:
        return self.objects[self.places[id]]

    def __contains__(self, id: object) -> bool:
        return id in self.places

    @property
    def next_id(self) -> int:
        return max(self.places, default=0) + 1

    @property
    def pending(self) -> list[SceneObject]:
        return [each for each in self.objects if each.mask is None and not each.trouble]

    def with_objects(self, *objects: SceneObject) -> "Scene":
        """Each takes the place of the one with its id, or else is added."""
        changed = list(self.objects)
        for each in objects:
            if each.id in self.places:
                changed[self.places[each.id]] = each
            else:
                changed.append(each)
        return Scene(tuple(changed))

    def without(self, ids: Iterable[int]) -> "Scene":
        gone = set(ids)
        return Scene(tuple(each for each in self.objects if each.id not in gone))

    def to_solve_together(self, ids: Iterable[int]) -> "Scene":
        """Whatever is pending at once is solved together. Locked and unsnapped objects stay as they are."""
        chosen = (self[id] for id in ids)
        return self.with_objects(*(each.refined() for each in chosen if each.snapped and not each.locked))

    def restacked(self, ids: Iterable[int], to_front: bool) -> "Scene":
        levels = [each.level for each in self.objects]
        level = max(0, *levels) + 1 if to_front else min(0, *levels) - 1
        return self.with_objects(*(replace(self[id], level=level) for id in ids))

    def merged(self, ids: Sequence[int]) -> "Scene":
        """The first takes in the others' masks. They must all have one."""
        first, *others = chosen = [self[id] for id in ids]
        if any(each.mask is None for each in chosen):
            raise InputError("Only objects that have masks can be merged.")
        mask = Mask.union(each.mask for each in chosen if each.mask)
        whole = first.edited(polygons=(), strokes=(), marks=Marks(), area=None, convex=False, given=Given(mask))
        return self.with_objects(replace(whole, mask=mask, snapped=True)).without(each.id for each in others)


def _with_few_vertices(polygon: Polygon) -> Polygon:
    tolerance = max(0.75, _HANDLE_TOLERANCE * math.sqrt(polygon.area / math.pi))
    return Polygon.of(simplified(polygon.array, tolerance, _MOST_HANDLES))
