from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.transform import AffineTransform, ProjectiveTransform, SimilarityTransform, warp

import minsum
from minsum.formats.images import read_image
from minsum.matching.images.tracking import Patches, track
from minsum_assets import photograph


@cache
def photo(name="astronaut.png"):
    pixels = read_image(photograph(name))
    return pixels.mean(axis=2) if pixels.ndim == 3 else pixels * 1.0


def about_centre(transform, side=512):
    shift = SimilarityTransform(translation=(side / 2, side / 2))
    return ProjectiveTransform(shift.params @ transform.params @ shift.inverse.params)


def seen(image, transform, noise=2.0, shape=None):
    drawn = warp(image, transform.inverse, order=3, output_shape=shape)
    return drawn + np.random.default_rng(0).normal(0, noise, drawn.shape)


def error(alignment, truth, low=150, high=350):
    points = np.mgrid[low:high:20, low:high:20].reshape(2, -1).T
    return np.hypot(*(alignment.map(points) - truth(points)).T).mean()


TURNED = about_centre(SimilarityTransform(rotation=2.2, scale=0.8, translation=(20, -10)))
SLANTED = about_centre(ProjectiveTransform(np.array([[0.9, 0.1, 0], [-0.1, 1, 5], [5e-4, 2e-4, 1]])))


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        (TURNED, "similarity"),
        (about_centre(AffineTransform(scale=(1.1, 0.85), shear=0.1, rotation=-1)), "affine"),
        (SLANTED, "homography"),
        (about_centre(AffineTransform(scale=(-1, 1), rotation=0.4)), "similarity"),
        (about_centre(AffineTransform(scale=(1, 0.35), rotation=0.5)), "affine"),
    ],
)
def test_the_simplest_model_that_fits_is_found_to_a_fraction_of_a_pixel(truth, model):
    alignment = minsum.align(photo(), 0.6 * seen(photo(), truth) + 30)
    assert alignment.found and alignment.model == model and not alignment.advice
    assert error(alignment, truth) < 0.1
    assert alignment.transform([[200, 300]]) == pytest.approx(alignment.map([[200, 300]]))
    assert alignment.residuals.mean() < 0.4


def test_a_bend_is_followed_and_drawn():
    def origins(points):
        return points + 5 * np.sin(points[:, ::-1] / 70)

    gravel = photo("gravel.png")
    other = warp(gravel, origins, order=3)
    alignment = minsum.align(gravel, other)
    places = np.mgrid[60:450:30, 60:450:30].reshape(2, -1).T * 1.0
    assert alignment.model == "smooth warp"
    assert np.hypot(*(alignment.map(origins(places)) - places).T).mean() < 0.2
    assert abs(alignment.apply(gravel) - other)[60:450, 60:450].mean() < 2


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int32, np.float32, np.float64])
def test_the_aligned_image_keeps_its_type_colours_and_values(kind):
    colour = (read_image(photograph("astronaut.png")) * (1.0 if kind == np.uint8 else 200.0)).astype(kind)
    aligned = minsum.align(colour[:400, 30:], colour[50:, :450]).apply(colour[:400, 30:])
    assert aligned.dtype == kind and aligned.shape == (462, 450, 3)
    assert abs(aligned[:349, 31:] * 1.0 - colour[50:399, 31:450]).mean() < 0.002 * colour.max()
    assert not aligned[352:].any() and not aligned[:, :28].any()


@pytest.mark.parametrize("change", ["negative", "tiny values", "offset", "gaps", "alpha"])
def test_how_the_values_are_stored_makes_no_difference(change):
    other = seen(photo(), TURNED)
    other = {
        "negative": -other,
        "tiny values": other * 1e-55,
        "offset": other + 1e11,
        "gaps": np.where(abs(other) < 5, np.nan, other),
        "alpha": np.dstack([other] * 3 + [np.ones_like(other)]),
    }[change]
    alignment = minsum.align(photo(), other)
    assert alignment.found and error(alignment, TURNED) < 0.15


