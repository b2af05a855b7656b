"""The options of `minsum segment`, which apply alike to one image and to each of a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import minsum
from minsum.arrays import Array
from minsum.segmentation.segment import demanding
from minsum.segmentation.session import Answer, answered


@dataclass(frozen=True)
class Refiner:
    areas: Sequence[float]  # None, one for all, or one for each object.
    convex: bool
    refine: bool
    area_strength: float
    convex_strength: float
    loop: str
    model_name: str | None  # None for colour alone.

    @cached_property
    def model(self) -> minsum.LearnedModel | None:
        """It is loaded only once the other arguments have proved sound."""
        return minsum.LearnedModel(self.model_name) if self.model_name else None

    def solve(
        self,
        photo: minsum.Photo,
        scene: minsum.Scene,
        foregrounds: Sequence[Array] | None = None,
        background: Array | None = None,
    ) -> tuple[minsum.Scene, list[Answer]]:
        areas = [self.areas[place % len(self.areas)] for place in range(len(scene.objects))] if self.areas else None
        scene = demanding(
            scene,
            photo.shape,
            areas,
            self.convex,
            self.refine,
            area_strength=self.area_strength,
            convex_strength=self.convex_strength,
            foregrounds=foregrounds,
            background=background,
        )
        answers = minsum.Session(photo, self.loop, evidence=self.model or "colour").answers(scene)
        return answered(scene, answers), list(answers.values())
