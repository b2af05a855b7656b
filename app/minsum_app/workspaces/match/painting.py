"""What the canvases for points and for images both draw with."""

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

REACH = 7  # Screen pixels within which the pointer touches a point.
ON_PICTURES = QColor("#ffd166"), QColor("#2ef2d0")  # Plain and matched.
_MOST_ROUND = 2000  # Square dots are drawn far faster.


def dots(painter: QPainter, points: QPolygonF, colour: QColor, size: float) -> None:
    if points.size() <= _MOST_ROUND:
        painter.setPen(QPen(colour, size, c=Qt.PenCapStyle.RoundCap))
    else:
        painter.setPen(QPen(colour, 2, c=Qt.PenCapStyle.SquareCap))
    painter.drawPoints(points)


def lines(starts: QPolygonF, ends: QPolygonF) -> list[QLineF]:
    return [QLineF(start, end) for start, end in zip(starts.toList(), ends.toList(), strict=True)]