def test_a_detail_is_found_in_a_large_image_and_the_other_way_round():
    large = np.block([[photo(), photo("gravel.png")], [photo("camera.png"), photo("grass.png")]])
    large = ndimage.zoom(large, 1.5, order=1)
    detail = large[900:1100, 300:520]
    assert minsum.align(detail, large).map([50, 60]) == pytest.approx([350, 960], abs=0.1)
    assert minsum.align(large, detail).map([350, 960]) == pytest.approx([50, 60], abs=0.1)


def stars(places, brightness, hot=()):
    image = np.zeros((300, 300))
    y, x = np.mgrid[:300, :300]
    for (across, down), peak in zip(places, brightness, strict=True):
        image += peak * np.exp(-((x - across) ** 2 + (y - down) ** 2) / 5)
    for across, down in hot:
        image[down, across] = 900
    return image + np.random.default_rng(int(places.sum())).normal(100, 3, image.shape)


@pytest.mark.parametrize(("count", "hot"), [(9, 0), (30, 60)])
def test_stars_are_aligned_and_hot_pixels_are_not(count, hot):
    rng = np.random.default_rng(1)
    places, brightness = rng.uniform(30, 270, (count, 2)), rng.uniform(60, 600, count)
    truth, fixed = SimilarityTransform(rotation=0.05, translation=(12, -9)), rng.integers(0, 300, (hot, 2))
    alignment = minsum.align(stars(places, brightness, fixed), stars(truth(places), brightness, fixed))
    assert alignment.found and error(alignment, truth, 50, 250) < 0.2


def lettered(image, lines, size):
    canvas = Image.fromarray(image.astype(np.uint8))
    ImageDraw.Draw(canvas).multiline_text((20, 20), "\n".join(lines), 0, ImageFont.load_default(size))
    return np.asarray(canvas)


def page(seed):
    words = ["the", "of", "and", "pattern", "a", "point", "scene", "is", "found", "in", "image", "which", "to"]
    lines = [" ".join(row) for row in np.random.default_rng(seed).choice(words, (26, 13))]
    return lettered(np.full((512, 512), 255), lines, 14)


STAMP = ["2024-05-17 12:30", "Photo archive"]


def with_bar(image, height):
    bar = 255 - lettered(np.full((height, image.shape[1]), 255), ["HV 15.0 kV   WD 9.8 mm   x 2500   10 um"] * 4, 22)
    return np.vstack([image[:-height], bar])


def test_a_faint_scene_is_followed_under_a_data_bar():
    moon = photo("moon.png")
    alignment = minsum.align(with_bar(moon[:440, :440], 60), with_bar(moon[40:480, 50:490], 60))
    assert alignment.map([200, 200]) == pytest.approx([150, 160], abs=0.2)


def test_a_picture_that_has_not_moved_is_aligned_though_part_of_it_changed():
    changed = photo().copy()
    changed[150:350, 150:350] = photo("camera.png")[150:350, 150:350]
    assert minsum.align(photo(), changed).matrix == pytest.approx(np.eye(3), abs=0.02)


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (photo(), photo("camera.png")),
        lambda: (photo("gravel.png")[:250], photo("gravel.png")[260:]),
        lambda: (photo("hubble_deep_field.jpg")[:400, :400], photo("hubble_deep_field.jpg")[450:850, 500:900]),
        lambda: (page(0), page(1)),
        lambda: (page(4), page(5)),
        lambda: (lettered(photo("moon.png"), STAMP, 26), lettered(photo("camera.png"), STAMP, 26)),
        lambda: (with_bar(photo("moon.png"), 50), with_bar(photo("camera.png"), 50)),
        lambda: (with_bar(photo(), 130), with_bar(photo("camera.png"), 130)),
        lambda: (photo()[:8, :9], photo()),
        lambda: (np.tile(photo("gravel.png")[:12], 20), photo()[:100, :100]),
    ],
)
def test_different_scenes_are_refused(pair):
    first, other = pair()
    alignment = minsum.align(first, other)
    assert not alignment.found and alignment.summary().startswith("Not aligned")
    with pytest.raises(minsum.InputError, match="no alignment"):
        alignment.apply(first)


def test_a_time_stamp_does_not_outvote_the_scene():
    alignment = minsum.align(lettered(photo(), STAMP, 30), lettered(seen(photo(), SLANTED).clip(0, 255), STAMP, 30))
    assert error(alignment, SLANTED) < 0.2


