import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QApplication

from minsum_app import dialogs
from minsum_app.sheets import exporting
from pictures import ellipse, iou, ring

CONTROL, Key = Qt.KeyboardModifier.ControlModifier, Qt.Key


@pytest.fixture
def folder(drawn, picture_file):
    for name in ("image2.png", "image10.png"):
        picture_file.with_name(name).write_bytes(picture_file.read_bytes())
    picture_file.with_name("image3.png").write_text("not an image")
    shapes = [{"label": "given", "points": [[30, 30], [150, 120]], "shape_type": "rectangle"}]
    picture_file.with_name("image10.json").write_text(json.dumps({"shapes": shapes, "imagePath": "image10.png"}))
    return picture_file.parent


def test_stepping_keeps_each_images_objects_and_passes_a_bad_file(drawn, folder):
    workspace, mask = drawn.workspace, drawn.mask()
    drawn.key(Key.Key_D)
    assert workspace.document_name == "image2.png" and not drawn.objects
    drawn.key(Key.Key_D)
    assert "image3.png" in drawn.shell.banner.message.text()
    drawn.key(Key.Key_D)
    assert [shape.name for shape in drawn.objects] == ["given"]
    for _ in range(3):
        drawn.key(Key.Key_A)
    assert np.array_equal(drawn.mask(), mask)

    (folder / "out").mkdir()
    workspace.files.export("mask", exporting.targets_in(folder / "out", workspace.state.sheets, "mask"))
    workspace.finish_background_jobs()
    assert np.array_equal(Image.open(folder / "out/ellipse-mask.png"), 255 * mask)
    assert (folder / "out/image10-mask.png").exists()


def test_the_list_names_and_measures_objects(drawn, qtbot):
    objects, mask = drawn.workspace.controls.objects, drawn.mask()
    assert objects.model().index(0, 1).data() == f"{mask.sum():,}"
    drawn.key(Key.Key_E, CONTROL)
    qtbot.keyClicks(QApplication.focusWidget(), "<b>dab")
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Return)
    qtbot.waitUntil(lambda: drawn.objects[0].name == "<b>dab")
    drawn.key(Key.Key_D, CONTROL)
    assert objects.model().rowCount() == 2 and objects.currentIndex().row() == 1
    drawn.key(Key.Key_Delete)
    for _ in range(3):
        drawn.undo()
    assert [shape.name for shape in drawn.objects] == ["object"]


def test_an_unsnapped_polygon_is_its_own_mask_even_inside_another(drawn, qtbot):
    drawn.key(Key.Key_N, CONTROL)
    drawn.click((70, 60), (110, 60), (110, 90), (70, 90))
    drawn.key(Key.Key_Return)
    qtbot.keyClick(drawn.workspace.controls.snapped, Key.Key_Space)
    assert abs((drawn.labels() == 2).sum() - 1200) < 80 and (drawn.labels() == 1).sum() > 6000


def test_pages_of_a_stack_and_contrast(user, qtbot, tmp_path):
    tifffile.imwrite(tmp_path / "s.tif", np.random.default_rng(0).integers(900, size=(5, 60, 60), dtype=np.uint16))
    user.shell.open(tmp_path / "s.tif")
    user.key(Key.Key_PageDown)
    assert user.workspace.stack.axes.sliders["series"].value() == 1 and user.workspace.state.picture.page == 1
    before = user.canvas.grab().toImage()
    qtbot.keyClick(user.workspace.controls.contrast.slider, Key.Key_End)
    assert user.canvas.grab().toImage() != before


def test_pasting_an_image(drawn):
    image = QImage(31, 20, QImage.Format.Format_RGB32)
    image.fill(0x102030)
    QGuiApplication.clipboard().setImage(image)
    drawn.key(Key.Key_V, CONTROL)
    assert drawn.workspace.state.picture.pixels[5, 30].tolist() == [16, 32, 48] and drawn.workspace.state.others


def test_one_image_under_two_spellings_and_a_deleted_import(user, folder):
    user.shell.open(folder / ".." / folder.name / "image10.json")
    user.key(Key.Key_Delete)
    user.shell.open(folder / "image2.png")
    user.shell.open(folder / "image10.png")
    assert not user.objects and len(user.workspace.state.sheets) == 2


