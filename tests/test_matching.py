import itertools

import numpy as np
import pytest
from scipy.spatial import Delaunay
from skimage.transform import AffineTransform, SimilarityTransform

import minsum
import patterns
from minsum import match_all, match_points
from minsum.matching.choosing import Links, choose
from minsum.matching.scene import convex_hull, covers
from patterns import STRUCTURED

POSE = SimilarityTransform(rotation=2.1, translation=(600, 450))


def hidden(seed, transform=POSE, count=15, outliers=300, jitter=1.0):
    """A template, and a scene whose first rows are its images."""
    rng = np.random.default_rng(seed)
    template = rng.uniform(-150, 150, (count, 2))
    images = transform(template) + rng.normal(0, jitter, template.shape)
    return template, np.vstack([images, rng.uniform(0, 1000, (outliers, 2))])


def correct(match):
    return np.mean(match.indices == np.arange(len(match.indices)))


@pytest.mark.parametrize("seed", range(5))
def test_a_pattern_is_found_in_clutter(seed):
    template, scene = hidden(seed)
    match = match_points(template, scene)
    assert match.found and correct(match) == 1 and not match.advice
    assert isinstance(match.transform, SimilarityTransform) and match.transform.scale == pytest.approx(1)
    assert abs(match.transform(template) - POSE(template)).max() < 2
    assert match.residuals == pytest.approx(np.hypot(*(match.transform(template) - scene[:15]).T))


@pytest.mark.parametrize("unit", [1e-9, 1e7])
def test_units_origin_and_order_make_no_difference(unit):
    template, scene = hidden(0)
    order = np.random.default_rng(0).permutation(len(scene))
    match = match_points(template * unit, (scene[order] + 1e6) * unit)
    assert match.found and order[match.indices].tolist() == list(range(15))
    assert match.evidence == pytest.approx(match_points(template, scene).evidence, abs=1e-3)


def test_missing_points_are_reported_as_missing():
    template, scene = hidden(1)
    match = match_points(template, scene[4:])
    assert match.found and match.indices.tolist() == [-1] * 4 + list(range(11)) and np.isnan(match.residuals[:4]).all()


@pytest.mark.parametrize(
    ("change", "option", "advice"),
    [
        (1.6, {"scale": (0.5, 2)}, "scales"),
        ((-1, 1), {"mirror": True}, "mirror"),
        ((1.2, 0.75), {"elastic": True}, "elastic"),
    ],
)
def test_scale_mirror_and_viewpoint_only_on_request(change, option, advice):
    transform = AffineTransform(scale=change) + POSE
    template, scene = hidden(2, transform, 20, 150)
    plain, match = match_points(template, scene), match_points(template, scene, **option)
    assert not plain.found and advice in plain.advice
    assert match.found and correct(match) == 1 and abs(match.transform(template) - transform(template)).max() < 4


def test_a_deformation_is_followed_in_clutter():
    def bent(points):
        return POSE(points + 22 * np.sin(points[:, ::-1] / 70))

    assert np.mean([correct(match_points(*hidden(seed, bent, 30, 60), elastic=True)) for seed in range(6)]) > 0.95


def test_the_engine_keeps_a_bent_outline_from_sliding_along_itself():
    scores = {True: [], False: []}
    for seed, engine in itertools.product(range(5), scores):
        rng, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 70, endpoint=False)
        radii = 100 + sum(rng.normal(0, 30 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 7))
        outline = radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        bent = POSE(outline + 12 * np.sin(outline[:, ::-1] / 60 + rng.uniform(0, 7, 2))) + rng.normal(0, 0.5, (70, 2))
        scores[engine].append(correct(match_points(outline, bent, elastic=True, engine=engine)))
    assert np.mean(scores[True]) > max(0.97, np.mean(scores[False]))


@pytest.mark.parametrize("outliers", [0, 60])
def test_a_stretch_of_nearly_three_is_elastic(outliers):
    template, scene = hidden(4, SimilarityTransform(rotation=1) + AffineTransform(scale=(1, 2.7)) + POSE, 18, outliers)
    match = match_points(template, scene, elastic=True)
    assert match.found and correct(match) == 1


@pytest.mark.parametrize("count", [6, 10, 100])
def test_a_mirror_image_is_refused_by_name(count):
    for seed in range(15):
        match = match_points(*patterns.mirrored(np.random.default_rng(seed), count))
        assert not match.found and "this is a mirror image" in match.advice


def test_another_size_is_refused_by_name():
    match = match_points(*hidden(3, SimilarityTransform(scale=2.5) + POSE))
    assert not match.found and "2.5 times the size" in match.advice


