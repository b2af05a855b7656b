"""One side's points, with the match drawn across both sides."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QPainter, QPen, QPolygonF

from minsum_app import theme
from minsum_app.canvas import Point, arrow, to_polygon
from minsum_app.picture_canvas import PictureCanvas
from minsum_app.solving.live import LiveSolver
from minsum_app.workspaces.match.document import Document, Sheet
from minsum_app.workspaces.match.editor import Editor
from minsum_app.workspaces.match.solving import Result

_REACH = 7  # Screen pixels.
_MOST_LINES = 60  # Between the two sides; more would hide the points.
_ON_PICTURES = QColor("#ffd166"), QColor("#2ef2d0")


class PointsCanvas(PictureCanvas):
    def __init__(self, editor: Editor, live: LiveSolver, document: Document) -> None:
        super().__init__()
        self.setAccessibleName(editor.side.title())
        self.editor, self._document = editor, document
        self.attach(editor, live)
        self.other = self
        self.result: Result | None = None
        self.hovered = ""
        self.frame_points()

    @property
    def _sheet(self) -> Sheet:
        return self._document.sheet(self.editor.side)

    def frame_points(self) -> None:
        points, picture = self._sheet.points, self._sheet.picture
        box = to_polygon(points).boundingRect() if len(points) > 1 else QRectF(0, 0, 0, 0)
        spare = (0.3 if self.editor.side == "template" else 0.01) * max(box.width(), box.height()) or 100
        whole = box | QRectF(0, 0, *picture.shape[::-1]) if picture else box.adjusted(-spare, -spare, spare, spare)
        self.show_picture(picture, whole)

    def show_document(self, document: Document) -> None:
        before, self._document = self._sheet, document
        if self._sheet.identity is not before.identity or self._sheet.picture is not before.picture:
            self.editor.abandon_drag()
            self.editor.select(None)
            self.frame_points()
        self.update_soon()

    def redraw_backdrop(self) -> None:
        super().redraw_backdrop()
        if other := self.__dict__.get("other"):  # The lines between the sides move with either view.
            other.update()

    def paint_overlay(self, painter: QPainter) -> None:
        colours, points = theme.current(), self.polygon(self._sheet.points)
        plain, accent = _ON_PICTURES if self._sheet.picture else (QColor(colours.muted), QColor(colours.accent))
        self.editor.reach = _REACH / self.zoom
        _dots(painter, points, plain, 7 if self.editor.side == "template" else 4)
        if self.result and self.result.match and self._fits(self.result.document):
            self._paint_match(painter, self.result, accent)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if (row := self.editor.row) is not None:
            painter.setPen(QPen(QColor("white" if self._sheet.picture else colours.text), 1.5))
            painter.drawEllipse(points.at(row), 8, 8)
        painter.setPen(QPen(plain, 1, Qt.PenStyle.DashLine))
        painter.drawPolygon(self.polygon(self.editor.lasso))
        if handle := self.editor.handle:
            centre, knob = map(self.to_screen, handle)
            painter.drawLine(centre, knob)
            painter.setPen(QPen(accent, 2))
            painter.setBrush(QColor(colours.panel))
            painter.drawEllipse(knob, 7, 7)

    def _fits(self, solved: Document) -> bool:
        """Whether an answer's rows still mean the same points, as they do during a drag."""
        pairs = (solved.template, self._document.template), (solved.scene, self._document.scene)
        return all(old.identity is new.identity and len(old.points) == len(new.points) for old, new in pairs)

    def _paint_match(self, painter: QPainter, result: Result, accent: QColor) -> None:
        match, document, on_template = result.match, self._document, self.editor.side == "template"
        assert match
        rows, bad = np.flatnonzero(match.indices >= 0), QColor(theme.current().bad)
        own = document.template.points
        fitted = own if on_template else own @ match.matrix[:2, :2].T + match.matrix[:2, 2]
        if result.ring is not None and (on_template or match.found):
            for skip, style in ((1, Qt.PenStyle.SolidLine), (2, Qt.PenStyle.DotLine)):
                painter.setPen(QPen(QColor("#a371f7"), 1, style))
                painter.drawLines(_lines(*(self.polygon(fitted[np.roll(result.ring, by)]) for by in (0, skip))))
        if not match.found and match.energy is None:  # The ring model's answer is shown even when it is wrong.
            return
        ends = own[rows], document.scene.points[match.indices[rows]]
        here, there = ends if on_template else ends[::-1]
        shift = QPointF(self.mapFromGlobal(self.other.mapToGlobal(QPointF())))
        accent = accent if match.found else bad
        painter.setPen(QPen(QColor(accent.red(), accent.green(), accent.blue(), 70), 0))
        stride = -(-len(rows) // _MOST_LINES) or 1
        painter.drawLines(_lines(self.polygon(here[::stride]), self.other.polygon(there[::stride]).translated(shift)))
        _dots(painter, self.polygon(here), accent, 9 if on_template else 6)
        truth = np.array(document.truth or match.indices)[rows]
        _dots(painter, self.polygon(here[truth != match.indices[rows]]), bad, 9 if on_template else 6)
        if not on_template and match.found:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for place, index in zip(self.polygon(fitted).toList(), match.indices.tolist(), strict=True):
                painter.setPen(QPen(accent if index >= 0 else bad, 1))
                painter.drawEllipse(place, 6.5, 6.5)

    def hover(self, point: Point | None) -> None:
        before, editor = self.hovered, self.editor
        if point is None:
            self.hovered = ""
        else:
            self.hovered = (
                "handle" if editor.on_handle(point) else editor.side if editor.hit(point) is None else "point"
            )
        touching = self.hovered in ("handle", "point")
        self.setCursor(Qt.CursorShape.PointingHandCursor if touching else Qt.CursorShape.CrossCursor)
        if self.hovered != before:
            self.pointed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.editor.select(self.editor.hit(self.to_world(QPointF(event.pos()))))
        self.editor.delete()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._live.flush()
        way, keys = arrow(event), Qt.Key
        if event.key() == keys.Key_Escape:
            self.editor.escape()
        elif event.key() in (keys.Key_Delete, keys.Key_Backspace):
            self.editor.delete()
        elif event.key() in (keys.Key_Period, keys.Key_Comma):
            self.editor.step_selection(1 if event.key() == keys.Key_Period else -1)
        elif way and self.editor.row is not None:
            distance = (10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1) / self.zoom
            self.editor.nudge(way[0] * distance, way[1] * distance)
        else:
            super().keyPressEvent(event)
        self.show_pointing()


def _dots(painter: QPainter, points: QPolygonF, colour: QColor, size: float) -> None:
    round_cap = points.size() <= 2000  # Square ones are drawn far faster.
    painter.setPen(
        QPen(colour, size if round_cap else 2, c=Qt.PenCapStyle.RoundCap if round_cap else Qt.PenCapStyle.SquareCap)
    )
    painter.drawPoints(points)


def _lines(starts: QPolygonF, ends: QPolygonF) -> list[QLineF]:
    return [QLineF(start, end) for start, end in zip(starts.toList(), ends.toList(), strict=True)]
