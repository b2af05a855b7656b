import csv
import json
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog

import minsum
from minsum_app.workspaces.match import solving
from minsum_app.workspaces.match.controls import typed_sizes
from minsum_app.workspaces.match.samples import copies_in_clutter, star_pattern
from pictures import ring

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


def from_library(user, **options):
    return minsum.match_points(user.workspace.state.template.points, user.workspace.state.scene.points, **options)


def test_dragging_a_point_away_and_undoing_match_the_library(sides):
    _, scene = sides
    assert scene.result().match.found and scene.workspace.controls.score.text() == "100% correct"
    start = scene.workspace.state.scene.points[3]
    scene.drag(start, start + 20, start + 45)
    assert scene.result().match.indices[3] != 3
    assert np.array_equal(scene.result().match.indices, from_library(scene).indices)
    scene.undo()
    assert scene.result().match.indices[3] == 3


def test_points_are_added_nudged_and_deleted(sides):
    template, scene = sides
    template.click((15, 10))
    template.key(Key.Key_Right)
    assert template.workspace.state.template.points[20, 0] > 15 and template.result().match.indices[20] == -1
    scene.click(scene.workspace.state.scene.points[0])
    scene.key(Key.Key_Delete)
    assert scene.result().match.indices[:3].tolist() == [-1, 0, 1] and scene.result().share_correct == 1


def test_the_knob_turns_the_view_and_changes_neither_points_nor_transform(sides):
    template, _ = sides
    centre, knob = map(np.array, template.canvas.editor.handle)
    before, points = template.result().match.matrix, template.workspace.state.template.points
    template.drag(knob, knob + 30, centre + 0.7 * (knob - centre)[::-1] * (-1, 1))
    state = template.workspace.state
    assert abs(state.placement.factor - 0.7j) < 0.05 and state.template.points is points
    assert np.array_equal(template.result().match.matrix, before)

    start = state.shown("template")[4]
    template.drag(start, start + 10, start + np.array([0, 21]))
    template.result()
    assert template.workspace.state.template.points[4] == pytest.approx(points[4] + (30, 0), abs=4)


def test_a_lasso_makes_part_of_the_scene_the_template(sides):
    _, scene = sides
    points = scene.workspace.state.scene.points
    loop = ring(points.mean(axis=0), 130, 40)
    start = next(at for at, point in enumerate(loop) if scene.canvas.editor.hit(tuple(point)) is None)
    scene.drag(*np.roll(loop, -start, axis=0))
    assert 8 < len(scene.workspace.state.template.points) < 60 and scene.result().share_correct == 1


def test_the_sliders_generate_a_scene_until_the_pattern_is_lost(sides):
    user, controls = sides[1], sides[1].workspace.controls
    user.qtbot.keyClick(controls.missing.slider, Key.Key_PageUp)
    user.qtbot.keyClick(controls.outliers.slider, Key.Key_Left)
    assert len(user.workspace.state.scene.points) == 19 + 280 and user.result().match.found
    for slider in (controls.jitter, controls.missing, controls.outliers):
        user.qtbot.keyClick(slider.slider, Key.Key_End)
    assert not user.result().match.found and "Not found" in user.workspace.hint.text()


def test_a_row_switches_to_the_ring(sides):
    user = sides[1]
    user.qtbot.mouseClick(user.workspace.timing.rows["ring: dense"], LEFT)
    user.qtbot.keyClick(user.workspace.controls.ring, Key.Key_Space)
    assert user.result().match.energy == from_library(user, model="ring").energy
    assert sorted(user.result().ring) == list(range(20))


def test_the_star_sample_is_found_and_exported(sides, tmp_path):
    user = sides[1]
    user.workspace.open_sample(star_pattern)
    user.workspace.finish_background_jobs()
    assert user.result().share_correct == 1
    user.workspace.files.export(tmp_path / "stars.json")
    user.workspace.finish_background_jobs()
    saved = json.loads((tmp_path / "stars.json").read_text())
    assert saved["transform"] == user.result().match.matrix.tolist()


def test_points_come_from_a_table_and_from_an_image(sides, tmp_path):
    user, (y, x) = sides[1], np.mgrid[:200, :200]
    centres = np.array([(30, 40), (90, 25), (160, 70), (120, 150), (45, 170), (85, 95)])
    image = sum(np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 18) for cx, cy in centres)
    Image.fromarray((200 * image).astype(np.uint8)).save(tmp_path / "spots.png")
    (tmp_path / "Results.txt").write_text(" \tX\tY\n" + "".join(f"1\t{-cy}\t{cx}\n" for cx, cy in centres))
    user.workspace.files.open("template", tmp_path / "Results.txt")
    user.workspace.files.open("scene", tmp_path / "spots.png")
    user.workspace.finish_background_jobs()
    match = user.result().match
    assert match.found and abs(user.workspace.state.scene.points[match.indices] - centres).max() < 0.2


def test_an_empty_side_says_what_it_needs(sides):
    template, _ = sides
    template.workspace._clear("template")
    template.click((0, 0), (30, 0))
    assert template.result().match is None and "at least 3" in template.result().trouble


