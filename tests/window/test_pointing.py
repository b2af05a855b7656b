import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from minsum_assets import image_samples
from pictures import ellipse

Key, SHIFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier
SHAPE = 200, 260
CELL, NUCLEUS = ellipse(SHAPE, (130, 100), (80, 55)), ellipse(SHAPE, (150, 100), (22, 20))


def mask_of(user):
    user.workspace.prompting.reader.wait_until_idle()
    return user.mask()


def is_about(mask, truth):
    return (mask & truth).sum() > 0.93 * (mask | truth).sum()


@pytest.fixture
def pointer(user, tmp_path):
    image = np.full((*SHAPE, 3), (60, 90, 70), np.uint8)
    image[CELL], image[NUCLEUS] = (200, 160, 150), (110, 40, 150)
    Image.fromarray(image).save(tmp_path / "cell.png")
    user.shell.open(tmp_path / "cell.png")
    user.key(Key.Key_S)
    return user


def test_a_box_starts_an_object_whose_handles_can_be_dragged(pointer):
    pointer.drag((49, 44), (120, 90), (211, 156))
    assert is_about(mask_of(pointer), CELL)
    pointer.key(Key.Key_V)
    (polygon,) = pointer.objects[0].handles
    pointer.drag(polygon.array[0], polygon.array[0] + 3, polygon.array[0] + 5)
    assert is_about(mask_of(pointer), CELL) and len(polygon.points) < 25 and pointer.objects[0].prompt is None


def test_a_key_steps_through_the_readings_of_a_click(pointer):
    pointer.click((150, 100))
    masks = [mask_of(pointer)]
    for _ in range(3):
        pointer.key(Key.Key_O)
        masks.append(mask_of(pointer))
    assert all(any(is_about(mask, truth) for mask in masks) for truth in (CELL, NUCLEUS)) and len(pointer.objects) == 1


def test_shift_and_a_click_correct_it_and_all_of_that_is_saved(pointer, tmp_path):
    pointer.drag((49, 44), (120, 90), (211, 156))
    pointer.click((150, 100), modifier=SHIFT)
    assert is_about(mask_of(pointer), CELL & ~NUCLEUS)
    before = pointer.objects
    assert pointer.shell.project.save_to(tmp_path / "cell.minsum")
    pointer.undo()
    assert is_about(mask_of(pointer), CELL)
    pointer.shell.project.open(tmp_path / "cell.minsum")
    pointer.answer("Discard")
    assert pointer.objects == before


@pytest.fixture
def coins(user):
    user.workspace.files.open_sample(image_samples()[-1])
    user.result()
    user.key(Key.Key_F)
    user.workspace.finder.searcher.wait_until_idle()
    user.result()
    return user


def test_one_key_finds_every_coin_and_one_undo_removes_them(coins):
    finder = coins.workspace.finder
    assert len(coins.masks()) == 24 and finder.count.text() == "23 found from 1 example"
    coins.click((334, 44))
    assert len(coins.masks()) == 23 and not coins.labels()[44, 334]
    coins.qtbot.keyClick(finder.slider.slider, Key.Key_End)
    assert len(coins.masks()) < 23
    coins.undo()
    assert len(coins.masks()) == 1 and finder.isHidden() and coins.workspace.editor.tool == "polygon"


def test_a_click_on_a_missed_object_adds_an_example_and_enter_keeps_all(coins):
    finder = coins.workspace.finder
    coins.click((334, 44), (45, 55))
    coins.result()
    coins.click((334, 44))
    finder.searcher.wait_until_idle()
    assert coins.labels()[44, 334] and not coins.labels()[55, 45] and finder.count.text() == "21 found from 2 examples"
    coins.key(Key.Key_Return)
    assert finder.isHidden() and len(coins.masks()) == 23


def test_a_stray_click_changes_nothing_and_any_other_edit_ends_the_search(coins):
    finder = coins.workspace.finder
    coins.click((130, 90))
    finder.searcher.wait_until_idle()
    assert len(coins.masks()) == 24 and finder.active and "Nothing of about" in coins.shell.banner.message.text()
    coins.workspace.commands.delete.trigger()
    assert not finder.active and len(coins.masks()) == 23


def test_undo_and_find_wait_for_a_click_that_is_being_read(user):
    user.workspace.files.open_sample(image_samples()[-1])
    user.result()
    user.key(Key.Key_S)
    user.click((334, 44), (155, 50))
    user.undo()
    assert len(user.masks()) == 2 and user.labels()[44, 334] and user.workspace.history.can_redo
    user.click((155, 50))
    user.key(Key.Key_F)
    user.workspace.finder.searcher.wait_until_idle()
    assert user.workspace.finder.count.text() == "21 found from 3 examples"
