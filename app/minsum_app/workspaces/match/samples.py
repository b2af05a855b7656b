"""The Match workspace's samples."""

from collections.abc import Callable
from functools import cache

import numpy as np

import minsum
from minsum.formats.images import read_image
from minsum_app.picture import Picture
from minsum_app.workspaces.match.document import Document, Placement, Recipe, Sheet, no_points
from minsum_assets import photograph


def pattern_in_clutter() -> Document:
    """20 points among 400."""
    rng, angles = np.random.default_rng(3), np.linspace(0, 2 * np.pi, 20, endpoint=False)
    points = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(60, 180, (20, 1)) + rng.normal(0, 8, (20, 2))
    return Document("", Sheet(points), Sheet(no_points())).generated(Recipe())


@cache
def star_pattern() -> Document:
    """The brightest objects of one part of the Hubble Deep Field, as another telescope might chart them."""
    picture = Picture.of_pixels(
        "Hubble Deep Field", read_image(photograph("hubble_deep_field.jpg")), credit="NASA, public domain"
    )
    stars = minsum.detect_points(picture.pixels)
    rows = np.flatnonzero(np.hypot(*(stars - (620, 380)).T) < 210)[:15]
    chart = Placement(angle=2.2).shown(stars[rows]) + np.random.default_rng(0).normal(0, 1, (len(rows), 2))
    return Document(picture.name, Sheet(chart), Sheet(stars, picture), tuple(rows.tolist()))


def copies_in_clutter() -> Document:
    """Five copies of 14 points, among 250 others."""
    rng = np.random.default_rng(5)
    points = rng.uniform(-90, 90, (14, 2))
    centres = (170, 180), (560, 150), (840, 420), (420, 560), (190, 820)
    copies = np.vstack([Placement(rng.uniform(0, 2 * np.pi)).shown(points) + centre for centre in centres])
    scene = np.vstack([copies + rng.normal(0, 1, copies.shape), rng.uniform(0, 1000, (250, 2))])
    return Document("Five copies", Sheet(points), Sheet(scene))


@cache
def two_views() -> Document:
    """A photograph, and a darker, noisy copy of it as if seen from the side."""
    from skimage.transform import ProjectiveTransform, warp

    pixels, credit = read_image(photograph("coffee.png")), "Rachel Michetti, CC0"
    slant = ProjectiveTransform(np.array([[0.62, 0.42, 20], [-0.2, 0.85, 90], [-6e-4, 2e-4, 1]]))
    seen = 0.8 * warp(pixels, slant, order=3, preserve_range=True) + np.random.default_rng(0).normal(0, 4, pixels.shape)
    slanted = Picture.of_pixels("Coffee, slanted by MinSum", seen.clip(0, 255).astype(np.uint8), credit)
    upright = Picture.of_pixels("Coffee", pixels, credit)
    return Document(upright.name, Sheet(no_points(), slanted), Sheet(no_points(), upright))


SAMPLES: dict[str, Callable[[], Document]] = {
    "Pattern in clutter": pattern_in_clutter,
    "Stars in the Hubble Deep Field": star_pattern,
    "Five copies of a pattern": copies_in_clutter,
    "Two views of a photograph": two_views,
}
