"""Energy and bound against time, for each outer loop."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, Qt

from minsum_app import theme  # Before pyqtgraph, which it tells which Qt binding to use.

import pyqtgraph  # isort: skip


class Curves(pyqtgraph.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setFixedHeight(112)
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
        # Show where each energy and bound ends. One whose gap is "wide" would flatten all the others.
        ends, best = np.concatenate([each[-1, 1:] for each in arrays]), min(each[-1, 1] for each in arrays)
        if np.isfinite(best):
            ends = ends[abs(ends - best) <= abs(best)]
            margin = max(0.15 * np.ptp(ends), 0.05 * abs(best), 1e-6)
            self.setYRange(ends.min() - margin, ends.max() + margin, padding=0)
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
