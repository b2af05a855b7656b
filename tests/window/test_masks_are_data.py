"""Random edits, undo, saving, reopening, export and import; and every way in giving the same masks."""

import json
import random

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

import minsum
from minsum.formats.objects.exchange import read_objects
from minsum_app.cli import main
from pictures import ellipse, iou, painted, ring

CONTROL, Key = Qt.KeyboardModifier.ControlModifier, Qt.Key
SHAPE = 160, 240
# A cell with its nucleus, one that touches it, a distant one, and one that stays as drawn.
DISCS = ((60, 70, 44), (50, 66, 14), (128, 72, 30), (205, 30, 16), (200, 122, 20))


@pytest.fixture
def image(tmp_path):
    masks = [ellipse(SHAPE, (x, y), (radius, radius)) for x, y, radius in DISCS]
    pixels = painted(np.any(masks, axis=0))
    pixels[masks[1]] //= 4
    (tmp_path / "in").mkdir()
    Image.fromarray(pixels).save(tmp_path / "in/cells.png")
    return tmp_path / "in/cells.png"


def rough(seed):
    rng = np.random.default_rng(seed)
    return [(ring((x, y), radius, 9) + rng.normal(0, radius / 14, (9, 2))).round() for x, y, radius in DISCS]


def near(first, second):
    return iou(first.in_image(SHAPE), second.in_image(SHAPE)) >= 0.995


def exported(user, path, kind):
    user.export(path, kind)
    user.workspace.finish_background_jobs()
    return path


def edit_at_random(user, rng):
    """Returns the ids that were edited."""
    chosen = rng.choice(user.objects)
    user.workspace.selection.choose([chosen.id])
    user.canvas.show_pointing()
    corner = np.array(rng.choice(chosen.handles[0].points))
    beside = corner + [rng.choice([-7, -5, 5, 7]) for _ in "xy"]
    controls, move = user.workspace.controls, rng.randrange(9)
    if move < 2:
        user.drag(corner, beside)
    elif move < 4:
        user.key(rng.choice([Key.Key_B, Key.Key_E]))
        user.drag(corner, beside) if user.workspace.editor.brushing else None
        user.key(Key.Key_V)
    elif move == 4:
        user.qtbot.keyClick(rng.choice([controls.sized, controls.convex, controls.snapped]), Key.Key_Space)
    elif move == 5:
        user.qtbot.keyClick(controls.stiffness.slider, Key.Key_PageUp)
    elif move == 6:
        user.key(rng.choice([Key.Key_BracketLeft, Key.Key_BracketRight]), CONTROL)
        return set()
    elif move == 7 and len(user.objects) > 3:
        user.key(Key.Key_Delete)
    else:
        user.draw(ring((rng.uniform(20, 220), rng.uniform(20, 140)), 17, 6))
        return {user.objects[-1].id}
    return {chosen.id}


@pytest.mark.parametrize("seed", range(6))
def test_an_untouched_mask_never_changes(user, image, tmp_path, seed):
    rng, workspace = random.Random(seed), user.workspace
    user.shell.open(image)
    for polygon in rough(seed):
        user.draw(polygon)
    for round in range(3):
        for _ in range(6):
            state, shown = workspace.state, user.masks()
            edited = edit_at_random(user, rng)
            after = user.masks()
            untouched = [each for each in state.scene.objects if each.id not in edited]
            assert all(workspace.state.scene[each.id].mask == each.mask for each in untouched)
            assert after == minsum.stacked(workspace.state.scene).masks
            troubled = any(each.trouble for each in user.objects)
            if workspace.state != state and (troubled or rng.random() < 0.4):
                edited_state = workspace.state
                while workspace.state != state:
                    user.undo()
                assert dict(user.canvas.stacked.masks) == shown
                while not troubled and workspace.state != edited_state:
                    user.key(Key.Key_Y, CONTROL)
                assert user.masks() == (shown if troubled else after)

        shown, labels, scene = user.masks(), user.labels(), workspace.state.scene
        project = tmp_path / "p.minsum"
        assert user.shell.project.save_to(project)
        user.shell.project.start_afresh()
        user.shell.open(project)
        assert workspace.state.scene == scene and dict(user.canvas.stacked.masks) == shown
        assert np.array_equal(Image.open(exported(user, tmp_path / "labels.png", "labels")), labels)
        assert main(["export", str(project), "--format", "labels", "--out", str(tmp_path)]) == 0
        assert np.array_equal(Image.open(tmp_path / "cells-labels.png"), labels)

        kind, name = (("imagej", "rois.zip"), ("labelme", "first.json"))[round % 2]
        exported(user, tmp_path / name, kind)
        user.shell.project.start_afresh()
        user.shell.open(image)
        user.shell.open(tmp_path / name)
        imported = user.masks()
        assert imported.keys() == shown.keys()
        assert imported == shown if kind == "imagej" else all(near(imported[id], shown[id]) for id in shown)
        again = read_objects(exported(user, tmp_path / f"again-{name}", kind), SHAPE).annotations
        assert {each.number: each.mask for each in again} == imported


@pytest.mark.parametrize("seed", range(3))
def test_every_way_in_gives_the_same_masks(user, image, tmp_path, seed):
    polygons = rough(seed)
    shapes = [{"label": "c", "points": each.tolist()} for each in polygons]
    shapes[-1]["minsum_unsnapped"] = True
    image.with_suffix(".json").write_text(json.dumps({"shapes": shapes, "imagePath": image.name}))

    user.shell.open(image)
    user.result()
    user.key(Key.Key_A, CONTROL)
    user.key(Key.Key_T)
    labels, masks = user.labels(), user.masks()
    assert masks[2] & masks[1] == masks[2] and not masks[1].overlaps(masks[3])

    library = minsum.segment_objects(np.array(Image.open(image)), polygons[:-1])
    assert np.array_equal(library.labels, labels * (labels < 5)) and library.areas == [
        masks[id].area for id in (1, 2, 3, 4)
    ]

    files = [str(image), "--polygon", str(image.with_suffix(".json")), "--out", str(tmp_path / "labels.png")]
    assert main(["segment", *files, "--format", "labels"]) == 0
    assert np.array_equal(Image.open(tmp_path / "labels.png"), labels)

    assert main(["segment", str(image.parent), "--out", str(tmp_path / "out")]) == 0
    from_folder, from_window = tmp_path / "out/cells.json", exported(user, tmp_path / "window.json", "labelme")
    assert json.loads(from_folder.read_text())["shapes"] == json.loads(from_window.read_text())["shapes"]
    user.shell.project.start_afresh()
    user.answer("Discard")
    user.shell.open(from_folder)
    assert all(near(user.masks()[id], mask) for id, mask in masks.items()) and user.masks()[5] == masks[5]
