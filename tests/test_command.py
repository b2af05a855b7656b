import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

import minsum
from minsum.formats.images import read_image
from minsum_app.cli import main
from minsum_assets import photograph


def test_demo_prints_the_race_and_writes_pictures(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "new"), "--seconds", "0.1"]) == 0
    printed = capsys.readouterr().out
    assert all(f"  {method} " in printed for method in minsum.METHODS) and "DIFFERS" not in printed
    assert 0.03 < np.array(Image.open(tmp_path / "new" / "segment-mask.png")).mean() / 255 < 0.2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_with_no_display_it_says_what_to_do(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main([]) == 1
    assert "minsum demo" in capsys.readouterr().err


def test_a_missing_qt_library_is_explained(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "PySide6.QtWidgets", None)
    assert main([]) == 1
    assert "apt install" in capsys.readouterr().err


def test_a_mistyped_command_is_not_opened_as_a_file(capsys):
    assert main(["dmeo"]) == 1
    assert "--help" in capsys.readouterr().err


def test_the_command_starts_without_numba_or_qt():
    code = "import sys, minsum, minsum_app.cli; print({'numba', 'numpy', 'PySide6'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_match_prints_and_saves_or_says_not_found(tmp_path, capsys):
    scene = np.random.default_rng(0).uniform(0, 100, (60, 2))
    files = [str(tmp_path / name) for name in ("template.csv", "scene.csv")]
    for file, points in zip(files, (2 * scene[5:15, ::-1], scene), strict=True):
        np.savetxt(file, points, delimiter=";")
    assert main(["match", *files, "--out", str(tmp_path / "out.csv")]) == 3
    assert "Not found" in capsys.readouterr().out and not (tmp_path / "out.csv").exists()
    assert main(["match", *files, "--mirror", "--scale", "0.4", "1", "--json", "--out", str(tmp_path / "out.csv")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["indices"] == list(range(5, 15))
    assert np.allclose(printed["transform"], [[0, 0.5, 0], [0.5, 0, 0], [0, 0, 1]], atol=1e-6)
    assert np.allclose(np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 4:6], scene[5:15])


def test_match_prints_every_copy_with_all_its_digits(tmp_path, capsys):
    template, shifts = (
        np.random.default_rng(0).uniform(0, 500, (12, 2)),
        [(512345.67, 5412344.89), (513345.01, 5412344.02)],
    )
    np.savetxt(tmp_path / "t.csv", np.c_[template[:, 0] ** 2, template], delimiter=",")
    np.savetxt(tmp_path / "s.csv", np.vstack([template + each for each in shifts]), delimiter=",")
    command = ["match", str(tmp_path / "t.csv"), str(tmp_path / "s.csv"), "--all"]
    assert main(command) == 1 and "--template-columns" in capsys.readouterr().err
    assert main([*command, "--template-columns", "2", "3"]) == 0
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines() if line.startswith(" ")]
    assert np.allclose(sorted(np.reshape(printed, (2, 2)).tolist()), shifts, rtol=0, atol=1e-6)


def test_match_finds_pixels_among_a_catalogue_with_nothing_set(tmp_path, capsys):
    pixels = np.random.default_rng(0).uniform(0, 2000, (15, 2))
    np.savetxt(tmp_path / "pixels.csv", pixels)
    sky = pixels * (-1 / np.cos(np.radians(68)), 1) * 4.4e-5 + (275, -68)
    np.savetxt(tmp_path / "sky.csv", sky, header="RA Dec")
    assert main(["match", str(tmp_path / "pixels.csv"), str(tmp_path / "sky.csv"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["indices"] == list(range(15)) and printed["scene_sky_centre"] == pytest.approx(
        sky.mean(axis=0), abs=1e-4
    )


@pytest.mark.parametrize(("axes", "options"), [("TCYX", {"imagej": True}), ("YXS", {"planarconfig": "contig"})])
def test_match_keeps_every_page_and_channel(tmp_path, capsys, axes, options):
    camera = read_image(photograph("camera.png")).astype(np.uint16)
    planes = np.array([camera + 300 * number for number in range(4)])
    stack = planes.reshape(2, 2, 512, 512) if axes == "TCYX" else np.dstack(planes)
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack", metadata={"axes": axes}, **options)
    Image.fromarray(camera[50:, 20:]).save(tmp_path / "b.png")
    command = ["match", str(tmp_path / "a.tif"), str(tmp_path / "b.png"), "--out"]
    assert main([*command, str(tmp_path / "out.png")]) == 1 and "keeps them all" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "out.tif")]) == 0
    wanted = stack[..., 50:, 20:] if axes == "TCYX" else stack[50:, 20:]
    assert abs(tifffile.imread(tmp_path / "out.tif") * 1.0 - wanted).mean() < 0.1


def test_match_aligns_two_images_at_their_own_depth(tmp_path, capsys):
    camera = read_image(photograph("camera.png"))
    tifffile.imwrite(tmp_path / "a.tif", np.rot90(camera[:400] / np.float32(7)))
    Image.fromarray(camera[50:]).save(tmp_path / "b.png")
    command = ["match", str(tmp_path / "a.tif"), str(tmp_path / "b.png"), "--out"]
    assert main([*command, str(tmp_path / "aligned.png")]) == 1 and "Save it as .tif" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "aligned.tif")]) == 0 and "turned 90°" in capsys.readouterr().out
    aligned = tifffile.imread(tmp_path / "aligned.tif")
    assert aligned.dtype == np.float32 and abs(7 * aligned[:349] - camera[50:399]).mean() < 0.1
    assert main(["match", command[1], str(photograph("moon.png")), "--out", str(tmp_path / "none.tif")]) == 3
    assert not (tmp_path / "none.tif").exists()


def test_similar_carries_examples_through_a_folder(tmp_path, capsys):
    coins, folder = read_image(photograph("coins.png")).astype(np.uint16), tmp_path / "images"
    folder.mkdir()
    blank = np.random.default_rng(0).normal(900, 30, coins.shape).astype(np.uint16)
    for name, pixels in (("a", 20 * coins), ("b", 20 * coins[::-1, :250] + 3000), ("blank", blank)):
        tifffile.imwrite(folder / f"{name}.tif", pixels)
    (folder / "broken.png").write_text("no image")
    (tmp_path / "coin.csv").write_text("270,92\n296,108\n292,138\n266,148\n244,130\n246,104")
    words = [folder / "a.tif", "--examples", tmp_path / "coin.csv", "--folder", folder, "--out", tmp_path / "out"]
    assert main(["similar", *map(str, words), "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["objects"] == {"a.tif": 24, "b.tif": pytest.approx(17, abs=1), "blank.tif": 0}
    assert list(printed["failed"]) == ["broken.png"] and read_image(printed["files"][0]).max() == 24
