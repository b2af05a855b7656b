"""What each pixel's colour says about its side of an outline."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, inline, kernel

_BINS = 24
_SAMPLE_STEP = 2
_BIN_WIDTH = 0.135  # In standard deviations of the colours near the outline. Rarer colours share the end bins.
_EVENNESS = 0.4  # How far each channel's bins follow the spread of all three, and not its own.
_DOUBT = 9.0  # Pixels nearer to the outline than this may be on the wrong side, and count for less.
_DEEP_WEIGHT = 0.1  # Colours far inside say little about those at the boundary.
_UNSEEN = 0.02  # The share of each histogram that is spread over all colours.
_MOST_NATS = 3.0


def colour_costs(colours: Array, distances: Array, reach: float) -> Array:
    """cost(inside) − cost(outside) for the pixels within `reach` of the outline, and zero elsewhere.

    It is the log ratio of two smoothed histograms: of the inside, and of a rim outside.
    `distances` are signed, and infinite off the image.
    """
    costs = np.zeros(distances.shape, np.float32)
    histograms = np.zeros((2, _BINS**3), np.float32)
    axes = _colour_axes(colours, distances, reach)
    _count(colours, distances, reach, axes, histograms)
    inside, outside = _smoothed(histograms) + np.float32(_UNSEEN / _BINS**3)
    ratios = np.clip(np.log(outside / inside), -_MOST_NATS, _MOST_NATS)
    _look_up(colours, distances, reach, axes, ratios, costs)
    return costs


def _smoothed(histograms: Array) -> Array:
    offsets = np.arange(_BINS, dtype=np.float32)
    blur = np.exp(-0.5 * np.minimum((offsets[:, None] - offsets) ** 2, 40))
    cubes = histograms.reshape(2, _BINS, _BINS, _BINS)
    smooth: Array = (blur @ (blur @ cubes @ blur).reshape(2, _BINS, -1)).reshape(2, -1)
    smooth /= smooth.sum(axis=1, keepdims=True) + np.float32(1e-20)
    return smooth


@kernel
def _colour_axes(colours: Array, distances: Array, reach: float) -> Array:
    """Scale and offset from each channel to its bin, to suit the colours near the outline."""
    count, moments = 1e-9, np.zeros((3, 2))
    for y in range(0, len(distances), 2 * _SAMPLE_STEP):
        for x in range(0, distances.shape[1], 2 * _SAMPLE_STEP):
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


@kernel
def _count(colours: Array, distances: Array, reach: float, axes: Array, histograms: Array) -> None:
    for y in range(0, len(distances), _SAMPLE_STEP):
        for x in range(0, distances.shape[1], _SAMPLE_STEP):
            distance = distances[y, x]
            if distance < reach:
                weight = _DEEP_WEIGHT if distance <= -reach else min(1.0, (abs(distance) + 0.5) / _DOUBT)
                histograms[int(distance > 0), _bin(colours, y, x, axes)] += weight


@kernel
def _look_up(colours: Array, distances: Array, reach: float, axes: Array, ratios: Array, costs: Array) -> None:
    for y in range(len(distances)):
        for x in range(distances.shape[1]):
            if abs(distances[y, x]) < reach:
                costs[y, x] = ratios[_bin(colours, y, x, axes)]
