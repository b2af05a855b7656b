"""One side's text, with its changes highlighted and its doubts underlined."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTextEdit

from minsum.arrays import Array
from minsum_app import theme
from minsum_app.dialogs import local_files
from minsum_app.workspaces.text.document import difference
from minsum_app.workspaces.text.review import Mark, Standing
from minsum_app.workspaces.text.solving import in_utf16

_DOUBTFUL, _SURE = "#e08a1e", 0.8


class Pane(QPlainTextEdit):
    typed = Signal(str, str)  # The text before and after.
    asked = Signal(int, QPoint)  # About a mark, by its number, and where to answer.

    def __init__(self, name: str, editable: bool) -> None:
        super().__init__(readOnly=not editable, undoRedoEnabled=False, tabChangesFocus=True)
        if not editable:
            self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setAccessibleName(name)
        self.setObjectName("pane")
        font = self.font()
        font.setKerning(False)  # Each key lays a whole paragraph out again.
        self.setFont(font)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(14)
        self.viewport().setMouseTracking(True)
        self.text = ""
        self._marks: Sequence[Mark] = ()
        self._spans: Array = np.empty((0, 2), np.int64)
        self._showing = False
        self.textChanged.connect(self._read)
        # Queued, since Qt moves the scroll bar in the middle of laying text out, and must not be asked for more then.
        self.verticalScrollBar().valueChanged.connect(self._paint_marks, Qt.ConnectionType.QueuedConnection)

    def show_text(self, text: str) -> None:
        """Replaces only what differs, which keeps the layout, the cursor and the scrolling."""
        if text != self.text:
            start, old_end, new_end = difference(self.text, text)
            cursor, caret = (
                self._selection(*in_utf16(self.text, np.array([start, old_end])).tolist()),
                self.textCursor(),
            )
            place, self._showing, self.text = caret.position(), True, text
            cursor.insertText(text[start:new_end])
            if caret.position() != place and new_end - start > 200:  # Another text altogether.
                self.moveCursor(QTextCursor.MoveOperation.Start)
            self._showing = False

    def show_marks(self, marks: Sequence[Mark], spans: Array) -> None:
        self._marks, self._spans = marks, spans
        self._align()
        self._paint_marks()

    @property
    def place(self) -> int:
        """The cursor's, in characters."""
        return len(
            self.text.encode("utf-16-le", "surrogatepass")[: 2 * self.textCursor().position()].decode(
                "utf-16-le", "replace"
            )
        )

    def ask_about_next(self, step: int) -> None:
        """Go to the next or the previous mark, round the ends, and ask about it."""
        if len(self._marks):
            at = int(
                np.searchsorted(
                    self._spans[:, 0],
                    self.textCursor().selectionStart() + (step > 0 and self.textCursor().hasSelection()),
                )
            )
            number = (at - (step < 0)) % len(self._marks)
            self.setTextCursor(self._selection(*self._spans[number].tolist()))
            self.asked.emit(number, self.viewport().mapToGlobal(self.cursorRect().bottomLeft()))

    def event(self, event: QEvent) -> bool:
        standard = QKeySequence.StandardKey
        overriding = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if (
            overriding
            and isinstance(event, QKeyEvent)
            and (event.matches(standard.Undo) or event.matches(standard.Redo))
        ):
            event.ignore()  # The workspace keeps the history.
            return False
        return super().event(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file is left for the window to open."""
        return not local_files(source) and super().canInsertFromMimeData(source)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_spans" in vars(self):
            self._paint_marks()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._paint_marks()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        over = self.isReadOnly() and self._mark_at(event.position().toPoint()) is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        clicked = event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        if clicked and self.isReadOnly() and (number := self._mark_at(event.position().toPoint())) is not None:
            self.asked.emit(number, event.globalPosition().toPoint())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        number = self._mark_at(event.pos())
        if number is None or self.textCursor().hasSelection():
            super().contextMenuEvent(event)
        else:
            self.asked.emit(number, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.InsertLineSeparator) and not self.isReadOnly():
            self.insertPlainText("\n")  # Qt's own separator would be saved as U+2028.
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def _mark_at(self, point: QPoint) -> int | None:
        cursor = self.cursorForPosition(point)
        number = int(np.searchsorted(self._spans[:, 1], cursor.position()))
        reach = self.fontMetrics().height()
        near = self.cursorRect(cursor).adjusted(-reach, 0, reach, 0).contains(point)
        return number if near and number < len(self._spans) and self._spans[number, 0] <= cursor.position() else None

    def _align(self) -> None:
        """To the side on which the text begins."""
        option, from_right = (
            self.document().defaultTextOption(),
            self.document().begin().textDirection() == Qt.LayoutDirection.RightToLeft,
        )
        side = (
            Qt.AlignmentFlag.AlignRight if from_right else Qt.AlignmentFlag.AlignLeft
        ) | Qt.AlignmentFlag.AlignAbsolute
        if option.alignment() != side:
            option.setAlignment(side)
            self.document().setDefaultTextOption(option)

    def _selection(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _read(self) -> None:
        if not self._showing:
            # toPlainText would turn no-break spaces into plain ones.
            before, self.text = self.text, self.document().toRawText().replace("\u2029", "\n")
            self._spans = self._spans[:0]  # The marks on screen move with the text until the next result.
            self.typed.emit(before, self.text)

    def _paint_marks(self) -> None:
        """Only the marks in view, so that a long text costs no more than a short one."""
        if self._showing or len(self._spans) != len(self._marks):
            return
        view = self.viewport().rect()
        corners = [
            self.cursorForPosition(each).position()
            for each in (view.topLeft(), view.topRight(), view.bottomLeft(), view.bottomRight())
        ]
        first, last = bisect_left(self._spans[:, 1], min(corners)), bisect_right(self._spans[:, 0], max(corners))
        formats = self._formats()
        selections = []
        for mark, span in zip(self._marks[first:last], self._spans[first:last].tolist(), strict=True):
            selection = QTextEdit.ExtraSelection()
            selection.cursor = self._selection(*span)
            selection.format = formats[mark.standing, mark.confidence >= _SURE]
            selections.append(selection)
        self.setExtraSelections(selections)

    def _formats(self) -> dict[tuple[Standing, bool], QTextCharFormat]:
        """By a mark's standing, and whether it is sure."""
        colours, mended = theme.current(), self.isReadOnly()
        formats = {}
        for sure in (False, True):
            changed = (colours.accent if sure else _DOUBTFUL) if mended else colours.bad
            formats[Standing.CHANGED, sure] = _highlight(changed, 0.28 if mended else 0.16)
            formats[Standing.KEPT, sure] = _highlight(colours.bar, 0.16)
            formats[Standing.SUGGESTED, sure] = _underline(colours.bad, QTextCharFormat.UnderlineStyle.WaveUnderline)
            formats[Standing.UNKNOWN, sure] = _underline(_DOUBTFUL, QTextCharFormat.UnderlineStyle.DashUnderline)
        return formats


def _highlight(name: str, opacity: float) -> QTextCharFormat:
    colour, style = QColor(name), QTextCharFormat()
    colour.setAlphaF(opacity)
    style.setBackground(colour)
    return style


def _underline(name: str, line: QTextCharFormat.UnderlineStyle) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setUnderlineStyle(line)
    style.setUnderlineColor(QColor(name))
    return style
