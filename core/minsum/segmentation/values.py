"""From an image's values, of any type and range, to ones that outliers cannot swamp."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError

_SAMPLE = 4096
_TAIL = 0.01  # The share of the sample at each end that lies outside the usual range.
_NO_DATA_GAP = 4.0  # A lone extreme value this many ranges from all others marks missing data.
_STRAYS = 0.02  # The share of such values that may lie in the gap, as hot pixels do.
_FARTHEST = 1e4  # In usual ranges. Squares of larger values would lose the others' digits.
_AROUND = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])
_MOST_HOT_PIXELS = 1_000_000


def tamed(pixels: Array) -> tuple[Array, float]:
    """[y, x, channel] as bytes, or as float32 scaled by their usual range; and its size. The input is left unchanged.

    Hot and dead pixels take their neighbours' median. No-data values, NaN among them, move to just past the others.
    """
    if pixels.dtype != np.uint8:
        pixels = _without_no_data(pixels)
        pixels = _as_bytes(pixels)
    low, middle, high = _usual_range(_sample_of(pixels))
    pixels = _without_hot_pixels(pixels, low, middle, high)
    span = high - low or float(pixels.max()) - float(pixels.min()) or 1.0
    if pixels.dtype == np.uint8:
        return pixels, span
    scaled = np.empty(pixels.shape, np.float32)
    with np.errstate(over="ignore"):
        for row, target in zip(pixels, scaled, strict=True):
            np.clip((row - np.float64(middle)) / span, -_FARTHEST, _FARTHEST, out=target)
    return scaled, span


def _sample_of(pixels: Array) -> Array:
    stride = 1 + math.isqrt(pixels.size // _SAMPLE)
    return np.sort(pixels[::stride, ::stride], axis=None, kind="stable")


def _usual_range(sample: Array) -> tuple[float, float, float]:
    """Low, middle and high, of a sorted sample."""
    tail = int(_TAIL * len(sample))
    return float(sample[tail]), float(sample[len(sample) // 2]), float(sample[-1 - tail])


def _without_no_data(pixels: Array) -> Array:
    if pixels.dtype.kind == "b":
        return pixels.view(np.uint8)
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        if not finite.any():
            raise InputError("The image holds only NaN or infinite values.")
        pixels = np.where(finite, pixels, pixels.min(where=finite, initial=np.inf))
    extremes = pixels.min(), pixels.max()
    sample = _sample_of(pixels)
    others = sample[(sample > extremes[0]) & (sample < extremes[1])]
    if not len(others):
        return pixels
    low, _, high = _usual_range(others)
    span = high - low
    for extreme, edge, way in ((extremes[0], low, -1), (extremes[1], high, 1)):
        if span and way * (float(extreme) - edge) > _NO_DATA_GAP * span:
            missing = pixels == extreme
            beyond = pixels < np.float64(edge - span) if way < 0 else pixels > np.float64(edge + span)
            # A saturated object is no gap in the data: its rim has the values in between.
            if np.count_nonzero(beyond) < (1 + _STRAYS) * np.count_nonzero(missing):
                pixels = np.where(missing, pixels.dtype.type(edge + way * span), pixels)
    return pixels


def _as_bytes(pixels: Array) -> Array:
    """If they are 8-bit values in a wider type. Rounding would else change the odd pixel of a mask."""
    low, high = float(pixels.min()), float(pixels.max())
    for unit in (1, 257, 256, 1 / 255):
        fits = low >= 0 and high < 255.5 * unit and high - low > unit / 2
        rows = (row / np.float64(unit) for row in pixels)
        if fits and all((abs(row - np.rint(row)) < 1e-4).all() for row in rows):
            return np.asarray(np.rint(pixels / np.float32(unit)), np.uint8)
    return pixels


def _without_hot_pixels(pixels: Array, low: float, middle: float, high: float) -> Array:
    """They lie far outside the usual range, and at least twice as far as all but one of their neighbours."""
    floor, ceiling = low - (high - low) / 2, high + (high - low) / 2
    if floor <= float(pixels.min()) and float(pixels.max()) <= ceiling:
        return pixels
    places = np.flatnonzero((pixels < np.float64(floor)) | (pixels > np.float64(ceiling)))[:_MOST_HOT_PIXELS]
    ys, xs, channels = np.unravel_index(places, pixels.shape)
    rows, columns = _mirrored(ys + _AROUND[:, :1], len(pixels)), _mirrored(xs + _AROUND[:, 1:], pixels.shape[1])
    around = np.sort(pixels[rows, columns, channels], axis=0)
    excess = pixels[ys, xs, channels] - np.float64(middle)
    runner_up = np.where(excess > 0, around[-2], around[1]) - np.float64(middle)
    alone = runner_up * np.sign(excess) < abs(excess) / 2
    if not alone.any():
        return pixels
    mended = pixels.copy()
    mended[ys[alone], xs[alone], channels[alone]] = around[4, alone]
    return mended


def _mirrored(places: Array, size: int) -> Array:
    return np.asarray(size - 1 - abs(size - 1 - abs(places)))
