import numpy as np
from PySide6.QtCore import QPoint, Qt

import minsum
from minsum_assets import image_samples, synthetic
from pictures import broken_lines, ellipse, iou, ring

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
TRUTH = ellipse((150, 180), (90, 75), (60, 45))


def tick(user, box):
    user.qtbot.mouseClick(box, LEFT, pos=QPoint(6, box.height() // 2))


def test_the_mask_is_the_librarys_and_without_refinement_the_filled_snake(drawn):
    document = drawn.workspace.state
    assert np.array_equal(
        drawn.mask(), minsum.segment(document.picture.pixels, drawn.objects[0].polygons[0].points).mask
    )
    tick(drawn, drawn.workspace.controls.refine)
    assert np.array_equal(drawn.mask(), drawn.snake().mask)
    assert not drawn.workspace.commands.tools["object"].isEnabled()


def test_the_area_slider_and_the_convexity_switch(drawn):
    controls = drawn.workspace.controls
    tick(drawn, controls.sized)
    tick(drawn, controls.convex)
    for _ in range(2):
        drawn.qtbot.keyClick(controls.area.slider, Key.Key_PageDown)
    target = drawn.objects[0].area
    assert target < 0.7 * TRUTH.sum() and abs(drawn.mask().sum() / target - 1) < 0.02
    assert not broken_lines(drawn.mask())
    drawn.qtbot.keyClick(controls.area_strength.slider, Key.Key_Home)
    assert iou(drawn.mask(), TRUTH) > 0.98


def test_values_can_be_typed(drawn):
    controls = drawn.workspace.controls
    tick(drawn, controls.sized)
    for slider, text in ((controls.area, "7,349"), (controls.area_strength, "2.5"), (controls.window_size, "nonsense")):
        slider.reading.selectAll()
        drawn.qtbot.keyClicks(slider.reading, text)
        drawn.qtbot.keyClick(slider.reading, Key.Key_Return)
    (typed,) = drawn.objects
    assert (typed.area, typed.area_strength, typed.settings.window) == (7349, 2.5, 17)
    assert (controls.area.reading.text(), controls.window_size.reading.text()) == ("7,349 px", "17 × 17")


def test_brushes_are_hard_constraints_and_later_strokes_win(drawn):
    drawn.key(Key.Key_E)
    drawn.drag((70, 75), (90, 75), (110, 75))
    assert not drawn.mask()[75, 70:110].any()
    drawn.key(Key.Key_B)
    drawn.drag((90, 60), (90, 90))
    drawn.click((170, 140))
    assert drawn.mask()[60:90, 90].all() and drawn.mask()[140, 170] and not drawn.mask()[75, 72]
    for _ in range(3):
        drawn.undo()
    assert iou(drawn.mask(), TRUTH) > 0.99


def test_a_conflict_is_explained_and_nothing_is_saved(drawn, tmp_path):
    tick(drawn, drawn.workspace.controls.convex)
    drawn.key(Key.Key_B)
    drawn.click((60, 75), (120, 75))
    drawn.key(Key.Key_E)
    drawn.click((90, 75))
    drawn.result()
    assert "No convex shape" in drawn.workspace.hint.text()
    drawn.export(tmp_path / "mask.png")
    drawn.workspace.finish_background_jobs()
    assert not (tmp_path / "mask.png").exists() and "No convex shape" in drawn.shell.banner.message.text()
    drawn.undo()
    assert not broken_lines(drawn.mask())


def test_deleting_an_object_takes_only_its_own_strokes(drawn):
    drawn.click(*ring((15, 15), 10, 4))
    drawn.key(Key.Key_Return)
    drawn.key(Key.Key_B)
    drawn.click((15, 15))
    drawn.key(Key.Key_V)
    drawn.click((90, 75))
    drawn.key(Key.Key_Delete)
    assert [(each.id, len(each.strokes)) for each in drawn.objects] == [(2, 1)]
    assert drawn.mask()[15, 15] and not drawn.mask()[75, 90]


def test_the_comparison_shows_four_different_results(user):
    user.workspace.files.open_sample(next(each for each in image_samples() if each.drawing == "hidden_disc"))
    user.key(Key.Key_C)
    assert iou(user.mask(), ellipse((220, 300), (150, 110), (70, 70))) > 0.93
    comparison = user.workspace.comparison
    tiles = [tile for tile in comparison.tiles.values() if tile.isVisible()]
    assert len(tiles) == 4 and all(tile.lit for tile in tiles)
    assert len({tile.lit[0].mask for tile in tiles}) == 4


def test_the_comparison_follows_the_selection(user):
    user.workspace.files.open_sample(next(each for each in image_samples() if each.name == "Coins"))
    user.key(Key.Key_C)
    user.result()
    before = user.workspace.comparison.captions["With both"].text()
    for _ in range(2):
        user.qtbot.keyClick(user.shell, Key.Key_Comma)
    user.result()
    assert user.workspace.comparison.captions["With both"].text() != before


def test_the_touching_cells_come_apart(user):
    user.workspace.files.open_sample(next(each for each in image_samples() if each.drawing == "touching_cells"))
    user.result()
    labels = user.labels()
    assert all(iou(labels == cell, synthetic.cell_labels() == cell) > 0.95 for cell in (1, 2, 3))


def test_the_loops_race_is_plotted_and_a_loop_can_be_chosen(drawn):
    timing, drawn.workspace.race_seconds = drawn.workspace.timing, 0.3
    drawn.qtbot.mouseClick(timing.tabs, LEFT, pos=timing.tabs.tabRect(1).center())
    drawn.qtbot.waitUntil(lambda: bool(timing.report and timing.report.final), timeout=30_000)
    assert [line.name for line in timing.report.lines] == [*minsum.LOOPS, "cut"]
    assert len(timing.curves.listDataItems()) == 8
    before = drawn.objects[0]
    drawn.qtbot.mouseClick(timing.rows["gemplp"], LEFT)
    assert iou(drawn.mask(), TRUTH) > 0.99 and timing.highlighted == "gemplp" and drawn.objects[0] is not before
