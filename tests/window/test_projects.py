import errno
import json
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt

from minsum_app import dialogs
from minsum_app.picture import Picture
from minsum_app.shell import Shell
from minsum_app.workspaces.segment.document import Sheet, Stroke
from minsum_app.workspaces.text.document import Ruling
from minsum_assets import passages

CONTROL = Qt.KeyboardModifier.ControlModifier


def work(shell):
    segment, match, text, rank, _ = (each.state for each in shell.workspaces)
    sheets = [(each.picture.name, each.shapes, each.strokes, each.picture.pixels.tobytes()) for each in segment.sheets]
    return sheets, segment.settings, match.template.points.tolist(), match.scene.points.tolist(), text, rank


def test_every_workspace_comes_back_after_its_folder_moves(drawn, tmp_path, monkeypatch):
    shell, (segment, match, text, rank, _) = drawn.shell, drawn.shell.workspaces
    segment.edit(replace(segment.state, strokes=(Stroke(None, ((90.0, 70.0),), 3.0),)))
    pasted = Sheet(Picture.of_pixels("Pasted", np.eye(40, dtype=np.uint16)), segment.state.shapes)
    segment.edit(replace(segment.state, others=(pasted,)))
    match.edit(match.state.with_point("scene", 0, (1.5, 2.5)))
    text.edit(replace(text.state, text='teh "Infinity" 😀', added_noise=0.0, rulings=(Ruling(0, 3, "teh"),)))
    rank.edit(rank.state.with_item("=new", 3.0))
    monkeypatch.setattr(dialogs, "ask_to_save", lambda *_: tmp_path / "día.minsum")
    before, mask = work(shell), drawn.mask()
    drawn.key(Qt.Key.Key_S, CONTROL)
    assert not shell.isWindowModified() and str(tmp_path).encode() not in (tmp_path / "día.minsum").read_bytes()
    drawn.key(Qt.Key.Key_W, CONTROL)
    assert work(shell) != before
    (tmp_path / "moved").mkdir()
    for name in ("día.minsum", "ellipse.png"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    shell.open(tmp_path / "moved/día.minsum")
    assert work(shell) == before and np.array_equal(drawn.mask(), mask) and not shell.project.unsaved


def test_a_project_of_the_first_version_opens(shell, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.minsum", "w") as archive:
        archive.write(Path(__file__).with_name("project_version_1.json"), "header.json")
    shell.open(tmp_path / "p.minsum")
    segment, match, text, rank, lab = (each.state for each in shell.workspaces)
    assert (segment.shapes[0].name, segment.shapes[0].convex_strength, segment.strokes[0].radius) == ("cell", np.inf, 3)
    assert match.scene.points.shape == (3, 2) and match.options.mirror and text.rulings == (Ruling(0, 3, "teh"),)
    assert rank.preferences == (("b", "a"),) and lab.experiment == "snake" and shell.workspace.title == "Rank"


def test_an_image_that_is_gone_is_asked_for(drawn, picture_file, tmp_path, monkeypatch):
    mask = drawn.mask()
    drawn.shell.project.save_to(tmp_path / "p.minsum")
    moved = picture_file.rename(tmp_path / "renamed.png")
    drawn.shell.open(tmp_path / "p.minsum")
    monkeypatch.setattr(dialogs, "ask_to_open", lambda *_: moved)
    drawn.answer("Open")
    assert np.array_equal(drawn.mask(), mask)


def test_unsaved_work_is_asked_about(drawn):
    text = drawn.shell.workspaces[2]
    text.edit(replace(text.state, text="mine"))
    text.open_passage(passages()[1])
    drawn.answer("Cancel")
    assert text.state.text == "mine" and not drawn.shell.close()
    drawn.answer("Cancel")
    assert drawn.shell.isVisible() and not drawn.shell.close()
    drawn.answer("Discard")
    assert not drawn.shell.isVisible()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda header: header | {"version": 2}, "newer"),
        (lambda header: header | {"documents": {"rank": {"name": 1}}}, "damaged"),
        (lambda header: json.loads(json.dumps(header).replace('"en"', '"xx"')), "damaged"),
    ],
)
def test_a_bad_project_changes_nothing(drawn, tmp_path, damage, message):
    path, before = tmp_path / "p.minsum", work(drawn.shell)
    drawn.shell.project.save_to(path)
    with zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read("header.json"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(damage(header)))
    drawn.shell.open(path)
    assert message in drawn.shell.banner.message.text() and work(drawn.shell) == before
    assert drawn.workspace.undo.isEnabled()


def test_a_full_disk_leaves_the_old_file_and_the_work(drawn, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "p.minsum").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert not drawn.shell.project.save_to(path) and "No space" in drawn.shell.banner.message.text()
    assert path.read_text() == "old" and drawn.shell.project.unsaved and not list(tmp_path.glob(".*"))


VICTIM = """
import os, sys, time
from dataclasses import replace
from pathlib import Path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
from minsum_app.shell import Shell

folder, moment = Path(sys.argv[1]), sys.argv[2]
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
application = QApplication([])
application.setOrganizationName(sys.argv[3])
shell = Shell()
text = shell.workspaces[2]
shell.project.save_to(folder / "p.minsum")

def hang(*_):
    print("now", flush=True)
    time.sleep(60)

def save():
    os.fsync = hang
    shell.project.save()

QTimer(shell, interval=50, timeout=lambda: text.edit(replace(text.state, text=str(time.time())))).start()
QTimer.singleShot(2500, save if moment == "saving" else hang)
application.exec()
"""


@pytest.mark.parametrize("moment", ["editing", "saving"])
def test_work_comes_back_after_a_kill(shell, qtbot, qapp, tmp_path, moment):
    command = [sys.executable, "-c", VICTIM, tmp_path, moment, qapp.organizationName()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as victim:
        assert victim.stdout.readline().strip() == b"now"
        killed = time.time()
        assert not shell.project.recover()  # Not while its owner lives.
        victim.kill()
    revived = Shell()
    qtbot.addWidget(revived, before_close_func=Shell.close_unasked)
    assert killed - float(revived.workspaces[2].state.text) < 5
    assert revived.project.unsaved and revived.project.path == tmp_path / "p.minsum"
    shell.open(tmp_path / "p.minsum")
    assert shell.banner.isHidden() and shell.project.path