@pytest.mark.parametrize("count", [1, 3, 10])
def test_every_copy_is_found_once(count):
    for seed in range(5):
        template, scene = patterns.copies(np.random.default_rng(seed), count, 12, 100)
        matches = match_all(template, scene)
        assert sorted(np.median(each.indices) // 12 for each in matches) == list(range(count))
        assert np.array_equal(matches[0].indices, match_points(template, scene).indices)
    assert match_all(template * (1, -1), scene) == []


@pytest.mark.parametrize(("count", "scale"), [(100, (1, 1)), (1000, (1, 1)), (200, None)])
def test_a_fifth_in_common_is_enough(count, scale):
    for seed in range(4):
        template, scene, truth = patterns.overlapping(np.random.default_rng(seed), count, 0.2, corner=seed % 2)
        match = match_points(template, scene, scale)
        assert match.found and patterns.accuracy(match.indices, truth) > 0.95


@pytest.mark.parametrize(("moving", "fixed"), [(30, 20), (12, 10), (20, 30)])
def test_of_two_motions_the_one_with_more_points_is_taken_and_the_other_shown(moving, fixed):
    for seed in range(6):
        match = match_points(*patterns.two_motions(np.random.default_rng(seed), moving, fixed))
        assert [each.count for each in (match, *match.alternatives)] == sorted([moving, fixed], reverse=True)
        assert not match.ambiguous and "Another" in match.summary()


def test_exact_and_inexact_points_under_one_pose_are_one_match():
    template, scene = hidden(5, count=24, jitter=2)
    scene[:12] = POSE(template[:12])
    match = match_points(template, scene)
    assert correct(match) > 0.9 and not match.alternatives


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(("part", "whole"), [((3, 4), (6, 6)), ((5, 5), (30, 30)), ((8, 10), (10, 10))])
def test_part_of_a_grid_is_ambiguous(part, whole, noise):
    rng = np.random.default_rng(0)
    template, scene = (rng.normal(20.5 * np.argwhere(np.ones(shape)), noise) for shape in (part, whole))
    match = match_points(template, POSE(scene))
    assert not match.found and match.ambiguous and "ambiguous" in match.advice


@pytest.mark.parametrize(("shape", "missing"), [((12, 8), 0), ((12, 8), 0.1), ((24, 16), 0.1), ((10, 10), 0)])
def test_a_whole_grid_is_laid_on_itself_under_the_least_turn(shape, missing):
    grid = 9.0 * np.argwhere(np.ones(shape))
    for seed in range(4):
        rng = np.random.default_rng(seed)
        present = np.flatnonzero(rng.random(len(grid)) >= missing)
        match = match_points(grid, SimilarityTransform(rotation=0.03)(rng.normal(grid[present], 0.1)))
        assert match.found and match.ambiguous and match.indices[present].tolist() == list(range(len(present)))


@pytest.mark.parametrize("count", [2, 6, 20])
def test_copies_of_a_regular_footprint_are_no_grid(count):
    rng, footprint = np.random.default_rng(count), np.argwhere(np.ones((4, 2))) * (2.54, 7.62)
    places = 40 * rng.permutation(np.argwhere(np.ones((5, 5))))[:count]
    copies = [SimilarityTransform(rotation=rng.uniform(0, 6), translation=each)(footprint) for each in places]
    assert len(match_all(footprint, np.vstack([*copies, rng.uniform(0, 200, (60, 2))]))) == count


@pytest.mark.parametrize("kind", ["whole numbers", "on two lines"])
def test_small_unrelated_sets_of_one_structure_are_no_match(kind):
    def draw(rng, count):
        if kind == "whole numbers":
            return rng.integers(0, 20, (count, 2))
        return np.eye(2)[rng.integers(0, 2, count)] * rng.uniform(0, 100, (count, 1))

    cases = [(draw(rng, 10), draw(rng, 16)) for rng in map(np.random.default_rng, range(40))]
    assert sum(match_points(*case, (0.5, 2)).found for case in cases) <= 2


def test_an_elastic_match_in_the_wrong_units_is_only_not_found():
    for rng in map(np.random.default_rng, range(6)):
        assert not match_points(rng.random((8, 2)), 1000 * rng.random((30, 2)), elastic=True).found


def test_a_symmetric_template_is_found_under_the_least_turn_and_called_ambiguous():
    grid = 40.0 * np.argwhere(np.ones((5, 5)))
    match = match_points(grid, POSE(grid) + np.random.default_rng(0).normal(0, 0.3, grid.shape))
    assert match.found and match.ambiguous and len(match.alternatives) == 3 and "ambiguous" in match.summary()
    assert match.transform.rotation == pytest.approx(2.1 - np.pi / 2, abs=0.01)


@pytest.mark.parametrize("scale", [(1.25, 1.35), (0.5, 2), (0.1, 10), (1, np.inf), (0, 2), None])
def test_a_wider_range_of_scales_loses_nothing(scale):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        template, scene = hidden(seed, SimilarityTransform(scale=1.3) + POSE, 12, 60)
        match = match_points(template, np.vstack([scene[2:], 10 * patterns.clumps(rng, 4, 50, 2)]), scale)
        assert match.found and match.transform.scale == pytest.approx(1.3, abs=0.02)


def test_a_search_reports_progress_and_can_be_stopped():
    cancel, shares = minsum.Cancel(), []

    def follow(step, share):
        shares.append(share)
        if share > 0.3:
            cancel.set()

    with pytest.raises(minsum.Cancelled):
        match_points(*patterns.unrelated(np.random.default_rng(0), 20, 1500), None, on_progress=follow, cancel=cancel)
    assert len(shares) > 3 and shares == sorted(shares) and shares[-2] <= 0.3


def test_the_choice_of_candidates_against_brute_force():
    chain = np.array([(0, 1), (1, 2), (2, 3)])
    for seed in range(20):
        rng = np.random.default_rng(seed)
        candidates, costs = np.array([rng.permutation(7)[:2] - 1 for _ in range(4)]), rng.normal(-1, 1, (4, 2))
        links = Links(chain, rng.normal(0, 0.3, (3, 2, 2))) if seed % 2 else None

        def energy(ranks, candidates=candidates, costs=costs, links=links):
            own = [at for at in range(4) if ranks[at] >= 0]
            used = [candidates[at, ranks[at]] for at in own]
            between = (links.costs[at, ranks[at], ranks[at + 1]] for at in own if links and at + 1 in own)
            allowed = -1 not in used and len(set(used)) == len(used)
            return sum(costs[at, ranks[at]] for at in own) + sum(between) if allowed else np.inf

        best = min(map(energy, itertools.product(range(-1, 2), repeat=4)))
        assert energy(choose(candidates, costs, links, None)) == pytest.approx(best, abs=0.3 if links else 1e-9)


def test_the_hull_covers_what_a_triangulation_does():
    for seed in range(10):
        points, places = np.random.default_rng(seed).integers(0, 9, (2, 12, 2)) * 1.0
        places += (0.013, 0.007)
        inside = covers(convex_hull(np.unique(points @ (1, 1j))), places @ (1, 1j))
        assert np.array_equal(inside, Delaunay(points).find_simplex(places) >= 0)


def test_competing_points_get_the_best_one_to_one_assignment():
    rng = np.random.default_rng(3)
    for seed in range(15):
        template, scene = hidden(seed, outliers=50)
        template[1:3] = template[0] + rng.normal(0, 0.6, (2, 2))
        scene[:3] = POSE(template[:3]) + rng.normal(0, 1, (3, 2))
        match = match_points(template, scene)
        places = match.transform(template[:3])
        best = min(((places - scene[list(rows)]) ** 2).sum() for rows in itertools.permutations(range(3)))
        assert sorted(match.indices[:3]) == [0, 1, 2] and (match.residuals[:3] ** 2).sum() <= 1.1 * best


@pytest.mark.parametrize("kind", ["uniform", "clustered", "whole numbers", "one far away"])
def test_an_absent_pattern_is_not_found(kind):
    rng = np.random.default_rng(4)
    for _ in range(15):
        template, scene = rng.uniform(0, 300, (12, 2)), rng.uniform(0, 1000, (400, 2))
        if kind == "clustered":
            scene = scene[:5].repeat(80, axis=0) + rng.normal(0, 60, (400, 2))
        if kind == "whole numbers":
            template, scene = (template / 8).round(), (scene / 8).round()
        scene[0] += 1e9 * (kind == "one far away")
        assert not match_points(template, scene).found


@pytest.mark.parametrize("kind", STRUCTURED)
def test_structure_shared_by_unrelated_sets_is_no_match_but_a_true_part_is(kind):
    cases = [STRUCTURED[kind](np.random.default_rng(seed)) for seed in range(20)]
    assert sum(match_points(*case).found for case in cases) <= 2
    assert sum(match_points(POSE(scene[:18]), scene).found for _, scene in cases) >= 19


def test_a_nearly_regular_scene_gives_the_exact_place():
    scene = 10.0 * np.argwhere(np.ones((20, 20))) + np.random.default_rng(0).normal(0, 0.3, (400, 2))
    rows = np.argsort(np.hypot(*(scene - scene[170]).T))[:25]
    match = match_points(POSE(scene[rows]), scene)
    assert match.found and np.array_equal(match.indices, rows)


def test_a_grid_and_a_pattern_that_occurs_thrice_are_found():
    template, scene = hidden(9, jitter=0)
    assert match_points(template, np.vstack([scene, template + 200, template + 800])).found
    grid = 40.0 * np.argwhere(np.ones((5, 6)))
    assert match_points(grid, np.vstack([POSE(grid) + scene[-30:] / 1000, scene[15:]])).found


def test_the_ring_model_uses_no_scene_point_twice():
    for seed in range(8):
        template, scene = hidden(seed, outliers=30)
        indices = match_points(template, scene[2:], model="ring").indices
        assert len(set(indices[indices >= 0])) == np.count_nonzero(indices >= 0)


def test_exact_copies_however_small_or_large():
    for count in (3, 4, 3000):
        template = np.random.default_rng(count).uniform(0, 500, (count, 2))
        match = match_points(template, POSE(template))
        assert match.found and correct(match) == 1


def test_a_template_larger_than_the_scene():
    small, large = hidden(5)
    match = match_points(large, small)
    assert match.found and match.indices.tolist() == list(range(15)) + [-1] * 300
    assert abs(match.transform(large[:15]) - small).max() < 5


def test_repeated_points_count_once_and_a_collinear_template_is_found():
    template, scene = hidden(6)
    match = match_points(np.vstack([template, template[:1]]), np.vstack([scene, scene]))
    assert match.indices.tolist() == [*range(15), -1]
    line = np.c_[template[:, 0], 2 * template[:, 0]] / 2
    assert correct(match_points(line, np.vstack([POSE(line), scene[15:]]))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"template": [(0, 0), (1, 1), (1, 1)]}, "at least 3 different"),
        ({"template": []}, "at least 3"),
        ({"scene": [(0, 0), (1, 1), (2, np.nan)]}, "Point 2 of the scene"),
        ({"scene": [(0, 0), (1, 1), (2, 2), (5, 5)]}, "one line"),
        ({"scene": np.zeros((4, 3))}, r"\(x, y\)"),
        ({"scene": np.zeros((100_001, 2))}, "limit"),
        ({"scale": (2, 1)}, "least, greatest"),
        ({"scale": 2}, "least, greatest"),
        ({"model": "ring", "elastic": True}, "ring model"),
        ({"model": "rings"}, "default, ring"),
    ],
)
def test_bad_input_is_named(change, message):
    template, scene = hidden(7)
    with pytest.raises(minsum.InputError, match=message):
        match_points(**{"template": template, "scene": scene} | change)


