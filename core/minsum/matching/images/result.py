"""What aligning two images returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.errors import InputError
from minsum.matching.images.mapping import Mapping
from minsum.matching.images.pyramid import as_image
from minsum.matching.images.resampling import resample
from minsum.matching.points import as_pairs
from minsum.matching.result import in_words, is_mirrored

if TYPE_CHECKING:
    from skimage.transform import ProjectiveTransform


@dataclass(frozen=True)
class Alignment:
    """If `found` is false, `advice` says why, the matrix is the identity and there are no pairs."""

    found: bool
    mapping: Mapping = field(repr=False)
    shapes: tuple[tuple[int, int], tuple[int, int]]  # (height, width) of the first image, and of the other.
    pairs: Array = field(repr=False)  # [pair, image, (x, y)]: places where the two were found to show the same.
    share: float = 0.0  # Of the patches in the common part that agree. Zero if the pixels could not confirm the pose.
    way: str = ""  # What gave the rough pose.
    advice: str = ""
    ambiguous: bool = False  # The picture repeats, and several poses fit as well.
    alternatives: tuple["Alignment", ...] = ()  # Such poses, or one that suits another part of the picture.

    @property
    def model(self) -> str:
        """One of "similarity", "affine", "homography" and "smooth warp"."""
        return self.mapping.model

    @property
    def matrix(self) -> Array:
        """3 × 3, from the first image to the other. For a smooth warp, it is the part that leaves out the bend."""
        matrix: Array = self.mapping.matrix / (self.mapping.matrix[2, 2] or 1)
        return matrix

    @cached_property
    def transform(self) -> "ProjectiveTransform":
        """The matrix as a scikit-image transform, of the narrowest class that holds it."""
        from skimage.transform import AffineTransform, ProjectiveTransform, SimilarityTransform

        if self.matrix[2, :2].any():
            return ProjectiveTransform(self.matrix)
        similar = self.model == "similarity" and not is_mirrored(self.matrix)
        return (SimilarityTransform if similar else AffineTransform)(self.matrix)

    @cached_property
    def residuals(self) -> Array:
        """How far each pair misses, in the other image's pixels."""
        distances: Array = np.hypot(*(self.map(self.pairs[:, 0]) - self.pairs[:, 1]).T)
        return distances

    def map(self, points: ArrayLike) -> Array:
        """Where (x, y) points of the first image lie in the other, with any bend."""
        array = as_numbers(points, "The points")
        if array.shape[-1:] != (2,):
            raise InputError(f"Points must be (x, y), not of shape {array.shape}.")
        return as_pairs(self.mapping(array.reshape(-1, 2) @ (1, 1j))).reshape(array.shape)

    def apply(self, image: ArrayLike) -> Array:
        """The first image, or one of its size, redrawn in the other's frame. It keeps its type, and is 0 outside."""
        pixels = as_image(image, "The image")
        if not self.found:
            raise InputError(f"There is no alignment to apply. {self.advice}")
        if pixels.shape[:2] != self.shapes[0]:
            raise InputError(f"The image is of shape {pixels.shape[:2]}, and the first was of {self.shapes[0]}.")
        return resample(pixels, self.mapping, self.shapes[1])[0]

    def summary(self) -> str:
        """The verdict in words."""
        if not self.found:
            return self.advice
        article = "an affine map" if self.model == "affine" else f"a {self.model}"
        others = (f" Another part fits if {each._pose()}." for each in self.alternatives)
        return (
            f"Aligned by {article}: {self._pose()}. {len(self.pairs)} pairs miss by {self.residuals.mean():.2g} px on "
            f"average.{''.join(others)} {self.advice}"
        ).rstrip()

    def _pose(self) -> str:
        return in_words(self.mapping.matrix_at(complex(*self.pairs[:, 0].mean(axis=0))))
