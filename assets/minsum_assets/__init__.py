"""The icon and the samples. The photographs come with scikit-image; samples.toml credits them."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from minsum_assets import synthetic

ICON = Path(__file__).with_name("icon.svg")
TICK = Path(__file__).with_name("tick.svg")


def photograph(file: str) -> Path:
    spec = find_spec("skimage")  # Importing it would slow the start.
    assert spec and spec.origin
    return Path(spec.origin).with_name("data") / file


@dataclass(frozen=True)
class ImageSample:
    name: str
    credit: str
    polygons: list[list[list[float]]]
    file: str = ""  # Among scikit-image's data.
    drawing: str = ""  # Or else a function in `synthetic`.
    areas: list[float] = field(default_factory=list)
    convex: bool = False

    def draw(self) -> NDArray[np.uint8]:
        pixels: NDArray[np.uint8] = getattr(synthetic, self.drawing)()
        return pixels

    @property
    def path(self) -> Path:
        return photograph(self.file)


@dataclass(frozen=True)
class Passage:
    name: str
    language: str
    text: str
    noise: float = 0.0


@cache
def passages() -> tuple[Passage, ...]:
    with Path(__file__).with_name("passages.toml").open("rb") as file:
        return tuple(Passage(**passage) for passage in tomllib.load(file)["passage"])


@cache
def search_results() -> tuple[dict[str, float], list[tuple[str, str]]]:
    """Made-up scores for the results of a search, and what its users preferred."""
    with Path(__file__).with_name("ranking.toml").open("rb") as file:
        sample = tomllib.load(file)
    return sample["scores"], [(before, after) for before, after in sample["preferences"]]


@cache
def image_samples() -> tuple[ImageSample, ...]:
    with Path(__file__).with_name("samples.toml").open("rb") as file:
        return tuple(ImageSample(**sample) for sample in tomllib.load(file)["image"])
