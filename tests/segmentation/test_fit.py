"""Masks suit the object's size and thickness, whatever the image's values."""

import numpy as np
import pytest
from scipy import ndimage

from minsum import segment, segment_objects
from pictures import ellipse, iou, painted, ring


def grey(mask, noise=4, blur=0.0, seed=0):
    clean = ndimage.gaussian_filter(40.0 + 150 * mask, blur)
    return (clean + np.random.default_rng(seed).normal(0, noise, mask.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("radius", [4, 6, 10, 20])
def test_a_small_object_beats_its_polygon_and_takes_no_neighbour(radius, seed):
    shape, centre = (8 * radius, 10 * radius), np.array([4 * radius, 4 * radius])
    own = ellipse(shape, centre, (radius, radius))
    neighbour = ellipse(shape, (6.5 * radius, 4 * radius), (radius, radius))
    rough = ring(centre, radius, 8) + np.random.default_rng(seed).normal(0, 0.12 * radius, (8, 2))
    mask = segment(grey(own | neighbour, seed=seed), rough).mask
    assert iou(mask, own) > 0.93 and not (mask & neighbour).any()


@pytest.mark.parametrize("width", [2, 3, 5])
@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_a_thin_line_is_found_along_its_length(width, slope):
    ys, xs = np.ogrid[:900, :900]
    line = (abs(ys - 450.01 - slope * (xs - 450)) < width / 2) & (xs >= 100) & (xs < 800)
    rough = [
        (x, 450 + slope * (x - 450) + side * (width / 2 + 3)) for x, side in ((98, -1), (802, -1), (802, 1), (98, 1))
    ]
    assert iou(segment(grey(~line), rough).mask, line) > 0.9


@pytest.mark.parametrize("radius", [6, 15, 60])
@pytest.mark.parametrize("looseness", [1.4, 2.2])
def test_the_surround_inside_a_loose_lasso_is_left_out(radius, looseness):
    truth = ellipse((7 * radius, 7 * radius), (3.5 * radius,) * 2, (radius, 0.8 * radius))
    assert iou(segment(grey(truth, blur=0.5), ring((3.6 * radius,) * 2, looseness * radius, 20)).mask, truth) > 0.9


@pytest.mark.parametrize("radius", [25, 70])
@pytest.mark.parametrize(
    ("step", "noise", "dark"), [(8, 1, 120), (20, 3, 120), (20, 7, 120), (80, 2, 2000), (8, 1, 220)]
)
def test_a_pale_cell_is_not_slack_round_its_nucleus(radius, step, noise, dark):
    cell, nucleus = (ellipse((200, 200), (100, 100), (each, each)) for each in (radius, radius / 2))
    image = 200 - step * cell - dark * nucleus + np.random.default_rng(0).normal(0, noise, cell.shape)
    assert iou(segment(image, ring((101, 99.5), 1.04 * radius, 16)).mask, cell) > 0.9


@pytest.mark.parametrize("seed", range(20))
def test_any_real_polygon_gets_one_clean_mask_even_on_noise(seed):
    rng = np.random.default_rng(seed)
    polygon = ring((0, 0), 1, rng.integers(3, 12)) * np.exp(rng.uniform(-1, 3.5, 2)) + rng.uniform(0, 79, 2)
    mask = segment(rng.integers(0, 255, (80, 80), np.uint8) * (seed % 2), polygon).mask
    parts, count = ndimage.label(mask, np.ones((3, 3)))
    holes, _ = ndimage.label(ndimage.binary_fill_holes(mask) & ~mask)
    assert count and np.bincount(parts.ravel())[1:].min() >= min(0.05 * mask.sum(), 16)
    assert np.bincount(holes.ravel())[1:].min(initial=4) >= 4


def test_noise_leaves_no_specks_or_pinholes():
    truth = ellipse((150, 180), (90, 75), (60, 45))
    image = painted(truth)
    image[np.random.default_rng(0).random(truth.shape) < 0.03] = (190, 120, 70)
    image[np.random.default_rng(1).random(truth.shape) < 0.03] = (80, 130, 150)
    assert len(segment(image, ring((93, 73), (62, 44))).patches[0].contours()) == 1


@pytest.mark.parametrize("bar", [6, 14, 30])
def test_a_stroke_beyond_an_occluder_makes_a_second_piece_with_no_bridge(bar):
    truth = ellipse((150, 240), (120, 75), (95, 45))
    truth[:, 130 : 130 + bar] = False
    image = painted(truth)
    image[:, 130 : 130 + bar] = (30, 160, 40)
    stroke = np.zeros(truth.shape, bool)
    stroke[73:77, 172:190] = True
    near_part = [(129, 31), (129, 119), (85, 117), (45, 103), (24, 75), (45, 47), (85, 33)]
    mask = segment(image, near_part, foreground=stroke).mask
    assert ndimage.label(mask, np.ones((3, 3)))[1] == 2 and iou(mask, truth) > 0.97


TRUTH = ellipse((90, 100), (50, 45), (25, 20))
LEVELS = grey(TRUTH, noise=25, blur=1).astype(np.float64)
ROUGH = ring((52, 44), (26, 21), 8)


def spoilt(dtype, value, where):
    image = LEVELS.astype(dtype)
    image[where] = value
    return image


@pytest.mark.parametrize(
    "image",
    [
        LEVELS * 1e-7,
        1 + LEVELS * 1e-7,
        LEVELS * -1e30,
        np.int32(LEVELS) - 2_000_000_000,
        spoilt(np.float32, np.finfo(np.float32).min, (80, 5)),
        spoilt(np.float64, np.finfo(np.float64).max, np.s_[:, :8]),
        spoilt(np.float32, np.nan, np.s_[:, :8]),
        spoilt(np.int16, -9999, np.s_[:, 84:]),
        np.where(np.eye(90, 100, 98), 30000, spoilt(np.int16, -9999, np.s_[:, :16])),
        spoilt(np.uint16, 65535, np.s_[1::12, 2::12]),
        spoilt(np.uint16, np.arange(3000, 3072).reshape(8, 9), np.s_[1::12, 2::12]),
    ],
)
def test_range_hot_pixels_and_no_data_change_nothing(image):
    before = image.copy()
    assert iou(segment(image, ROUGH).mask, segment(LEVELS, ROUGH).mask) > 0.99
    assert np.array_equal(image, before, equal_nan=True)


def test_a_crowd_of_touching_objects_is_divided_fairly():
    centres = [(12 + 17 * column, 12 + 17 * row) for row in range(6) for column in range(6)]
    discs = [ellipse((110, 110), centre, (9, 9)) for centre in centres]
    result = segment_objects(grey(np.any(discs, axis=0)), [ring(centre, 10, 8) for centre in centres])
    assert sum(result.areas) == result.mask.sum()
    assert min(iou(result.labels == number, disc) for number, disc in enumerate(discs, 1)) > 0.85


def test_identical_polygons_both_get_a_mask():
    assert min(segment_objects(LEVELS, [ROUGH, ROUGH]).areas) > TRUTH.sum() / 4


def test_a_stroke_does_not_flood_a_colour_that_runs_on_and_on():
    own, floor = ellipse((300, 400), (200, 100), (60, 45)), np.indices((300, 400))[0] > 146
    stroke = np.zeros(own.shape, bool)
    stroke[144:152, 190:210] = True
    assert (segment(painted(own | floor), ring((200, 99), (61, 44), 16), foreground=stroke).mask & floor).sum() < 1500
