"""What is known about an object's size and shape."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError

AREA_TOLERANCE = 0.005  # Of a hard target: room for the single pixels that convexity forces.


class Conflict(InputError):
    """The hard demands cannot all be met."""


@dataclass(frozen=True)
class Priors:
    area: float | None = None  # In pixels.
    area_strength: float = math.inf  # The cost of each pixel too many or too few.
    convexity: float = 0.0  # The cost of each broken line.

    def __post_init__(self) -> None:
        if self.area is not None and not 0 < self.area < math.inf:
            raise InputError(f"An area must be a positive number, not {self.area!r}.")
        if not (self.area_strength >= 0 and self.convexity >= 0):
            raise InputError("The strength of a prior must be from 0 to +inf.")

    def __bool__(self) -> bool:
        return self.sized or self.convexity > 0

    @property
    def sized(self) -> bool:
        return self.area is not None and self.area_strength > 0

    @property
    def area_range(self) -> tuple[float, float]:
        """The areas that are allowed at all."""
        if self.area is None or self.area_strength < math.inf:
            return 0, math.inf
        slack = math.floor(AREA_TOLERANCE * self.area)
        return round(self.area) - slack, round(self.area) + slack

    def area_costs(self, areas: Array) -> Array:
        if self.area is None:
            return np.zeros(len(areas))
        if self.area_strength < math.inf:
            return self.area_strength * np.abs(areas - self.area)
        least, most = self.area_range
        return np.where((least <= areas) & (areas <= most), 0.0, np.inf)

    def on_lattice(self, step: int) -> Self:
        return replace(self, area=self.area and max(1, self.area / step**2) if step > 1 else self.area)
