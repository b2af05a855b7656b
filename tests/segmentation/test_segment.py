import itertools

import numpy as np
import pytest

import minsum
from minsum import segment, segment_objects
from minsum.geometry.polygons import signed_area
from minsum.geometry.raster import fill
from minsum.segmentation.pixels.layer import convex_closure
from minsum.segmentation.result import Patch
from pictures import broken_lines, ellipse, iou, painted, ring

SHAPE = (150, 180)
TRUTH = ellipse(SHAPE, (90, 75), (60, 45))
IMAGE = painted(TRUTH)
ROUGH = ring((93, 73), (62, 44))


def stroke(rows, columns):
    mask = np.zeros(SHAPE, bool)
    mask[rows, columns] = True
    return mask


@pytest.mark.parametrize("loop", ["cut", "trw"])
def test_the_mask_is_pixel_accurate_and_its_bound_is_near(loop):
    result = segment(IMAGE, ROUGH, loop=loop)
    assert iou(result.mask, TRUTH) > 0.998
    assert 0.998 * result.energy <= result.bound <= result.energy


def test_without_refinement_the_mask_is_the_filled_snake():
    assert np.array_equal(segment(IMAGE, ROUGH, refine=False).mask, minsum.fit_snake(IMAGE, ROUGH).mask)


@pytest.mark.parametrize("loop", minsum.LOOPS)
@pytest.mark.parametrize("hard", [True, False])
def test_tiny_grids_against_brute_force(loop, hard):
    masks = np.array(list(itertools.product((False, True), repeat=12))).reshape(-1, 3, 4)
    broken, areas = np.array([broken_lines(mask) for mask in masks]), masks.sum(axis=(1, 2))
    pairs = [(masks[:, 1:], masks[:, :-1]), (masks[:, :, 1:], masks[:, :, :-1])]
    pairs += [(masks[:, 1:, 1:], masks[:, :-1, :-1]), (masks[:, 1:, :-1], masks[:, :-1, 1:])]
    cuts = sum((one != other).sum(axis=(1, 2)) for one, other in pairs)
    priors = np.where((broken > 0) | (areas != 5), np.inf, 0) if hard else 0.7 * broken + 0.4 * abs(areas - 5)
    strengths = {} if hard else {"area_strength": 0.4, "convex_strength": 0.7}
    for seed in range(8):
        costs = np.random.default_rng(seed).normal(size=(3, 4))
        energies = (masks * costs - np.minimum(costs, 0)).sum(axis=(1, 2)) + 0.2 * cuts + priors
        result = minsum.label_pixels(costs, 0.2, 5, True, loop=loop, **strengths)
        assert result.energy == pytest.approx(energies[(masks == result.mask).all(axis=(1, 2))][0])
        assert result.bound - 1e-9 <= energies.min() <= result.energy + 1e-9
        assert loop != "trw" or result.energy < 1.3 * energies.min()


@pytest.mark.parametrize("seed", range(30))
def test_the_cut_is_the_best_of_all_masks(seed):
    rng = np.random.default_rng(seed)
    masks = np.array(list(itertools.product((False, True), repeat=12))).reshape(-1, 3, 4)
    pairs = [(masks[:, 1:], masks[:, :-1]), (masks[:, :, 1:], masks[:, :, :-1])]
    pairs += [(masks[:, 1:, 1:], masks[:, :-1, :-1]), (masks[:, 1:, :-1], masks[:, :-1, 1:])]
    costs, smoothness = rng.normal(size=(3, 4)).round(seed % 3), rng.choice([0, 0.1, 0.25, 0.5])
    cuts = sum((one != other).sum(axis=(1, 2)) for one, other in pairs)
    energies = (masks * costs - np.minimum(costs, 0)).sum(axis=(1, 2)) + smoothness * cuts
    result = minsum.label_pixels(costs, smoothness)
    assert result.energy == result.bound == pytest.approx(energies.min())
    assert energies[(masks == result.mask).all(axis=(1, 2))][0] == pytest.approx(energies.min())


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_of_a_large_grid_meets_the_loops_bound(seed):
    costs = np.random.default_rng(seed).normal(size=(60, 70))
    costs[5, :9], costs[40:, 50] = np.inf, -np.inf
    cut, loop = minsum.label_pixels(costs, 0.3), minsum.label_pixels(costs, 0.3, loop="trw")
    grid = loop.warm[0]
    (layer,) = grid.layers
    assert grid.model.energy(cut.mask[layer.ys, layer.xs].astype(int)) == pytest.approx(cut.energy)
    assert loop.bound - 1e-6 <= cut.energy <= loop.energy + 1e-6


