from dataclasses import replace

import numpy as np
import pytest

from minsum import Mask, Polygon, Scene, SceneObject, Session, Stroke, stacked
from minsum.geometry.parts import without_crumbs
from minsum.geometry.polygons import signed_area
from minsum.segmentation.scene import Given
from pictures import ellipse, iou, painted, ring

SHAPE = 150, 220
LEFT, RIGHT, CORE = (ellipse(SHAPE, (x, 75), (radius, radius)) for x, radius in ((70, 45), (145, 45), (60, 14)))
IMAGE = painted(LEFT | RIGHT)
IMAGE[CORE] = 20


def drawn(id, x, radius, **fields):
    return SceneObject(id, (Polygon.of(ring((x, 75), radius, 12)),), **fields)


def solved(*objects, scene=Scene()):  # noqa: B008
    return Session(IMAGE).solve(scene.with_objects(*objects))


def less(back, front):
    return without_crumbs(back - front, back)


def pixels(mask):
    return mask.in_image(SHAPE)


def test_the_one_in_front_hides_part_of_the_other_reversibly():
    first = solved(drawn(1, 70, 46))
    both = solved(drawn(2, 145, 46), scene=first)
    one, two = (each.mask for each in both.objects)
    assert one is first[1].mask and one.overlaps(two)
    assert stacked(both).masks == {1: less(one, two), 2: two}
    assert stacked(both.restacked([1], to_front=True)).masks == {1: one, 2: less(two, one)}
    assert stacked(both.restacked([2], to_front=False)).masks == {1: one, 2: less(two, one)}
    assert stacked(both.without([2])).masks == {1: one}


@pytest.mark.parametrize("order", [1, -1])
def test_an_object_inside_another_is_part_of_it_until_it_is_brought_to_the_front(order):
    scene = Scene()
    for id, (x, radius) in enumerate([(70, 46), (60, 15)][::order], 1):
        scene = solved(drawn(id, x, radius), scene=scene)
    outer, inner = scene.objects[::order]
    assert iou(pixels(inner.mask), CORE) > 0.97 and inner.mask & outer.mask == inner.mask
    whole = {inner.id: inner.mask, outer.id: outer.mask}
    assert stacked(scene).masks == stacked(scene.restacked([outer.id], to_front=True)).masks == whole
    assert stacked(scene.restacked([inner.id], to_front=True)).masks[outer.id] == outer.mask - inner.mask


@pytest.mark.parametrize("order", [1, -1])
def test_an_object_that_lies_on_a_larger_one_hides_it_whichever_came_first(order):
    saucer, cup = solved(*(drawn(id, *each) for id, each in enumerate([(70, 46), (108, 18)][::order], 1))).objects[
        ::order
    ]
    assert stacked(Scene((saucer, cup))).masks == {cup.id: cup.mask, saucer.id: less(saucer.mask, cup.mask)}
    assert cup.mask.overlaps(saucer.mask) and cup.mask.area > 700


def test_a_stroke_changes_no_other_mask_and_wins_its_pixels_from_one_in_front():
    scene = solved(drawn(1, 70, 46), drawn(2, 145, 46), drawn(3, 60, 15))
    stroke = Stroke(((100.0, 75.0), (125.0, 75.0)), 3)
    brushed = solved(scene[1].edited(strokes=(stroke,)), scene=scene)
    assert brushed.objects[1:] == scene.objects[1:]
    masks = stacked(brushed).masks
    assert masks[1] & stroke.mask == stroke.mask and not masks[1].overlaps(masks[2])


def test_imported_masks_neither_hide_nor_are_hidden():
    given = [SceneObject(id, given=Given(Mask.of(each), imported=True)) for id, each in ((1, LEFT), (2, RIGHT))]
    scene = solved(*given, drawn(3, 72, 45))
    assert stacked(scene).masks == {1: Mask.of(LEFT), 2: Mask.of(RIGHT), 3: scene[3].mask}


@pytest.mark.parametrize("seed", range(30))
def test_every_pixel_that_is_covered_shows(seed):
    rng, scene = np.random.default_rng(seed), Scene()
    for id in range(1, 8):
        polygon = Polygon.of(ring(rng.uniform(40, 90, 2), rng.uniform(6, 45, 2), 6))
        mask = solved(SceneObject(id, (polygon,), snapped=False))[id].mask
        scene = scene.with_objects(SceneObject(id, (polygon,), mask=mask, level=int(rng.random() < 0.1)))
    lost = Mask.union(each.mask for each in scene.objects) - Mask.union(stacked(scene).masks.values())
    assert all(signed_area(crumb) < 16 for crumb in lost.corners)


