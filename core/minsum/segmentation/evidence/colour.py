"""What each pixel's colour says about its side of an outline."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, inline, kernel, lean_kernel
from minsum.segmentation.evidence import Pixels, Samples

_BINS = 24
_SPARSE_FROM = 12  # A rim this wide needs only every other point sampled.
_BIN_WIDTH = 0.135  # In standard deviations of the colours near the outline. Rarer colours share the end bins.
_EVENNESS = 0.4  # How far each channel's bins follow the spread of all three, and not its own.
_DEEP_WEIGHT = 0.1  # Colours far inside say little about those at the boundary.
_UNSEEN = 0.02  # The share of each histogram that is spread over all colours.
_MOST_NATS = 3.0
_STROKE_SHARE = 0.25  # Strokes count for this much of their side's histogram, however small they are.


class ColourModel(NamedTuple):
    """The log ratio of two smoothed histograms: of the inside, and of a rim outside."""

    axes: Array  # Scale and offset from each channel to its bin.
    ratios: Array  # cost(inside) − cost(outside) for each bin.

    def costs(self, pixels: Pixels) -> Array:
        everywhere = np.zeros((1, len(pixels.xs)), np.float32)
        return self.costs_near(np.ascontiguousarray(pixels.colours)[:, None], everywhere, 1.0).ravel()

    def costs_near(self, colours: Array, distances: Array, reach: float) -> Array:
        """For the pixels within `reach` of the outline, and zero elsewhere."""
        costs = np.zeros(distances.shape, np.float32)
        _look_up(colours, distances, reach, self.axes, self.ratios, costs)
        return costs


def fit_colours(samples: Samples) -> ColourModel:
    """The default source of evidence."""
    colours, distances, reach = samples.colours, samples.distances, float(samples.reach)
    stride = 2 if reach > _SPARSE_FROM else 1
    histograms = np.zeros((2, _BINS**3), np.float32)
    axes = _colour_axes(colours, distances, reach, stride**2)
    _count(colours, distances, reach, float(samples.doubt), axes, stride, histograms)
    for side, known in enumerate(samples.strokes or ()):
        if known.any():
            extra = np.zeros_like(histograms)
            _count(colours, np.where(known, np.float32(1), np.float32(np.inf)), 2.0, 1.0, axes, 1, extra)
            histograms[side] += extra[1] * np.float32(_STROKE_SHARE * (histograms[side].sum() + 1) / extra.sum())
    inside, outside = _smoothed(histograms) + np.float32(_UNSEEN / _BINS**3)
    return ColourModel(axes, np.clip(np.log(outside / inside), -_MOST_NATS, _MOST_NATS))


def _smoothed(histograms: Array) -> Array:
    offsets = np.arange(_BINS, dtype=np.float32)
    blur = np.exp(-0.5 * np.minimum((offsets[:, None] - offsets) ** 2, 40))
    cubes = histograms.reshape(2, _BINS, _BINS, _BINS)
    smooth: Array = (blur @ (blur @ cubes @ blur).reshape(2, _BINS, -1)).reshape(2, -1)
    smooth /= smooth.sum(axis=1, keepdims=True) + np.float32(1e-20)
    return smooth


@kernel
def _colour_axes(colours: Array, distances: Array, reach: float, stride: int) -> Array:
    count, moments = 1e-9, np.zeros((3, 2))
    for y in range(0, len(distances), stride):
        for x in range(0, distances.shape[1], stride):
            if abs(distances[y, x]) < reach:
                count += 1
                for channel in range(3):
                    moments[channel, 0] += colours[channel, y, x]
                    moments[channel, 1] += np.float64(colours[channel, y, x]) ** 2
    total = 1e-10
    for channel in range(3):
        moments[channel, 0] /= count
        moments[channel, 1] = max(0.0, moments[channel, 1] / count - moments[channel, 0] ** 2)
        total += moments[channel, 1] / 3
    axes = np.empty((3, 2), np.float32)
    for channel in range(3):
        scale = 1 / (_BIN_WIDTH * np.sqrt((1 - _EVENNESS) * moments[channel, 1] + _EVENNESS * total))
        axes[channel, 0], axes[channel, 1] = scale, _BINS / 2 - scale * moments[channel, 0]
    return axes


@inline
def _bin(colours: Array, y: int, x: int, axes: Array) -> int:
    index = np.int32(0)
    for channel in range(3):
        place = colours[channel, y, x] * axes[channel, 0] + axes[channel, 1]
        index = np.int32(index * _BINS + np.int32(min(max(place, np.float32(0)), np.float32(_BINS - 1))))
    return index32(index)


@lean_kernel
def _count(
    colours: Array, distances: Array, reach: float, doubt: float, axes: Array, step: int, histograms: Array
) -> None:
    for y in range(0, len(distances), step):
        for x in range(0, distances.shape[1], step):
            distance = distances[y, x]
            if distance < reach:
                weight = _DEEP_WEIGHT if distance <= -reach else min(1.0, (abs(distance) + 0.5) / doubt)
                histograms[int(distance > 0), _bin(colours, y, x, axes)] += weight


@lean_kernel
def _look_up(colours: Array, distances: Array, reach: float, axes: Array, ratios: Array, costs: Array) -> None:
    for y in range(len(distances)):
        for x in range(distances.shape[1]):
            if abs(distances[y, x]) < reach:
                costs[y, x] = ratios[_bin(colours, y, x, axes)]