def test_contours_enclose_exactly_the_mask():
    mask = np.random.default_rng(0).random((20, 30)) < 0.55
    loops = Patch(mask, np.array([0, 0]), 1).contours()
    assert np.array_equal(np.logical_xor.reduce([fill(loop, mask.shape) for loop in loops]), mask)
    assert sum(map(signed_area, loops)) == mask.sum()


def test_closure_is_the_least_convex_set():
    rng = np.random.default_rng(0)
    for _ in range(20):
        mask = rng.random((9, 12)) < 0.06
        closure = convex_closure(mask)
        assert not broken_lines(closure) and (closure >= mask).all()
        for place in np.argwhere(closure & ~mask):
            closure[*place] = False
            assert broken_lines(closure)
            closure[*place] = True


def test_the_priors_recover_a_disc_that_smoothness_alone_loses():
    truth = ellipse((70, 70), (35, 35), (20, 20))
    costs = np.where(truth, 0.05, 0.65) + np.random.default_rng(1).normal(size=truth.shape)
    assert iou(minsum.label_pixels(costs, 0.15).mask, truth) < 0.6
    assert iou(minsum.label_pixels(costs, 0.15, truth.sum(), True).mask, truth) > 0.88


@pytest.mark.parametrize("convex", [False, True])
@pytest.mark.parametrize("area", [30, 3000, 8400, 15000, 26000])
def test_any_feasible_area_is_met(area, convex):
    mask = segment(IMAGE, ROUGH, area, convex).mask
    assert mask.sum() == pytest.approx(area, rel=0.006)
    assert not (convex and broken_lines(mask))


def test_an_area_under_one_is_a_share_of_the_polygon():
    assert segment(IMAGE, [(30, 30), (130, 30), (130, 110), (30, 110)], 0.75).mask.sum() == pytest.approx(6000, abs=30)


def test_strengths_run_from_a_preference_to_a_rule():
    bitten = TRUTH & ~ellipse(SHAPE, (90, 35), (14, 25))
    image, polygon = painted(bitten), np.insert(ROUGH, 8, [(90, 58)], axis=0)
    lines = [broken_lines(segment(image, polygon, convex=True, convex_strength=each).mask) for each in (0.1, np.inf)]
    assert lines[0] > 20 and lines[1] == 0
    areas = [segment(IMAGE, ROUGH, 6000, area_strength=each).mask.sum() for each in (0.1, 50)]
    assert areas == pytest.approx([TRUTH.sum(), 6000], rel=0.01)


def test_a_dab_opens_a_hole_and_a_stroke_recovers_a_thin_part():
    truth = TRUTH & ~ellipse(SHAPE, (80, 75), (18, 14)) | stroke(slice(73, 78), slice(140, 178))
    image = painted(truth)
    assert iou(segment(image, ROUGH).mask, truth) < 0.92
    mask = segment(image, ROUGH, foreground=stroke(75, slice(165, 170)), background=stroke(75, slice(78, 82))).mask
    assert iou(mask, truth) > 0.99 and mask[75, 177]


def test_strokes_hold_against_the_colours_anywhere():
    inside, outside = stroke(slice(2, 5), slice(2, 9)), stroke(slice(70, 73), slice(80, 99))
    mask = segment(IMAGE, ROUGH, foreground=inside, background=outside).mask
    assert mask[inside].all() and not mask[outside].any() and iou(mask, TRUTH) > 0.95


def test_a_convex_shape_goes_round_a_background_stroke():
    outside = stroke(75, slice(60, 64))
    mask = segment(IMAGE, ROUGH, convex=True, background=outside).mask
    assert not broken_lines(mask) and not mask[outside].any() and mask.sum() > 3000


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"convex": True, "foreground": stroke(75, [60, 120]), "background": stroke(75, 90)}, "No convex shape"),
        ({"area": 100, "foreground": stroke(slice(60, 80), slice(60, 80))}, "more than the area"),
        ({"area": 26_000, "background": stroke(slice(0, 20), slice(None))}, "no room"),
        ({"area": 30_000}, "does not fit"),
        ({"foreground": stroke(5, 5), "background": stroke(5, 5)}, "both object and background"),
    ],
)
def test_conflicting_demands_are_explained(demands, message):
    with pytest.raises(minsum.Conflict, match=message):
        segment(IMAGE, ROUGH, **demands)


