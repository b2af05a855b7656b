import json

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt

import minsum
from minsum_app.workspaces.match.samples import star_pattern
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


def test_the_knob_turns_and_scales_and_the_match_holds(sides):
    template, _ = sides
    centre, knob = map(np.array, template.canvas.editor.handle)
    before = template.result().match.transform
    template.drag(knob, knob + 30, centre + 0.7 * (knob - centre)[::-1] * (-1, 1))
    after = template.result().match.transform
    assert template.result().share_correct == 1 and abs(after.scale - 1 / 0.7) < 0.05
    assert abs(np.exp(1j * (before.rotation - after.rotation)) - 1j) < 0.05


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
    user.workspace.export_match(tmp_path / "stars.json")
    user.workspace.finish_background_jobs()
    saved = json.loads((tmp_path / "stars.json").read_text())
    assert saved["transform"] == user.result().match.matrix.tolist()


def test_points_come_from_a_table_and_from_an_image(sides, tmp_path):
    user, (y, x) = sides[1], np.mgrid[:200, :200]
    centres = np.array([(30, 40), (90, 25), (160, 70), (120, 150), (45, 170), (85, 95)])
    image = sum(np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 18) for cx, cy in centres)
    Image.fromarray((200 * image).astype(np.uint8)).save(tmp_path / "spots.png")
    (tmp_path / "Results.txt").write_text(" \tX\tY\n" + "".join(f"1\t{-cy}\t{cx}\n" for cx, cy in centres))
    user.workspace.load_side("template", tmp_path / "Results.txt")
    user.workspace.load_side("scene", tmp_path / "spots.png")
    user.workspace.finish_background_jobs()
    match = user.result().match
    assert match.found and abs(user.workspace.state.scene.points[match.indices] - centres).max() < 0.2


def test_an_empty_side_says_what_it_needs(sides):
    template, _ = sides
    template.workspace._clear("template")
    template.click((0, 0), (30, 0))
    assert template.result().match is None and "at least 3" in template.result().trouble
