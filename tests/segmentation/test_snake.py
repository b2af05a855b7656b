import itertools

import numpy as np
import pytest
from skimage.measure import find_contours, points_in_poly

import minsum
from minsum import fit_snake
from minsum.geometry.raster import crossing_vertices, fill, signed_distances
from minsum.segmentation.snake.segment_costs import Terms, segment_tables
from pictures import ellipse, iou, painted, ring

TRUTH = ellipse((150, 180), (90, 75), (60, 45))
IMAGE = painted(TRUTH)
ROUGH = ring((93, 73), (62, 44))


@pytest.mark.parametrize(("energy", "least"), [("region", 0.98), ("paper", 0.96)])
def test_a_few_clicks_snap_to_the_object(energy, least):
    assert iou(fill(ROUGH, TRUTH.shape), TRUTH) < 0.91
    assert iou(fit_snake(IMAGE, ROUGH, energy=energy).mask, TRUTH) > least


@pytest.mark.parametrize("energy", ["region", "paper"])
def test_the_outline_is_the_best_of_all_labellings(energy):
    problem = minsum.SnakeProblem(IMAGE, ring((90, 75), (59, 46), 4), 3, energy, spacing=None)
    model = problem.model
    assert problem.solve().energy == min(map(model.energy, itertools.product(range(9), repeat=4)))


@pytest.mark.parametrize("energy", ["region", "paper"])
def test_every_method_finds_the_same_energy(energy):
    energies = {fit_snake(IMAGE, ROUGH, 7, energy, method).energy for method in minsum.METHODS}
    assert energies == {fit_snake(IMAGE, ROUGH, 7, energy, discard=False).energy}


@pytest.mark.parametrize("window", [1, 5, 19])
def test_tables_hold_the_area_and_length_of_each_segment(window):
    # With no gradients and one colour, a segment costs its length and the area that it sweeps.
    rng = np.random.default_rng(window)
    corners, shape = rng.integers(0, 25, (5, 2)), (45, 45)
    running = np.tile(np.arange(45, dtype=np.float32), (45, 1))
    flat = Terms(False, 0.0, np.zeros((3, *shape), np.float32), 0 * running, 0 * running)
    lengths = segment_tables(flat, corners, np.ones(5, bool), window, None)
    areas = segment_tables(flat._replace(running=running), corners, np.ones(5, bool), window, None) - lengths
    states = np.stack(np.divmod(np.arange(window**2), window)[::-1], axis=1)
    start, end = (corners[:, None] + states)[:, :, None], (np.roll(corners, -1, 0)[:, None] + states)[:, None]
    (dx, dy), middle = np.moveaxis(end - start, -1, 0), (start + end)[..., 0] / 2
    assert (abs(areas - middle * dy) <= 0.6 * np.hypot(dx, dy)).all()
    drawn = np.roll(corners, -1, 0) - corners
    drawn_lengths = np.hypot(*drawn.T)[:, None, None]
    onward = np.einsum("eijc,ec->eij", end - start, drawn) / drawn_lengths
    refunds, forwards = 5 * (onward - drawn_lengths), onward > 0.01
    ratios = (lengths + refunds)[forwards] / (11 * np.hypot(dx, dy)[forwards])
    assert ratios.min() > 0.99 and ratios.max() < 1.2


def test_winding_and_repeated_points_make_no_difference():
    expected = fit_snake(IMAGE, ROUGH)
    assert np.array_equal(fit_snake(IMAGE, ROUGH[[0, 1, 1, *range(2, 10), 0]]).polygon, expected.polygon)
    assert np.array_equal(fit_snake(IMAGE, ROUGH[::-1]).mask, expected.mask)


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 16 + 100,
        lambda image: np.dstack([image, np.full(TRUTH.shape, 255, np.uint8)]),
        lambda image: np.asfortranarray(image),
        lambda image: image[..., 0],
        lambda image: -1e-6 * image[..., :1],
    ],
)
def test_any_type_range_and_channels(convert):
    assert iou(fit_snake(convert(IMAGE), ROUGH).mask, TRUTH) > 0.98


def test_an_object_cut_off_by_the_frame_keeps_its_border_pixels():
    truth = ellipse((120, 120), (10, 15), (60, 55))
    snake = fit_snake(painted(truth), ring((12, 13), (62, 55), 12))
    assert snake.polygon.min() == 0 and snake.mask[0, :60].all() and snake.mask[:60, 0].all()
    assert iou(snake.mask, truth) > 0.98


def test_a_sharp_rectangle_is_found_to_the_pixel():
    truth = np.zeros((90, 90), bool)
    truth[20:70, 15:75] = True
    assert np.array_equal(fit_snake(truth, [(12, 22), (77, 17), (72, 72), (17, 67)], spacing=None).mask, truth)


def test_windows_and_spacing_follow_a_large_object():
    truth = ellipse((1500, 1800), (900, 750), (600, 450))
    snake = fit_snake(painted(truth), ring((915, 740), (610, 445), 14))
    assert snake.reaches.min() >= 24 and len(snake.polygon) < 100
    assert iou(snake.mask, truth) > 0.99


