"""The one reader of TIFF files. It reads a page at a time, so a stack may be larger than memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from minsum.arrays import Array, require_image_size
from minsum.errors import InputError
from minsum.formats.stacks import Place, Stack
from minsum.formats.tiff_metadata import calibration_of, channels_of, describes_channels
from minsum.formats.transparency import full_value, laid_on

_MOST_CHANNELS = 256
_MOST_COLOURS = 7  # Of an ImageJ composite.
_THUMBNAIL_SIDE = 256
_SAME_PICTURE = 0.8  # A correlation.
_GREYS = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE
_SOLID = 0.1  # Of a true alpha band's pixels that are not clear, at least this share is as opaque as any.


def open_tiff(path: Path) -> "Tiff":
    """Its directory is kept for as long as the file is unchanged."""
    status = path.stat()
    return _opened(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=3)
def _opened(path: Path, *_: int) -> "Tiff":
    return Tiff(path)


class Tiff:
    """A *sheet* here is one of the file's own images. A page of the stack has one, or one for each channel."""

    def __init__(self, path: Path) -> None:
        self._lock = Lock()
        with tifffile.TiffFile(path) as self._file:
            self._series = self._series_with_axes()
            counts, self._sheets = self._by_axes() if self._series else self._one_by_one()
            first = self._header(int(self._sheets[0, 0]))
            self.orientation = first.tags.valueof("Orientation", 1)
            self._has_alpha = self._sheets.shape[1] == 1 and self._is_transparent(int(self._sheets[0, 0]))
            count = self._sheets.shape[1] * first.samplesperpixel
            if count > _MOST_CHANNELS:
                raise InputError(f"{path.name} has {count:,} channels, and the limit is {_MOST_CHANNELS}.")
            colours = count - self._has_alpha
            stated = self._sheets.shape[1] > 1 or (
                count > 1 and (self._file.imagej_metadata or {}).get("channels") == count
            )
            is_plain = not stated and (colours in (1, 3) or first.photometric == PHOTOMETRIC.SEPARATED)
            self.stack = Stack(counts, () if is_plain else channels_of(self._file, count), calibration_of(self._file))

    def values(self, page: int) -> Array:
        """[y, x, channel], as they are stored, which is how they are measured."""
        with self._reading():
            sheets = [self._samples(number) for number in self._sheets[page].tolist()]
        planes = np.concatenate([np.moveaxis(each, 2, 0) for each in sheets])  # Each channel stays whole in memory.
        return np.moveaxis(planes, 0, 2)

    def picture(self, page: int, backdrop: str | None) -> Array:
        """Grey or RGB, of a file with no channels."""
        with self._reading():
            header = self._header(int(self._sheets[page, 0]))
            colours = _as_colours(self._samples(int(self._sheets[page, 0])), header, self._file.is_imagej)
        if header.extrasamples and self._has_alpha:
            return laid_on(colours, backdrop, premultiplied=header.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA)
        return colours[..., :3] if colours.shape[2] >= 3 else colours[..., 0]

    def holds_measurements(self) -> bool:
        """Whether its stored values mean more than the colours that they stand for."""
        return bool(self.stack.channels or self._file.is_imagej)

    def page_of_sheet(self, number: int) -> tuple[int, int | None]:
        """The page that holds the file's image of that number, and the channel that it is, if it is one."""
        page, channel = divmod(int(np.argmin(abs(self._sheets - number))), self._sheets.shape[1])
        return page, channel if self._sheets.shape[1] > 1 else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """The file is closed between pages, so that other programs can replace it."""
        with self._lock:
            self._file.filehandle.open()
            try:
                yield
            finally:
                self._file.close()

    def _series_with_axes(self) -> list[tifffile.TiffPageSeries]:
        """None, unless the file says which way its images run, and all its series are alike."""
        if not (self._file.is_imagej or self._file.is_ome or self._file.is_shaped or self._file.is_lsm):
            return []
        found = [each for each in self._file.series if not each.keyframe.is_reduced]
        alike = len({(each.shape, each.axes) for each in found}) == 1
        stale = self._file.is_imagej and alike and found[0].dataoffset is None and len(self._file.pages) == 1
        return found if alike and not stale and (set(found[0].axes) & set("CZT") or found[0].is_truncated) else []

    def _by_axes(self) -> tuple[Place, Array]:
        """How many pages there are each way, and the numbers of the sheets as [page, channel]."""
        series = self._series[0]
        lengths = list(series.shape)
        while lengths and math.prod(lengths) > series.size // series.keyframe.size:
            lengths.pop()  # Those within one sheet.
        axes = "R" + series.axes[: len(lengths)]
        too_many = axes == "RC" and lengths[0] > _MOST_COLOURS and not describes_channels(self._file)
        if too_many or series.keyframe.samplesperpixel == 3:
            axes = axes.replace("C", "Q")  # A script that states no axes has its pages called channels.
        numbers = np.arange(len(self._series) * math.prod(lengths)).reshape(-1, *lengths)
        order = sorted(range(len(axes)), key=lambda at: "TZC".find(axes[at]))
        frames, slices, channels = (numbers.shape[axes.index(each)] if each in axes else 1 for each in "TZC")
        sheets = numbers.transpose(order).reshape(-1, channels)
        return Place(len(sheets) // (frames * slices), frames, slices), sheets

    def _one_by_one(self) -> tuple[Place, Array]:
        pages = self._file.pages
        numbers = list(range(len(pages)))
        if len(pages) > 1 and _is_thumbnail(pages.first, pages[1].aspage()):
            del numbers[0]
        elif len(pages) > 1 and pages[1].aspage().is_reduced:
            numbers = [each for each in numbers if not pages[each].aspage().is_reduced] or [0]
        return Place(len(numbers), 1, 1), np.array(numbers)[:, None]

    def _header(self, number: int) -> tifffile.TiffPage:
        return self._series[0].keyframe if self._series else self._file.pages[number].aspage()

    def _samples(self, number: int) -> Array:
        """[y, x, sample]"""
        header = self._header(number)
        require_image_size(header.imagewidth, header.imagelength)
        if header.imagedepth > 1 or header.dtype is None or header.dtype.kind not in "buif":
            raise ValueError("its pages are volumes, or its values are not real numbers")
        if not self._series:
            values = header.asarray()
        else:
            place, within = divmod(number, self._sheets.size // len(self._series))
            series = self._series[place]
            if series.dataoffset is not None:  # ImageJ lists only the first image of a very large stack.
                stored = header.dtype.newbyteorder(self._file.byteorder)
                values = self._file.filehandle.read_array(
                    stored, header.size, series.dataoffset + within * header.nbytes
                )
            elif sheet := series[within]:
                values = sheet.asarray()
            else:
                raise ValueError("that page is missing, or is in another file that is not beside this one")
        planes, _, height, width, samples = header.shaped
        return np.moveaxis(values.reshape(planes, height, width, samples), 0, 2).reshape(height, width, -1)

    def _is_transparent(self, number: int) -> bool:
        """Programs call any second or fourth band alpha, so its values must bear that out. An even one says nothing."""
        header = self._header(number)
        if len(header.extrasamples) != 1 or header.samplesperpixel % 2:
            return False
        band = self._samples(number)[..., -1]
        if header.extrasamples[0] == EXTRASAMPLE.UNSPECIFIED:
            return bool(header.photometric not in _GREYS and band.min() == band.max())
        return bool(band.min() == band.max() or np.sum(band == band.max()) >= _SOLID * np.count_nonzero(band))


def _is_thumbnail(first: tifffile.TiffPage, second: tifffile.TiffPage) -> bool:
    """It is marked so, or is a small copy of the second."""
    side, next_side = (max(each.imagewidth, each.imagelength) for each in (first, second))
    if side >= next_side or first.is_reduced or side > _THUMBNAIL_SIDE or "S" in (first.axes[0], second.axes[0]):
        return side < next_side and first.is_reduced
    require_image_size(second.imagewidth, second.imagelength)
    small, large = (np.atleast_3d(each.asarray())[..., 0].astype(np.float32) for each in (first, second))
    shrunk = np.array(Image.fromarray(large).resize(small.shape[::-1], Image.Resampling.BOX))
    return bool(np.corrcoef(small.ravel(), shrunk.ravel())[0, 1] > _SAME_PICTURE)


def _as_colours(samples: Array, header: tifffile.TiffPage, from_imagej: bool) -> Array:
    """Grey or RGB, with any alpha band after them."""
    kind = header.photometric
    if kind == PHOTOMETRIC.PALETTE and header.colormap is not None and not from_imagej:  # ImageJ's is for display.
        palette = header.colormap >> 8 if header.colormap.max() > 255 else header.colormap
        return np.dstack([palette.T.astype(np.uint8)[samples[..., 0].astype(np.intp)], samples[..., 1:]])
    white = 2**header.bitspersample - 1 if samples.dtype.kind in "bu" else full_value(samples)
    if header.bitspersample < 8:
        samples, white = samples.astype(np.uint8) * np.uint8(255 // white), 255
    if kind == PHOTOMETRIC.MINISWHITE:
        return np.dstack([white - samples[..., 0], samples[..., 1:]])
    if kind == PHOTOMETRIC.SEPARATED:
        light = white - samples[..., :4]
        return np.asarray((light[..., :3] * (light[..., 3:] / white)).round(), samples.dtype)
    decoded_to_rgb = header.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
    if kind == PHOTOMETRIC.CIELAB or (kind == PHOTOMETRIC.YCBCR and not decoded_to_rgb):
        mode = "LAB" if kind == PHOTOMETRIC.CIELAB else "YCbCr"
        return np.array(Image.frombytes(mode, samples.shape[1::-1], samples[..., :3].tobytes()).convert("RGB"))
    return samples