def table(path, header, points, *columns):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in zip(*points.T, *columns, strict=True))]))
    return path


def test_every_copy_is_shown_and_exported(sides, tmp_path):
    user = sides[1]
    user.workspace.load(copies_in_clutter())
    assert len(user.result().copies) == 4 and user.workspace.hint.text().startswith("5 copies")
    user.workspace.files.export(tmp_path / "all.csv")
    user.workspace.finish_background_jobs()
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
    assert len({(row["copy"], int(row["scene"]) // 14) for row in rows}) == 5 and len(rows) == 70


def test_names_follow_their_points_through_edits_to_the_export(sides, tmp_path):
    template, scene = sides
    points = np.random.default_rng(0).uniform(0, 100, (9, 2))
    files = scene.workspace.files
    files.open("template", table(tmp_path / "a.csv", "x,y,Name", points, "ABCDEFGHI"))
    files.open(
        "scene", table(tmp_path / "b.csv", "x,y,z,id", points + 5e6, range(-9, 0), [f"=s{at}" for at in range(9)])
    )
    assert "z column" in scene.workspace._remarks.text()
    template.click(points[1])
    template.key(Key.Key_Delete)
    template.canvas.hover(tuple(points[2]))
    assert scene.workspace.hint.text() == "Name: C"
    files.export(tmp_path / "out.csv")
    scene.workspace.finish_background_jobs()
    row = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[1]
    assert [row["template Name"], row["scene z"], row["scene id"]] == ["C", "-7", "'=s2"]
    assert float(row["scene_x"]) == points[2, 0] + 5e6


def test_unclear_columns_are_asked_for(sides, tmp_path):
    user, points = sides[1], np.random.default_rng(0).uniform(0, 100, (9, 3))
    user.workspace.files.open("scene", table(tmp_path / "a.csv", "area,east,north", points))
    (box,) = (each for each in user.shell.findChildren(QDialog) if each.isVisible())
    for picker in box.findChildren(QComboBox):
        user.qtbot.keyClick(picker, Key.Key_Down)
    user.qtbot.keyClick(box, Key.Key_Return)
    assert np.array_equal(user.workspace.state.scene.points, points[:, 1:])


def test_a_real_scene_is_safe_from_the_generator_and_from_another_photo(sides, tmp_path):
    user, controls = sides[1], sides[1].workspace.controls
    points = np.random.default_rng(0).uniform(0, 100, (9, 2))
    Image.fromarray(np.zeros((100, 100), np.uint8)).save(tmp_path / "cells.png")
    for name, behind in (("cells-spots.csv", True), ("cells2.csv", False)):
        user.workspace.files.open("scene", tmp_path / "cells.png")
        user.workspace.files.open("scene", table(tmp_path / name, "x,y", points))
        user.workspace.finish_background_jobs()
        assert bool(user.workspace.state.scene.picture) == behind
    user.qtbot.keyClick(controls.outliers.slider, Key.Key_Right)
    user.qtbot.mouseClick(controls.shuffle, LEFT)
    assert np.array_equal(user.workspace.state.scene.points, points)
    user.answer("Replace it")
    assert user.workspace.state.scene_is_generated and controls.outliers.slider.isEnabled()


def test_a_range_of_sizes_is_typed(sides):
    user, reading = sides[1], sides[1].workspace.controls.scale.reading
    for text, found in (("2-3", False), ("any", True)):
        reading.selectAll()
        user.qtbot.keyClicks(reading, text)
        user.qtbot.keyClick(reading, Key.Key_Return)
        assert user.result().match.found == found
    assert reading.text() == "any"


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("0.5 to 2×", (0.5, 2)),
        ("1,25-1,35", (1.25, 1.35)),
        ("2e-4 - 2e-5", (2e-5, 2e-4)),
        ("3x", (3, 3)),
        ("2, 5", (2, 5)),
    ],
)
def test_sizes_as_people_type_them(text, sizes):
    assert typed_sizes(text) == sizes


def test_a_long_search_hides_the_old_verdict_and_stops_on_request(sides, monkeypatch):
    user, workspace = sides[1], sides[1].workspace

    def endless(document, with_ring, watch):
        stopped = threading.Event()
        watch.report("Searching hard", 0.5)
        with watch.stop.also(stopped.set):
            stopped.wait(30)
        yield watch.stop.check()

    with monkeypatch.context() as patch:
        patch.setattr(solving, "_match", endless)
        user.qtbot.keyClick(workspace.controls.mirror, Key.Key_Space)
        user.qtbot.waitUntil(workspace.search_bar.isVisible)
        assert (
            workspace.hint.text() == "Searching hard…" and not workspace.export.isEnabled() and not user.canvas.result
        )
        user.qtbot.mouseClick(workspace.search_bar.button, LEFT)
        assert not user.result().found and "Stopped" in workspace.hint.text() and workspace.search_bar.isHidden()
    user.key(Key.Key_F5)
    assert user.result().found
