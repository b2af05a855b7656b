"""How one object stands out from its ground on one page. It is measured afresh on each, so fading does no harm."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array

_GROUND_QUANTILE = 0.3  # Of the rim, some of which may be other objects.
_LEAST_SPREAD = 0.2  # Of the contrast: even a clean edge is blurred.
_MOST_NATS = 3.0


class Looks(NamedTuple):
    """Of colours that have been projected onto one axis, along which the object is the brighter."""

    ground: float
    contrast: float
    spread: float  # Of the values within the object.

    @classmethod
    def of(cls, grey: Array, inside: Array, rim: Array) -> "Looks":
        own, around = np.sort(grey[inside]), np.sort(grey[rim] if rim.any() else grey[inside])
        ground = float(around[int(_GROUND_QUANTILE * len(around))])
        low, middle, high = (float(own[int(share * len(own))]) for share in (0.25, 0.5, 0.75))
        return cls(ground, middle - ground, (high - low) / 1.35)

    def likeness(self, grey: Array) -> Array:
        """0 for the ground, and 1 for the object."""
        scale = max(self.contrast, self.spread, 1e-12)
        return ((grey - self.ground) / scale).clip(-2, 3)

    def costs(self, grey: Array) -> Array:
        """cost(inside) − cost(outside). They are small if the contrast is."""
        if self.contrast <= 0:
            return np.zeros_like(grey)
        spread = self.spread / self.contrast
        nats: Array = (0.5 - self.likeness(grey)) / (spread**2 + _LEAST_SPREAD**2)
        return nats.clip(-_MOST_NATS, _MOST_NATS)


def telling_axis(colours: Array, inside: Array, rim: Array) -> Array:
    """The unit vector from the rim's mean colour to the object's."""
    difference = colours[inside].mean(axis=0) - colours[rim].mean(axis=0) if rim.any() else np.zeros(colours.shape[2])
    axis: Array = difference if difference.any() else np.ones_like(difference)
    return np.asarray(axis / np.linalg.norm(axis), np.float32)
