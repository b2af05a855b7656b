import itertools

import numpy as np
import pytest

from minsum import InputError, Mask
from minsum.geometry.boxes import Box, meeting_pairs

WHOLE = Box(-10, -10, 40, 40)


def random_mask(rng):
    return Mask.of(rng.random(rng.integers(1, 20, 2)) < rng.random(), rng.integers(-10, 20, 2))


@pytest.mark.parametrize("seed", range(40))
def test_masks_behave_as_sets_of_pixels(seed):
    rng = np.random.default_rng(seed)
    first, second = random_mask(rng), random_mask(rng)
    a, b = first.within(WHOLE), second.within(WHOLE)
    for mask, pixels in ((first | second, a | b), (first & second, a & b), (first - second, a & ~b)):
        assert mask == Mask.of(pixels, WHOLE.origin) and mask.area == pixels.sum()
    assert first.overlaps(second) == (a & b).any()
    assert np.array_equal(first.within(Box(3, 5, 9, 20)), a[15:30, 13:19])


def test_a_hole_is_found_and_a_bay_is_not():
    pixels = np.ones((5, 9), bool)
    pixels[2, 2] = pixels[:3, 6] = False
    assert Mask.of(pixels).holes == Mask.of(np.ones((1, 1), bool), (2, 2))


def test_runs_that_do_not_fit_are_refused():
    with pytest.raises(InputError):
        Mask(Box(0, 0, 2, 2), np.array([1, 5], "<u4").tobytes())


def test_meeting_pairs_match_brute_force():
    rng = np.random.default_rng(0)
    boxes = [Box.of_shape(rng.integers(1, 12, 2).tolist(), rng.integers(0, 50, 2)) for _ in range(80)]
    expected = {pair for pair in itertools.combinations(range(80), 2) if (boxes[pair[0]] & boxes[pair[1]]).area}
    assert sorted(tuple(sorted(pair)) for pair in meeting_pairs(boxes)) == sorted(expected)
