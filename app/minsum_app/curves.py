"""Energy and bound against time, for each outer loop."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, Qt

from minsum_app import theme  # Before pyqtgraph, which it tells which Qt binding to use.

import pyqtgraph  # isort: skip


class Curves(pyqtgraph.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setFixedHeight(170)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setLogMode(x=True)
        self.getAxis("bottom").setTicks(
            [[(power, text) for power, text in enumerate(("1 ms", "10 ms", "100 ms", "1 s"))]]
        )
        self.getAxis("left").setStyle(maxTickLevel=0)
        self._recolour()

    def draw(self, curves: Sequence[Sequence[tuple[float, float, float]]], colours: Sequence[str]) -> None:
        self.clear()
        arrays = [np.array(curve) for curve in curves if curve]
        for (seconds, energies, bounds), colour in zip((each.T for each in arrays), colours, strict=False):
            for values, style in ((energies, Qt.PenStyle.SolidLine), (bounds, Qt.PenStyle.DashLine)):
                pen = pyqtgraph.mkPen(colour, width=1.5, style=style)
                dot = {"symbol": "o", "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}  # For a single round.
                self.plot(1e3 * seconds, values, pen=pen, antialias=True, **(dot if len(seconds) == 1 else {}))
        # Round the best energy: a weak bound would otherwise flatten everything else.
        best, worst = min(each[-1, 1] for each in arrays), max(each[-1, 1] for each in arrays)
        spread = max(1.3 * (worst - best), 0.15 * abs(best), 1e-6)
        self.setYRange(best - spread, best + spread, padding=0)
        self.getPlotItem().getViewBox().setOpacity(1)

    def fade(self) -> None:
        self.getPlotItem().getViewBox().setOpacity(0.3)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.__dict__.get("plotItem"):
            self._recolour()

    def _recolour(self) -> None:
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(theme.current().line)
            self.getAxis(side).setTextPen(theme.current().muted)
