"""The icon and the samples. The photographs come with scikit-image; samples.toml credits them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

ICON = Path(__file__).with_name("icon.svg")


@dataclass(frozen=True)
class ImageSample:
    name: str
    file: str
    credit: str
    polygons: list[list[list[float]]]

    @property
    def path(self) -> Path:
        spec = find_spec("skimage")  # Importing it would slow the start.
        assert spec and spec.origin
        return Path(spec.origin).with_name("data") / self.file


@cache
def image_samples() -> tuple[ImageSample, ...]:
    with Path(__file__).with_name("samples.toml").open("rb") as file:
        return tuple(ImageSample(**sample) for sample in tomllib.load(file)["image"])
