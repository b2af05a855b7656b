"""What point matching returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from minsum.arrays import Array

if TYPE_CHECKING:
    from skimage.transform import AffineTransform, SimilarityTransform


@dataclass(frozen=True)
class Match:
    """If `found` is false, `advice` says why, and the rest describes a guess that is not to be used."""

    indices: Array  # For each template point, its row in the scene; -1 if it is missing.
    matrix: Array  # 3 × 3, from template to scene.
    residuals: Array  # From each transformed template point to its match; NaN if it is missing.
    found: bool
    evidence: float  # The log odds that the pattern is there, against the scene being all clutter.
    advice: str = ""  # Why it was not found or is ambiguous, and what to try.
    similar: bool = True  # The matrix only turns, scales and shifts.
    energy: float | None = None  # Of the ring model.
    ambiguous: bool = False  # Another pose fits the same points as well.
    alternatives: tuple["Match", ...] = ()  # Such poses, or one under which other points of the template match.

    @cached_property
    def transform(self) -> "SimilarityTransform | AffineTransform":
        """A scikit-image transform: affine if the match is elastic or mirrored."""
        from skimage.transform import AffineTransform, SimilarityTransform

        return (SimilarityTransform if self.similar else AffineTransform)(self.matrix)

    @property
    def count(self) -> int:
        """Of the template's points that were matched."""
        return int(np.count_nonzero(self.indices >= 0))

    def summary(self) -> str:
        """The verdict in words."""
        if not self.found:
            return self.advice
        miss = np.nanmean(self.residuals)
        found = f"Found {self.count:,} of {len(self.indices):,} points, {in_words(self.matrix)}. Mean miss {miss:.2g}."
        if self.ambiguous:
            return f"{self.advice} {found}"
        others = (f" Another {each.count:,} match if {in_words(each.matrix)}." for each in self.alternatives)
        return found + "".join(others)


def is_mirrored(matrix: Array) -> bool:
    return bool(matrix[0, 0] * matrix[1, 1] < matrix[0, 1] * matrix[1, 0])


def size_of(matrix: Array) -> float:
    return math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))


def degrees_of(matrix: Array) -> float:
    """The angle of the nearest turn, after any mirroring."""
    (a, b), (c, d) = matrix[:2, :2].tolist()
    return math.degrees(math.atan2(c + b, a - d) if is_mirrored(matrix) else math.atan2(c - b, a + d))


def in_words(matrix: Array) -> str:
    return f"{'mirrored, ' * is_mirrored(matrix)}turned {degrees_of(matrix):z.0f}° and scaled {size_of(matrix):.3g}×"
