"""Images in and out."""

import io
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from minsum.arrays import MOST_PIXELS, Array, require_image_size
from minsum.errors import InputError
from minsum.formats.channels import mixed
from minsum.formats.files import replacing
from minsum.formats.stacks import Stack
from minsum.formats.transparency import laid_on

if TYPE_CHECKING:
    from minsum.formats.tiffs import Tiff

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
WRITTEN_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg")
USUALLY_CLIPPED = 0.001  # The share of a deep image's pixels that is first shown as black, and as white.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_DEEP_COLOUR_PNGS = b"\x10\x02", b"\x10\x04", b"\x10\x06"  # The header's bit depth and colour type.


def is_image(path: Path) -> bool:
    """By its name."""
    return path.suffix.lower() in SUFFIXES


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} is over the limit of {MOST_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not a PNG, JPEG, TIFF, BMP or WebP image that can be read.") from error
    except (
        OSError,
        SyntaxError,
        ValueError,
        ArithmeticError,
        LookupError,
        RuntimeError,
        TypeError,
        EOFError,
        struct.error,
    ) as error:
        raise InputError(f"Could not read {name}: {getattr(error, 'strerror', None) or error}.") from error


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(26)


def _tiff(path: Path) -> "Tiff | None":
    if not _start(path).startswith(_TIFF_STARTS):
        return None
    from minsum.formats.tiffs import open_tiff

    return open_tiff(path)


def stack_of(path: Path) -> Stack:
    with _decoding(path.name):
        return tiff.stack if (tiff := _tiff(path)) else Stack()


def page_of_sheet(path: Path, number: int) -> tuple[int, int | None]:
    """For one of a file's own images, counted from 0: its page, and its channel if it is one."""
    with _decoding(path.name):
        return tiff.page_of_sheet(number) if (tiff := _tiff(path)) else (0, None)


def read_image(path: str | Path, backdrop: str | None = None, page: int = 0) -> Array:
    """Grey (height, width) or RGB (height, width, 3), upright and finite. A page with channels has them mixed.

    Transparency is laid on `backdrop`, which is "white", "black", or by default one that the picture shows against.
    """
    path = Path(path)
    pixels = read_page(path, page, backdrop)
    return mixed(pixels) if stack_of(path).channels else np.ascontiguousarray(pixels)


def read_page(path: Path, page: int = 0, backdrop: str | None = None) -> Array:
    """As `read_image`, but a page with channels is (height, width, channel)."""
    with _decoding(path.name):
        if not 0 <= page < stack_of(path).pages:
            raise InputError(f"{path.name} has no page {page + 1}.")
        if tiff := _tiff(path):
            pixels = tiff.values(page) if tiff.stack.channels else tiff.picture(page, backdrop)
            return _finite(_upright(pixels, tiff.orientation))
        with Image.open(path, formats=_FORMATS) as image:
            require_image_size(*image.size)
            if image.format != "PNG" or _start(path)[24:] not in _DEEP_COLOUR_PNGS:
                return _shallow(image, backdrop)
            import imagecodecs  # Pillow would keep only the upper 8 bits.

            return _upright(laid_on(imagecodecs.png_decode(path.read_bytes()), backdrop), _orientation(image))


def read_values(path: Path, page: int = 0) -> Array:
    """(height, width, channel), as they are to be measured. They may hold NaN."""
    with _decoding(path.name):
        if not (tiff := _tiff(path)):
            return np.atleast_3d(read_page(path))
        values = tiff.values(page) if tiff.holds_measurements() else tiff.picture(page, None)
        return np.atleast_3d(_upright(values, tiff.orientation))


def decode_image(data: bytes, name: str, backdrop: str | None = None) -> Array:
    with _decoding(name), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        require_image_size(*image.size)
        return _shallow(image, backdrop)


def _shallow(image: Image.Image, backdrop: str | None) -> Array:
    image.load()  # Which turns a TIFF upright by itself.
    orientation = _orientation(image)
    if image.mode.startswith(("I", "F")):
        return _upright(np.array(image), orientation)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * image.has_transparency_data
    pixels = np.array(image if image.mode == mode else image.convert(mode))
    return _upright(laid_on(np.atleast_3d(pixels), backdrop), orientation)


def _finite(pixels: Array) -> Array:
    """Gaps count as the darkest value."""
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        pixels[~finite] = pixels.min(where=finite, initial=np.finfo(pixels.dtype).max) * finite.any()
    return pixels


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def _upright(pixels: Array, orientation: object) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    pixels = pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def for_display(pixels: Array, clipped: float = 0.0) -> Array:
    """8 bits a channel. Deeper images are stretched over their range, less a `clipped` share at either end."""
    if pixels.dtype == np.uint8 and not clipped:
        return pixels
    stride = 1 + int((pixels.size / 1e6) ** 0.5)
    low, high = np.quantile(pixels[::stride, ::stride].astype(np.float64), [clipped, 1 - clipped])
    if low == high or not clipped:
        low, high = float(pixels.min()), float(pixels.max())
    shown, rows = np.empty(pixels.shape, np.uint8), 1 + (1 << 16) // pixels[0].size
    for top in range(0, len(pixels), rows):
        band = (pixels[top : top + rows] - np.float64(low)) * (255 / (high - low or 1)) + 0.5
        shown[top : top + rows] = band.clip(0, 255, out=band)
    return shown


def png_bytes(pixels: Array) -> bytes:
    """Of 8-bit or 16-bit pixels, or of a mask as white on black."""
    import imagecodecs

    levels = pixels * np.uint8(255) if pixels.dtype == np.bool_ else pixels
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(levels), level=2))


