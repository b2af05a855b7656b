"""An image made ready for outlining: its colours and gradients on a lattice that suits the object."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers, kernel_form, require_image_size
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.formats.channels import mixed
from minsum.formats.images import USUALLY_CLIPPED, for_display
from minsum.geometry.boxes import Box
from minsum.geometry.raster import signed_distances
from minsum.jit import kernel
from minsum.parallel import run
from minsum.segmentation.values import tamed
from minsum.tickets import tasks

_CHROMA = 2.0  # Shading changes brightness within an object, so hue counts for more.
_FILTER_REACH = 2
_SPARSE_FROM = 12  # A rim this wide needs only some of its points sampled.
_SAME_OBJECT = 0.7  # A region that is this much like the last one has only moved.
_SPARE = 40  # Lattice steps kept round a region that has moved, so that a drag seldom leaves it.
# Any other gets a third of its margin again, which the band round its snake will need.


@dataclass(frozen=True)
class Region:
    """A box of the lattice whose points are blocks of `step` × `step` pixels. It may overhang the image."""

    step: int
    origin: Array  # The lattice point (x, y) of element [0, 0].
    last: Array  # The image's last lattice point, counted from `origin`.
    colours: Array  # [brightness, red-green, yellow-blue][y, x]
    gradients: Array  # The colour structure tensor, [xx, xy, yy][y, x].

    @property
    def shape(self) -> tuple[int, int]:
        return self.colours.shape[1], self.colours.shape[2]

    def from_pixels(self, points: Array) -> Array:
        local: Array = (points - (self.step - 1) / 2) / self.step - self.origin
        return local

    def to_pixels(self, points: Array) -> Array:
        pixels: Array = (points + self.origin) * self.step + (self.step - 1) / 2
        return pixels

    @property
    def within_image(self) -> tuple[slice, slice]:
        (left, top), (right, bottom) = np.maximum(-self.origin, 0), self.last + 1
        return np.s_[top:bottom, left:right]

    def distances(self, outline: Array, reach: float) -> Array:
        """Signed distances to an outline on the lattice, up to `reach`; infinite off the image."""
        distances = signed_distances(outline, self.shape, reach)
        rows, columns = self.within_image
        distances[: rows.start] = distances[rows.stop :] = np.inf
        distances[:, : columns.start] = distances[:, columns.stop :] = np.inf
        return distances

    def contrast(self, distances: Array, reach: float) -> float:
        """The mean squared gradient near an outline."""
        sample = np.s_[::3, ::3] if reach > _SPARSE_FROM else np.s_[:, :]
        squares = (self.gradients[0][sample] + self.gradients[2][sample])[abs(distances[sample]) < reach]
        return float(squares.sum()) / max(len(squares), 1) + 1e-12


class Photo:
    """Pass one in place of an array to outline the same image many times without preparing it again.

    Takes (height, width) grey or (height, width, channels) with 1 to 4 channels, of which a 2nd or
    4th is alpha and ignored. Values may have any range, with hot pixels and no-data values among them. The array
    must not change afterwards.
    """

    def __init__(self, image: ArrayLike) -> None:
        pixels = as_numbers(image, "The image")
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels
        if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or min(pixels.shape[:2]) < 2:
            raise InputError(
                "An image must have shape (height, width) or (height, width, 1 to 4 channels), "
                f"at least 2 pixels each way, not {np.shape(image)}."
            )
        require_image_size(pixels.shape[1], pixels.shape[0])
        pixels, self.span = tamed(pixels[..., : 3 if pixels.shape[2] >= 3 else 1])
        self._divisor = self.span if pixels.dtype == np.uint8 else 1.0  # Floats have been scaled already.
        self._pixels = kernel_form(pixels, pixels.dtype)
        self._kept: Region | None = None

    @staticmethod
    def of(image: "ArrayLike | Photo") -> "Photo":
        return image if isinstance(image, Photo) else Photo(image)

    def guided_by(self, channels: tuple[int, ...]) -> "Photo":
        """As it is seen through only these channels. An ordinary image has none to choose from."""
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self._pixels.shape[0], self._pixels.shape[1]

    def region(self, polygon: Array, margin: int, step: int, cancel: Cancel | None = None) -> Region:
        """The polygon's box and `margin` steps round it. Its values do not depend on earlier calls."""
        low = np.floor(polygon.min(axis=0) / step).astype(np.int64) - margin
        high = np.ceil(polygon.max(axis=0) / step).astype(np.int64) + margin + 1
        kept = self._kept
        wanted = Box(*low.tolist(), *high.tolist())
        shared = wanted & Box.of_shape(kept.shape, kept.origin) if kept and kept.step == step else None
        if kept is None or shared != wanted:
            moved = shared is not None and shared.area > _SAME_OBJECT * wanted.area
            spare = min(_SPARE, 2 * margin) if moved else margin // 3
            kept = self._kept = self._measure(low - spare, high + spare, step, cancel)
        (left, top), (right, bottom) = low - kept.origin, high - kept.origin
        box = np.s_[:, top:bottom, left:right]
        return Region(step, low, kept.last + kept.origin - low, kept.colours[box], kept.gradients[box])

    def colours_at(self, xs: Array, ys: Array) -> Array:
        """[channel, pixel], at full resolution and in the same terms as a Region's."""
        colours = np.empty((3, 1, len(xs)), np.float32)
        run(_blend, self._pixels[ys, xs][None], self._divisor, 0, 0, 1, colours, seconds=0, cancel=None)
        return colours[:, 0]

    def picture(self, box: Box, side: int) -> Array:
        """That part as a person would be shown it: RGB bytes over the whole range, stretched to a square."""
        import cv2

        part = self._pixels[box.slices()]
        shrinking = min(box.shape) > side
        square = cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
        if square.ndim == 2 or square.dtype != np.uint8:
            square = for_display(square, USUALLY_CLIPPED)
        return square if square.ndim == 3 else cv2.cvtColor(square, cv2.COLOR_GRAY2RGB)

    def edge_map(self, step: int = 1) -> Array:
        """The gradient magnitude of the whole image, from 0 to 1, on a lattice of `step` pixels."""
        size = -(-np.array(self.shape[::-1]) // step)
        gradients = self._measure(0 * size, size, step, None).gradients
        magnitude = np.sqrt(gradients[0] + gradients[2])
        scaled: Array = magnitude / (magnitude + np.float32(2 * magnitude.mean() + 1e-9))
        return scaled

    def _measure(self, low: Array, high: Array, step: int, cancel: Cancel | None) -> Region:
        width, height = high - low
        colours = np.empty((3, height + 2 * _FILTER_REACH, width + 2 * _FILTER_REACH), np.float32)
        gradients = np.empty_like(colours)
        place = *(low - _FILTER_REACH), step
        seconds = 1e-9 * colours.size
        run(_blend, self._pixels, self._divisor, *place, colours, seconds=seconds * step**2, cancel=cancel)
        run(_differentiate, colours, gradients, seconds=seconds, cancel=cancel)
        inner = np.s_[:, _FILTER_REACH:-_FILTER_REACH, _FILTER_REACH:-_FILTER_REACH]
        last = (np.array(self.shape[::-1]) - 1) // step
        return Region(step, low, last - low, colours[inner], gradients[inner])


class ChannelPhoto(Photo):
    """An image of any number of channels, [y, x, channel], of which each object's settings pick some."""

    def __init__(self, values: Array) -> None:
        super().__init__(mixed(values))
        self._through = lru_cache(maxsize=2)(lambda channels: Photo(mixed(values, channels)))

    def guided_by(self, channels: tuple[int, ...]) -> Photo:
        return self._through(channels) if channels else self


@kernel
def _blend(ticket: Array, pixels: Array, span: float, left: int, top: int, step: int, colours: Array) -> int:
    """Average each block of pixels into opponent colours. Past the image, its border repeats."""
    height, width, channels = pixels.shape
    last_column, last_row, green, blue = ((width - 1) // step, (height - 1) // step, channels // 3, channels - 1)
    first = min(max(left, 0), last_column) * step
    end = min((min(max(left + colours.shape[2], 1), last_column + 1)) * step, width)
    sums = np.empty((end - first) * channels, np.float32)
    for y in tasks(ticket, colours.shape[1]):
        first_row = min(max(top + y, 0), last_row) * step
        rows = min(step, height - first_row)
        for at in range(len(sums)):
            sums[at] = 0
        for row in range(first_row, first_row + rows):
            line = pixels[row, first:end].reshape(-1)
            for at in range(len(sums)):
                sums[at] += line[at]
        for x in range(colours.shape[2]):
            column = min(max(left + x, 0), last_column) * step
            columns = min(step, width - column)
            r = g = b = np.float32(0)
            for at in range((column - first) * channels, (column - first + columns) * channels, channels):
                r, g, b = r + sums[at], g + sums[at + green], b + sums[at + blue]
            scale = 1 / (span * rows * columns)
            colours[0, y, x] = (0.3 * r + 0.55 * g + 0.15 * b) * scale
            colours[1, y, x] = _CHROMA * 0.7 * (r - g) * scale
            colours[2, y, x] = _CHROMA * 0.4 * (r + g - b - b) * scale
    return 0


@kernel
def _differentiate(ticket: Array, colours: Array, gradients: Array) -> int:
    """Binomial derivatives of each channel, five taps wide, summed into the structure tensor."""
    width = colours.shape[2]
    smooth, slope = np.empty(width, np.float32), np.empty(width, np.float32)
    two, four, six, scale = np.float32(2), np.float32(4), np.float32(6), np.float32(1 / 128)
    for y in tasks(ticket, colours.shape[1] - 4):
        xx, xy, yy = gradients[0, y + 2, 2:], gradients[1, y + 2, 2:], gradients[2, y + 2, 2:]
        for x in range(width - 4):
            xx[x] = xy[x] = yy[x] = 0
        for channel in range(3):
            c = colours[channel, y : y + 5]
            for x in range(width):
                smooth[x] = c[0, x] + c[4, x] + four * (c[1, x] + c[3, x]) + six * c[2, x]
                slope[x] = c[4, x] - c[0, x] + two * (c[3, x] - c[1, x])
            for x in range(width - 4):
                dx = scale * (smooth[x + 4] - smooth[x] + two * (smooth[x + 3] - smooth[x + 1]))
                dy = scale * (slope[x] + slope[x + 4] + four * (slope[x + 1] + slope[x + 3]) + six * slope[x + 2])
                xx[x] += dx * dx
                xy[x] += dx * dy
                yy[x] += dy * dy
    return 0
