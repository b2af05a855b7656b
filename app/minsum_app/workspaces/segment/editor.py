"""Turns presses, drags and keys into edits of the document. Positions are in the image's pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from minsum_app.workspaces.segment.document import Document, Point, Shape, Stroke
from minsum_app.workspaces.segment.hits import Hit, find
from minsum_app.workspaces.segment.palette import colour_of

_LASSO_TOLERANCE = 0.35  # Of the reach: how far a lasso's polygon may stray from the stroke.


Tool = Literal["polygon", "new", "object", "background"]


@dataclass(eq=False)
class _Drag:
    before: Document
    start: Point
    hit: Hit | None
    moved: bool = False
    trail: tuple[Point, ...] = ()  # Of the brush.


class Editor:
    """`reach` is how near, in pixels of the image, the pointer must be to touch something."""

    def __init__(self, document: Callable[[], Document], edit: Callable[[Document, object], None]) -> None:
        self._document, self._edit = document, edit
        self._active = 0
        self._vertex: int | None = None
        self._drag: _Drag | None = None
        self.lasso: list[Point] = []
        self.reach = 8.0
        self.tool: Tool = "polygon"
        self.brush = 0.7  # Its radius, in reaches.

    @property
    def active(self) -> int | None:
        """The shape that keys and the race apply to."""
        count = len(self._document().shapes)
        return min(self._active, count - 1) if count else None

    @property
    def shape(self) -> Shape | None:
        return None if self.active is None else self._document().shapes[self.active]

    @property
    def vertex(self) -> int | None:
        """The selected vertex of the active shape."""
        return self._vertex if self.shape and self._vertex in range(len(self.shape.points)) else None

    @property
    def editing(self) -> bool:
        """Whether a drag is under way that changes the document."""
        return bool(self._drag and (self._drag.hit or self._drag.trail))

    @property
    def brushing(self) -> bool:
        return self.tool in ("object", "background")

    def hit(self, point: Point) -> Hit | None:
        document = self._document()
        return (
            None if document.draft or self.tool != "polygon" else find(document.shapes, self.active, point, self.reach)
        )

    def closes(self, point: Point) -> bool:
        draft = self._document().draft
        return len(draft) >= 3 and math.dist(point, draft[0]) <= self.reach

    def select(self, hit: Hit | None) -> None:
        self._vertex = hit.vertex if hit and hit.part == "vertex" else None
        if hit:
            self._active = hit.shape

    def press(self, point: Point) -> None:
        document, hit = self._document(), self.hit(point)
        drag = self._drag = _Drag(document, point, hit)
        self.select(hit)
        if self.brushing:
            self.paint(point)
        elif hit and hit.part == "edge" and hit.vertex is not None:
            self._vertex = hit.vertex
            self._change(document.shapes[hit.shape].with_vertex(hit.vertex, point), drag)

    def paint(self, point: Point) -> None:
        """Lengthen the brush's stroke. The document gets it at the next `drag`."""
        if self._drag and self.brushing:
            self._drag.trail += (point,)
            if len(self._drag.trail) == 1:
                self.drag(point)

    def drag(self, point: Point) -> None:
        drag = self._drag
        if drag and drag.trail:
            stroke = Stroke(self.active if self.tool == "object" else None, drag.trail, self.brush * self.reach)
            self._edit(replace(drag.before, strokes=(*drag.before.strokes, stroke)), drag)
            return
        if not drag or not (drag.moved or math.dist(point, drag.start) > self.reach / (4 if drag.hit else 1)):
            return
        drag.moved = True
        if drag.hit is None:
            self.lasso += [point] if self.lasso else [drag.start, point]
            return
        shape, vertex = drag.before.shapes[drag.hit.shape], drag.hit.vertex
        dx, dy = point[0] - drag.start[0], point[1] - drag.start[1]
        if vertex is None:
            self._change(shape.shifted(dx, dy), drag)
        elif drag.hit.part == "edge":
            self._change(shape.with_vertex(vertex, point), drag)
        else:
            self._change(shape.moved(vertex, (shape.points[vertex][0] + dx, shape.points[vertex][1] + dy)), drag)

    def release(self) -> None:
        drag, stroke, document = self._drag, self.lasso, self._document()
        self.abandon_drag()
        if not drag or drag.hit or drag.trail:
            return
        points = _simplified(stroke, _LASSO_TOLERANCE * self.reach) if stroke else (drag.start,)
        if len(points) > 3 and not document.draft:
            self._close(points[:-1] if math.dist(points[0], points[-1]) <= self.reach else points)
        elif not stroke and self.closes(drag.start):
            self.close_draft()
        elif stroke or not document.draft or math.dist(drag.start, document.draft[-1]) > self.reach / 2:
            self._edit(replace(document, draft=document.draft + points), None)

    def abandon_drag(self) -> None:
        self._drag, self.lasso = None, []

    def double_click(self, point: Point) -> None:
        if self._document().draft:
            self.close_draft()
        elif self.vertex is not None and self.hit(point):
            self.toggle_pin()

    def close_draft(self) -> None:
        if len(self._document().draft) >= 3:
            self._close(self._document().draft)

    def escape(self) -> None:
        """Back out of the drag, or else of the draft."""
        drag, self._vertex = self._drag, None
        self.abandon_drag()
        self._edit(drag.before if drag else replace(self._document(), draft=()), drag)

    def delete_vertex(self) -> None:
        document, shape, vertex = self._document(), self.shape, self.vertex
        if document.draft:
            self._edit(replace(document, draft=document.draft[:-1]), None)
        elif shape and vertex is not None:
            self._vertex = None
            self._change(shape.without_vertex(vertex) if len(shape.points) > 3 else None)

    def delete_shape(self) -> None:
        self._vertex = None
        self._change(None)

    def delete(self) -> None:
        """The selected vertex, or else the object."""
        self.delete_vertex() if self.vertex is not None or self._document().draft else self.delete_shape()

    def duplicate(self) -> None:
        if self.shape:
            self._add(self._document(), self.shape.shifted(2 * self.reach, 2 * self.reach))

    def toggle_pin(self) -> None:
        if self.shape and self.vertex is not None:
            self._change(self.shape.pin_toggled(self.vertex))

    def nudge(self, dx: float, dy: float) -> None:
        if self.shape and self.vertex is not None:
            x, y = self.shape.points[self.vertex]
            self._change(self.shape.moved(self.vertex, (x + dx, y + dy)))

    def step_selection(self, step: int) -> None:
        """Select the next or previous vertex, going on from one shape to the next."""
        shapes = self._document().shapes
        places = [(index, vertex) for index, shape in enumerate(shapes) for vertex in range(len(shape.points))]
        if self.active is not None:
            at = places.index((self.active, self.vertex or 0))
            self._active, self._vertex = places[(at + (0 if self.vertex is None else step)) % len(places)]

    def _close(self, points: tuple[Point, ...]) -> None:
        document = self._document()
        shape = Shape(points, name=self.shape.name if self.shape else Shape.name)
        self._add(replace(document, draft=()), shape)

    def _add(self, document: Document, shape: Shape) -> None:
        self._active, self._vertex, self.tool = len(document.shapes), None, "polygon"
        self._edit(document.with_shape(self._active, replace(shape, colour=colour_of(self._active))), None)

    def _change(self, shape: Shape | None, drag: _Drag | None = None) -> None:
        if self.active is not None:
            self._drag = drag  # A key's edit ends any drag, whose vertex may be gone.
            self._edit(self._document().with_shape(self.active, shape), drag)


def _simplified(stroke: list[Point], tolerance: float) -> tuple[Point, ...]:
    from skimage.measure import approximate_polygon

    return tuple((x, y) for x, y in approximate_polygon(np.array(stroke), tolerance).tolist())
