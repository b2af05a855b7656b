"""What the formats are given, and what they give back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated as Checked
from typing import NamedTuple

import numpy as np
from msgspec import Meta

from minsum.arrays import Array
from minsum.formats.stacks import Stack
from minsum.geometry.masks import Mask, paint_labels

Colour = Checked[str, Meta(pattern="^#[0-9a-f]{6}$")]
Number = Checked[int, Meta(ge=1, lt=1 << 16)]  # It must fit a 16-bit label image.
UNNAMED = "object"
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Annotation:
    """One object that was read. Pixel centres are on whole numbers."""

    polygons: Sequence[Array]  # Round its parts. There are none if it came as pixels.
    mask: Mask | None = None  # As its own program fills it. A bare table of points has none.
    name: str = ""
    colour: str = ""
    page: int | None = None
    finished: bool = False  # MinSum exported it, or it came as pixels.
    snapped: bool = True
    locked: bool = False
    boxed: bool = False  # It is a rectangle or a circle.
    extras: str = ""  # labelme's other fields, as JSON.
    source: str = ""  # Its labelme shapes, as JSON.
    number: int | None = None  # The one that it had in MinSum.
    channel: int | None = None  # The one that it was drawn on.


class Imported(NamedTuple):
    annotations: Sequence[Annotation]
    left_out: Sequence[str] = ()  # Such as: the point "nose".

    @property
    def note(self) -> str:
        """A sentence that names what was left out, if anything was."""
        if not self.left_out:
            return ""
        more = f" and {len(self.left_out) - _MOST_NAMED:,} more" if len(self.left_out) > _MOST_NAMED else ""
        return (
            f"These enclose no pixel of the image, so are not objects: {', '.join(self.left_out[:_MOST_NAMED])}{more}."
        )


class Outlined(NamedTuple):
    """One object to write."""

    number: int
    name: str
    colour: str  # #rrggbb
    mask: Mask
    extras: str = ""
    source: str = ""  # labelme shapes that still give this very mask.
    unsnapped: Sequence[Array] = ()  # The polygons that it was filled from, if it is exactly those.
    locked: bool = False
    channel: int | None = None  # The one that it was outlined on, if there was just one.


class ObjectClass(NamedTuple):
    id: Number  # Its COCO category, and its value in a class mask.
    colour: Colour


@dataclass(frozen=True)
class Annotated:
    name: str
    path: Path | None
    page: int | None  # Only in a stack.
    shape: tuple[int, int]
    pixels: Callable[[], Array]  # As shown, in 8 bits.
    objects: Sequence[Outlined]
    classes: Mapping[str, ObjectClass] = field(default_factory=dict)  # By name. It holds every object's.
    labelme: Path | None = None  # The labelme file that its objects came from.
    stack: Stack = Stack()  # noqa: RUF009
    values: Callable[[], Array | None] = lambda: None  # [y, x, channel] as stored, or None if the file is gone.

    def labels(self) -> Array:
        return self._painted([(each.number, each.mask) for each in self.objects])

    def class_labels(self) -> Array:
        return self._painted([(self.classes[each.name].id, each.mask) for each in self.objects])

    def _painted(self, numbered: list[tuple[int, Mask]]) -> Array:
        labels = np.zeros(self.shape, np.min_scalar_type(max((number for number, _ in numbered), default=0)))
        paint_labels(labels, numbered)
        return labels
