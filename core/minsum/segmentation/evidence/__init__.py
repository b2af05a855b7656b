"""What a pixel costs. Each source of evidence sees the same samples, and the engine does the rest."""

from typing import NamedTuple, Protocol

from minsum.arrays import Array


class Samples(NamedTuple):
    """The surroundings of one outline, on a lattice whose points are blocks of `step` × `step` pixels."""

    colours: Array  # [channel, y, x]
    distances: Array  # To the outline: negative inside, and infinite for points to leave out.
    reach: float  # How far from the outline the samples count.
    doubt: float  # Points nearer to it than this may be on the wrong side.
    strokes: tuple[Array, Array] | None = None  # The points known to be inside, and outside.
    origin: tuple[int, int] = (0, 0)  # The lattice point of element [0, 0].
    step: int = 1


class Pixels(NamedTuple):
    """Some blocks of `step` × `step` pixels, counted from the image's corner."""

    xs: Array
    ys: Array
    colours: Array  # [channel, block]
    step: int


class PixelCosts(Protocol):
    def costs(self, pixels: Pixels) -> Array:
        """cost(inside) − cost(outside) for each, in nats."""


class Evidence(Protocol):
    def __call__(self, samples: Samples) -> PixelCosts:
        """Learn what this one object looks like."""
