"""Images in, and masks out."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from minsum.arrays import MOST_PIXELS, Array, require_image_size
from minsum.errors import InputError
from minsum.formats.files import replacing

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")


def read_image(path: str | Path, backdrop: str = "white") -> Array:
    """Grey (height, width) or RGB (height, width, 3), turned upright, with transparency laid on `backdrop`."""
    path = Path(path)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            require_image_size(*image.size)
            ImageOps.exif_transpose(image, in_place=True)
            return _pixels(image, backdrop)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path.name} is over the limit of {MOST_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path.name} is not a PNG, JPEG, TIFF, BMP or WebP image that can be read.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"Could not read {path.name}: {getattr(error, 'strerror', None) or error}.") from error


def _pixels(image: Image.Image, backdrop: str) -> Array:
    if image.mode.startswith(("I", "F")):
        return np.array(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, backdrop), image.convert("RGBA"))
    return np.array(image.convert("L" if image.mode in ("1", "L") else "RGB"))


def for_display(pixels: Array) -> Array:
    """8 bits a channel. Deeper images are stretched over their own range."""
    if pixels.dtype == np.uint8:
        return pixels
    shown = pixels.astype(np.float32)
    shown -= shown.min()
    shown *= 255 / (shown.max() or 1)
    return shown.round().astype(np.uint8)


def write_png(path: str | Path, pixels: Array) -> None:
    """Save 8-bit or 16-bit pixels, or a mask as white on black."""
    with replacing(Path(path)) as file:
        Image.fromarray(pixels * np.uint8(255) if pixels.dtype == np.bool_ else pixels).save(file, "PNG")
