"""One side's points, with the match drawn across both sides."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QPainter, QPen, QTransform

import minsum
from minsum.arrays import Array
from minsum_app import theme
from minsum_app.canvas import Point, arrow, to_polygon
from minsum_app.picture_canvas import PictureCanvas
from minsum_app.solving.live import LiveSolver
from minsum_app.workspaces.match.document import Document, Sheet
from minsum_app.workspaces.match.editor import Editor
from minsum_app.workspaces.match.painting import ON_PICTURES, REACH, dots, lines
from minsum_app.workspaces.match.solving import Result

_MOST_LINES = 60  # Between the two sides; more would hide the points.
_MOST_NAMES = 40  # Zooming in shows the rest.
_MOST_RINGS = 1000
_OTHER_POSE = QColor("#e08a1e")


class PointsCanvas(PictureCanvas):
    def __init__(self, editor: Editor, live: LiveSolver, document: Document) -> None:
        super().__init__()
        self.setAccessibleName(editor.side.title())
        self.editor, self._document = editor, document
        self.attach(editor, live)
        self.other = self
        self.result: Result | None = None
        self.hovered = ""
        self.hovered_row: int | None = None
        self.frame_points()

    @property
    def _sheet(self) -> Sheet:
        return self._document.sheet(self.editor.side)

    def frame_points(self) -> None:
        points, picture = self._document.shown(self.editor.side), self._sheet.picture
        box = to_polygon(points).boundingRect() if len(points) > 1 else QRectF(0, 0, 0, 0)
        spare = (0.3 if self.editor.side == "template" else 0.01) * max(box.width(), box.height()) or 100
        if picture:
            self.show_picture(picture, box | self._turning().mapRect(QRectF(0, 0, *picture.shape[::-1])))
        else:
            self.show_picture(None, box.adjusted(-spare, -spare, spare, spare))

    def _turning(self) -> QTransform:
        placement = self._document.placement_of(self.editor.side)
        (x, y), factor = placement.shown(np.zeros((1, 2)))[0].tolist(), placement.factor
        return QTransform(factor.real, factor.imag, -factor.imag, factor.real, x, y)

    def paint_backdrop(self, painter: QPainter) -> None:
        painter.setTransform(self._turning(), True)
        super().paint_backdrop(painter)

    def show_result(self, result: Result | None) -> None:
        self.result = result
        self.repaint_now()

    def show_document(self, document: Document) -> None:
        before, turning = self._sheet, self._turning()
        self._document = document
        if self._sheet.picture and turning != self._turning():
            self.redraw_backdrop()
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
        colours, points = theme.current(), self.polygon(self._document.shown(self.editor.side))
        plain, accent = ON_PICTURES if self._sheet.picture else (QColor(colours.muted), QColor(colours.accent))
        self.editor.reach = REACH / self.zoom
        dots(painter, points, plain, 7 if self.editor.side == "template" else 4)
        if self.result and self.result.match and self._fits(self.result.document):
            self._paint_result(painter, self.result, self.result.match, accent)
        self._paint_names(painter, QColor("white" if self._sheet.picture else colours.text))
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

    def _paint_result(self, painter: QPainter, result: Result, match: minsum.Match, accent: QColor) -> None:
        on_template = self.editor.side == "template"
        if result.ring is not None and (on_template or match.found):
            fitted = self._document.shown("template") if on_template else self._fitted_by(match)
            for skip, style in ((1, Qt.PenStyle.SolidLine), (2, Qt.PenStyle.DotLine)):
                painter.setPen(QPen(QColor("#a371f7"), 1, style))
                painter.drawLines(lines(*(self.polygon(fitted[np.roll(result.ring, by)]) for by in (0, skip))))
        for other in match.alternatives[:1]:
            self._paint_match(painter, other, _OTHER_POSE)
        for copy in result.copies:
            self._paint_match(painter, copy, accent)
        if not match.found and match.energy is None:  # The ring model's answer is shown even when it is wrong.
            return

        bad, rows = QColor(theme.current().bad), np.flatnonzero(match.indices >= 0)
        accent = accent if match.found else bad
        ends = self._document.shown("template")[rows], self._document.scene.points[match.indices[rows]]
        here, there = ends if on_template else ends[::-1]
        shift = QPointF(self.mapFromGlobal(self.other.mapToGlobal(QPointF())))
        painter.setPen(QPen(QColor(accent.red(), accent.green(), accent.blue(), 70), 0))
        stride = -(-len(rows) // _MOST_LINES) or 1
        painter.drawLines(lines(self.polygon(here[::stride]), self.other.polygon(there[::stride]).translated(shift)))
        self._paint_match(painter, match, accent)
        truth = np.array(self._document.truth or match.indices)[rows]
        dots(painter, self.polygon(here[truth != match.indices[rows]]), bad, 9 if on_template else 6)

    def _paint_match(self, painter: QPainter, match: minsum.Match, colour: QColor) -> None:
        matched = match.indices >= 0
        if self.editor.side == "template":
            dots(painter, self.polygon(self._document.shown("template")[matched]), colour, 9)
            return
        dots(painter, self.polygon(self._document.scene.points[match.indices[matched]]), colour, 6)
        if match.found and len(matched) <= _MOST_RINGS:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for place, present in zip(self.polygon(self._fitted_by(match)).toList(), matched.tolist(), strict=True):
                painter.setPen(QPen(colour if present else QColor(theme.current().bad), 1))
                painter.drawEllipse(place, 6.5, 6.5)

    def _fitted_by(self, match: minsum.Match) -> Array:
        fitted: Array = self._document.template.points @ match.matrix[:2, :2].T + match.matrix[:2, 2]
        return fitted

    def _paint_names(self, painter: QPainter, colour: QColor) -> None:
        """Of the points in view or, if those are too many, of the matched ones among them."""
        extras, points = self._sheet.extras, self._document.shown(self.editor.side)
        if (column := extras.name_column) is None:
            return
        corners = self.to_world(QPointF()), self.to_world(QPointF(self.width(), self.height()))
        rows = np.flatnonzero(((points >= corners[0]) & (points <= corners[1])).all(axis=1))
        if len(rows) > _MOST_NAMES and self.result and self.result.match and self.editor.side == "scene":
            rows = np.intersect1d(rows, self.result.match.indices if self.result.match.found else [-1])
        painter.setPen(colour)
        for row in rows.tolist() if len(rows) <= _MOST_NAMES else []:
            painter.drawText(self.to_screen(points[row]) + QPointF(9, -6), extras.of(row)[column][:24])

    @property
    def hovered_details(self) -> str:
        """The other columns of the point under the pointer."""
        extras = self._sheet.extras
        cells = zip(extras.headings, extras.of(-1 if self.hovered_row is None else self.hovered_row), strict=False)
        return " · ".join(f"{heading}: {cell}" for heading, cell in cells if cell)

    def hover(self, point: Point | None) -> None:
        before, editor = (self.hovered, self.hovered_row), self.editor
        self.hovered_row = None if point is None else editor.hit(point)
        if point is None:
            self.hovered = ""
        elif editor.on_handle(point):
            self.hovered = "handle"
        else:
            self.hovered = editor.side if self.hovered_row is None else "point"
        touching = self.hovered in ("handle", "point")
        self.setCursor(Qt.CursorShape.PointingHandCursor if touching else Qt.CursorShape.CrossCursor)
        if (self.hovered, self.hovered_row) != before:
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