@pytest.mark.parametrize("priors", [{}, {"areas": [3600, 3600], "convex": True}])
def test_touching_objects_come_apart(priors):
    discs = [ellipse(SHAPE, (x, 75), (34, 34)) for x in (58, 122)]
    result = segment_objects(painted(discs[0] | discs[1]), [ring((x, 75), 38) for x in (60, 120)], **priors)
    assert sum(patch.mask.sum() for patch in result.patches) == result.mask.sum()
    for number, disc in enumerate(discs, 1):
        assert iou(result.labels == number, disc) > 0.94
        assert not (priors and broken_lines(result.labels == number))


def test_two_polygons_round_one_object_share_it():
    result = segment_objects(IMAGE, [ROUGH, ROUGH + 1])
    assert sum(patch.mask.sum() for patch in result.patches) == result.mask.sum()
    assert iou(result.mask, TRUTH) > 0.98


@pytest.mark.parametrize("priors", [{}, {"area": 330_000, "convex": True}])
def test_a_large_object_is_finished_at_full_resolution(priors):
    truth = ellipse((900, 1100), (550, 450), (380, 280))
    mask = segment(painted(truth), ring((556, 446), (385, 280), 16), **priors).mask
    if priors:
        assert not broken_lines(mask) and mask.sum() == pytest.approx(330_000, rel=0.006)
    assert iou(mask, truth) > (0.98 if priors else 0.9995)


@pytest.mark.parametrize("convex", [False, True])
def test_overlapping_objects_make_room_for_their_areas(convex):
    result = segment_objects(IMAGE, [ring((x, 75), 28) for x in (88, 93)], [2500, 2500], convex)
    assert result.areas == pytest.approx([2500, 2500], rel=0.006) and result.mask.sum() == sum(result.areas)


def test_strokes_that_only_clash_on_the_lattice_are_no_conflict():
    image, polygon = painted(ellipse((900, 1100), (550, 450), (150, 150))), ring((550, 450), 150, 16)
    inside, outside = np.zeros((2, 900, 1100), bool)
    inside[450, 300:800] = outside[451, 520:580] = True
    assert segment(image, polygon, 700, foreground=inside).mask.sum() == pytest.approx(700, abs=4)
    mask = segment(image, polygon, convex=True, foreground=inside, background=outside).mask
    assert mask[inside].all() and not mask[outside].any() and not broken_lines(mask)


def test_a_small_object_survives_beside_a_large_one():
    large, small = ellipse((1500, 1500), (700, 700), (600, 600)), ellipse((1500, 1500), (1400, 1400), (9, 9))
    result = segment_objects(painted(large | small), [ring((700, 700), 605, 20), ring((1400, 1400), 10)])
    assert iou(result.labels == 1, large) > 0.999 and iou(result.labels == 2, small) > 0.95
    assert (
        minsum.PixelProblem(painted(large | small), [ring((700, 700), 605, 20), ring((1400, 1400), 10)]).free_pixels
        < 300_000
    )


def test_hard_areas_among_settled_pixels():
    assert minsum.label_pixels([[-5, 0, np.inf, 0, 0, 0, 0]], 1, 4, True).mask.tolist() == [[0, 0, 0, 1, 1, 1, 1]]
    with pytest.raises(minsum.Conflict):
        minsum.label_pixels([[-np.inf, np.inf]], 1, 2)


def test_a_warm_start_survives_a_change_of_band():
    image = painted(TRUTH, noise=70)
    first = segment(image, ROUGH, 8300, True)
    cold, warm = (next(minsum.PixelProblem(image, [ROUGH + 1], [8300], True).solve(start=s)) for s in (None, first))
    assert warm.bound > cold.bound and warm.energy <= cold.energy


@pytest.mark.parametrize("polygon", [[(5, 5), (7, 5), (5, 7)], [(-9, -9), (999, -9), (999, 999), (-9, 999)]])
def test_the_smallest_and_largest_polygons(polygon):
    result = segment(np.zeros(SHAPE), polygon, convex=True)
    assert result.mask.shape == SHAPE and np.isfinite(result.energy)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"area": -5}, "positive"),
        ({"area": 0}, "positive"),
        ({"convex": True, "convex_strength": -1}, "strength"),
        ({"foreground": np.ones((3, 3))}, "shape"),
        ({"loop": "bp"}, "Unknown loop"),
        ({"refine": False, "convex": True}, "refinement"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(minsum.InputError, match=message):
        segment(IMAGE, ROUGH, **options)


def test_an_area_is_met_though_another_object_lies_on_it():
    areas = segment_objects(IMAGE, [ROUGH, ring((145, 75), 18)], [8000, None]).areas
    assert areas[0] == pytest.approx(8000, rel=0.006) and areas[1] > 500
