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
from minsum.formats.files import replacing

if TYPE_CHECKING:
    from tifffile import TiffFile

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


def count_pages(path: Path) -> int:
    with _decoding(path.name):
        if not _start(path).startswith(_TIFF_STARTS):
            return 1
        import tifffile

        with tifffile.TiffFile(path) as stack:
            return _count(stack)


def _count(stack: "TiffFile") -> int:
    """ImageJ lists only the first page of a very large stack."""
    unlisted = len(stack.pages) == 1 and stack.is_imagej
    return max(stack.series[0].size // stack.pages.first.size if unlisted else len(stack.pages), 1)


def read_image(path: str | Path, backdrop: str = "white", page: int = 0) -> Array:
    """Grey (height, width) or RGB (height, width, 3), upright and finite, with transparency laid on `backdrop`."""
    path = Path(path)
    with _decoding(path.name):
        if page and not 0 <= page < count_pages(path):
            raise InputError(f"{path.name} has no page {page + 1}.")
        if _start(path).startswith(_TIFF_STARTS) and (deep := _deep_tiff(path, page, backdrop)) is not None:
            return deep
        with Image.open(path, formats=_FORMATS) as image:
            image.seek(page)
            require_image_size(*image.size)
            if image.format != "PNG" or _start(path)[24:] not in _DEEP_COLOUR_PNGS:
                return _shallow(image, backdrop)
            import imagecodecs  # Pillow would keep only the upper 8 bits.

            return _upright(_laid_on(imagecodecs.png_decode(path.read_bytes()), backdrop), _orientation(image))


def decode_image(data: bytes, name: str, backdrop: str = "white") -> Array:
    with _decoding(name), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        require_image_size(*image.size)
        return _shallow(image, backdrop)


def _shallow(image: Image.Image, backdrop: str) -> Array:
    image.load()  # Which turns a TIFF upright by itself.
    orientation = _orientation(image)
    if image.has_transparency_data and not image.mode.startswith(("I", "F")):
        image = Image.alpha_composite(Image.new("RGBA", image.size, backdrop), image.convert("RGBA"))
    if not image.mode.startswith(("I", "F", "RGB")) or image.mode in ("RGBA", "RGBX"):
        image = image.convert("L" if image.mode in ("1", "L") else "RGB")
    return _upright(np.array(image), orientation)


def _deep_tiff(path: Path, number: int, backdrop: str) -> Array | None:
    """None if Pillow reads it as well, which also knows palettes and JPEG's colours."""
    import tifffile

    with tifffile.TiffFile(path) as stack:
        page, kinds = stack.pages[min(number, len(stack.pages) - 1)].aspage(), tifffile.PHOTOMETRIC
        require_image_size(page.imagewidth, page.imagelength)
        grey = page.photometric in (kinds.MINISBLACK, kinds.MINISWHITE)
        listed = number < len(stack.pages)
        if listed and (page.bitspersample == 1 or (page.dtype == np.uint8 and not grey)):
            return None
        if page.imagedepth > 1 or page.samplesperpixel > 4 or page.dtype is None or page.dtype.kind not in "uif":
            raise InputError(f"{path.name} has more than four channels on a page, or values that are not real numbers.")
        values = (
            page.asarray() if listed else np.array(tifffile.memmap(path, mode="r").reshape(-1, *page.shape)[number])
        )
        pixels, orientation = np.atleast_3d(values), page.tags.valueof("Orientation", 1)
        pixels = np.moveaxis(pixels, 0, 2) if page.axes[0] == "S" else pixels
        if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
            pixels[~finite] = pixels.min(where=finite, initial=np.finfo(pixels.dtype).max) * finite.any()
        if page.photometric in (kinds.MINISWHITE, kinds.SEPARATED):
            pixels = _full(pixels) - pixels
        if page.photometric == kinds.SEPARATED:
            pixels = (pixels[..., :3] * (pixels[..., 3:] / _full(pixels))).round().astype(pixels.dtype)
        elif {1, 2} & set(page.extrasamples):
            pixels = _laid_on(pixels, backdrop)
        elif pixels.shape[2] == 2:  # Two stains.
            pixels = pixels[..., [0, 1, 0]]
        return _upright(pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3], orientation)


def _full(pixels: Array) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def _laid_on(pixels: Array, backdrop: str) -> Array:
    if pixels.shape[2] % 2:
        return pixels
    colours, opacity = pixels[..., :-1], pixels[..., -1:]
    if opacity.min() < _full(pixels):
        share = opacity / np.float32(_full(pixels))
        blend = colours * share + (backdrop == "white") * _full(pixels) * (1 - share)
        colours = (blend if pixels.dtype.kind == "f" else blend.round()).astype(pixels.dtype)
    return colours[..., 0] if colours.shape[2] == 1 else colours


def _orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def _upright(pixels: Array, orientation: object) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    pixels = pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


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
    with _decoding(path.name):
        if not _start(path).startswith(_TIFF_STARTS):
            return False
        import tifffile

        with tifffile.TiffFile(path) as stack:
            page = stack.pages.first
            inks = page.photometric == tifffile.PHOTOMETRIC.SEPARATED
            return len(stack.series[0]) > 1 or (page.samplesperpixel not in (1, 3) and not inks)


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
