import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import minsum
from minsum_app.cli import main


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
