import numpy as np
import pytest

import minsum
from pictures import ellipse, iou, ring

SHAPE = 90, 140


def disc(x, y=45, radius=11):
    return ellipse(SHAPE, (x, y), (radius, radius))


def pages_of(masks, brightness=1.0):
    rng = np.random.default_rng(0)
    return [40 + 150 * brightness**at * mask + rng.normal(0, 4, SHAPE) for at, mask in enumerate(masks)]


def rough(x, y=45):
    return ring((x, y), (12, 12), 8)


@pytest.mark.parametrize("seed", range(4))
def test_objects_that_wander_and_fade_keep_their_labels(seed):
    paths = np.random.default_rng(seed).uniform(-2, 2, (15, 3, 2)).cumsum(axis=0) + np.array(
        [(25, 30), (70, 55), (115, 35)]
    )
    pages = pages_of([sum(disc(*each) for each in places) for places in paths], 0.94)
    followed = minsum.follow(pages, [rough(*each) for each in paths[0]])
    assert not followed.stops and followed.labels.shape == (15, *SHAPE)
    assert all(iou(followed.labels[-1] == label, disc(*place)) > 0.88 for label, place in enumerate(paths[-1], 1))


def test_an_object_that_grows_is_followed():
    followed = minsum.follow(pages_of([disc(70, radius=11 + at) for at in range(12)]), [rough(70)])
    assert iou(followed.labels[-1] == 1, disc(70, radius=22)) > 0.88


def test_it_does_not_spread_into_a_neighbour_that_touches_it():
    followed = minsum.follow(pages_of([disc(40 + 2 * at) | disc(61 + 2 * at) for at in range(15)]), [rough(39)])
    assert iou(followed.labels[-1] == 1, disc(68)) > 0.8


def test_a_knock_to_the_stage_is_made_up_for():
    field = disc(30, 30) | disc(60, 55) | disc(100, 25) | disc(90, 65, 7)
    followed = minsum.follow(pages_of([field, np.roll(field, 19, axis=1)]), [rough(60, 55)])
    assert iou(followed.labels[1] == 1, disc(79, 55)) > 0.9


@pytest.mark.parametrize(
    ("masks", "reason"),
    [
        ([disc(70) | disc(94)] * 3 + [disc(94)] * 2, "was lost"),
        ([disc(70)] * 3 + [disc(61, radius=7) | disc(79, radius=7)] * 2, "divided"),
        ([disc(70)] * 3 + [disc(68, radius=8) | disc(86, radius=8)] * 2, "divided"),
    ],
)
def test_it_stops_and_says_why(masks, reason):
    followed = minsum.follow(pages_of(masks), [rough(70)])
    assert followed.stops == {1: (3, reason)} and followed.labels[2].any() and not followed.labels[3:].any()


def test_it_says_when_an_object_leaves():
    followed = minsum.follow(pages_of([disc(110 + 3 * at) for at in range(16)]), [rough(110)])
    assert followed.stops[1].reason == "left the image" and followed.stops[1].page > 8


def test_a_nucleus_stays_inside_its_cell():
    pages = pages_of([0.4 * disc(50 + 2 * at, radius=30) + 0.6 * disc(55 + 2 * at) for at in range(6)])
    labels = minsum.follow(pages, [ring((50, 45), (31, 31), 12), rough(55)]).labels[-1]
    assert iou(labels == 2, disc(65)) > 0.88 and iou(labels > 0, disc(60, radius=30)) > 0.92


@pytest.mark.parametrize("pages", [[], np.zeros(SHAPE), [np.eye(90), np.eye(91)]])
def test_pages_that_are_no_stack_are_refused(pages):
    with pytest.raises(minsum.InputError, match=r"shape"):
        minsum.follow(pages, [rough(40)])