def test_a_blank_image_is_named():
    assert "other image is blank" in minsum.align(photo(), np.zeros((50, 50))).advice


def test_a_repeating_picture_is_ambiguous_until_a_pair_is_pinned():
    tiles = np.tile(photo("gravel.png")[:64, :64], (8, 8))
    aligner = minsum.Aligner(tiles[:400, :400], tiles[20:420, 37:437])
    assert aligner.align().ambiguous and not aligner.align().found
    for right in (163, 227):
        alignment = aligner.align([((200, 200), (right + 1, 181))])
        assert alignment.map([200, 200]) == pytest.approx([right, 180], abs=0.1)


def test_of_two_motions_the_larger_is_taken_and_a_pin_takes_the_other():
    first = photo("gravel.png")
    other = np.vstack([np.roll(first, 25, axis=1)[:290], np.roll(first, -40, axis=1)[290:]])
    aligner = minsum.Aligner(first, other)
    assert aligner.align().map([250, 100]) == pytest.approx([275, 100], abs=0.2)
    assert aligner.align([((250, 400), (211, 401))]).map([250, 400]) == pytest.approx([210, 400], abs=0.2)


def test_a_pin_is_passed_through_and_a_forbidden_pair_is_dropped():
    aligner = minsum.Aligner(photo(), seen(photo(), TURNED))
    plain = aligner.align()
    target = TURNED([[256, 256]])[0] + (12, 0)
    pinned, places = aligner.align([((256, 256), target)]), np.mgrid[:512:16, :512:16].reshape(2, -1).T
    assert pinned.map([256, 256]) == pytest.approx(target, abs=0.01)
    assert np.hypot(*(pinned.map(places) - plain.map(places)).T).max() < 12.1
    without = aligner.align(forbidden=plain.pairs[:5])
    assert np.hypot(*(without.pairs[:, None, 0] - plain.pairs[:5, 0]).T).min() > 3
    assert error(without, TURNED) < 0.1


def test_three_pins_align_pictures_that_look_nothing_alike():
    own = np.array([(50, 60), (400, 100), (250, 450)])
    alignment = minsum.Aligner(photo(), photo("moon.png")).align(np.stack([own, TURNED(own)], axis=1))
    assert alignment.found and error(alignment, TURNED) < 1e-3 and "look at the overlay" in alignment.summary()


def test_a_search_reports_progress_and_can_be_stopped():
    cancel, steps = minsum.Cancel(), []

    def follow(step, share):
        steps.append((step, share))
        if len(steps) == 3:
            cancel.set()

    with pytest.raises(minsum.Cancelled):
        minsum.align(photo(), photo("camera.png"), on_progress=follow, cancel=cancel)
    assert len(steps) == 3 and steps[0] == ("Trying features", 0) and steps[2][1] > steps[1][1]


@pytest.mark.parametrize(
    "image", [np.zeros(50), np.zeros((5, 50)), np.zeros((3, 50, 50)), np.zeros((50, 50, 0)), "a.png"]
)
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(minsum.InputError, match="first image"):
        minsum.align(image, photo())


def test_tracking_finds_the_shift_of_greatest_correlation():
    rng = np.random.default_rng(0)
    first = ndimage.gaussian_filter(rng.normal(size=(60, 60)), 2.5).astype(np.float32)
    offsets, shifts = np.mgrid[-8:9, -8:9], np.mgrid[-2:2:0.05, -2:2:0.05].reshape(2, -1).T
    one = np.ones(1, complex)
    for _ in range(3):
        other = 3 * ndimage.shift(first, rng.uniform(-1.5, 1.5, 2)) + 7
        patches = ndimage.map_coordinates(other, 30 + offsets[:, None] + shifts.T[..., None, None], order=1)
        likeness = [np.corrcoef(first[22:39, 22:39].ravel(), each.ravel())[0, 1] for each in patches]
        tracked = track(*(Patches(each, 30 * one * (1 + 1j), one, 1j * one) for each in (first, other)), 0.0)
        assert abs(tracked.moves[0] - shifts[np.argmax(likeness)] @ (1j, 1)) < 0.06
        assert tracked.likeness[0] == pytest.approx(max(likeness), abs=1e-3)