def test_control_points_are_kept_spaced_or_thinned():
    kept = fit_snake(IMAGE, ROUGH, window=9, spacing=None).polygon
    assert abs(kept - ROUGH).max() <= 4.5
    assert len(fit_snake(IMAGE, ROUGH, spacing=6).polygon) > 50
    traced = find_contours(TRUTH)[0][:, ::-1] + 3
    assert len(fit_snake(IMAGE, traced).polygon) < len(traced) / 5
    assert iou(fit_snake(IMAGE, traced).mask, TRUTH) > 0.98


def test_a_pinned_vertex_stays_exactly_where_it_is():
    assert ROUGH[1].tolist() in fit_snake(IMAGE, ROUGH, pinned=[1]).polygon.tolist()


def test_stiffness_holds_the_outline_to_the_drawing():
    snake = fit_snake(IMAGE, ROUGH, stiffness=1000)
    assert abs(snake.polygon - snake.centres).max() <= 1


@pytest.mark.parametrize("energy", ["region", "paper"])
def test_a_simple_polygon_gives_a_simple_outline(energy):
    rng, restricted = np.random.default_rng(0), 0
    for _ in range(25):
        noise = rng.integers(0, 255, (20, 20, 3)).repeat(5, 0).repeat(5, 1)
        star = ring((0, 0), 1, 14) * rng.uniform(2, 45, (14, 1)) + 50
        snake = fit_snake(noise, star, energy=energy)
        assert not crossing_vertices(snake.polygon).any()
        restricted += snake.reaches.min() < 8
    assert restricted


def test_a_prepared_photo_gives_the_same_outline_whatever_came_before():
    photo = minsum.Photo(IMAGE)
    for shift in (0, 9, -7, 0):
        assert np.array_equal(fit_snake(photo, ROUGH + shift).polygon, fit_snake(IMAGE, ROUGH + shift).polygon)


@pytest.mark.parametrize("turn", [1, -1])
def test_near_an_earlier_snake_only_the_stretch_that_moved_is_solved(turn):
    drawn = ring((93, 73), (62, 44), 16)[::turn]
    before, dragged = fit_snake(IMAGE, drawn), drawn.copy()
    dragged[4] += (3, -4)
    problem = minsum.SnakeProblem(IMAGE, dragged, near=before)
    after, whole = problem.solve(), fit_snake(IMAGE, dragged)
    assert len(problem.model) < len(whole.polygon) / 2 + 2 and np.array_equal(after.centres, whole.centres)
    far = np.hypot(*(after.polygon - dragged[4]).T) > 80
    assert far.any() and set(map(tuple, after.polygon[far])) <= set(map(tuple, before.polygon))
    assert iou(after.mask, whole.mask) > 0.99


def test_a_blank_image_and_a_tiny_polygon_are_no_trouble():
    blank = fit_snake(np.zeros((150, 180)), ROUGH)
    assert np.isfinite(blank.energy) and blank.mask[75, 50:135].all()
    assert fit_snake(IMAGE, [(5, 5), (7, 5), (5, 7)]).mask.any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"polygon": [(0, 0), (5, 5)]}, "three points"),
        ({"polygon": [(0, 0), (5, 5), (9, 9)]}, "one line"),
        ({"polygon": [(0, 0), (5, np.nan), (9, 1)]}, "finite"),
        ({"polygon": [1, 2, 3]}, r"\(x, y\)"),
        ({"polygon": ROUGH + 1000}, "outside the image"),
        ({"image": np.zeros((3, 50, 50))}, "shape"),
        ({"image": np.full((50, 50), np.nan)}, "NaN"),
        ({"window": 8}, "odd"),
        ({"window": 63, "spacing": 2}, "smaller window"),
        ({"energy": "best"}, "region, paper"),
        ({"spacing": 0}, "spacing"),
        ({"stiffness": -1}, "stiffness"),
        ({"pinned": [10]}, "numbered"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(minsum.InputError, match=message):
        fit_snake(**{"image": IMAGE, "polygon": ROUGH} | arguments)


def test_fill_and_distances_match_brute_force():
    rng, (y, x) = np.random.default_rng(1), np.indices((40, 50))
    pixels = np.c_[x.ravel(), y.ravel()]
    for whole in (False, True) * 10:
        polygon = ring((0, 0), 1, 9) * rng.uniform(8, 35, (9, 1)) + 22
        polygon = polygon.round() if whole else polygon
        start, along = polygon[:, None], (np.roll(polygon, -1, 0) - polygon)[:, None]
        share = (((pixels - start) * along).sum(-1) / (along**2).sum(-1)).clip(0, 1)
        distance = np.linalg.norm(pixels - start - share[..., None] * along, axis=-1).min(0)
        inside = points_in_poly(pixels, polygon) | (distance < 1e-9)
        assert np.array_equal(fill(polygon, x.shape).ravel(), inside)
        expected = np.where(inside, -1, 1) * distance.clip(max=7)
        assert np.allclose(signed_distances(polygon, x.shape, 7).ravel(), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("polygon", "simple"),
    [
        ([(0, 0), (2, 0), (4, 0), (4, 4), (0, 4)], True),
        ([(0, 0), (4, 4), (4, 0), (0, 4)], False),
        ([(0, 0), (4, 0), (4, 4), (2, 0), (0, 4)], False),
        ([(0, 0), (4, 0), (4, 0), (0, 4)], False),
        ([(0, 0), (4, 0), (2, 0)], False),
    ],
)
def test_crossings(polygon, simple):
    assert crossing_vertices(np.array(polygon, float)).any() != simple
