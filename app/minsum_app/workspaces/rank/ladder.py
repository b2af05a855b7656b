"""The items in their order, with an arc for each preference."""

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from minsum_app import theme
from minsum_app.workspaces.rank.solving import Result

_MARGIN = 14
_ARC_SHARE = 0.26  # Of the width.
_MOST_ARCS = 400  # Past this, only the selected item's are drawn.
_GLIDE_MS = 160


class Ladder(QAbstractScrollArea):
    preferred = Signal(str, str)
    opened = Signal(str)
    removed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Items in order")
        self.selected = ""
        self.order: list[str] = []
        self._places: dict[str, int] = {}
        self._came_from: dict[str, float] = {}
        self._result: Result | None = None
        self._scores: dict[str, float] = {}
        self._by_score: dict[str, int] = {}
        self._dragged_to: float | None = None
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(lambda: self.viewport().update())

    @property
    def pitch(self) -> int:
        line = self.fontMetrics().height()
        return max(line + 8, min(3 * line, (self.viewport().height() - 2 * _MARGIN) // max(len(self.order), 1)))

    def show_result(self, result: Result) -> None:
        self._came_from = {name: self._shown_place(name) for name in self.order}
        self._result, self.order, self._scores = result, result.ranking.order.tolist(), dict(result.document.items)
        self._places = {name: place for place, name in enumerate(self.order)}
        self._by_score = {
            name: at for at, name in enumerate(sorted(self._scores, key=lambda name: -self._scores[name]))
        }
        if self.selected not in self._places:
            self.selected, self._dragged_to = "", None
        self._fit_scroll_bar()
        self._glide.stop()
        self._glide.start()
        self.viewport().update()

    def middle_of(self, place: float) -> float:
        return _MARGIN + (place + 0.5) * self.pitch - self.verticalScrollBar().value()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.order:
            place = self._place_at(event.position().y())
            self.selected = (
                self.order[place] if abs(self.middle_of(place) - event.position().y()) <= self.pitch / 2 else ""
            )
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.selected and event.buttons() & Qt.MouseButton.LeftButton:
            self._dragged_to = event.position().y()
            self._reveal(self._place_at(self._dragged_to))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged_to, self._dragged_to = self._dragged_to, None
        if dragged_to is not None:
            self._prefer_over(self._place_at(dragged_to))
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.selected:
            self.opened.emit(self.selected)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, place = Qt.Key(event.key()), self._places.get(self.selected, -1)
        if self.order and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            target = min(max(place + (1 if key == Qt.Key.Key_Down else -1), 0), len(self.order) - 1)
            if self.selected and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                self._prefer_over(target)
            else:
                self.selected = self.order[target]
            self._reveal(target)
        elif key == Qt.Key.Key_Escape:
            self.selected, self._dragged_to = "", None
            self.viewport().update()
        elif self.selected and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.opened.emit(self.selected)
        elif self.selected and key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removed.emit(self.selected)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(theme.current().stage))
            if not self._result or not self.order:
                return
            self._paint_arcs(painter, self._result)
            span = min(self._scores.values()), max(self._scores.values())
            for name in self.order[self._place_at(-self.pitch) : self._place_at(self.height() + self.pitch) + 1]:
                painter.setOpacity(0.35 if name == self.selected and self._dragged_to is not None else 1)
                self._paint_item(painter, name, self.middle_of(self._shown_place(name)), span)
            if self._dragged_to is not None:
                target, own = self._place_at(self._dragged_to), self._places[self.selected]
                edge = self.middle_of(target + (0.5 if target > own else -0.5))
                painter.setOpacity(0.85)
                self._paint_item(painter, self.selected, self._dragged_to, span)
                if target != own:
                    painter.fillRect(
                        QRectF(_MARGIN, edge - 1.5, self._right - _MARGIN, 3), QColor(theme.current().accent)
                    )

    @property
    def _right(self) -> float:
        return self.viewport().width() * (1 - _ARC_SHARE)

    def _paint_item(self, painter: QPainter, name: str, middle: float, span: tuple[float, float]) -> None:
        colours, digit, place = theme.current(), self.fontMetrics().horizontalAdvance("0"), self._places[name]
        card = QRectF(_MARGIN, middle - self.pitch / 2 + 2, self._right - _MARGIN, self.pitch - 4)
        painter.setPen(QPen(QColor(colours.accent), 2) if name == self.selected else QPen(QColor(colours.line)))
        painter.setBrush(QColor(colours.panel))
        painter.drawRoundedRect(card, 6, 6)
        share = (self._scores[name] - span[0]) / (span[1] - span[0] or 1)
        painter.fillRect(
            QRectF(card.right() - 21 * digit, middle - 3, (1 + 11 * share) * digit, 6), QColor(colours.bar)
        )
        climb, flags = self._by_score[name] - place, Qt.AlignmentFlag
        for text, colour, left, right, side in (
            (str(place + 1), colours.muted, card.left(), card.left() + 5 * digit, flags.AlignRight),
            (name, colours.text, card.left() + 7 * digit, card.right() - 28 * digit, flags.AlignLeft),
            (
                f"{'↑' if climb > 0 else '↓'}{abs(climb)}" * bool(climb),
                colours.accent if climb > 0 else colours.muted,
                card.right() - 28 * digit,
                card.right() - 22 * digit,
                flags.AlignRight,
            ),
            (
                f"{self._scores[name]:.4g}",
                colours.muted,
                card.right() - 9 * digit,
                card.right() - digit,
                flags.AlignRight,
            ),
        ):
            painter.setPen(QColor(colour))
            fitted = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(right - left))
            painter.drawText(
                QRectF(left, card.top(), right - left, card.height()),
                side | flags.AlignVCenter | Qt.TextFlag.TextSingleLine,
                fitted,
            )

    def _paint_arcs(self, painter: QPainter, result: Result) -> None:
        """Each runs from the preferred item to a dot, so a broken one points upwards."""
        colours, room, pairs = (
            theme.current(),
            self.viewport().width() - self._right - _MARGIN,
            result.document.preferences,
        )
        for pair, broken in zip(pairs, result.ranking.broken.tolist(), strict=True):
            own = self.selected in pair
            if not own and len(pairs) > _MOST_ARCS:
                continue
            start, end = (
                QPointF(self._right + 4, self.middle_of(self._shown_place(name)) + shift)
                for name, shift in zip(pair, (3, -3), strict=True)
            )
            if max(start.y(), end.y()) < 0 or min(start.y(), end.y()) > self.height():
                continue
            reach = QPointF(1.3 * room * (abs(end.y() - start.y()) / self.pitch / len(self.order)) ** 0.6, 0)
            path, colour = QPainterPath(start), QColor(colours.bad if broken else colours.accent)
            path.cubicTo(start + reach, end + reach, end)
            painter.setOpacity(1 if own else 0.2 if self.selected else 0.9 if broken or len(pairs) < 30 else 0.4)
            # Lines wider than a pixel are many times slower to draw.
            width = 2 if own or len(pairs) < 30 else 1
            painter.strokePath(path, QPen(colour, width, Qt.PenStyle.DashLine if broken else Qt.PenStyle.SolidLine))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawEllipse(end, 3, 3)

    def _shown_place(self, name: str) -> float:
        place, done = self._places[name], self._glide.currentValue() or 0.0
        return float(place + (1 - done) * (self._came_from.get(name, place) - place))

    def _place_at(self, y: float) -> int:
        return min(max(round((y - self.middle_of(0)) / self.pitch), 0), len(self.order) - 1)

    def _prefer_over(self, place: int) -> None:
        own = self._places[self.selected]
        if place != own:
            self.preferred.emit(*(self.selected, self.order[place])[:: 1 if place < own else -1])

    def _reveal(self, place: int) -> None:
        bar, middle = self.verticalScrollBar(), self.middle_of(place)
        bar.setValue(bar.value() + round(middle - min(max(middle, self.pitch), self.viewport().height() - self.pitch)))
        self.viewport().update()

    def _fit_scroll_bar(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, len(self.order) * self.pitch + 2 * _MARGIN - self.viewport().height())
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self.pitch)