def test_the_ring_model_gives_one_answer_under_every_method():
    template, scene = hidden(8, count=10, outliers=50)
    matches = [match_points(template, scene, model="ring", method=method) for method in minsum.METHODS]
    assert len({match.energy for match in matches}) == 1
    assert all(match.found and correct(match) == 1 for match in matches)


def test_the_clique_loop_against_brute_force():
    optimal = 0
    for seed in range(20):
        model = minsum.RingProblem(*hidden(seed, count=4 + seed % 2, outliers=1, jitter=6)).model
        best = (
            min(map(model.energy, itertools.product(*map(range, model.domains)))) if seed < 6 or seed % 2 == 0 else None
        )
        solution = minsum.solve(model, loop="cliques")
        assert solution.energy == model.energy(solution.labels) >= (best or 0)
        optimal += solution.energy == best
    assert optimal >= 11


@pytest.mark.parametrize("kind", ["bright blobs", "dark blobs", "corners"])
def test_detected_points_lie_where_they_were_drawn(kind):
    y, x = np.mgrid[:120, :160]
    if kind == "corners":
        centres = [(39.5, 29.5), (39.5, 79.5), (109.5, 29.5), (109.5, 79.5)]
        image = (abs(x - 74.5) < 35) & (abs(y - 54.5) < 25)
    else:
        centres = [(30.3, 40.6), (90.5, 20.2), (120.8, 90.4)]
        image = sum(np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 18) for cx, cy in centres) * (1 if kind[0] == "b" else -1)
    found = minsum.detect_points(image, kind, len(centres))
    assert abs(np.array(sorted(found.round(3).tolist())) - centres).max() < (1.6 if kind == "corners" else 0.1)
