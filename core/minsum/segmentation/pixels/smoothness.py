"""What neighbouring pixels pay for disagreeing."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import lean_kernel
from minsum.segmentation.pixels.layer import Layer

_SMOOTHNESS = 4.0  # Nats.
_FLOOR = 0.1  # The share of the smoothness that even the sharpest edge pays.
_CONTRAST = 0.4  # The squared difference that halves it, against the mean in the band.


def weigh_by_contrast(layer: Layer, colours: Array, boost: float = 1.0) -> None:
    """Neighbours pay less for disagreeing the more their colours differ, against the band's usual difference."""
    _weigh(np.ascontiguousarray(colours.T), layer.neighbours, _SMOOTHNESS * boost, layer.weights)


@lean_kernel
def _weigh(colours: Array, neighbours: Array, smoothness: float, weights: Array) -> None:
    total = 1e-12
    for variable in range(len(colours)):
        for side in range(4):
            other, square = neighbours[variable, side], 0.0
            for channel in range(3 if other >= 0 else 0):
                square += (colours[variable, channel] - colours[other, channel]) ** 2
            weights[variable, side] = square / (2 if side % 2 else 1)
            total += weights[variable, side]
    unit = 4 * len(colours) / (_CONTRAST * total)
    for variable in range(len(colours)):
        for side in range(4):
            strength = smoothness * (np.sqrt(0.5) if side % 2 else 1.0)
            weights[variable, side] = strength * (_FLOOR + 1 / (1 + weights[variable, side] * unit))
