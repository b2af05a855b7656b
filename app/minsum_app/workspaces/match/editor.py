"""Turns presses, drags and keys on one side's points into edits of the document. Places are as they are shown."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minsum_app.workspaces.match.document import Document, Point, Side

_SNAP = 0.08  # The size holds within this share, so that a turn need not be steady.


@dataclass(eq=False)
class _Drag:
    before: Document
    start: Point
    row: int | None
    on_handle: bool
    moved: bool = False
    latest: Document | None = None


class Editor:
    def __init__(self, side: Side, document: Callable[[], Document], edit: Callable[[Document, object], None]) -> None:
        self.side, self._document, self._edit = side, document, edit
        self._row: int | None = None
        self._drag: _Drag | None = None
        self.reach = 1.0  # How near the pointer must be to touch something.
        self.lasso: list[Point] = []
        self.held_handle: Point | None = None

    @property
    def row(self) -> int | None:
        """The selected point."""
        return self._row if self._row in range(len(self._document().sheet(self.side).points)) else None

    @property
    def editing(self) -> bool:
        return bool(self._drag and (self._drag.on_handle or self._drag.row is not None))

    @property
    def handle(self) -> tuple[Point, Point] | None:
        """The template's centre, and the knob that turns and scales it."""
        document = self._document()
        if self.side != "template" or len(document.template.points) < 2:
            return None
        x, y = document.pivot
        radius = float(np.hypot(*(document.shown(self.side) - (x, y)).T).max())
        return (x, y), self.held_handle or (x, y - 1.12 * radius - 2 * self.reach)

    def hit(self, point: Point) -> int | None:
        distances = np.hypot(*(self._document().shown(self.side) - point).T)
        return int(distances.argmin()) if len(distances) and distances.min() <= self.reach else None

    def on_handle(self, point: Point) -> bool:
        return bool(self.handle and math.dist(point, self.handle[1]) <= 1.3 * self.reach)

    def select(self, row: int | None) -> None:
        self._row = row

    def press(self, point: Point) -> None:
        on_handle = self.on_handle(point)
        self._row = None if on_handle else self.hit(point)
        self._drag = _Drag(self._document(), point, self._row, on_handle)

    def drag(self, point: Point) -> None:
        drag = self._drag
        if not drag or not (drag.moved or math.dist(point, drag.start) > self.reach / (4 if self.editing else 1)):
            return
        if drag.moved and self.editing and self._document() is not drag.latest:
            self.abandon_drag()  # A key has edited the document since, and going on would undo that.
            return
        drag.moved = True
        if drag.on_handle:
            centre = complex(*drag.before.pivot)
            factor = (complex(*point) - centre) / (complex(*drag.start) - centre) or 1
            size = 1.0 if abs(abs(factor) - 1) < _SNAP else abs(factor)
            self.held_handle = point
            self._edit(drag.before.turned(factor / abs(factor) * size), drag)
        elif drag.row is not None:
            x, y = drag.before.shown(self.side)[drag.row] + point - drag.start
            self._edit(self._placed(drag.before, drag.row, (x, y)), drag)
        elif self.side == "scene":
            self.lasso += [point] if self.lasso else [drag.start, point]
        drag.latest = self._document()

    def release(self) -> None:
        drag, lasso, editing, document = self._drag, self.lasso, self.editing, self._document()
        self.abandon_drag()
        if len(lasso) > 2:
            from skimage.measure import points_in_poly

            rows = np.flatnonzero(points_in_poly(document.scene.points, np.array(lasso)))
            if len(rows):
                self._edit(document.with_cutting(rows), None)
        elif drag and not editing and not drag.moved:
            self._row = len(document.sheet(self.side).points)
            self._edit(self._placed(document, self._row, drag.start), None)

    def abandon_drag(self) -> None:
        self._drag, self.lasso, self.held_handle = None, [], None

    def escape(self) -> None:
        drag, self._row = self._drag, None
        self.abandon_drag()
        if drag:
            self._edit(drag.before, drag)

    def delete(self) -> None:
        row, self._row = self.row, None
        if row is not None:
            self.abandon_drag()
            self._edit(self._document().without_point(self.side, row), None)

    def nudge(self, dx: float, dy: float) -> None:
        if self.row is not None:
            x, y = self._document().shown(self.side)[self.row]
            self._edit(self._placed(self._document(), self.row, (x + dx, y + dy)), None)

    def step_selection(self, step: int) -> None:
        count = len(self._document().sheet(self.side).points)
        self._row = 0 if self.row is None else (self.row + step) % count

    def _placed(self, document: Document, row: int, shown: Point) -> Document:
        return document.with_point(self.side, row, document.placement_of(self.side).own(shown))
