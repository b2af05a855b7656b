import csv
import io

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog, QDoubleSpinBox

from minsum.formats.archives import write_archive
from minsum_app.workspaces.segment.stack.table import MeasurementsWindow
from pictures import ellipse, iou, ring, time_lapse

Key, CONTROL, LEFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.MouseButton.LeftButton


def tick(user, box):
    user.qtbot.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))


def follow(user):
    user.qtbot.mouseClick(user.workspace.stack.axes.buttons["frame", 1], LEFT)
    user.workspace.stack.worker.wait_until_idle()


@pytest.fixture
def microscopist(user, tmp_path):
    """With one nucleus lassoed on the first channel."""
    time_lapse(tmp_path / "cells.tif")
    user.shell.open(tmp_path / "cells.tif")
    for row in user.workspace.stack.channels.rows[1:]:
        tick(user, row.guides)
    user.drag(*ring((70, 40), (13, 11), 14))
    user.result()
    return user


def test_none_of_it_appears_for_a_photo(drawn):
    stack = drawn.workspace.stack
    drawn.qtbot.mouseMove(drawn.canvas, drawn.at((50, 50)))
    assert not (stack.axes.isVisible() or stack.channels.isVisible() or stack.value.text())


def test_nine_gestures_give_a_table_of_real_areas_and_another_channels_mean(microscopist):
    user = microscopist
    user.key(Key.Key_F)
    user.workspace.finder.searcher.wait_until_idle()
    user.key(Key.Key_Return)
    user.key(Key.Key_A, CONTROL)
    follow(user)
    user.key(Key.Key_M, CONTROL)
    user.qtbot.waitUntil(lambda: bool(user.shell.findChild(MeasurementsWindow)))
    window = user.shell.findChild(MeasurementsWindow)
    user.qtbot.mouseClick(window.copy, LEFT)
    rows = list(csv.DictReader(io.StringIO(QApplication.clipboard().text()), delimiter="\t"))
    assert len(rows) == 18 and len(window.plot.listDataItems()) == 3
    assert all(float(each["mean_C3"]) == 100 * int(each["frame"]) for each in rows)
    assert [float(each["area_um2"]) for each in rows] == pytest.approx([np.pi * 11 * 9 / 4] * 18, rel=0.08)


def test_following_is_one_step_and_a_correction_is_carried_on(microscopist):
    user = microscopist
    follow(user)
    user.undo()
    assert not user.workspace.state.others
    follow(user)
    zoom = user.canvas.zoom_by(1.5) or user.canvas.zoom
    user.workspace.stack.axes.sliders["frame"].setValue(2)
    assert iou(user.mask(), ellipse((110, 130), (74, 40), (11, 9))) > 0.9 and user.canvas.zoom == zoom

    user.key(Key.Key_E)
    user.drag((80, 28), (80, 52))
    corrected = user.mask()
    follow(user)
    user.workspace.stack.axes.sliders["frame"].setValue(5)
    assert user.mask().sum() == pytest.approx(corrected.sum(), rel=0.15) and not user.mask()[40, 86]
    user.key(Key.Key_V)
    user.draw(ring((40, 30), (13, 11), 8))
    user.workspace.stack.axes.sliders["frame"].setValue(0)
    follow(user)
    user.workspace.stack.axes.sliders["frame"].setValue(2)
    assert np.array_equal(user.mask(), corrected) and user.workspace.state.scene.next_id == 3


def test_an_object_that_now_stops_sooner_loses_the_rest_of_its_old_track(microscopist):
    user = microscopist
    follow(user)
    user.drag((70, 40), (90, 70), (105, 90))
    user.result()
    follow(user)
    assert "Object 1 was lost at frame 2" in user.workspace.stack.axes.report.text()
    assert not any(each.scene.objects for each in user.workspace.state.others)


def test_the_value_under_the_pointer_and_a_hidden_channel(microscopist):
    user = microscopist
    user.qtbot.mouseMove(user.canvas, user.at((55, 60)))
    assert user.workspace.stack.value.text().endswith("3000 · 100")
    assert user.canvas.grab().toImage().pixelColor(user.at((55, 60))).green() > 100
    tick(user, user.workspace.stack.channels.rows[1].shown)
    assert user.canvas.grab().toImage().pixelColor(user.at((55, 60))).green() < 30


def test_a_typed_pixel_size_holds_for_every_page_and_is_saved(microscopist, tmp_path):
    user = microscopist
    user.workspace.stack.calibrate()
    form = next(each for each in user.shell.findChildren(QDialog) if each.isVisible())
    form.findChild(QDoubleSpinBox).setValue(0.2)
    form.accept()
    user.workspace.files.turn_by(1)
    user.shell.project.save_to(tmp_path / "p.minsum")
    user.shell.project.start_afresh()
    user.shell.open(tmp_path / "p.minsum")
    assert {(each.scale.width, each.scale.height) for each in user.workspace.state.sheets} == {(0.2, 0.2)}


def test_rois_come_back_to_their_own_frames(microscopist, tmp_path):
    user = microscopist
    follow(user)
    sheets = user.workspace.state.sheets_of_file()
    user.workspace.files.export("imagej", {tmp_path / "set.zip": sheets})
    user.workspace.finish_background_jobs()
    tifffile.imwrite(
        tmp_path / "copy.tif", tifffile.imread(tmp_path / "cells.tif"), metadata={"axes": "TCYX"}, imagej=True
    )
    user.shell.open(tmp_path / "copy.tif")
    user.shell.open(tmp_path / "set.zip")
    found = [(each.scene[1].mask, each.scene[1].settings) for each in user.workspace.state.sheets_of_file()]
    assert found == [(each.scene[1].mask, each.scene[1].settings) for each in sheets]


def test_a_project_of_version_1_opens_on_the_right_planes(user, tmp_path):
    time_lapse(tmp_path / "cells.tif")

    def sheet(page, centre, radii):
        picture = {"name": "cells.tif", "height": 110, "width": 130, "path": "cells.tif", "page": page, "pages": 18}
        return {"picture": picture, "shapes": [{"name": "object", "points": ring(centre, radii).tolist()}]}

    document = {**sheet(6, (74, 40), (13, 11)), "others": [sheet(7, (55, 45), (25, 41))]}
    write_archive(
        tmp_path / "old.minsum", "project", 1, {"documents": {"segment": document}, "workspace": "segment"}, {}
    )
    user.shell.open(tmp_path / "old.minsum")
    user.result()
    blob, nucleus = (each.mask.in_image((110, 130)) for each in user.objects)
    assert user.workspace.state.picture.page == 2 and not user.workspace.state.others
    assert iou(nucleus, ellipse((110, 130), (74, 40), (11, 9))) > 0.9
    assert iou(blob, ellipse((110, 130), (55, 45), (24, 40))) > 0.85
