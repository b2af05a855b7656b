"""Heat maps of the entries that a method has touched, from a trace of its real kernels."""

from typing import NamedTuple

import numpy as np

import minsum
from minsum.arrays import Array
from minsum_app.workspaces.lab.document import Figure, Settings, Tile
from minsum_app.workspaces.lab.matrices import chosen

SIZE = 64
LEGEND = "Dark entries are small. Teal ones have been added, or in C are final; amber ones in C will still fall."
_TEAL, _AMBER, _LATEST = (0, 190, 185), (240, 150, 30), (255, 40, 90)


class Touches(NamedTuple):
    method: str
    shades: tuple[Array, ...]  # Of A, B and C: each entry's rank, from 0 to 1.
    first_used: tuple[Array, ...]  # The sum that first touched each entry, or +inf.
    settled: Array  # The sum that first gave each entry of C its final value.
    places: Array  # i, j and k of each sum.

    @property
    def steps(self) -> int:
        return len(self.places)

    def tiles(self, step: int) -> tuple[Tile, ...]:
        """As things stood after that many sums."""
        i, j, k = self.places[step - 1] if 0 < step < self.steps else (None,) * 3
        tiles = []
        for name, shades, first, latest in zip(
            "ABC", self.shades, self.first_used, ((i, j), (j, k), (i, k)), strict=True
        ):
            used = first < step
            done = self.settled < step if name == "C" else used
            grey = (165 + 80 * shades)[..., None]
            colours = np.where(done[..., None], _TEAL, _AMBER) * (0.6 + 0.4 * shades[..., None])
            pixels = np.where(used[..., None], colours, grey if name != "C" else 235).astype(np.uint8)
            if i is not None:
                pixels[latest] = _LATEST
            state = "final" if name == "C" else "touched"
            tiles.append(
                Tile(self.method, name, pixels, f"{done.mean():.0%} {state}", {f"share {state}": float(done.mean())})
            )
        return tuple(tiles)

    def summary(self, step: int) -> str:
        everything = self.shades[0].size * self.shades[1].shape[1]
        return f"{step:,} of its {self.steps:,} sums. Brute force makes {everything:,}."

    def figure(self, step: int) -> Figure:
        return Figure(f"What {self.method} touches", f"{self.summary(step)} {LEGEND}", 1, tiles=self.tiles(step))


def touches(settings: Settings) -> Touches:
    a, b = (np.array(each[:SIZE, :SIZE], np.float32) for each in chosen(settings)[0](SIZE))
    i, j, k, c = minsum.trace_product(a, b, settings.method)

    def first(shape: tuple[int, ...], rows: Array, columns: Array, counted: Array | slice = slice(None)) -> Array:
        steps = np.full(shape, np.inf)
        np.minimum.at(steps, (rows[counted], columns[counted]), np.arange(len(rows), dtype=np.float64)[counted])
        return steps

    shades = tuple(np.searchsorted(np.sort(each, axis=None), each) / each.size for each in (a, b, c))
    used = first(a.shape, i, j), first(b.shape, j, k), first(c.shape, i, k)
    return Touches(settings.method, shades, used, first(c.shape, i, k, a[i, j] + b[j, k] == c[i, k]), np.c_[i, j, k])
