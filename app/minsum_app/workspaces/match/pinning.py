"""Turns presses and drags on two aligned images into pinned and forbidden pairs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum_app.workspaces.match.document import SIDES, Document, Pair, Point, Side


class Touched(NamedTuple):
    kind: Literal["pin", "forbidden", "pair"]
    pair: Pair


@dataclass
class Pinning:
    """What the two sides share."""

    document: Callable[[], Document]
    edit: Callable[[Document, object], None]
    found_pairs: Callable[[], Array]
    begun: tuple[Side, Point] | None = None  # One end of a new pin.


@dataclass(eq=False)
class _Drag:
    before: Document
    start: Point
    touched: Touched | None
    latest: Document | None = None  # Once it has moved.


class PinEditor:
    def __init__(self, side: Side, shared: Pinning) -> None:
        self.side, self.shared = side, shared
        self.end = SIDES.index(side)  # Of a pair, that lies on this side.
        self.reach = 1.0  # How near the pointer must be to touch something.
        self._drag: _Drag | None = None

    @property
    def editing(self) -> bool:
        return bool(self._drag and self._drag.touched)

    def hit(self, point: Point) -> Touched | None:
        document, found = self.shared.document(), self.shared.found_pairs()
        near = found[np.hypot(*(found[:, self.end] - point).T) <= self.reach].tolist()
        own = [
            *(Touched("pin", each) for each in document.pins),
            *(Touched("forbidden", each) for each in document.forbidden),
        ]
        for choices in (own, [Touched("pair", ((a, b), (c, d))) for (a, b), (c, d) in near]):
            nearest = min(choices, key=lambda each: math.dist(each.pair[self.end], point), default=None)
            if nearest and math.dist(nearest.pair[self.end], point) <= self.reach:
                return nearest
        return None

    def press(self, point: Point) -> None:
        finishing = self.shared.begun and self.shared.begun[0] != self.side
        self._drag = _Drag(self.shared.document(), point, None if finishing else self.hit(point))

    def drag(self, point: Point) -> None:
        drag = self._drag
        if not drag or not (drag.latest or math.dist(point, drag.start) > self.reach / 2):
            return
        if not drag.touched or (drag.latest and self.shared.document() is not drag.latest):
            self.abandon_drag()  # It began on nothing, or a key has edited the document since.
            return
        x, y = drag.touched.pair[self.end]
        moved = self._with_end(
            drag.touched.pair[1 - self.end], (x + point[0] - drag.start[0], y + point[1] - drag.start[1])
        )
        without = _without(drag.before, drag.touched.pair)
        self.shared.edit(replace(without, pins=(*without.pins, moved)), drag)
        drag.latest = self.shared.document()

    def release(self) -> None:
        drag, self._drag = self._drag, None
        if not drag or drag.latest:
            return
        begun, self.shared.begun = self.shared.begun, None
        if drag.touched:
            self._pin(drag.touched.pair)
        elif begun and begun[0] != self.side:
            self._pin(self._with_end(begun[1], drag.start))
        else:
            self.shared.begun = self.side, drag.start

    def abandon_drag(self) -> None:
        self._drag = None

    def escape(self) -> None:
        drag, self._drag, self.shared.begun = self._drag, None, None
        if drag and drag.latest:
            self.shared.edit(drag.before, drag)

    def strike(self, point: Point) -> None:
        """Forbid the pair here, or take back a pin or a ban."""
        if touched := self.hit(point):
            self.abandon_drag()
            document = _without(self.shared.document(), touched.pair)
            forbidden = (*document.forbidden, touched.pair) if touched.kind == "pair" else document.forbidden
            self.shared.edit(replace(document, forbidden=forbidden), None)

    def _pin(self, pair: Pair) -> None:
        if pair not in self.shared.document().pins:
            document = _without(self.shared.document(), pair)
            self.shared.edit(replace(document, pins=(*document.pins, pair)), None)

    def _with_end(self, far: Point, here: Point) -> Pair:
        return (far, here) if self.end else (here, far)


def _without(document: Document, pair: Pair) -> Document:
    pins, forbidden = (tuple(each for each in pairs if each != pair) for pairs in (document.pins, document.forbidden))
    return replace(document, pins=pins, forbidden=forbidden)
