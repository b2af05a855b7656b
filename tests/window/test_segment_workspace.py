import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollArea

import minsum
from minsum_app import theme
from minsum_app.timing.racing import CHOICES
from minsum_assets import image_samples
from pictures import ellipse, iou, ring

Key, Modifier, Button = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton
ROUGH = ring((92, 74), (62, 46), 8)
TRUTH = ellipse((150, 180), (90, 75), (60, 45))


def points(user):
    return np.array(user.objects[0].polygons[0].points)


def outline(user):
    return user.snake().polygon


def from_library(user, **options):
    return minsum.fit_snake(user.workspace.state.picture.pixels, points(user), **options).polygon


def test_it_opens_on_an_outlined_photo(qtbot, shell):
    qtbot.waitUntil(lambda: shell.workspace.solved)
    assert shell.workspace.state.scene[1].mask.area > 10_000
    assert "Drag" in shell.workspace.hint.text()


def test_draw_drag_undo_and_redo_match_the_library(drawn):
    assert abs(points(drawn) - ROUGH).max() < 0.5
    first = outline(drawn)
    assert np.array_equal(first, from_library(drawn))

    drawn.drag(ROUGH[0], *(ROUGH[0] - (step, 0) for step in range(3, 31, 3)))
    assert abs(points(drawn)[0] - (ROUGH[0] - (30, 0))).max() < 0.5
    second = outline(drawn)
    assert np.array_equal(second, from_library(drawn)) and not np.array_equal(second, first)

    drawn.undo()
    assert np.array_equal(outline(drawn), first)
    drawn.key(Key.Key_Y, Modifier.ControlModifier)
    assert np.array_equal(outline(drawn), second)


def test_a_lasso_outlines_the_object_with_few_vertices(user):
    user.drag(*ring((92, 74), (63, 47), 120))
    assert 8 <= len(points(user)) <= 40
    assert iou(user.mask(), TRUTH) > 0.97


def test_a_polygon_closes_on_its_first_point_or_a_double_click(user):
    user.click(*ROUGH, ROUGH[0])
    assert len(points(user)) == 8
    user.undo()
    user.key(Key.Key_Backspace)
    user.double_click(ROUGH[-1])
    assert len(points(user)) == 8 and not user.workspace.state.draft


def test_escape_cancels_a_draft_and_a_drag(drawn):
    drawn.result()
    before = drawn.workspace.state
    drawn.click((5, 5), (20, 5))
    drawn.key(Key.Key_Escape)
    drawn.drag(ROUGH[0], (100, 70), release=False)
    drawn.key(Key.Key_Escape)
    drawn.qtbot.mouseRelease(drawn.canvas, Button.LeftButton)
    assert drawn.workspace.state == before


def test_insert_nudge_pin_and_delete_a_vertex(drawn):
    drawn.click((ROUGH[0] + ROUGH[1]) / 2)
    inserted = points(drawn)[1]
    drawn.key(Key.Key_Right, Modifier.ShiftModifier)
    drawn.key(Key.Key_P)
    assert points(drawn)[1].tolist() == (inserted + np.array([10, 0])).tolist()
    assert points(drawn)[1].tolist() in outline(drawn).tolist()
    assert np.array_equal(outline(drawn), from_library(drawn, pinned=[1]))
    drawn.key(Key.Key_Delete)
    assert len(points(drawn)) == 8 and not drawn.objects[0].polygons[0].pinned


def test_vertices_can_be_reached_by_keyboard(drawn):
    before = points(drawn)
    for key in (Key.Key_Period, Key.Key_Period, Key.Key_Down):
        drawn.key(key)
    assert (points(drawn) - before)[1].tolist() == pytest.approx([0, 1])


def test_sliders_act_live_and_undo(drawn):
    drawn.qtbot.keyClick(drawn.workspace.controls.window_size.slider, Key.Key_Left)
    drawn.qtbot.keyClick(drawn.workspace.controls.stiffness.slider, Key.Key_End)
    assert np.array_equal(outline(drawn), from_library(drawn, window=15, stiffness=128))
    drawn.undo()
    drawn.undo()
    assert drawn.workspace.controls.window_size.slider.value() == 7
    assert np.array_equal(outline(drawn), from_library(drawn))


def test_zoom_keeps_the_point_under_the_pointer_and_pan_edits_nothing(drawn):
    drawn.result()
    canvas, before, at = drawn.canvas, drawn.workspace.state, QPointF(300, 200)
    under, zoom = canvas.to_world(at), canvas.zoom
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 240), Button.NoButton, Modifier.NoModifier, phase, False)
    QApplication.sendEvent(canvas, wheel)
    assert canvas.zoom > zoom and canvas.to_world(at) == pytest.approx(under)
    drawn.drag((90, 70), (80, 70), button=Button.MiddleButton)
    assert canvas.to_world(at)[0] == pytest.approx(under[0] + 10, abs=0.5)
    drawn.key(Key.Key_F, Modifier.ControlModifier)
    assert canvas.zoom == zoom and drawn.workspace.state == before


