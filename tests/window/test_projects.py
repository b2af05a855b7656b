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
import shiboken6
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from minsum import Stroke
from minsum_app import dialogs
from minsum_app.cli import main
from minsum_app.picture import Picture
from minsum_app.project.recent import recent_files
from minsum_app.sheets.document import Sheet
from minsum_app.shell import Shell
from minsum_app.workspaces.text.document import Ruling
from minsum_assets import passages

CONTROL = Qt.KeyboardModifier.ControlModifier


def work(shell):
    segment, match, text, rank, _ = (each.state for each in shell.workspaces)
    sheets = [(each.picture.name, each.scene, each.picture.pixels.tobytes()) for each in segment.sheets]
    return (
        sheets,
        segment.settings,
        segment.classes,
        match.template.points.tolist(),
        match.scene.points.tolist(),
        text,
        rank,
    )


def test_every_workspace_comes_back_after_its_folder_moves(drawn, tmp_path, monkeypatch):
    shell, (segment, match, text, rank, _) = drawn.shell, drawn.shell.workspaces
    segment.edit(segment.state.with_objects(drawn.objects[0].edited(strokes=(Stroke(((90.0, 70.0),), 3.0, False),))))
    drawn.result()
    pasted = Sheet(Picture.of_pixels("Pasted", np.eye(40, dtype=np.uint16)), segment.state.scene)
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
    (cell,) = segment.scene.objects
    assert (cell.name, cell.area, cell.convex_strength, cell.extras) == ("cell", 700, np.inf, '{"group_id": 4}')
    assert (
        cell.strokes == (Stroke(((20, 20),), 3),)
        and cell.polygons[0].pinned == {1}
        and list(segment.classes) == ["cell"]
    )
    assert match.scene.points.shape == (3, 2) and match.options.mirror and text.rulings == (Ruling(0, 3, "teh"),)
    assert rank.preferences == (("b", "a"),) and lab.experiment == "snake" and shell.workspace.title == "Rank"


def test_the_first_versions_shared_strokes_and_settings_go_to_its_objects(shell, qtbot, picture_file, tmp_path):
    def triangle(x, y):
        return {"points": [[x, y], [x + 9, y], [x, y + 9]]}

    grouped = {"name": "b", "snapped": False, "extras": '{"group_id": 0}'}
    picture = {"name": picture_file.name, "height": 150, "width": 180, "path": picture_file.name}
    strokes = [{"owner": owner, "points": [[x, 5]], "radius": 1} for owner, x in ((None, 4), (1, 166))]
    other = {"picture": picture | {"path": "b.png"}, "shapes": [triangle(x, 1) | grouped for x in (1, 30)]}
    segment = {"picture": picture, "shapes": [triangle(2, 2), triangle(164, 2)], "strokes": strokes}
    segment |= {"settings": {"window": 9}, "others": [other], "draft": [[1, 2]]}
    header = {"format": "MinSum project", "version": 1, "workspace": "segment", "documents": {"segment": segment}}
    with zipfile.ZipFile(tmp_path / "p.minsum", "w") as archive:
        archive.writestr("header.json", json.dumps(header))
    shell.open(tmp_path / "p.minsum")
    qtbot.waitUntil(lambda: shell.workspace.solved)
    document = shell.workspace.state
    assert [[stroke.inside for stroke in each.strokes] for each in document.scene.objects] == [[False], [True]]
    assert all(each.mask and each.settings.window == 9 for each in document.scene.objects)
    (instance,) = document.others[0].scene.objects
    assert (
        len(instance.polygons) == 2
        and not instance.snapped
        and document.draft == ((1, 2),)
        and not shell.project.unsaved
    )


def test_a_project_holds_its_masks_and_exports_without_its_image(tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "p.minsum", "w") as archive:
        archive.write(Path(__file__).with_name("project_version_2.json"), "header.json")
    command = ["export", str(tmp_path / "p.minsum"), "--out", str(tmp_path / "out"), "--format"]
    assert main([*command, "labels"]) == main([*command, "coco"]) == 0
    labels = np.array(Image.open(tmp_path / "out/a-labels.png"))
    assert np.array_equal(labels[19:22, 18:21], np.tri(3)) and np.bincount(labels.ravel())[1:].tolist() == [6, 0, 8]
    assert main([*command, "coco"]) == 1 and "--overwrite" in capsys.readouterr().err


def test_what_another_window_saved_is_not_replaced_unasked(drawn, tmp_path, monkeypatch):
    project, path = drawn.shell.project, tmp_path / "p.minsum"
    project.save_to(path)
    path.write_bytes(theirs := path.read_bytes() + b"theirs")
    drawn.key(Qt.Key.Key_Delete)
    monkeypatch.setattr(dialogs, "ask_to_save", lambda *_: tmp_path / "mine.minsum")
    drawn.key(Qt.Key.Key_S, CONTROL)
    drawn.answer("Save as…")
    assert path.read_bytes() == theirs and project.path == tmp_path / "mine.minsum" and not project.unsaved
    assert recent_files(projects=True) == [tmp_path / "mine.minsum", path]


def test_a_file_that_another_workspace_needs_may_be_gone(drawn, picture_file, tmp_path):
    shell, (_, match, text, _, lab) = drawn.shell, drawn.shell.workspaces
    (scene := tmp_path / "scene.png").write_bytes(picture_file.read_bytes())
    match.edit(replace(match.state, scene=replace(match.state.scene, picture=Picture.of_file(scene), path=scene)))
    text.edit(replace(text.state, text="mine", options=replace(text.state.options, model=tmp_path / "gone.npz")))
    lab.edit(replace(lab.state, matrices="files", files=(tmp_path / "gone.npy",)))
    drawn.result()
    before = work(shell)
    shell.project.save_to(tmp_path / "p.minsum")
    shell.project.start_afresh()
    scene.unlink()
    shell.open(tmp_path / "p.minsum")
    assert work(shell) == before and match.state.scene.picture.path == scene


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
        (lambda header: header | {"version": 3}, "newer"),
        (lambda header: header | {"documents": {"rank": {"name": 1}}}, "damaged"),
        (lambda header: json.loads(json.dumps(header).replace('"en"', '"xx"')), "damaged"),
    ],
)
def test_a_bad_project_changes_nothing(drawn, tmp_path, damage, message):
    drawn.result()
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


def test_a_question_outlives_an_answer_that_handles_events(qtbot, shell):
    alive = []

    def answer():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        alive.append(shiboken6.isValid(box))

    dialogs.ask(shell, "Go on?", {QMessageBox.StandardButton.Yes: answer})
    box = shell.findChild(QMessageBox)
    box.button(QMessageBox.StandardButton.Yes).click()
    assert alive == [True]
