"""With the real model, which is downloaded the first time."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data

import minsum
from minsum.geometry.boxes import Box
from minsum.segmentation import DEFAULT_MODEL
from minsum.segmentation.evidence.learned import weights
from minsum.segmentation.evidence.learned.model import NotEncoded, model_for
from minsum.segmentation.prompts import Prompt
from minsum_app.cli import main
from pictures import broken_lines, ellipse, iou, ring, two_toned

torch = pytest.importorskip("torch")
IMAGE, TRUTH = two_toned()
SHAPE = TRUTH.shape
POLYGON = ring((150, 120), (84, 62), 12)


def learned(polygon=POLYGON, **options):
    return minsum.segment(IMAGE, polygon, evidence="learned", **options).mask


def test_one_click_takes_a_whole_object_of_which_colour_finds_a_part():
    assert iou(minsum.segment_at(IMAGE, [(120, 120)], evidence="learned").mask, TRUTH) > 0.97
    assert iou(minsum.segment_at(IMAGE, [(120, 120)]).mask, TRUTH) < 0.8


def test_a_box_and_a_polygon_give_the_object():
    assert iou(minsum.segment_box(IMAGE, (70, 60, 230, 180), evidence="learned").mask, TRUTH) > 0.97
    assert iou(learned(), TRUTH) > 0.97


@pytest.mark.parametrize("box", [(0, 0, 235, 185), (-500, -500, 235, 185)])
def test_a_loose_box_does_not_take_the_ground(box):
    assert not (minsum.segment_box(IMAGE, box, evidence="learned").mask & ~TRUTH).sum() > 500


def test_the_decoder_gives_what_the_models_own_forward_pass_does():
    from transformers import Sam2Model

    photo, model = minsum.Photo(IMAGE), Sam2Model.from_pretrained(weights.on_disk(DEFAULT_MODEL)).eval()
    view, prompt = Box.of_shape(SHAPE), Prompt(Box(70, 60, 231, 181), ((120, 120),), ((20, 20),))
    colours = (photo.picture(view, 1024) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    scale = 1024 / np.array(SHAPE[::-1])
    with torch.inference_mode():
        expected = model(
            torch.tensor(colours).float().permute(2, 0, 1)[None],
            torch.tensor(np.array([(120.5, 120.5), (20.5, 20.5)]) * scale - 0.5).float()[None, None],
            torch.tensor([[[1, 0]]]),
            torch.tensor(np.tile(scale, 2) * prompt.box - 0.5).float()[None, None],
        )
    guesses = model_for("learned").guesses(photo, view, prompt)[1:]
    assert np.allclose([each.logits for each in guesses], expected.pred_masks[0, 0], atol=0.01)
    assert np.allclose([each.expected_iou for each in guesses], expected.iou_scores[0, 0], atol=0.001)


def test_an_area_and_convexity_hold_against_the_model():
    mask = learned(area=11_000, convex=True)
    assert abs(mask.sum() - 11_000) <= 110 and broken_lines(mask) == 0


def test_strokes_hold_against_the_model():
    inside, outside = ellipse(SHAPE, (240, 120), (6, 6)), ellipse(SHAPE, (120, 120), (6, 6))
    mask = learned(foreground=inside, background=outside)
    assert mask[inside].all() and not mask[outside].any()


def test_two_objects_that_the_model_sees_as_one_exclude_each_other():
    halves = [ring((x, 120), (46, 55), 12) for x in (112, 188)]
    result = minsum.segment_objects(IMAGE, halves, [7000, 7000], evidence="learned")
    assert all(abs(np.sum(result.labels == label) - 7000) <= 70 for label in (1, 2))


def test_a_part_that_the_polygon_plainly_leaves_out_stays_out():
    cut_off = np.minimum(ring((150, 120), (80, 60), 40), (185, 999))
    assert not learned(cut_off)[:, 205:].any()


def test_the_model_opens_a_hole_that_no_polygon_can_have():
    hole = ellipse(SHAPE, (150, 120), (32, 24))
    image, truth = two_toned(hole)
    assert iou(minsum.segment_box(image, (70, 60, 230, 180), evidence="learned").mask, truth) > 0.95


def test_a_small_object_in_a_large_deep_image_is_seen_from_close_by():
    coins = np.pad(data.coins(), ((1500, 900), (2100, 600)), mode="median").astype(np.uint16) * 11
    mask = minsum.segment_box(coins, (2100 + 305, 1500 + 16, 2100 + 364, 1500 + 71), evidence="learned").mask
    assert 2400 < mask.sum() < 2750


def test_an_image_is_encoded_once_however_it_is_passed():
    model = model_for("learned")
    model.prepare(minsum.Photo(IMAGE))
    assert np.array_equal(minsum.segment(IMAGE.copy(), POLYGON, evidence=model.without_waiting()).mask, learned())
    with pytest.raises(NotEncoded):
        minsum.segment(IMAGE[::-1], POLYGON, evidence=model.without_waiting())


def test_the_command_takes_a_click_and_a_folder_that_holds_the_model(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "image.png")
    words = ["segment", tmp_path / "image.png", "--at", 120, 120, "--out", tmp_path / "mask.png"]
    model_for("learned")
    assert main([*map(str, words), "--model", str(weights.on_disk(DEFAULT_MODEL))]) == 0
    assert iou(np.array(Image.open(tmp_path / "mask.png")) > 0, TRUTH) > 0.97


@pytest.mark.parametrize("damage", ["cut short", "no weights", "another kind"])
def test_a_folder_with_no_sound_model_gets_a_plain_message(tmp_path, damage):
    model_for("learned")
    source = weights.on_disk(DEFAULT_MODEL)
    shutil.copy(source / "config.json", tmp_path)
    if damage == "cut short":
        (tmp_path / "model.safetensors").write_bytes((source / "model.safetensors").read_bytes()[:100_000])
    elif damage == "another kind":
        from safetensors.torch import save_file

        save_file({"weight": torch.zeros(3)}, tmp_path / "model.safetensors")
        (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(minsum.ModelError, match=r"holds no model|SAM 2 model"):
        minsum.LearnedModel(tmp_path)
