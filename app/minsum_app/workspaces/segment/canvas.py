"""The image with its objects, and the events that edit them."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import Stacked, stacked
from minsum_app.canvas import Point, arrow
from minsum_app.sheets.document import Document
from minsum_app.solving.live import LiveSolver
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.hits import Hit, Vertex
from minsum_app.workspaces.segment.mask_canvas import Lit, MaskCanvas, draw_bold, path_of
from minsum_app.workspaces.segment.refining import standing
from minsum_app.workspaces.segment.solving import Outline, Result
from minsum_app.workspaces.segment.stack.scale import paint_scale_bar

_REACH = 9  # Screen pixels.
_SLOW_MS = 120  # An outline that has waited this long for its successor is faded.
_ROOMY = 150  # Screen pixels across. A smaller object gets smaller handles, and no search windows.
_MOST_WAITING = 200  # Polygons drawn for objects that have no mask yet.
_INK, _PAPER, _PIN, _ERASED = QColor(10, 14, 18, 190), QColor("white"), QColor("#ffd166"), "#ff4d4d"
_NOTHING = Stacked(Scene(), {})


class SegmentCanvas(MaskCanvas):
    menu_wanted = Signal(object)
    hovered_over = Signal(object)  # A point, or None.

    def __init__(self, editor: Editor, live: LiveSolver, document: Document) -> None:
        super().__init__()
        self.setAccessibleName("Image")
        self.editor = editor
        self.attach(editor, live)
        self.result: Result | None = None
        self.stacked = _NOTHING  # The masks on screen.
        self.hovered: Hit | None = None
        self._document = document
        self._unmasked: list[SceneObject] = []
        self._show_windows = self._show_numbers = True
        self._pointer: Point | None = None
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(self.update)
        self.show_picture(document.picture)

    def show_document(self, document: Document) -> None:
        before, self._document = self._document, document
        if document.picture is not before.picture:
            self.result = None
            self.stacked = _NOTHING
            self.show_picture(document.picture)
        if self.hovered and (document.picture is not before.picture or self.hovered.id not in document.scene):
            self.hovered = None
        scene = standing(document.scene, self.stacked.scene)
        if self.stacked is _NOTHING or scene != self.stacked.scene:
            self._light(stacked(scene, self.stacked))
        self.update_soon()
        if self.result and self.result.request.document == before:
            self._slow.start()

    def show_result(self, result: Result) -> None:
        before, self.result = self.result, result
        if result.edge_map is not (before and before.edge_map):
            self.redraw_backdrop()
        self.repaint_now()

    def show_masks(self, masks: Stacked) -> None:
        self._light(masks)
        if not self._frame.isActive():
            self.update()

    def set_windows(self, shown: bool) -> None:
        self._show_windows = shown
        self.update()

    def set_numbers(self, shown: bool) -> None:
        self._show_numbers = shown
        self.show_masks(self.stacked)

    def _light(self, masks: Stacked) -> None:
        self.stacked = masks
        self.editor.masks = masks.masks
        objects = [each for each in masks.scene.objects if each.shown]
        numbered = self._show_numbers and len(masks.scene.objects) > 1
        found = ((each, masks.masks.get(each.id)) for each in objects)
        self.lit = [Lit(mask, each.colour, each.id * numbered) for each, mask in found if mask]
        self._unmasked = [each for each in objects if each.mask is None][:_MOST_WAITING]

    def paint_backdrop(self, painter: QPainter) -> None:
        edges = self.result and self.result.edge_map
        self.paint_levels(painter, edges.levels, edges.step) if edges else super().paint_backdrop(painter)

    def paint_overlay(self, painter: QPainter) -> None:
        active = self.editor.selection.active
        active = active if active and active.shown else None
        outlines = self._outlines_of(active) if active else []
        masked = bool(active and self.stacked.masks.get(active.id))
        self.paint_masks(painter, [path_of([each.snake.polygon]) for each in outlines if each.snake and not masked])
        self._paint_selection(painter)
        if width := self._document.scale.width:
            paint_scale_bar(painter, QRectF(self.rect()), width / self.zoom)
        painter.setPen(QPen(QColor(255, 255, 255, 200), 0, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for each in self._unmasked:
            for polygon in each.polygons if not active or each.id != active.id else ():
                painter.drawPolygon(self.polygon(polygon.array))
        if active:
            self._paint_strokes(painter, active)
            current = self.result and set(self.result.outlines) == set(active.snapping)
            painter.setOpacity(1 if current or self._slow.isActive() else 0.3)
            for outline in outlines:
                self._paint_outline(painter, outline, active, masked)
            painter.setOpacity(1)
            if self.editor.tool == "polygon" and not active.locked and len(self.editor.selection.ids) == 1:
                self._paint_handles(painter, active)
        self._paint_pointer(painter)

    def _outlines_of(self, active: SceneObject) -> list[Outline]:
        solved = self.result and self.result.request.active
        return list(self.result.outlines.values()) if self.result and solved and solved.id == active.id else []

    def _roomy(self, each: SceneObject) -> bool:
        return min(each.box.shape) * self.zoom >= _ROOMY

    def _paint_selection(self, painter: QPainter) -> None:
        """Handles show which one object is selected. Where there are none, a white outline does."""
        selected = self.editor.selection.objects
        handled = len(selected) == 1 and self.editor.tool == "polygon" and not selected[0].locked
        several = len(self._document.scene.objects) > 1
        marked = [each.id for each in selected if each.shown] if several and not handled else []
        if self.hovered and self.hovered.id not in (each.id for each in selected):
            marked.append(self.hovered.id)
        if handled and several and selected[0].shown and (own := self.stacked.masks.get(selected[0].id)):
            draw_bold(painter, self.outline_of(own), QColor(selected[0].colour))  # Over a border that it shares.
        for id in marked:
            if mask := self.stacked.masks.get(id):
                draw_bold(painter, self.outline_of(mask), _PAPER, 1.4)

    def _paint_strokes(self, painter: QPainter, active: SceneObject) -> None:
        for stroke in active.strokes if active.takes_strokes else ():
            colour = QColor(active.colour if stroke.inside else _ERASED)
            colour.setAlpha(150 if self.editor.brushing else 70)
            pen = QPen(colour, 2 * stroke.radius * self.zoom, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            line = self.polygon(stroke.points)
            painter.drawPolyline(line) if len(set(stroke.points)) > 1 else painter.drawPoints(line)

    def _paint_pointer(self, painter: QPainter) -> None:
        draft, lasso, pointer = self._document.draft, self.editor.lasso, self._pointer
        if pointer and self.editor.brushing:
            painter.setPen(QPen(_PAPER, 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self.to_screen(pointer), *[self.editor.brush * _REACH] * 2)
        if box := self.editor.box:
            _stroke(painter, QPolygonF(QRectF(*map(self.to_screen, box))), _PAPER, 1.5)
        if draft or lasso:
            tip = [pointer] if pointer and not lasso else []
            _stroke(painter, self.polygon([*draft, *lasso, *tip]), _PAPER, 1.5, closed=False)
            for vertex, point in enumerate(draft):
                closing = vertex == 0 and pointer is not None and self.editor.closes(pointer)
                _handle(painter, self.to_screen(point), _PAPER, 6.5 if closing else 3.5)

    def _paint_outline(self, painter: QPainter, outline: Outline, active: SceneObject, masked: bool) -> None:
        if not (snake := outline.snake):
            return
        colour = QColor(active.colour)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self._show_windows and self._roomy(active):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(QPen(QColor(colour.red(), colour.green(), colour.blue(), 60), 0))
            halves = ((snake.reaches + 0.5) * self.zoom).tolist()
            corners = zip(self.polygon(snake.centres).toList(), halves, strict=True)
            painter.drawRects([QRectF(at.x() - half, at.y() - half, 2 * half, 2 * half) for at, half in corners])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not masked:
            _stroke(painter, self.polygon(snake.polygon), colour, 2)
        elif self._roomy(active) or self.editor.editing:  # The mask is the answer, and the snake only a guide.
            painter.setPen(QPen(QColor(colour.red(), colour.green(), colour.blue(), 170), 0))
            painter.drawPolygon(self.polygon(snake.polygon))

    def _paint_handles(self, painter: QPainter, active: SceneObject) -> None:
        radius = 4.5 if self._roomy(active) else 3.0
        selected = self.editor.selection.vertex
        for place, polygon in enumerate(active.handles):
            on_screen = self.polygon(polygon.array)
            painter.setPen(QPen(QColor(255, 255, 255, 200), 0, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(on_screen)
            for number, centre in enumerate(on_screen.toList()):
                vertex, pinned = Vertex(place, number), number in polygon.pinned
                colour = _PIN if pinned else QColor(active.colour) if vertex == selected else _PAPER
                large = vertex == selected or self.hovered == Hit(active.id, "vertex", vertex)
                _handle(painter, centre, colour, radius + 2 * large, square=pinned)
        if self._pointer and self.hovered and self.hovered.part == "edge":
            _handle(painter, self.to_screen(self._pointer), QColor(255, 255, 255, 120), radius)

    def press(self, point: Point) -> None:
        self.editor.reach = _REACH / self.zoom
        self.hovered = None
        super().press(point)

    def drag(self, point: Point) -> None:
        self._pointer = point
        self.editor.paint(point)
        super().drag(point)

    def hover(self, point: Point | None) -> None:
        self.editor.reach = _REACH / self.zoom
        before = self.hovered
        self._pointer = point
        self.hovered_over.emit(point)
        self.hovered = self.editor.hit(point) if point else None
        cursors = Qt.CursorShape
        over = {"vertex": cursors.PointingHandCursor, "edge": cursors.CrossCursor, "inside": cursors.SizeAllCursor}
        self.setCursor(over[self.hovered.part] if self.hovered else cursors.CrossCursor)
        follows_pointer = self._document.draft or self.editor.brushing or (self.hovered and self.hovered.part == "edge")
        if self.hovered != before or follows_pointer:
            self.show_pointing()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        adding = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
        self.editor.exact = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if (
            adding
            and not (self.editor.brushing or self.editor.pointing)
            and event.button() == Qt.MouseButton.LeftButton
            and not self._document.draft
        ):
            self.editor.toggle_at(self.to_world(event.position()))
            self.show_pointing()
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.editor.brushing:
            self.editor.double_click(self.to_world(event.position()))
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            hit = self.editor.hit(self.to_world(QPointF(event.pos())))
            if hit and (hit.part == "vertex" or hit.id not in self.editor.selection.ids):
                self.editor.select(hit)
            self.show_pointing()
        self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.touched.emit()
        self._live.flush()
        keys, way = Qt.Key, arrow(event)
        if event.key() in (keys.Key_Return, keys.Key_Enter) and self.editor.tool == "similar":
            self.editor.tool = "polygon"
        elif event.key() in (keys.Key_Return, keys.Key_Enter):
            self.editor.close_draft()
        elif event.key() == keys.Key_Escape:
            self.editor.escape()
        elif way and self.editor.selection.vertex is not None:
            far = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            distance = (10 if far else 1) * max(1, round(1 / self.zoom))
            self.editor.nudge(way[0] * distance, way[1] * distance)
        else:
            super().keyPressEvent(event)
        self.show_pointing()


def _stroke(painter: QPainter, path: QPolygonF, colour: QColor, width: float, closed: bool = True) -> None:
    """A line with a dark rim, which shows on any picture."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for ink, thickness in ((_INK, width + 1.6), (colour, width)):
        painter.setPen(QPen(ink, thickness))
        painter.drawPolygon(path) if closed else painter.drawPolyline(path)


def _handle(painter: QPainter, centre: QPointF, colour: QColor, radius: float, square: bool = False) -> None:
    box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    painter.setPen(QPen(_INK, 0))
    painter.setBrush(colour)
    painter.drawRect(box) if square else painter.drawEllipse(box)
