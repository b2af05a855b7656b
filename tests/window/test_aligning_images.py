import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from minsum.formats.images import read_image
from minsum_assets import photograph

LEFT = Qt.MouseButton.LeftButton
SHIFT = np.array([40, -25])


@pytest.fixture
def files(tmp_path):
    """A 16-bit image, and an 8-bit one that shows it shifted."""
    camera = read_image(photograph("camera.png"))
    tifffile.imwrite(tmp_path / "deep.tif", camera[:400, 40:440].astype(np.uint16) * 200)
    Image.fromarray(camera[25:425, :400]).save(tmp_path / "plain.png")
    return tmp_path / "deep.tif", tmp_path / "plain.png"


@pytest.fixture
def images(qtbot, shell, files, user_at):
    """A user at each of two images that were dropped together."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(each) for each in files])
    shell.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier))
    users = [user_at(canvas) for canvas in shell.workspace.image_canvases.values()]
    users[0].result()
    return users


def right_click(user, point):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, user.at(point), user.canvas.mapToGlobal(user.at(point)))
    QApplication.sendEvent(user.canvas, event)


def test_two_dropped_images_are_aligned_and_exported_at_their_own_depth(images, files, tmp_path):
    user = images[1]
    assert user.result().alignment.map([0, 0]) == pytest.approx(SHIFT, abs=0.05)
    assert user.workspace.timing.page.name == "Images" and "similarity" in user.workspace.hint.text()
    user.workspace.files.export(tmp_path / "aligned.png")
    user.workspace.finish_background_jobs()
    aligned = read_image(tmp_path / "aligned.png")
    assert aligned.dtype == np.uint16 and abs(aligned / 200 - read_image(files[1]))[:370, 42:].mean() < 0.1


def test_images_opened_one_by_one_are_aligned_too(sides, files):
    user = sides[1]
    user.workspace.files.open("scene", files[1])
    user.workspace.finish_background_jobs()
    assert len(user.workspace.state.scene.points) > 50
    user.workspace.files.open("template", files[0])
    user.result()
    assert user.workspace.result.alignment.found
    user.workspace.undo.trigger()
    user.workspace.undo.trigger()
    assert user.result().share_correct == 1


def test_each_view_shows_the_two_together_in_its_own_way(images):
    user, tabs = images[1], images[1].workspace.image_controls.views
    seen = []
    for number in range(tabs.count()):
        user.qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(number).center())
        picture = user.canvas.grab().toImage()
        seen.append([picture.pixelColor(user.at(place)).lightness() for place in ((15, 15), (370, 15))])
    (outside, inside) = seen[-1]  # The scene alone. The template covers only the second place.
    overlay, blink, swipe, residuals = seen[:4]
    assert overlay[0] < outside / 2 and abs(overlay[1] - inside) < 5
    assert blink[0] in (0, outside) and swipe == [0, inside] and max(residuals) < 10


def test_pairs_are_pinned_dragged_forbidden_and_undone(images):
    template, scene = images
    workspace = scene.workspace
    pair = scene.result().alignment.pairs[0]
    scene.drag(pair[1], pair[1] + 6, pair[1] + (14, 0))
    assert scene.result().alignment.map(pair[0]) == pytest.approx(pair[1] + (14, 0), abs=2)
    right_click(template, pair[0])
    assert not workspace.state.pins and scene.result().alignment.model == "similarity"

    right_click(template, pair[0])
    assert np.hypot(*(scene.result().alignment.pairs[:, 0] - pair[0]).T).min() > 3
    scene.undo()
    assert np.array_equal(scene.result().alignment.pairs[0], pair)


def test_a_pin_is_clicked_on_both_images_and_saved_with_the_project(images, tmp_path):
    template, scene = images
    shell, places = scene.shell, np.mgrid[5:350:5, 30:395:5].reshape(2, -1).T
    place = places[np.hypot(*(places[:, None] - scene.result().alignment.pairs[:, 0]).T).min(axis=0).argmax()]
    template.click(place)
    assert "other image" in scene.workspace.hint.text()
    scene.click(place + SHIFT)
    (pin,) = scene.workspace.state.pins
    assert np.array(pin) == pytest.approx(np.array([place, place + SHIFT]), abs=1.5)

    assert shell.project.save_to(tmp_path / "two.minsum")
    shell.project.start_afresh()
    shell.open(tmp_path / "two.minsum")
    assert scene.workspace.state.pins == (pin,) and scene.result().alignment.found


def test_images_of_different_things_say_so_and_export_nothing(images):
    user = images[1]
    user.workspace.files.open("template", photograph("moon.png"))
    assert not user.result().found and not user.workspace.export.isEnabled()
    assert user.workspace.hint.text().startswith("Not aligned")