def test_every_image_includes_annotated_ones_that_were_not_visited(drawn, folder, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_to_save", lambda *_: folder / "all.csv")
    drawn.workspace.files.choose_export("measurements", everything=True)
    drawn.workspace.finish_background_jobs()
    assert [line.split(",")[0] for line in (folder / "all.csv").read_text().splitlines()[1:]] == [
        "ellipse.png",
        "image10.png",
    ]


def test_labelme_files_keep_nested_objects_and_their_other_fields(user, picture_file):
    shapes = [
        {"label": "nucleus", "points": ring((90, 75), (15, 15), 8).tolist(), "group_id": 7, "flags": {"x": True}},
        {"label": "cell", "points": ring((92, 74), (62, 46), 8).tolist()},
        {"label": "dot", "points": [[3, 4]], "shape_type": "point"},
    ]
    (path := picture_file.with_suffix(".json")).write_text(json.dumps({"shapes": shapes, "flags": {"ok": True}}))
    user.shell.open(picture_file.parent)
    assert user.labels()[75, 90] == 1 and user.masks()[2].area > 8000
    user.export(path, "labelme")
    user.workspace.finish_background_jobs()
    saved = json.loads(path.read_text())
    assert [each["label"] for each in saved["shapes"]] == ["nucleus", "cell", "dot"] and saved["flags"] == {"ok": True}
    assert (saved["shapes"][0]["group_id"], saved["shapes"][0]["flags"]) == (7, {"x": True})


def export_every_image(user, folder, monkeypatch, kind="labelme"):
    monkeypatch.setattr(dialogs, "ask_for_folder", lambda *_: folder)
    with monkeypatch.context() as patched:
        patched.setattr(dialogs, "choose", lambda _, __, answers: answers["Replace them"]())
        user.workspace.files.choose_export(kind, everything=True)
    user.workspace.finish_background_jobs()


def test_an_untouched_file_stays_to_the_byte_and_an_emptied_one_is_updated(user, folder, monkeypatch):
    given = (folder / "image10.json").read_bytes()
    (folder / "image2.json").write_bytes(given.replace(b"image10", b"image2"))
    user.shell.open(folder / "image10.png")
    user.shell.open(folder / "image2.png")
    user.key(Key.Key_Delete)
    export_every_image(user, folder, monkeypatch)
    assert (folder / "image10.json").read_bytes() == given
    assert json.loads((folder / "image2.json").read_text())["shapes"] == []


def test_images_that_share_a_stem_each_keep_their_file(drawn, picture_file, monkeypatch):
    namesake = picture_file.with_suffix(".bmp")
    Image.open(picture_file).save(namesake)
    first = drawn.mask()
    drawn.shell.open(namesake)
    drawn.draw(ring((20, 20), 12, 6))
    second = drawn.mask()
    export_every_image(drawn, picture_file.parent, monkeypatch)
    drawn.shell.project.start_afresh()
    drawn.answer("Discard")
    for path, mask in ((picture_file, first), (namesake, second)):
        drawn.shell.open(path)
        assert iou(drawn.mask(), mask) >= 0.995


def test_imported_shapes_are_masks_until_they_are_refined(user, picture_file):
    shapes = [{"label": "a", "points": [[20, 20], [160, 20], [160, 130], [20, 130]]}]
    shapes.append({"label": "tip", "points": [[3, 4]], "shape_type": "point"})
    picture_file.with_suffix(".json").write_text(json.dumps({"shapes": shapes}))
    user.shell.open(picture_file.parent)
    assert user.mask().sum() == 141 * 111 and "the point 'tip'" in user.shell.banner.message.text()
    user.key(Key.Key_E)
    user.click((90, 75))
    assert 0 < 141 * 111 - user.mask().sum() < 30
    user.undo()
    user.key(Key.Key_R)
    assert iou(user.mask(), ellipse((150, 180), (90, 75), (60, 45))) > 0.98


def test_another_folders_image_never_takes_the_file_of_its_namesake(drawn, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    Image.new("L", (50, 50)).save(other / "ellipse.png")
    box = {"label": "box", "points": [[10, 10], [30, 30]], "shape_type": "rectangle"}
    (other / "ellipse.json").write_text(json.dumps({"shapes": [box], "imagePath": "ellipse.png"}))
    drawn.shell.open(other)
    drawn.drag((30, 30), (40, 35))
    drawn.result()
    export_every_image(drawn, other, monkeypatch)
    (dragged,) = json.loads((other / "ellipse.json").read_text())["shapes"]
    assert (dragged["shape_type"], dragged["points"]) == ("rectangle", [[10, 10], [40, 35]])
    assert json.loads((other / f"{tmp_path.name}-ellipse.json").read_text())["imagePath"] == "../ellipse.png"