def write_png(path: str | Path, pixels: Array) -> None:
    with replacing(Path(path)) as file:
        file.write(png_bytes(pixels))


def suffix_for(pixels: Array) -> str:
    """Of a format that holds these values exactly."""
    return ".png" if pixels.dtype in (np.uint8, np.uint16) else ".tif"


def require_writable(path: Path, pixels: Array) -> None:
    suffix = path.suffix.lower()
    if suffix not in WRITTEN_SUFFIXES:
        raise InputError(f"Images are saved as .png, .tif or .jpg, and {path.name} is none of them.")
    if pixels.dtype != np.uint8 and suffix not in (suffix_for(pixels), ".tif", ".tiff"):
        raise InputError(f"A {suffix} file cannot hold {pixels.dtype} values. Save it as {suffix_for(pixels)}.")


def write_image(path: Path, pixels: Array) -> None:
    """In the format that the suffix names, at the pixels' own depth."""
    require_writable(path, pixels)
    with replacing(path) as file:
        if path.suffix.lower() == ".png":
            file.write(png_bytes(pixels))
        elif path.suffix.lower() in (".jpg", ".jpeg"):
            Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
        else:
            import tifffile

            tifffile.imwrite(file, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack")


def has_more_planes(path: Path) -> bool:
    """Whether it holds pages or channels that `read_image` leaves out, or makes up."""
    stack = stack_of(path)
    return stack.pages > 1 or bool(stack.channels)


def write_planes(path: Path, source: Path, change: Callable[[Array], Array]) -> None:
    """A TIFF with the axes of `source`, in which every plane of every channel has been changed."""
    import tifffile

    with _decoding(source.name), tifffile.TiffFile(source) as stack:
        axes, values = stack.series[0].axes, stack.series[0].asarray()
        orientation, colours = stack.pages.first.tags.valueof("Orientation", 1), stack.pages.first.photometric
        for_imagej = stack.is_imagej
    places = axes.index("Y"), axes.index("X")
    planes = np.moveaxis(values, places, (-2, -1))
    changed = np.array([change(_upright(plane, orientation)) for plane in planes.reshape(-1, *planes.shape[-2:])])
    changed = np.moveaxis(changed.reshape(*planes.shape[:-2], *changed.shape[1:]), (-2, -1), places)
    with replacing(path) as file:
        photometric = "rgb" if colours in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR) else "minisblack"
        layout = None if "S" not in axes else "contig" if axes[-1] == "S" else "separate"
        tifffile.imwrite(
            file, changed, imagej=for_imagej, photometric=photometric, planarconfig=layout, metadata={"axes": axes}
        )
