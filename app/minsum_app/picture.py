"""An image that a document holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import minsum
from minsum.arrays import Array


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Array
    path: Path | None = None
    credit: str = ""

    @cached_property
    def photo(self) -> "minsum.Photo":
        return minsum.Photo(self.pixels)
