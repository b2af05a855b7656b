"""An image that a document holds."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats.channels import mixed
from minsum.formats.files import canonical
from minsum.formats.images import read_page, read_values, stack_of
from minsum.formats.stacks import Place, Stack
from minsum.geometry.polygons import Point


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
        flat: bool = False,
    ) -> None:
        """It is `flat` if it comes from a project whose pages count each channel, until its file has been seen."""
        self.name, self.shape, self.path, self.page, self.pages = name, shape, path, page, pages
        self.held, self.credit, self.flat = held, credit, flat
        self._stack: Stack | None = None

    @classmethod
    def of_file(cls, path: Path, page: int = 0) -> Picture:
        picture = cls(path.name, (0, 0), canonical(path), page, stack_of(path).pages)
        picture.shape = _read(picture).shape[0], _read(picture).shape[1]
        return picture

    @classmethod
    def of_pixels(cls, name: str, pixels: Array, credit: str = "") -> Picture:
        return cls(name, (pixels.shape[0], pixels.shape[1]), held=pixels, credit=credit)

    def at(self, path: Path) -> Picture:
        """The same image, which has moved."""
        return Picture(path.name, self.shape, canonical(path), self.page, self.pages, flat=self.flat)

    def on_page(self, page: int) -> Picture:
        """Another page of its file, which is taken to be of the same size."""
        return self if page == self.page else Picture(self.name, self.shape, self.path, page, self.pages)

    @property
    def stack(self) -> Stack:
        if self._stack is None and self.path:
            with suppress(minsum.InputError):
                self._stack = stack_of(self.path)
        return self._stack or Stack(Place(self.pages, 1, 1))

    @property
    def key(self) -> object:
        """Equal for the same page of the same file."""
        return (self.path, self.page) if self.path else self.name if self.credit else self

    @property
    def missing(self) -> bool:
        return bool(self.path and not self.path.is_file())

    @property
    def pixels(self) -> Array:
        """Grey or RGB."""
        return _mixed(self) if self.stack.channels else self.planes

    @property
    def planes(self) -> Array:
        """Its pixels or, if it has channels, [y, x, channel]."""
        if self.flat and self.stack.channels:
            raise minsum.InputError(f"{self.name} is back. Save the project and open it again, to see its objects.")
        pixels = _read(self) if self.held is None else self.held
        if pixels.shape[:2] != self.shape:
            now, then = (f"{shape[1]} × {shape[0]}" for shape in (pixels.shape, self.shape))
            raise minsum.InputError(f"{self.name} is {now}, and its objects were drawn on an image of {then}.")
        return pixels

    @property
    def photo(self) -> minsum.Photo:
        return _prepared(self)

    def through(self, channels: tuple[int, ...]) -> Array:
        """Grey or RGB, from only these channels if it has any."""
        return mixed(self.planes, channels) if self.stack.channels else self.planes

    def values(self) -> Array | None:
        """[y, x, channel], to be measured. None if its file is gone, or is no longer this image."""
        if not self.path:
            return np.atleast_3d(self.planes)
        values = None if self.missing else read_values(self.path, self.page)
        return values if values is not None and values.shape[:2] == self.shape else None

    def describe_pixel(self, point: Point) -> str:
        """Nothing for an ordinary photo."""
        x, y = map(round, point)
        with suppress(minsum.InputError):
            technical = self.stack != Stack() or self.planes.dtype != np.uint8
            if technical and 0 <= x < self.shape[1] and 0 <= y < self.shape[0]:
                return f"{x}, {y}: " + " · ".join(f"{each:.6g}" for each in np.ravel(self.planes[y, x])[:8])
        return ""


@lru_cache(maxsize=3)  # Two that are being aligned, and one being outlined.
def _read(picture: Picture) -> Array:
    assert picture.path
    pixels = read_page(picture.path, picture.page)
    return pixels if picture.stack.channels else np.ascontiguousarray(pixels)


@lru_cache(maxsize=2)
def _mixed(picture: Picture) -> Array:
    return mixed(picture.planes)


@lru_cache(maxsize=1)
def _prepared(picture: Picture) -> minsum.Photo:
    from minsum.segmentation.photo import ChannelPhoto

    return ChannelPhoto(picture.planes) if picture.stack.channels else minsum.Photo(picture.pixels)
