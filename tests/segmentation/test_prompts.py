import itertools
import sys

import numpy as np
import pytest
from skimage import data

import minsum
from minsum.geometry.boxes import Box
from minsum.segmentation.evidence.learned.views import view_of
from minsum.segmentation.similar import outlines
from minsum.segmentation.starting.lattice import _barriers
from pictures import ellipse

SHAPE = 200, 260
COIN = [(270, 92), (296, 108), (292, 138), (266, 148), (244, 130), (246, 104)]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def picture(*parts, ground=(60, 90, 70), noise=6):
    image = np.full((*parts[0][0].shape, 3), ground, float)
    for mask, colour in parts:
        image[mask] = colour
    return np.random.default_rng(0).normal(image, noise).clip(0, 255).astype(np.uint8)


def box_of(mask):
    ys, xs = np.nonzero(mask)
    return xs.min(), ys.min(), xs.max(), ys.max()


CELL, NUCLEUS = ellipse(SHAPE, (130, 100), (80, 55)), ellipse(SHAPE, (150, 100), (22, 20))
TWO_TONES = picture((CELL, (200, 160, 150)), (NUCLEUS, (110, 40, 150)))


@pytest.mark.parametrize("size", [0.15, 1, 6])
def test_a_box_or_a_click_gives_the_object_at_any_size(size):
    shape = round(200 * size) + 20, round(260 * size) + 20
    truth = ellipse(shape, (130 * size + 10, 100 * size + 10), (80 * size, 55 * size))
    image = picture((truth, (200, 160, 150)))
    assert iou(minsum.segment_box(image, box_of(truth)).mask, truth) > 0.95
    assert iou(minsum.segment_at(image, [(130 * size + 10, 100 * size + 10)]).mask, truth) > 0.95


def test_a_box_takes_all_that_fills_it_and_its_corners_may_come_in_any_order():
    x0, y0, x1, y1 = box_of(CELL)
    assert iou(minsum.segment_box(TWO_TONES, (x1, y0, x0, y1)).mask, CELL) > 0.97


def test_the_readings_of_a_click_hold_the_part_and_the_whole():
    masks = [minsum.segment_at(TWO_TONES, [(150, 100)], reading=number).mask for number in range(4)]
    assert all(max(iou(mask, truth) for mask in masks) > 0.95 for truth in (CELL, NUCLEUS))


def test_further_clicks_take_a_part_in_or_leave_it_out():
    assert iou(minsum.segment_at(TWO_TONES, [(150, 100), (80, 100)]).mask, CELL) > 0.97
    assert iou(minsum.segment_at(TWO_TONES, [(150, 100)], [(80, 100)]).mask, NUCLEUS) > 0.95
    assert iou(minsum.segment_at(TWO_TONES, [(80, 100)], [(150, 100)]).mask, CELL & ~NUCLEUS) > 0.95


def test_priors_hold_for_a_box():
    assert minsum.segment_box(TWO_TONES, box_of(CELL), area=12_000).mask.sum() == pytest.approx(12_000, rel=0.005)


@pytest.mark.parametrize("image", [np.zeros((40, 50)), TWO_TONES[:3, :4]])
def test_a_prompt_on_nothing_still_gives_a_mask_there(image):
    assert minsum.segment_at(image, [(1, 1)]).mask.any() and minsum.segment_box(image, (0, 0, 60, 60)).mask.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: minsum.segment_box(TWO_TONES, (1, 2, 3)), "x0, y0"),
        (lambda: minsum.segment_box(TWO_TONES, (300, 300, 400, 400)), "at least 3 pixels"),
        (lambda: minsum.segment_at(TWO_TONES, []), "at least one point"),
        (lambda: minsum.segment_at(TWO_TONES, [(-5, 3)]), "beyond the image"),
        (lambda: minsum.segment_at(TWO_TONES, [(np.nan, 3)]), "in pixels"),
        (lambda: minsum.find_similar(np.zeros((300, 400)), [COIN]), "same colour"),
        (lambda: minsum.find_similar(data.coins(), [COIN], 2), "between 0 and 1"),
        (lambda: minsum.find_similar(data.coins(), []), "from 1"),
    ],
)
def test_bad_prompts_are_named(call, message):
    with pytest.raises(minsum.InputError, match=message):
        call()


