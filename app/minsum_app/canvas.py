"""A view that zooms and pans. Subclasses paint on it, and attach an editor to the left button."""

import math
from functools import partial
from typing import Protocol

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QBrush,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget
from shiboken6 import VoidPtr

from minsum.arrays import Array
from minsum_app import theme
from minsum_app.solving.live import LiveSolver

Point = tuple[float, float]
_MARGIN = 20
_MOST_ZOOM = 64.0
_KEY_PAN = 40
_FRAME_MS = 20


class Gestures(Protocol):
    @property
    def editing(self) -> bool:
        """Whether the drag under way changes the document."""

    def press(self, point: Point) -> None: ...
    def drag(self, point: Point) -> None: ...
    def release(self) -> None: ...


class Canvas(QWidget):
    """The backdrop is painted once for each view, so that a drag repaints only what lies over it."""

    touched = Signal()  # Any gesture.
    pointed = Signal()  # The selection, or what is under the pointer, changed.

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        self._shift = QPointF()
        self._extent = QRectF(0, 0, 1, 1)
        self._fitted = True
        self._backdrop: QPixmap | None = None
        self._pan_from: QPointF | None = None
        self._space_held = False
        self._gestures: Gestures | None = None
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 120)

    def paint_backdrop(self, painter: QPainter) -> None:
        """Paint what seldom changes, in world coordinates."""

    def paint_overlay(self, painter: QPainter) -> None:
        """Paint the rest, in the widget's coordinates."""

    def attach(self, gestures: Gestures, live: LiveSolver) -> None:
        """Hand the left button to an editor."""
        self._gestures, self._live = gestures, live

    def press(self, point: Point) -> None:
        if self._gestures:
            self._gestures.press(point)
            self.show_pointing()

    def drag(self, point: Point) -> None:
        if self._gestures and self._gestures.editing:
            self._live.pace(partial(self._gestures.drag, point))
        elif self._gestures:
            self._gestures.drag(point)
            self.update()

    def release(self) -> None:
        if self._gestures:
            self._live.flush()
            self._gestures.release()
            self.show_pointing()

    def show_pointing(self) -> None:
        self.pointed.emit()
        self.update()

    def hover(self, point: Point | None) -> None:
        """The pointer moved with no button down, or left."""

    @property
    def transform(self) -> QTransform:
        return QTransform(self.zoom, 0, 0, self.zoom, self._shift.x(), self._shift.y())

    def to_world(self, position: QPointF) -> Point:
        point = (position - self._shift) / self.zoom
        return point.x(), point.y()

    def to_screen(self, point: Point) -> QPointF:
        return QPointF(*point) * self.zoom + self._shift

    def polygon(self, points: Array | tuple[Point, ...] | list[Point]) -> QPolygonF:
        return self.transform.map(to_polygon(points))

    def set_extent(self, extent: QRectF) -> None:
        self._extent = extent
        self.fit()

    def fit(self) -> None:
        self.zoom, self._fitted = self._fitting_zoom(), True
        self._shift = QRectF(self.rect()).center() - self._extent.center() * self.zoom
        self.redraw_backdrop()

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        around = QRectF(self.rect()).center() if around is None else around
        fitting = self._fitting_zoom()
        zoom = min(max(self.zoom * factor, fitting / 4), max(_MOST_ZOOM, fitting))
        shift = around + (self._shift - around) * (zoom / self.zoom)
        self.zoom = zoom
        self.pan_by(shift - self._shift)

    def reveal(self, point: Point) -> None:
        if not QRectF(self.rect()).contains(self.to_screen(point)):
            self.pan_by(QRectF(self.rect()).center() - self.to_screen(point))

    def pan_by(self, offset: QPointF) -> None:
        self._shift, self._fitted = self._shift + offset, False
        self.redraw_backdrop()
        self.touched.emit()

    @property
    def backdrop(self) -> QPixmap:
        """While painting."""
        assert self._backdrop is not None
        return self._backdrop

    def spotlight(self, painter: QPainter, areas: list[QPainterPath]) -> None:
        """Show the backdrop again inside these areas."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QBrush(self.backdrop))
        for area in areas:
            painter.drawPath(area)
        painter.restore()

    def update_soon(self) -> None:
        """After an edit. The answer usually comes within a frame, and `repaint_now` then shows both at once."""
        if not self._frame.isActive():
            self._frame.start()

    def repaint_now(self) -> None:
        self._frame.stop()
        self.repaint()

    def redraw_backdrop(self) -> None:
        self._backdrop = None
        self.update()

    def _fitting_zoom(self) -> float:
        room = self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN
        return min(room[0] / self._extent.width(), room[1] / self._extent.height())

    def paintEvent(self, _: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._backdrop is None or self._backdrop.devicePixelRatio() != ratio:
            self._backdrop = QPixmap(math.ceil(self.width() * ratio) + 1, math.ceil(self.height() * ratio) + 1)
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill(theme.current().stage)
            with QPainter(self._backdrop) as painter:
                painter.setTransform(self.transform)
                self.paint_backdrop(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_overlay(painter)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.fit() if self._fitted else self.redraw_backdrop()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.redraw_backdrop()
        elif event.type() == QEvent.Type.Leave:
            self.hover(None)
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        scrolling = event.phase() != Qt.ScrollPhase.NoScrollPhase  # Two fingers on a touchpad.
        if scrolling and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan_by(QPointF(event.pixelDelta()))
        else:
            self.zoom_by(1.2 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.touched.emit()
        left = event.button() == Qt.MouseButton.LeftButton
        if event.button() == Qt.MouseButton.MiddleButton or (left and self._space_held):
            self._pan_from = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif left:
            self.press(self.to_world(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is not None:
            self.pan_by(event.position() - self._pan_from)
            self._pan_from = event.position()
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self.touched.emit()
            self.drag(self.to_world(event.position()))
        elif not self._space_held:
            self.hover(self.to_world(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pan_from = None
        if event.button() == Qt.MouseButton.LeftButton:
            self.release()
        self.hover(self.to_world(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space_held = True
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        elif direction := arrow(event):
            self.pan_by(QPointF(*direction) * -_KEY_PAN)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False
            self.hover(None)

    def focusOutEvent(self, _: QFocusEvent) -> None:
        self._space_held = False


def to_polygon(points: Array | tuple[Point, ...] | list[Point]) -> QPolygonF:
    """Written straight into Qt's memory, since a Python object for each point would take most of a frame."""
    polygon = QPolygonF()
    if len(points):
        polygon.resize(len(points))
        memory = VoidPtr(polygon.data(), 16 * len(points), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory, np.float64).reshape(-1, 2)[:] = points  # type: ignore[call-overload]
    return polygon


def arrow(event: QKeyEvent) -> Point | None:
    keys = Qt.Key
    ways: dict[int, Point] = {
        keys.Key_Left: (-1, 0),
        keys.Key_Right: (1, 0),
        keys.Key_Up: (0, -1),
        keys.Key_Down: (0, 1),
    }
    return ways.get(event.key())
