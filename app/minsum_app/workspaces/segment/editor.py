"""Turns presses, drags and keys into edits of the document. Positions are in the image's pixels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from minsum.formats.objects.outlined import UNNAMED
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import Point, as_points
from minsum.segmentation.prompts import Polygon, Prompt, Settings, Stroke
from minsum.segmentation.scene import SceneObject
from minsum_app.sheets.classes import dressed
from minsum_app.sheets.document import Document
from minsum_app.workspaces.segment.hits import Hit, Vertex, find
from minsum_app.workspaces.segment.selection import Selection

_LASSO_TOLERANCE = 0.35  # Of the reach: how far a lasso's polygon may stray from the stroke.
_SLOP = {"vertex": 0.25, "edge": 0.25, "inside": 0.6, None: 1.0}  # In reaches: a click may move this far.

Tool = Literal["polygon", "new", "prompt", "similar", "object", "background"]


@dataclass(eq=False)
class _Drag:
    before: Document
    start: Point
    hit: Hit | None
    moved: bool = False
    trail: tuple[Point, ...] = ()  # Of the brush.
    idle: bool = False  # It only selected.


class Editor:
    """`reach` is how near, in pixels of the image, the pointer must be to touch something."""

    def __init__(self, document: Callable[[], Document], edit: Callable[[Document, object], None]) -> None:
        self._document = document
        self._edit = edit
        self._drag: _Drag | None = None
        self.selection = Selection(lambda: document().scene)
        self.masks: Mapping[int, Mask] = {}  # As they are on screen.
        self.lasso: list[Point] = []
        self.reach = 8.0
        self.tool: Tool = "polygon"
        self.exact = False  # Whether Shift is held: the brush paints only what it covers, and a click corrects.
        self.box: tuple[Point, Point] | None = None  # Being dragged out.
        self.on_box: Callable[[Box], None] = lambda _: None  # With the tools that only point.
        self.on_click: Callable[[Point], None] = lambda _: None
        self.brush = 0.7  # Its radius, in reaches.

    @property
    def editing(self) -> bool:
        """Whether a drag is under way that changes the document."""
        return bool(self._drag and not self._drag.idle and (self._drag.hit or self._drag.trail))

    @property
    def settings(self) -> Settings:
        """Those on screen, which the next object will get."""
        active = self.selection.active
        if not active or not (active.verbatim or active.locked):
            return active.settings if active else self._document().settings
        return replace(self._document().settings, channels=active.settings.channels)

    @property
    def brushing(self) -> bool:
        return self.tool in ("object", "background")

    @property
    def pointing(self) -> bool:
        return self.tool in ("prompt", "similar")

    def hit(self, point: Point) -> Hit | None:
        document = self._document()
        if document.draft or self.tool != "polygon":
            return None
        return find(document.scene, self.masks, self.selection.active, point, self.reach)

    def closes(self, point: Point) -> bool:
        draft = self._document().draft
        return len(draft) >= 3 and math.dist(point, draft[0]) <= self.reach

    def select(self, hit: Hit | None) -> None:
        self.selection.choose(
            [hit.id] if hit else self.selection.ids, hit.vertex if hit and hit.part == "vertex" else None
        )

    def toggle_at(self, point: Point) -> None:
        """Add the object there to the selection, or take it out."""
        if hit := find(self._document().scene, self.masks, None, point, self.reach):
            self.selection.toggle(hit.id)

    def press(self, point: Point) -> None:
        document, hit = self._document(), self.hit(point)
        drag = self._drag = _Drag(document, point, hit)
        self.select(self._brushed_at(point) if self.brushing else hit)
        active = self.selection.active
        if self.brushing:
            drag.idle = not active or active.locked or not active.takes_strokes
            self.paint(point)
        elif hit and active and active.locked:
            drag.idle = True
        elif hit and hit.part == "edge" and hit.vertex and active:
            self.selection.choose([hit.id], hit.vertex)
            self._reshape(active, hit.vertex, lambda polygon, at: polygon.with_vertex(at, point), drag)

    def paint(self, point: Point) -> None:
        """Lengthen the brush's stroke. The document gets it at the next `drag`."""
        if self._drag and self.brushing and not self._drag.idle:
            self._drag.trail += (point,)
            if len(self._drag.trail) == 1:
                self.drag(point)

    def drag(self, point: Point) -> None:
        drag, active = self._drag, self.selection.active
        if not drag or drag.idle:
            return
        if drag.trail and active:
            before = drag.before.scene[active.id]
            stroke = Stroke(drag.trail, self.brush * self.reach, self.tool == "object", self.exact)
            self._change(before.edited(strokes=(*before.strokes, stroke)), drag)
            return
        hit = drag.hit
        drag.moved |= math.dist(point, drag.start) > self.reach * _SLOP[hit.part if hit else None]
        if drag.moved and hit:
            self._move(drag, hit, point)
        elif drag.moved and self.pointing:
            self.box = (drag.start, point) if self.tool == "prompt" else None
        elif drag.moved:
            self.lasso += [point] if self.lasso else [drag.start, point]

    def release(self) -> None:
        drag, stroke, document = self._drag, self.lasso, self._document()
        box = self.box
        self.abandon_drag()
        if not drag or drag.hit or drag.trail or drag.idle:
            return
        if self.pointing:
            if box:
                self.on_box(Box.round(np.round(box)))
            elif not drag.moved:
                self.on_click(drag.start)
            return
        points = _simplified(stroke, _LASSO_TOLERANCE * self.reach) if stroke else (drag.start,)
        if len(points) > 3 and not document.draft:
            self._close(points[:-1] if math.dist(points[0], points[-1]) <= self.reach else points)
        elif not stroke and self.closes(drag.start):
            self.close_draft()
        elif stroke or not document.draft or math.dist(drag.start, document.draft[-1]) > self.reach / 2:
            self._edit(replace(document, draft=document.draft + points), None)

    def abandon_drag(self) -> None:
        self._drag = None
        self.lasso, self.box = [], None

    def double_click(self, point: Point) -> None:
        if self._document().draft:
            self.close_draft()
        elif self.selection.vertex is not None and self.hit(point):
            self.toggle_pin()

    def close_draft(self) -> None:
        if len(self._document().draft) >= 3:
            self._close(self._document().draft)

    def escape(self) -> None:
        """Back out of the drag, or else of the draft, or else of the tool."""
        drag, document, was_editing = self._drag, self._document(), self.editing
        self.select(None)
        self.abandon_drag()
        if not drag and not document.draft:
            self.tool = "polygon"
        if not drag:
            self._edit(replace(document, draft=()), None)
        elif was_editing:
            self._edit(drag.before, drag)

    def delete_vertex(self) -> None:
        document, active, vertex = self._document(), self.selection.active, self.selection.vertex
        if document.draft:
            self._edit(replace(document, draft=document.draft[:-1]), None)
        elif active and vertex and len(active.handles[vertex.polygon].points) > 3:
            self.select(None)
            self._reshape(active, vertex, Polygon.without_vertex)
        elif active and vertex and len(active.handles) == 1 and active.given is None:
            self.delete_objects()

    def delete_objects(self) -> None:
        document = self._document()
        gone = [each.id for each in self.selection.objects if not each.locked]
        self.select(None)
        self.abandon_drag()
        self._edit(document.with_scene(document.scene.without(gone)), None)

    def delete(self) -> None:
        """The selected vertex, or else the objects."""
        self.delete_vertex() if self.selection.vertex or self._document().draft else self.delete_objects()

    def toggle_pin(self) -> None:
        if (active := self.selection.active) and (vertex := self.selection.vertex):
            self._reshape(active, vertex, Polygon.pin_toggled)

    def nudge(self, dx: float, dy: float) -> None:
        if (active := self.selection.active) and (vertex := self.selection.vertex):
            self._reshape(active, vertex, lambda polygon, at: _with_vertex_moved(polygon, at, dx, dy))

    def _brushed_at(self, point: Point) -> Hit | None:
        """A stroke is for the selected object, unless it starts on another that is well away from it."""
        active = self.selection.active
        if not active or self.tool == "object" or active.box.grown(2 * self.reach).meets(Box.at(point)):
            return None
        return find(self._document().scene, self.masks, None, point, self.reach)

    def _move(self, drag: _Drag, hit: Hit, point: Point) -> None:
        before = drag.before.scene[hit.id]
        dx, dy = point[0] - drag.start[0], point[1] - drag.start[1]
        if hit.vertex is None:
            self._change(before.shifted(round(dx), round(dy)).edited(), drag)
        elif hit.part == "edge":
            self._reshape(before, hit.vertex, lambda polygon, at: polygon.with_vertex(at, point), drag)
        else:
            self._reshape(before, hit.vertex, lambda polygon, at: _with_vertex_moved(polygon, at, dx, dy), drag)

    def _close(self, points: tuple[Point, ...]) -> None:
        self.add([Polygon(points)])

    def add(self, polygons: Sequence[Polygon], prompt: Prompt | None = None) -> None:
        if self.editing:  # A prompt's answer can come in mid-drag, and takes the selection from under it.
            self.abandon_drag()
        document, active = self._document(), self.selection.active
        name = active.name if active else UNNAMED
        added = SceneObject(document.scene.next_id, tuple(polygons), prompt, settings=self.settings, name=name)
        self.selection.choose([added.id])
        drawn = (document if prompt else replace(document, draft=())).with_objects(dressed(document, added))
        self._edit(drawn.listing(drawn), None)

    def _reshape(
        self, each: SceneObject, vertex: Vertex, change: Callable[[Polygon, int], Polygon], drag: _Drag | None = None
    ) -> None:
        if not each.locked:
            handles = list(each.handles)
            handles[vertex.polygon] = change(handles[vertex.polygon], vertex.number)
            self._change(each.with_handles(handles), drag)

    def _change(self, each: SceneObject, drag: _Drag | None) -> None:
        self._drag = drag  # A key's edit ends any drag, whose vertex may be gone.
        self._edit(self._document().with_objects(each), drag)


def _with_vertex_moved(polygon: Polygon, vertex: int, dx: float, dy: float) -> Polygon:
    x, y = polygon.points[vertex]
    return polygon.moved(vertex, (x + dx, y + dy))


def _simplified(stroke: list[Point], tolerance: float) -> tuple[Point, ...]:
    from skimage.measure import approximate_polygon

    return as_points(approximate_polygon(np.array(stroke), tolerance))
