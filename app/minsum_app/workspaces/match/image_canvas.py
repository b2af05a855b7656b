"""One of two images being aligned, with its ends of the pairs. The scene's also shows the two together."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QKeyEvent, QPainter, QPen

import minsum
from minsum.arrays import Array
from minsum_app.canvas import Point
from minsum_app.picture import Picture
from minsum_app.picture_canvas import PictureCanvas, covering, to_image
from minsum_app.solving.live import LiveSolver
from minsum_app.workspaces.match.document import Document
from minsum_app.workspaces.match.painting import ON_PICTURES, REACH, dots, lines
from minsum_app.workspaces.match.pinning import PinEditor
from minsum_app.workspaces.match.previews import Previews
from minsum_app.workspaces.match.solving import Result

VIEWS = {
    "Overlay": "The template in magenta and the scene in green. Where they agree is grey.",
    "Blink": "The two in turn. Whatever is not aligned jumps.",
    "Swipe": "The template left of the pointer, and the scene right of it.",
    "Residuals": "The difference between the two, and each pair's miss drawn 20 times as long.",
    "Scene": "The scene alone, for placing pins.",
}
_PREVIEW_OF = {"Overlay": "overlay", "Blink": "aligned", "Swipe": "aligned", "Residuals": "difference"}
_MAGNIFIED = 20
_BLINK_MS = 450
_FORBIDDEN = QColor("#ff6b60")


class ImageCanvas(PictureCanvas):
    def __init__(self, editor: PinEditor, live: LiveSolver, document: Document) -> None:
        super().__init__()
        self.setAccessibleName(f"{editor.side.title()} image")
        self.editor, self._document = editor, document
        self.attach(editor, live)
        self.result: Result | None = None
        self.hovered = ""
        self.view = "Overlay" if editor.side == "scene" else "Scene"
        self._shown: Picture | None = None
        self._pointer: Point | None = None
        self._previews: Previews | None = None
        self._halved: dict[str, list[QImage]] = {}
        self._divider = 0.5  # Of the width, for the swipe.
        self._blinked = False
        self._blinker = QTimer(self, interval=_BLINK_MS)
        self._blinker.timeout.connect(self._blink)

    def show_document(self, document: Document) -> None:
        self._document = document
        picture = document.sheet(self.editor.side).picture if document.aligning else None
        if picture is not self._shown:
            self._shown, self.result, self.editor.shared.begun = picture, None, None
            self._show_previews(None)
            self.editor.abandon_drag()
            self.show_picture(picture)
        self.update()

    def show_result(self, result: Result | None) -> None:
        """While a new answer's previews are being drawn, those of the last one stay."""
        self.result = result
        if not result or result.previews or not result.found:
            self._show_previews(result.previews if result else None)
        self.update()

    def show_view(self, view: str) -> None:
        self.view = view
        self._blinker.start() if view == "Blink" else self._blinker.stop()
        self.redraw_backdrop()

    def _show_previews(self, previews: Previews | None) -> None:
        if previews is not self._previews and self.editor.side == "scene":
            self._previews, self._halved = previews, {}
            self.redraw_backdrop()

    def _blink(self) -> None:
        self._blinked = not self._blinked
        self.redraw_backdrop()

    @property
    def _view(self) -> str:
        """The other end of a pin can only be placed on the scene itself."""
        return "Scene" if self.editor.shared.begun or not self._previews else self.view

    def paint_backdrop(self, painter: QPainter) -> None:
        view, previews = self._view, self._previews
        if view not in ("Overlay", "Residuals"):
            super().paint_backdrop(painter)
        if not previews or view == "Scene" or (view == "Blink" and self._blinked):
            return
        name = _PREVIEW_OF[view]
        if name not in self._halved:
            self._halved[name] = [to_image(getattr(previews, name))]
        shown = self.picture_box
        if view == "Swipe":
            shown.setRight(
                min(max(self.to_world(QPointF(self._divider * self.width(), 0))[0], shown.left()), shown.right())
            )
        painter.setClipRect(shown)
        self.paint_halved(painter, self._halved[name], covering(self._halved[name][0], previews.shrink))

    def paint_overlay(self, painter: QPainter) -> None:
        self.editor.reach, end, view = REACH / self.zoom, self.editor.end, self._view
        pin_colour, pair_colour = ON_PICTURES
        alignment = self.result.alignment if self.result else None
        if view == "Swipe":
            painter.setPen(QPen(pair_colour, 1))
            painter.drawLine(QLineF(self._divider * self.width(), 0, self._divider * self.width(), self.height()))
        elif alignment and view != "Blink":
            dots(painter, self.polygon(alignment.pairs[:, end]), QColor(0, 0, 0, 150), 5.5)
            dots(painter, self.polygon(alignment.pairs[:, end]), pair_colour, 3.5)
            if view == "Residuals":
                self._paint_misses(painter, alignment, pin_colour)

        painter.setPen(QPen(_FORBIDDEN, 2))
        for pair in self._document.forbidden:
            centre = self.to_screen(pair[end])
            painter.drawLines([QLineF(centre - arm, centre + arm) for arm in (QPointF(5, 5), QPointF(5, -5))])
        begun = self.editor.shared.begun
        places = [pair[end] for pair in self._document.pins] + (
            [begun[1]] if begun and begun[0] == self.editor.side else []
        )
        for number, place in enumerate(places, 1):
            self._paint_pin(painter, self.to_screen(place), str(number), pin_colour)

    def _paint_misses(self, painter: QPainter, alignment: minsum.Alignment, colour: QColor) -> None:
        found: Array = alignment.pairs[:, 1]
        ends = found + _MAGNIFIED * (alignment.map(alignment.pairs[:, 0]) - found)
        painter.setPen(QPen(colour, 1.5))
        painter.drawLines(lines(self.polygon(found), self.polygon(ends)))

    @staticmethod
    def _paint_pin(painter: QPainter, centre: QPointF, number: str, colour: QColor) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(QColor("black"), 4), QPen(colour, 2)):
            painter.setPen(pen)
            painter.drawEllipse(centre, 7, 7)
            painter.drawPoint(centre)
        tag = QRectF(centre.x() + 8, centre.y() - 22, 8 + 8 * len(number), 15)
        painter.fillRect(tag, colour)
        painter.setPen(QColor("black"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, number)

    def hover(self, point: Point | None) -> None:
        before, self._pointer = self.hovered, point
        touched = point and self.editor.hit(point)
        self.hovered = touched.kind if touched else ""
        self.setCursor(Qt.CursorShape.PointingHandCursor if touched else Qt.CursorShape.CrossCursor)
        if point and self._view == "Swipe":
            self._divider = float(np.clip(self.to_screen(point).x() / self.width(), 0, 1))
            self.redraw_backdrop()
        if self.hovered != before:
            self.pointed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.editor.strike(self.to_world(QPointF(event.pos())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._live.flush()
        if event.key() == Qt.Key.Key_Escape:
            self.editor.escape()
            self.show_pointing()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self._pointer:
            self.editor.strike(self._pointer)
        else:
            super().keyPressEvent(event)
