"""The image with its polygons and outlines, and the events that edit them."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from minsum_app.canvas import Point, arrow
from minsum_app.live import LiveSolver
from minsum_app.workspaces.segment.document import Document, Shape
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.hits import Hit
from minsum_app.workspaces.segment.mask_canvas import MaskCanvas, path_of
from minsum_app.workspaces.segment.palette import BACKGROUND
from minsum_app.workspaces.segment.refining import Masks
from minsum_app.workspaces.segment.solving import Outline, Result

_REACH = 9  # Screen pixels.
_SLOW_MS = 120  # An outline that has waited this long for its successor is faded.
_INK, _PAPER, _PIN = QColor(10, 14, 18, 190), QColor("white"), QColor("#ffd166")


class SegmentCanvas(MaskCanvas):
    menu_wanted = Signal(object)

    def __init__(self, editor: Editor, live: LiveSolver, document: Document) -> None:
        super().__init__()
        self.setAccessibleName("Image")
        self.editor, self._document = editor, document
        self.attach(editor, live)
        self.result: Result | None = None
        self.hovered: Hit | None = None
        self._show_windows = True
        self._pointer: Point | None = None
        self.masks: Masks | None = None
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(self.update)
        self.show_picture(document.picture)

    def show_document(self, document: Document) -> None:
        before, self._document = self._document, document
        if document.picture is not before.picture:
            self.result = None
            self.show_picture(document.picture)
        if document.picture is not before.picture or len(document.shapes) != len(before.shapes):
            self.hovered = None
            self.show_masks(None)
        self._light()
        self.update_soon()
        if self.result and self.result.request.document == before:
            self._slow.start()

    def show_result(self, result: Result) -> None:
        before, self.result = self.result, result
        if result.edge_map is not (before and before.edge_map):
            self.redraw_backdrop()
        self.repaint_now()

    def set_windows(self, shown: bool) -> None:
        self._show_windows = shown
        self.update()

    def show_masks(self, masks: Masks | None) -> None:
        self.masks = masks
        self._light()
        if not self._frame.isActive():
            self.update()

    def _light(self) -> None:
        pieces = zip(self.masks.pieces if self.masks else (), self._document.shapes, strict=False)
        self.lit = [(piece, shape.colour) for piece, shape in pieces if piece and piece.patch]

    def paint_backdrop(self, painter: QPainter) -> None:
        edges = self.result and self.result.edge_map
        self.paint_levels(painter, edges.levels, edges.step) if edges else super().paint_backdrop(painter)

    def paint_overlay(self, painter: QPainter) -> None:
        document, active = self._document, self.editor.active
        pieces = self.masks.pieces if self.masks else [None] * len(document.shapes)
        unmasked = {index for index, piece in enumerate(pieces) if not (piece and piece.patch)}
        outlines = self._outlines([*unmasked, *([] if active is None else [active])])
        self.paint_masks(painter, [path_of([outlines[at][0].polygon]) for at in unmasked if at in outlines])
        self._paint_strokes(painter)
        for index, (outline, current) in outlines.items():
            painter.setOpacity(1 if current or self._slow.isActive() else 0.3)
            self._paint_outline(
                painter, outline, QColor(document.shapes[index].colour), index == active, index not in unmasked
            )
        painter.setOpacity(1)
        for index, shape in enumerate(document.shapes):
            pointed_at = self.hovered and self.hovered.shape == index
            unsolved = index in unmasked and not (index in outlines and outlines[index][0].snake)
            if self.editor.tool == "polygon" and (index == active or pointed_at or unsolved):
                self._paint_shape(painter, index, shape)
        if path := [*document.draft, *self.editor.lasso]:
            tip = [self._pointer] if self._pointer and not self.editor.lasso else []
            _stroke(painter, self.polygon(path + tip), _PAPER, 1.5, closed=False)
            for vertex, point in enumerate(document.draft):
                closing = vertex == 0 and self._pointer is not None and self.editor.closes(self._pointer)
                _handle(painter, self.to_screen(point), _PAPER, closing)

    def _paint_strokes(self, painter: QPainter) -> None:
        for stroke in self._document.strokes:
            colour = QColor(BACKGROUND if stroke.owner is None else self._document.shapes[stroke.owner].colour)
            colour.setAlpha(150)
            pen = QPen(colour, 2 * stroke.radius * self.zoom, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            line = self.polygon(stroke.points)
            painter.drawPolyline(line) if len(set(stroke.points)) > 1 else painter.drawPoints(line)
        if self._pointer and self.editor.brushing:
            painter.setPen(QPen(_PAPER, 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self.to_screen(self._pointer), *[self.editor.brush * _REACH] * 2)

    def _outlines(self, wanted: list[int]) -> dict[int, tuple[Outline, bool]]:
        """These shapes' outlines, and whether each answers its shape as it is now."""
        if not self.result:
            return {}
        solved, shapes = self.result.request.document, self._document.shapes
        known = self.result.by_drawing
        same_settings = solved.settings == self._document.settings
        return {
            index: (known[shape.drawing], same_settings)
            if shape.drawing in known
            else (self.result.outlines[index], False)
            for index, shape in ((index, shapes[index]) for index in wanted)
            if shape.drawing in known or len(shapes) == len(solved.shapes)
        }

    def _paint_outline(self, painter: QPainter, outline: Outline, colour: QColor, active: bool, masked: bool) -> None:
        if not (snake := outline.snake):
            return
        polygon = self.polygon(snake.polygon)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if active and self._show_windows:
            painter.setPen(QPen(QColor(colour.red(), colour.green(), colour.blue(), 60), 0))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            halves = ((snake.reaches + 0.5) * self.zoom).tolist()
            corners = zip(self.polygon(snake.centres).toList(), halves, strict=True)
            painter.drawRects([QRectF(at.x() - half, at.y() - half, 2 * half, 2 * half) for at, half in corners])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if masked:  # The mask is the answer, and the snake only a guide.
            painter.setPen(QPen(QColor(colour.red(), colour.green(), colour.blue(), 170), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(polygon)
        else:
            _stroke(painter, polygon, colour, 2)

    def _paint_shape(self, painter: QPainter, index: int, shape: Shape) -> None:
        painter.setPen(QPen(QColor(255, 255, 255, 200), 1, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(self.polygon(shape.points))
        for vertex, point in enumerate(shape.points):
            selected = index == self.editor.active and vertex == self.editor.vertex
            colour = _PIN if vertex in shape.pinned else QColor(shape.colour) if selected else _PAPER
            large = selected or self.hovered == Hit(index, "vertex", vertex)
            _handle(painter, self.to_screen(point), colour, large, square=vertex in shape.pinned)
        if self._pointer and self.hovered and self.hovered[:2] == (index, "edge"):
            _handle(painter, self.to_screen(self._pointer), QColor(255, 255, 255, 120), False)

    def press(self, point: Point) -> None:
        self.editor.reach, self.hovered = _REACH / self.zoom, None
        super().press(point)

    def drag(self, point: Point) -> None:
        self._pointer = point
        self.editor.paint(point)
        super().drag(point)

    def hover(self, point: Point | None) -> None:
        self.editor.reach = _REACH / self.zoom
        before, self._pointer, self.hovered = self.hovered, point, self.editor.hit(point) if point else None
        cursors = Qt.CursorShape
        over = {"vertex": cursors.PointingHandCursor, "edge": cursors.CrossCursor, "inside": cursors.SizeAllCursor}
        self.setCursor(over[self.hovered.part] if self.hovered else cursors.CrossCursor)
        if (
            self.hovered != before
            or self._document.draft
            or self.editor.brushing
            or (self.hovered and self.hovered.part == "edge")
        ):
            self.show_pointing()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.editor.brushing:
            self.editor.double_click(self.to_world(event.position()))
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self.editor.select(self.editor.hit(self.to_world(QPointF(event.pos()))))
            self.show_pointing()
        self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.touched.emit()
        self._live.flush()
        keys, way = Qt.Key, arrow(event)
        if event.key() in (keys.Key_Return, keys.Key_Enter):
            self.editor.close_draft()
        elif event.key() == keys.Key_Escape:
            self.editor.escape()
        elif way and self.editor.vertex is not None:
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


def _handle(painter: QPainter, centre: QPointF, colour: QColor, large: bool, square: bool = False) -> None:
    radius = 6.5 if large else 4.5
    box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    painter.setPen(QPen(_INK, 1.2))
    painter.setBrush(colour)
    painter.drawRect(box) if square else painter.drawEllipse(box)