def test_barriers_are_those_of_real_paths_and_nearly_the_least():
    from scipy import ndimage

    for seed in range(5):
        values, seeds = np.random.default_rng(seed).integers(0, 6, (6, 7)), np.zeros((6, 7), bool)
        seeds[2, 3] = True
        least = np.full(values.shape, np.inf)
        for low, high in itertools.combinations_with_replacement(range(6), 2):
            parts = ndimage.label((values >= low) & (values <= high))[0]
            least = np.where((parts == parts[2, 3]) & (parts > 0), np.minimum(least, high - low), least)
        found = _barriers(np.array([values, 0 * values, 0 * values], np.float32), seeds)
        assert (found >= least).all() and np.mean(found == least) > 0.7


def test_the_cycle_of_rays_is_nearly_the_least():
    rng, labels = np.random.default_rng(0), np.arange(20)
    costs = rng.normal(0, 0.3, (6, 24, 20)) - (labels == rng.integers(8, 12, (6, 24, 1)))
    for own, chosen in zip(costs, outlines._least_cycle(costs, None), strict=True):
        paths = own[0][:, None] + outlines._BENDING  # [first ray's label, latest ray's]
        for ray in own[1:]:
            paths = (paths[:, :, None] + ray[:, None] + outlines._BENDING).min(axis=1)
        energy = own[np.arange(24), chosen].sum() + outlines._BENDING[chosen, np.roll(chosen, 1)].sum()
        assert energy == pytest.approx(paths.diagonal().min(), abs=0.05)


@pytest.mark.parametrize("change", [lambda image: image, lambda image: 1000 - 3.0 * image])
def test_one_coin_finds_all_and_nothing_else(change):
    found = minsum.find_similar(change(data.coins()), [COIN])
    assert found.labels.max() == 24 and found.labels[120, 270] == 1 and min(found.areas) > 1000


def test_touching_objects_are_told_apart_and_other_colours_and_specks_are_left():
    centres = [(40, 40), (110, 50), (141, 50), (125, 78), (200, 150), (257, 100)]
    discs = [ellipse(SHAPE, centre, (17, 16)) for centre in centres]
    others = (ellipse(SHAPE, (60, 150), (17, 16)), (20, 140, 30)), (ellipse(SHAPE, (200, 40), (2, 2)), (200, 80, 170))
    image = picture(*((each, (200, 80, 170)) for each in discs), *others)
    found = minsum.find_similar(image, [[(22, 22), (58, 22), (58, 58), (22, 58)]])
    assert found.labels.max() == len(discs)
    assert all(iou(found.labels == found.labels[y, x], disc) > 0.8 for (x, y), disc in zip(centres, discs, strict=True))
    assert minsum.find_similar(image, [[(22, 22), (58, 22), (58, 58), (22, 58)]], 1).labels.max() == 1


def test_brighter_colours_are_not_alike_and_opposite_examples_are_refused():
    colours = (220, 40, 40), (200, 35, 35), (230, 220, 40), (240, 240, 240), (0, 0, 0)
    discs = [ellipse(SHAPE, (30 + 48 * at, 100), (16, 16)) for at in range(5)]
    image, square = (
        picture(*zip(discs, colours, strict=True), ground=(70, 70, 70)),
        np.array([(-18, -18), (18, -18), (18, 18), (-18, 18)]),
    )
    assert minsum.find_similar(image, [square + np.array((30, 100))]).labels[100, 30::48].tolist() == [1, 2, 0, 0, 0]
    with pytest.raises(minsum.InputError, match="opposite ways"):
        minsum.find_similar(image, [square + np.array((x, 100)) for x in (174, 222)])


@pytest.mark.parametrize("seed", range(5))
def test_the_models_view_holds_the_object_and_lies_in_the_image(seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        shape = tuple(rng.integers(2, 9000, 2).tolist())
        corner, size = rng.random(2) * shape[::-1], 10 ** rng.uniform(0, 3.5, 2)
        box = Box.round(np.array([corner, corner + size])) & Box.of_shape(shape)
        view = view_of(box, shape)
        assert view & box == box and view & Box.of_shape(shape) == view
        assert max(view.shape) <= max(768, 12 * max(box.shape))


def test_learned_evidence_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(minsum.ModelError, match=r"\[learned\]"):
        minsum.LearnedModel()
    with pytest.raises(minsum.InputError, match="colour, learned"):
        minsum.segment_at(np.eye(9), [(4, 4)], evidence="color")
