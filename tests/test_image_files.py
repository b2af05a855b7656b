import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import minsum
from minsum.formats.images import for_display, read_image, stack_of
from pictures import ellipse, iou, painted, ring

TRUTH = ellipse((90, 120), (60, 45), (40, 30))
COLOUR, ROUGH = painted(TRUTH) // 32 * 32, ring((62, 44), (42, 30), 8)
GREY = COLOUR[..., 0]


def pillow(mode, **options):
    return lambda path, pixels: (
        Image.fromarray(pixels).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, **options)
    )


def tiff(change, **options):
    def write(path, pixels):
        tifffile.imwrite(path, change(pixels), **{"photometric": "rgb" if pixels.ndim == 3 else "minisblack"} | options)

    return write


FORMS = {
    "rgb.bmp": pillow("RGB"),
    "alpha.png": pillow("RGBA"),
    "palette.png": pillow("P"),
    "palette.tif": pillow("P"),
    "cmyk.tif": pillow("CMYK"),
    "lossless.webp": pillow("RGB", lossless=True),
    "ünï 16.PNG": lambda path, pixels: path.write_bytes(imagecodecs.png_encode(pixels * np.uint16(257))),
    "lzw.tif": tiff(lambda pixels: pixels * np.uint16(257), compression="lzw", byteorder=">"),
    "wide.tif": tiff(np.uint16),
    "float.tif": tiff(lambda pixels: pixels / np.float32(255)),
    "double.tif": tiff(np.float64),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("pixels", [COLOUR, GREY], ids=["colour", "grey"])
def test_every_lossless_form_gives_the_same_mask(tmp_path, name, pixels):
    FORMS[name](tmp_path / name, pixels)
    assert np.array_equal(minsum.segment(read_image(tmp_path / name), ROUGH).mask, minsum.segment(pixels, ROUGH).mask)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "deep.tif"])
def test_photos_are_turned_upright(tmp_path, name, orientation):
    image = Image.fromarray(COLOUR[:40, 10:])
    image.getexif()[274] = orientation
    if name == "deep.tif":
        tifffile.imwrite(tmp_path / name, np.uint16(image), extratags=[(274, "H", 1, orientation)])
    else:
        image.save(tmp_path / name, exif=image.getexif(), lossless=True, **{"quality": 100} if name == "a.jpg" else {})
    assert (
        abs(read_image(tmp_path / name).astype(float) - ImageOps.exif_transpose(image)).mean()
        < 12 * (name == "a.jpg") + 1e-9
    )


@pytest.mark.parametrize("truncate", [False, True])
def test_a_stack_has_pages_and_keeps_its_depth(tmp_path, truncate):
    stack = np.random.default_rng(0).integers(4096, size=(9, 20, 30), dtype=np.uint16)
    tifffile.imwrite(tmp_path / "s.tif", stack, imagej=True, truncate=truncate)
    assert stack_of(tmp_path / "s.tif").pages == 9 and np.array_equal(read_image(tmp_path / "s.tif", page=3), stack[3])
    with pytest.raises(minsum.InputError, match="no page 10"):
        read_image(tmp_path / "s.tif", page=9)


def test_a_hot_pixel_or_a_gap_spoils_neither_mask_nor_display(tmp_path):
    faint = 300 + GREY * np.float32(0.7)
    faint[2, 2], faint[3, 3] = 65535, np.nan
    tifffile.imwrite(tmp_path / "f.tif", faint)
    pixels = read_image(tmp_path / "f.tif")
    assert iou(minsum.segment(pixels, ROUGH).mask, TRUTH) > 0.95 and for_display(pixels, 0.001).std() > 30


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 13000, 13000, 16, 2, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "huge.png").write_bytes(start + b"\0\0\0\0IDAT\0\0\0\0")
    with pytest.raises(minsum.InputError, match="150 megapixels"):
        read_image(tmp_path / "huge.png")
