import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from minsum_app.widgets import HeightGrip
from pictures import ellipse, painted, ring

CONTROL, Key, LEFT = Qt.KeyboardModifier.ControlModifier, Qt.Key, Qt.MouseButton.LeftButton
CENTRES = (45, 60), (100, 60), (150, 120)


@pytest.fixture
def three(user, tmp_path):
    """Two that touch, and one apart."""
    discs = [
        ellipse((150, 180), centre, (radius, radius)) for centre, radius in zip(CENTRES, (32, 32, 18), strict=True)
    ]
    Image.fromarray(painted(np.any(discs, axis=0))).save(tmp_path / "three.png")
    user.shell.open(tmp_path / "three.png")
    for centre, radius in zip(CENTRES, (33, 33, 19), strict=True):
        user.draw(ring(centre, radius, 10))
    return user


def name_nucleus(user, typed):
    user.key(Key.Key_E, CONTROL)
    editor = QApplication.focusWidget()
    user.qtbot.keyClicks(editor, typed)
    user.qtbot.keyClick(editor, Key.Key_Return)
    user.qtbot.waitUntil(lambda: user.workspace.selection.active.name == "nucleus")


def test_front_and_back_and_solving_together(three):
    before, whole = three.masks(), [each.mask for each in three.objects]
    assert before[1] != whole[0] and before[2] == whole[1]
    three.click(CENTRES[0])
    assert "Object 2 hides part" in three.workspace.hint.text()
    three.key(Key.Key_BracketRight, CONTROL)
    assert three.masks() == {1: whole[0], 2: whole[1] - whole[0], 3: whole[2]}
    three.undo()
    assert three.masks() == before
    three.click(CENTRES[1], modifier=CONTROL)
    three.key(Key.Key_T)
    assert list(three.masks().values()) == [each.mask for each in three.objects] and three.masks()[3] is whole[2]


def test_the_list_selects_several_to_merge_and_hides(three):
    objects, before = three.workspace.controls.objects, three.masks()
    for row, modifier in ((0, Qt.KeyboardModifier.NoModifier), (2, CONTROL)):
        three.qtbot.mouseClick(
            objects.viewport(), LEFT, modifier, objects.visualRect(objects.model().index(row, 1)).center()
        )
    assert three.workspace.selection.ids == [1, 3]
    three.key(Key.Key_M)
    assert three.masks()[1] == three.objects[0].mask and three.masks()[1].area >= before[1].area + before[3].area
    assert [each.id for each in three.objects] == [1, 2]
    three.key(Key.Key_H)
    assert [each.number for each in three.canvas.lit] == [2] and len(three.masks()) == 2


def test_objects_are_copied_to_another_image_with_their_masks(three, picture_file):
    before = three.masks()
    three.key(Key.Key_A, CONTROL)
    three.key(Key.Key_C, CONTROL)
    three.shell.open(picture_file)
    three.key(Key.Key_V, CONTROL)
    assert three.masks() == before


def test_a_locked_object_cannot_be_changed(three):
    three.key(Key.Key_L)
    before = three.workspace.state
    three.drag(CENTRES[2], (140, 100))
    for key in (Key.Key_Delete, Key.Key_R):
        three.key(key)
    assert three.workspace.state == before


def test_classes_complete_share_a_colour_and_keep_their_ids(three, tmp_path):
    name_nucleus(three, "nucleus")
    three.click(CENTRES[0])
    name_nucleus(three, "nu")
    assert three.objects[0].colour == three.objects[2].colour != three.objects[1].colour

    three.key(Key.Key_L, CONTROL)
    listing = three.workspace.commands.class_list
    listing.table.item(0, 0).setText("<b>cell")
    for added in ("typo", "debris"):
        three.qtbot.keyClicks(listing.new_name, added)
        three.qtbot.keyClick(listing.new_name, Key.Key_Return)
    listing.table.selectRow(1)
    three.qtbot.mouseClick(listing.remove, LEFT)
    listing.close()
    three.workspace.edit(three.workspace.state.with_scene(three.workspace.state.scene.without([2])))
    three.export(tmp_path / "coco.json", "coco")
    three.workspace.finish_background_jobs()
    saved = json.loads((tmp_path / "coco.json").read_text())
    assert {each["name"]: each["id"] for each in saved["categories"]} == {"<b>cell": 1, "debris": 3}
    assert [each["category_id"] for each in saved["annotations"]] == [1, 1]


def test_numbers_can_be_turned_off_and_the_list_resized(three):
    before = three.canvas.grab().toImage()
    three.workspace.commands.numbers.trigger()
    assert three.canvas.grab().toImage() != before
    objects, grip = three.workspace.controls.objects, three.workspace.findChild(HeightGrip)
    height = objects.height()
    three.qtbot.mousePress(grip, LEFT, pos=QPoint(9, 3))
    three.qtbot.mouseMove(grip, QPoint(9, 103))
    three.qtbot.mouseRelease(grip, LEFT, pos=QPoint(9, 103))
    assert objects.height() == height + 100


def test_quick_edits_are_solved_apart_and_undo_keeps_the_first(three):
    workspace = three.workspace
    for id in (1, 2):
        workspace.edit(workspace.state.with_objects(workspace.state.scene[id].edited(convex=True)))
    three.result()
    first = three.objects[0].mask
    three.undo()
    assert three.objects[0].mask is first and not workspace.state.scene.pending


def test_opening_ones_own_export_adds_nothing_and_locking_rewrites_no_shape(three, tmp_path):
    before, path = three.masks(), tmp_path / "own.json"
    three.export(path, "labelme")
    three.workspace.finish_background_jobs()
    three.shell.open(path)
    assert three.masks() == before

    box = {"label": "box", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}
    path.write_text(json.dumps({"shapes": [box], "imagePath": "ellipse.png"}))
    three.shell.open(path)
    three.key(Key.Key_L)
    three.export(path, "labelme")
    three.workspace.finish_background_jobs()
    assert json.loads(path.read_text())["shapes"] == [box | {"locked": True}]
