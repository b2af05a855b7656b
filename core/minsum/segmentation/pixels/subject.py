"""All that the pixel model knows of one object, in the image's pixels."""

from dataclasses import dataclass

from minsum.geometry.masks import EMPTY, Mask
from minsum.segmentation.evidence.learned.opinion import Opinion
from minsum.segmentation.priors import Priors
from minsum.segmentation.snake.problem import Snake


@dataclass(frozen=True)
class Subject:
    snake: Snake
    priors: Priors
    inside: Mask = EMPTY  # Strokes, which are hard rules and also show the colours of each side.
    outside: Mask = EMPTY
    barred: Mask = EMPTY  # Pixels that it may not take, whatever their colour.
    neighbours: tuple[Mask, ...] = ()  # Other objects, which are not its background.
    opinion: Opinion | None = None  # The learned model's.

    @property
    def marked(self) -> bool:
        return bool(self.inside or self.outside)
