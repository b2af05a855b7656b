"""The pixel model of objects that are solved as one, from their bands to their finished masks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.geometry.masks import Mask
from minsum.geometry.raster import filled
from minsum.inference.model import Model
from minsum.segmentation import CUT, MASK_SOLVERS
from minsum.segmentation.evidence import Evidence
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.band import Band
from minsum.segmentation.pixels.grid import Grid
from minsum.segmentation.pixels.layer import FREE
from minsum.segmentation.pixels.levels import coarse_layers, fine_layers, lattice_step
from minsum.segmentation.pixels.solving import Level, improving
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.pixels.tidying import tidied
from minsum.segmentation.priors import Conflict
from minsum.segmentation.result import Patch, Segmentation
from minsum.stages import stage

_MOST_SUBJECTS = 1000
_COLLAPSED = 0.3  # A mask with less than this share of its snake's area has found no object.


class JointProblem:
    """Built and ready to solve. Raises Conflict, here or in `solve`, if hard demands clash."""

    def __init__(self, photo: Photo, subjects: Sequence[Subject], evidence: Evidence, cancel: Cancel | None) -> None:
        if len(subjects) > _MOST_SUBJECTS:
            raise InputError(
                f"Up to {_MOST_SUBJECTS:,} objects with priors may touch each other, not {len(subjects):,}."
            )
        self._photo = photo
        self._subjects = subjects
        self._evidence = evidence
        self._cancel = cancel
        self._level: Level
        try:
            self._build(lattice_step(subjects))
        except Conflict as conflict:
            self._start_over(conflict)

    @property
    def model(self) -> Model:
        """On the snakes' lattice, which is the pixels themselves unless the objects are large."""
        return Grid(self._level.layers).model

    @property
    def free_pixels(self) -> int:
        return sum(int(np.count_nonzero(layer.kinds == FREE)) for layer in self._level.layers)

    @property
    def can_be_cut(self) -> bool:
        return self._level.can_be_cut

    def rounds(self, loop: str = CUT, start: Segmentation | None = None) -> Iterator[Segmentation]:
        """The best masks on the lattice, after each round."""
        require_choice("loop", loop, MASK_SOLVERS)
        snakes = tuple(subject.snake for subject in self._subjects)
        while True:
            try:
                for result in improving(self._level, loop, start.warm if start else None, self._cancel):
                    yield replace(result, snakes=snakes)
                return
            except Conflict:  # The bands may have been what stood in the way.
                if not [band for band in self._bands if band.loosen(crowded=True)]:
                    raise
                self._level = self._level._replace(layers=coarse_layers(self._bands))

    def solve(self, loop: str = CUT, start: Segmentation | None = None) -> Iterator[Segmentation]:
        """`rounds`, then those at full resolution if the lattice was coarser, and last the answer, tidied."""
        try:
            for latest in self.rounds(loop, start):
                yield latest
            if self._level.step > 1:
                fine = Level(fine_layers(self._photo, self._bands, latest.patches), 1, latest.shape, polishing=True)
                for result in improving(fine, loop, None, self._cancel):
                    latest = replace(result, snakes=latest.snakes, warm=latest.warm)
                    yield latest
        except Conflict as conflict:
            self._start_over(conflict)
            for latest in self.rounds(loop):
                yield latest
        masks = (patch.in_pixels(latest.shape) for patch in latest.patches)
        yield replace(latest, patches=tuple(Patch.of(each) for each in map(self._finished, masks, self._subjects)))

    def _finished(self, mask: Mask, subject: Subject) -> Mask:
        if subject.priors.sized:
            return mask
        if len(self._subjects) == 1 and not (subject.priors or subject.marked):
            outlined = filled(subject.snake.polygon, self._photo.shape) - subject.barred
            if mask.area < _COLLAPSED * outlined.area:
                return outlined
        return tidied(mask, subject)

    @stage("pixel costs")
    def _build(self, step: int) -> None:
        self._step = step
        self._bands = [Band(self._photo, subject, step, self._evidence, self._cancel) for subject in self._subjects]
        self._level = Level(coarse_layers(self._bands), step, self._photo.shape)

    def _start_over(self, conflict: Conflict) -> None:
        """Blocks of pixels can clash where the pixels do not, so only a conflict at full resolution stands."""
        if self._step == 1:
            raise conflict
        try:
            self._build(1)
        except Conflict:
            raise
        except InputError as too_large:
            raise conflict from too_large