def test_neither_a_lock_nor_a_handle_of_a_dense_polygon_changes_a_neighbour():
    scene = solved(drawn(2, 145, 46), scene=solved(SceneObject(1, (Polygon.of(ring((70, 75), 46, 100)),))))
    (handles,) = scene[1].handles
    far = handles.array[:, 0].argmin()
    for changed in (replace(scene[1], locked=True), scene[1].with_handles([handles.moved(far, (28.0, 75.0))])):
        assert stacked(solved(changed, scene=scene)).masks[2] == stacked(scene).masks[2]


def test_refining_keeps_the_parts_that_are_too_small_for_it():
    speck = ellipse(SHAPE, (200, 10), (1, 1))
    scene = solved(SceneObject(1, given=Given(Mask.of(RIGHT | speck))))
    assert pixels(solved(scene[1].refined())[1].mask)[speck].all()


def test_objects_of_different_turns_are_solved_one_after_the_other():
    first, second = drawn(1, 70, 46), drawn(2, 145, 46)
    assert solved(first, replace(second, turn=1)) == solved(second, scene=solved(first))


def test_an_id_is_never_used_again():
    assert solved(drawn(1, 70, 46), drawn(2, 145, 46)).without([2]).next_id == 3


def test_a_given_mask_has_few_handles_and_changes_only_where_one_is_dragged():
    bitten = LEFT & ~CORE & ~ellipse(SHAPE, (70, 28), (14, 12)) | ellipse(SHAPE, (200, 130), (6, 6))
    scene = solved(SceneObject(1, given=Given(Mask.of(bitten))))
    main, far = scene[1].handles
    assert len(main.points) <= 32 and len(far.points) <= 32
    deepest = np.hypot(*(main.array - (70, 41)).T).argmin()
    dragged = solved(scene[1].with_handles([main.moved(deepest, (70.0, 30.0)), far]), scene=scene)
    changed = pixels(dragged[1].mask) ^ bitten
    assert changed.sum() > 100 and not changed[55:].any() and not (changed & ~LEFT).any()
    assert solved(dragged[1].with_handles([main, far]), scene=dragged)[1].mask == scene[1].mask

    refined = pixels(Session(IMAGE).solve(scene.to_solve_together([1]))[1].mask)
    assert not refined[CORE].any() and refined[130, 200]


def test_merging_gives_the_union_and_keeps_the_first_id():
    scene = solved(drawn(4, 70, 46), drawn(7, 145, 46))
    (merged,) = scene.merged(stacked(scene).masks).objects
    assert (merged.id, merged.mask) == (4, scene[4].mask | scene[7].mask)


def test_one_objects_trouble_leaves_the_others_their_masks():
    scene = solved(drawn(1, 70, 46, area=10**6), drawn(2, 145, 46))
    assert "does not fit" in scene[1].trouble and scene[1].mask is None and scene[2].mask


def test_any_source_of_evidence_gives_the_costs():
    class Above:
        def costs(self, pixels):
            return np.where(pixels.ys * pixels.step < 75, -50.0, 50.0)

    mask = Session(IMAGE, evidence=lambda samples: Above()).solve(Scene((drawn(1, 70, 46),)))[1].mask
    assert mask.box.top < 27 and mask.box.bottom < 116


@pytest.mark.parametrize("seed", range(10))
def test_restacking_only_what_changed_gives_the_same_as_all(seed):
    rng, scene = np.random.default_rng(seed), Scene()
    shown = stacked(scene)
    for _ in range(30):
        id = int(rng.integers(1, 9))
        square = SceneObject(id, (Polygon.of(ring(rng.uniform(20, 90, 2), rng.uniform(5, 30), 4)),), snapped=False)
        moved = replace(solved(square)[id], snapped=rng.random() < 0.7, level=int(rng.integers(2)))
        scene = scene.without([id]) if rng.random() < 0.2 else scene.with_objects(moved)
        shown = stacked(scene, shown)
        assert shown.masks == stacked(scene).masks


def test_a_nudge_after_solving_together_keeps_the_shared_border():
    scene = solved(drawn(1, 70, 48), drawn(2, 145, 48))
    nudged = solved(scene[2].with_handles([scene[2].handles[0].moved(0, (192.0, 75.0))]), scene=scene)
    assert stacked(nudged).masks[1] == scene[1].mask


def test_an_exact_stroke_changes_only_its_own_pixels():
    scene, stroke = solved(drawn(1, 70, 46)), Stroke(((115.0, 75.0), (130.0, 75.0)), 2, exact=True)
    assert solved(scene[1].edited(strokes=(stroke,)))[1].mask == scene[1].mask | stroke.mask
