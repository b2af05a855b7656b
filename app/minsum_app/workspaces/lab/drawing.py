"""Draws a figure, for the window and for files alike."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.errors import require_choice
from minsum.formats.files import replacing
from minsum.formats.tables import write_table
from minsum_app.workspaces.lab.document import Chart, Figure, Tile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Sheet

SUFFIXES = (".png", ".svg", ".csv")
_DOTS_AN_INCH = 96
_COLOURS = ("#8a94a0", "#3b82d6", "#e08a1e", "#b5651d", "#d6455d", "#a371f7", "#4caf50", "#16a5a3", "#0b7a7c")
_MARKERS = "osv^D<>Po"
_drawing = threading.Lock()  # Matplotlib's settings are global.


class Look(NamedTuple):
    width: int = 1000
    height: int = 560
    scale: float = 1.5
    paper: str = "#ffffff"
    ink: str = "#1b2229"
    line: str = "#d5dae0"


def picture(figure: Figure, look: Look) -> Array:
    """As RGBA."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    with _drawing, _style(look):
        canvas = FigureCanvasAgg(_sheet(figure, look))
        canvas.draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())  # type: ignore[no-untyped-call]


def export(figure: Figure, path: Path) -> None:
    require_choice("kind of file", path.suffix.lower(), SUFFIXES)
    if path.suffix.lower() == ".csv":
        write_table(path, figure.rows())
    else:
        with _drawing, _style(Look()), replacing(path) as file:
            _sheet(figure, Look(height=700 if len(figure.tiles) > 3 else 560)).savefig(
                file, format=path.suffix[1:].lower()
            )


def _style(look: Look) -> AbstractContextManager[None]:
    import matplotlib

    inked = dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), look.ink)
    papered = dict.fromkeys(("figure.facecolor", "axes.facecolor"), look.paper)
    lined = dict.fromkeys(("axes.edgecolor", "grid.color"), look.line)
    return matplotlib.rc_context(inked | papered | lined | {"font.size": 9, "svg.fonttype": "none"})  # type: ignore[arg-type]


def _sheet(figure: Figure, look: Look) -> Sheet:
    from matplotlib.figure import Figure as Sheet

    sheet = Sheet((look.width / _DOTS_AN_INCH, look.height / _DOTS_AN_INCH), _DOTS_AN_INCH * look.scale)
    left, top = 16 / look.width, 1 - 14 / look.height
    sheet.text(left, top, figure.title, size=12, weight="bold", va="top")
    sheet.text(left, top - 24 / look.height, figure.note, va="top", parse_math=False)
    edges = {"left": 80 / look.width, "right": 1 - 26 / look.width, "top": 1 - 84 / look.height}
    if figure.tiles:
        rows = len({tile.row for tile in figure.tiles})
        spacing = edges | {"bottom": 30 / look.height, "wspace": 0.05, "hspace": 0.2}
        grid = sheet.subplots(rows, len(figure.tiles) // rows, squeeze=False, gridspec_kw=spacing)
        for axes, tile in zip(grid.flat, figure.tiles, strict=True):
            _draw_tile(axes, tile, axes in grid[0], axes in grid[:, 0])
    else:
        grid = sheet.subplots(
            1, len(figure.charts), squeeze=False, gridspec_kw=edges | {"bottom": 122 / look.height, "wspace": 0.24}
        )
        for axes, chart in zip(grid.flat, figure.charts, strict=True):
            _draw_chart(axes, chart)
    return sheet


def _draw_tile(axes: Axes, tile: Tile, at_top: bool, at_left: bool) -> None:
    axes.set(xticks=[], yticks=[], xlabel=tile.caption, ylabel=tile.row * at_left, box_aspect=1)
    axes.set_title(tile.column * at_top, size=9)
    if tile.pixels is not None:
        axes.imshow(tile.pixels, interpolation="nearest")


def _draw_chart(axes: Axes, chart: Chart) -> None:
    from matplotlib.ticker import NullLocator, StrMethodFormatter
    from matplotlib.transforms import offset_copy

    for number, (name, points) in enumerate(chart.series.items()):
        if points:
            exponent, style = chart.exponent(name), number if chart.powers else 3 * number + 1
            label = name if exponent is None else f"{name}  ({exponent:.2f})"
            axes.plot(*np.transpose(points), color=_COLOURS[style], marker=_MARKERS[style], markersize=3.5, label=label)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xscale="log", yscale="log" if chart.powers else "linear")
    places = sorted({x for points in chart.series.values() for x, _ in points})
    if chart.guides:
        _draw_guides(axes, np.array(places))
    axes.set_xticks(places[:: 1 + len(places) // 10])
    for axis in (axes.xaxis, axes.yaxis):  # Plain numbers, which draw far faster than powers.
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())
    axes.grid(linewidth=0.6)
    below = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-28, units="points")
    axes.legend(
        title="Method (exponent)" * chart.powers,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=3,
        fontsize=8,
        frameon=False,
        labelspacing=0.25,
        columnspacing=0.8,
        handlelength=1.4,
    )


def _draw_guides(axes: Axes, sizes: Array) -> None:
    """A method grows as the guide that it runs parallel to."""
    for name, values in (("n", sizes), ("√n", np.sqrt(sizes)), ("log n", np.log(np.maximum(sizes, 2)))):
        axes.plot(sizes, values, color=_COLOURS[0], linestyle=":", linewidth=1.2, zorder=1)
        axes.annotate(name, (sizes[-1], values[-1]), (3, -2), textcoords="offset points", annotation_clip=False)