def test_a_polygon_dragged_off_the_image_says_so_and_recovers(drawn):
    drawn.drag((90, 75), (90, 80), (400, 75))
    assert drawn.snake() is None
    assert "outside the image" in drawn.workspace.hint.text()
    drawn.undo()
    assert np.array_equal(outline(drawn), from_library(drawn))


@pytest.mark.parametrize("toggle", ["windows", "edge_map"])
def test_overlays_change_what_is_painted(drawn, toggle):
    drawn.result()
    before = drawn.canvas.grab().toImage()
    drawn.qtbot.keyClick(getattr(drawn.workspace.controls, toggle), Key.Key_Space)
    drawn.result()
    assert drawn.canvas.grab().toImage() != before


def test_a_save_holds_the_document_it_was_asked_for_through_edits_and_closing(drawn, tmp_path):
    drawn.drag(ROUGH[0], (100, 70))
    expected = minsum.segment(drawn.workspace.state.picture.pixels, points(drawn)).mask
    drawn.export(tmp_path / "mask.png")
    drawn.workspace.files.open_sample(image_samples()[2])
    drawn.shell.close_unasked()
    assert np.array_equal(np.array(Image.open(tmp_path / "mask.png")), 255 * expected)


def test_a_save_that_fails_while_closing_keeps_the_window_open(drawn, tmp_path):
    drawn.export(tmp_path / "absent" / "mask.png")
    assert not drawn.shell.close() and "Could not save" in drawn.shell.banner.message.text()


def test_the_mask_never_replaces_the_image(drawn, picture_file):
    original = picture_file.read_bytes()
    drawn.result()
    drawn.export(picture_file)
    drawn.workspace.finish_background_jobs()
    assert picture_file.read_bytes() == original
    assert "an input itself" in drawn.shell.banner.message.text()


def drop(shell, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(9, 9), Qt.DropAction.CopyAction, data, Button.LeftButton, Modifier.NoModifier)
        QApplication.sendEvent(shell, event)


def test_a_dropped_image_opens_and_undo_brings_the_work_back(drawn, tmp_path):
    drawn.result()
    before = drawn.workspace.state
    Image.new("L", (40, 30)).save(tmp_path / "ü.PNG")
    drop(drawn.shell, tmp_path / "ü.PNG")
    assert drawn.shell.windowTitle().startswith("ü.PNG") and not drawn.result().outlines
    drawn.undo()
    assert drawn.workspace.state == before


def test_a_bad_file_is_reported_as_plain_text_and_loses_nothing(drawn, tmp_path):
    drawn.result()
    before = drawn.workspace.state
    (tmp_path / "<b>x.png").write_text("not an image")
    drop(drawn.shell, tmp_path / "<b>x.png")
    banner = drawn.shell.banner
    assert banner.isVisible() and "<b>x.png is not" in banner.message.text()
    assert banner.message.textFormat() == Qt.TextFormat.PlainText
    assert drawn.workspace.state == before


def test_a_pause_starts_the_race_and_a_gesture_stops_it(drawn):
    timing, workspace = drawn.workspace.timing, drawn.workspace
    drawn.qtbot.waitUntil(lambda: timing.report is not None, timeout=30_000)
    drawn.drag(ROUGH[0], release=False)
    assert timing.report is None and not workspace.live.busy
    drawn.qtbot.mouseRelease(drawn.canvas, Button.LeftButton)
    workspace.race_seconds = 0
    drawn.qtbot.waitUntil(lambda: bool(timing.report and timing.report.final), timeout=30_000)
    assert all(row.agrees for row in timing.rows.values())
    assert "the first product" in timing.scope.text()
    assert not timing.rows["auto + discard"].cells and "whole" in timing.rows["auto + discard"].remark


def test_choosing_a_method_makes_it_the_live_solver(drawn):
    energy = drawn.snake().energy
    drawn.qtbot.mouseClick(drawn.workspace.timing.rows["sorted"], Button.LeftButton)
    assert drawn.result().request.choice == CHOICES[2]
    assert drawn.snake().energy == energy


def test_both_themes_fit_1280_by_720(drawn):
    for _ in range(2):
        was_dark = theme.current().dark
        drawn.key(Key.Key_L, Modifier.ControlModifier | Modifier.ShiftModifier)
        assert theme.current().dark != was_dark
        assert drawn.canvas.grab().toImage().pixelColor(1, 1).name() == theme.current().stage
        assert (drawn.shell.width(), drawn.shell.height()) == (1280, 720)
        assert not drawn.workspace.findChild(QScrollArea).verticalScrollBar().isVisible()
        toolbar = drawn.workspace.toolbar
        assert all(toolbar.widgetForAction(each).isVisible() for each in toolbar.actions())
