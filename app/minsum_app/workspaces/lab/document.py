"""What is chosen in the Lab, and the figures that experiments give."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from minsum.arrays import Array


@dataclass(frozen=True)
class Settings:
    experiment: str = "products"
    matrices: str = "uniform"  # Or "files".
    files: tuple[Path, ...] = ()
    seconds: float = 0.5  # A method drops out before a run that would take longer.
    method: str = "scaling"  # Whose touches are shown.
    lesson: int = 0  # Of "How it works". The one after the LESSONS shows the touches.


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    series: dict[str, list[tuple[float, float]]]
    powers: bool = True  # Both axes are logarithmic, and exponents are fitted.
    guides: bool = False  # For n, √n and log n.

    def exponent(self, name: str) -> float | None:
        """Of the last three points, where fixed costs matter least."""
        points = self.series[name][-3:]
        if not self.powers or len(points) < 3 or min(y for _, y in points) <= 0:
            return None
        logs = np.log(points).T
        return round(float(np.polyfit(logs[0], logs[1], 1)[0]), 2) + 0.0


@dataclass(frozen=True)
class Tile:
    row: str
    column: str
    pixels: Array | None = None  # RGB; None until it is solved.
    caption: str = ""
    values: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    title: str
    note: str
    progress: float
    charts: tuple[Chart, ...] = ()
    tiles: tuple[Tile, ...] = ()

    def rows(self) -> list[tuple[object, ...]]:
        """All its data, under a header."""
        if self.tiles:
            values = ((tile.row, tile.column, *value) for tile in self.tiles for value in tile.values.items())
            return [("row", "column", "measure", "value"), *values]
        points = (
            (chart.y_label, name, x, y, chart.exponent(name))
            for chart in self.charts
            for name, series in chart.series.items()
            for x, y in series
        )
        return [("measure", "series", self.charts[0].x_label, "value", "exponent"), *points]

    def text(self) -> str:
        lines = [
            f"{self.title}. {self.note}",
            *(f"  {tile.row:18}{tile.column:22}{tile.caption}" for tile in self.tiles),
        ]
        for chart in self.charts:
            places = sorted({x for series in chart.series.values() for x, _ in series})
            lines += f"{chart.y_label}, against {chart.x_label}", " " * 17 + "".join(f"{x:9g}" for x in places)
            for name, series in chart.series.items():
                cells = "".join(f"{dict(series)[x]:9.3g}" if x in dict(series) else " " * 9 for x in places)
                lines.append(
                    f"  {name:15}{cells}" + (f"  ^{power}" if (power := chart.exponent(name)) is not None else "")
                )
        return "\n".join(lines)
