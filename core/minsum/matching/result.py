"""What point matching returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from minsum.arrays import Array

if TYPE_CHECKING:
    from skimage.transform import AffineTransform, SimilarityTransform


@dataclass(frozen=True)
class Match:
    """If `found` is false, the rest describes the best guess, which is no better than chance."""

    indices: Array  # For each template point, its row in the scene; -1 if it is missing.
    matrix: Array  # 3 × 3, from template to scene.
    residuals: Array  # From each transformed template point to its match; NaN if it is missing.
    found: bool
    evidence: float  # The log odds that the pattern is there, against the scene being all clutter.
    advice: str = ""  # What to try if it was not found.
    similar: bool = True  # The matrix only turns, scales and shifts.
    energy: float | None = None  # Of the ring model.

    @cached_property
    def transform(self) -> "SimilarityTransform | AffineTransform":
        """A scikit-image transform: affine if the match is elastic or mirrored."""
        from skimage.transform import AffineTransform, SimilarityTransform

        return (SimilarityTransform if self.similar else AffineTransform)(self.matrix)
