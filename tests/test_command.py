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
    assert all(f"  {method} " in printed for method in minsum.METHODS) and "NO" not in printed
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
