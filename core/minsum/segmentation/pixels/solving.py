"""Solves layers of pixels: by an exact cut where that applies, and else by one of the outer loops."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minsum.cancel import Cancel
from minsum.inference.model import Solution
from minsum.segmentation import CUT, LOOP_FOR_PRIORS
from minsum.segmentation.pixels.cut import minimum_cut
from minsum.segmentation.pixels.grid import Grid
from minsum.segmentation.pixels.layer import ON, Layer
from minsum.segmentation.priors import Conflict
from minsum.segmentation.result import Patch, Segmentation


class Level(NamedTuple):
    """Layers on one lattice."""

    layers: Sequence[Layer]
    step: int
    shape: tuple[int, int]  # The image's.
    polishing: bool = False  # The boundary is known to within a few pixels.

    @property
    def can_be_cut(self) -> bool:
        """Priors, and objects that exclude each other, are not submodular."""
        return len(self.layers) == 1 and not self.layers[0].priors


def improving(
    level: Level, loop: str, start: tuple[Grid, Solution] | None, cancel: Cancel | None
) -> Iterator[Segmentation]:
    """The masks after each round that has found some. Raises Conflict if none does."""
    if loop == CUT and level.can_be_cut:
        (layer,) = level.layers
        on, energy = minimum_cut(layer.neighbours, *layer.folded(), cancel)
        patch = Patch(layer.mask(on | (layer.kinds == ON)), layer.origin, level.step)
        yield Segmentation((patch,), level.shape, energy, energy, rounds=1)
        return
    grid = Grid(level.layers)
    patches: tuple[Patch, ...] = ()
    labels = None
    for solution in grid.solve(LOOP_FOR_PRIORS if loop == CUT else loop, start, cancel, level.polishing):
        if not solution.feasible:
            continue
        if solution.labels is not labels:
            labels = solution.labels
            masks = zip(grid.masks(labels), level.layers, strict=True)
            patches = tuple(Patch(mask, layer.origin, level.step) for mask, layer in masks)
        yield Segmentation(
            patches, level.shape, solution.energy, solution.bound, solution.rounds, warm=(grid, solution)
        )
    if not solution.feasible:
        raise Conflict("No mask was found that meets all the hard demands at once. Soften or change one of them.")
