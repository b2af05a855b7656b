import numpy as np
import pytest
from PIL import Image

import minsum
from minsum.formats.files import replacing
from minsum.formats.images import read_image, write_png

PIXELS = np.random.default_rng(0).integers(0, 4, (6, 9, 3), np.uint8) * 80


@pytest.mark.parametrize(("mode", "suffix"), [("RGB", "bmp"), ("RGBA", "png"), ("P", "png"), ("CMYK", "tif")])
def test_lossless_forms_give_the_same_pixels(tmp_path, mode, suffix):
    Image.fromarray(PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), PIXELS)


def test_a_rotated_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


def test_sixteen_bits_are_kept(tmp_path):
    deep = PIXELS[..., 0].astype(np.uint16) * 200 + 1
    Image.fromarray(deep).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), deep)


def test_missing_and_cut_off_files_are_named(tmp_path):
    with pytest.raises(minsum.InputError, match=r"a\.png: No such file"):
        read_image(tmp_path / "a.png")
    write_png(tmp_path / "a.png", PIXELS)
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:70])
    with pytest.raises(minsum.InputError, match=r"a\.png"):
        read_image(tmp_path / "a.png")


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "mask.png"
    path.write_text("old")
    with pytest.raises(minsum.MinSumError, match="disk is full"), replacing(path) as file:
        file.write(b"new")
        raise OSError(28, "The disk is full")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
