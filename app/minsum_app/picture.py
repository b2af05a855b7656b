"""An image that a document holds."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import minsum
from minsum.arrays import Array
from minsum.formats.files import canonical
from minsum.formats.images import count_pages, read_image


class Picture:
    """One with a file keeps its pixels only while it is in use, so that a folder or a long history costs little."""

    def __init__(
        self,
        name: str,
        shape: tuple[int, int],
        path: Path | None = None,
        page: int = 0,
        pages: int = 1,
        held: Array | None = None,
        credit: str = "",
    ) -> None:
        self.name, self.shape, self.path, self.page, self.pages = name, shape, path, page, pages
        self.held, self.credit = held, credit

    @classmethod
    def of_file(cls, path: Path, page: int = 0) -> Picture:
        picture = cls(path.name, (0, 0), canonical(path), page, count_pages(path))
        picture.shape = _read(picture).shape[0], _read(picture).shape[1]
        return picture

    @classmethod
    def of_pixels(cls, name: str, pixels: Array, credit: str = "") -> Picture:
        return cls(name, (pixels.shape[0], pixels.shape[1]), held=pixels, credit=credit)

    def at(self, path: Path) -> Picture:
        """The same image, which has moved."""
        return Picture(path.name, self.shape, canonical(path), self.page, self.pages)

    @property
    def key(self) -> object:
        """Equal for the same page of the same file."""
        return (self.path, self.page) if self.path else self.name if self.credit else self

    @property
    def missing(self) -> bool:
        return bool(self.path and not self.path.is_file())

    @property
    def pixels(self) -> Array:
        pixels = _read(self) if self.held is None else self.held
        if pixels.shape[:2] != self.shape:
            now, then = (f"{shape[1]} × {shape[0]}" for shape in (pixels.shape, self.shape))
            raise minsum.InputError(f"{self.name} is {now}, and its objects were drawn on an image of {then}.")
        return pixels

    @property
    def photo(self) -> minsum.Photo:
        return _prepared(self)


@lru_cache(maxsize=3)  # Two that are being aligned, and one being outlined.
def _read(picture: Picture) -> Array:
    assert picture.path
    return read_image(picture.path, page=picture.page)


@lru_cache(maxsize=1)
def _prepared(picture: Picture) -> minsum.Photo:
    return minsum.Photo(picture.pixels)
