"""The Match workspace's samples."""

from collections.abc import Callable
from functools import cache

import numpy as np

import minsum
from minsum.formats.images import read_image
from minsum_app.picture import Picture
from minsum_app.workspaces.match.document import Document, Recipe, Sheet
from minsum_assets import photograph


def pattern_in_clutter() -> Document:
    """20 points among 400."""
    rng, angles = np.random.default_rng(3), np.linspace(0, 2 * np.pi, 20, endpoint=False)
    points = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(60, 180, (20, 1)) + rng.normal(0, 8, (20, 2))
    return Document("", Sheet(points), Sheet(np.empty((0, 2)))).generated(Recipe())


@cache
def star_pattern() -> Document:
    """The brightest objects of one part of the Hubble Deep Field, as another telescope might chart them."""
    picture = Picture.of_pixels(
        "Hubble Deep Field", read_image(photograph("hubble_deep_field.jpg")), credit="NASA, public domain"
    )
    stars = minsum.detect_points(picture.pixels)
    rows = np.flatnonzero(np.hypot(*(stars - (620, 380)).T) < 210)[:15]
    chart = stars[rows] + np.random.default_rng(0).normal(0, 1, (len(rows), 2))
    return Document(picture.name, Sheet(chart), Sheet(stars, picture), tuple(rows.tolist())).turned(np.exp(2.2j))


SAMPLES: dict[str, Callable[[], Document]] = {
    "Pattern in clutter": pattern_in_clutter,
    "Stars in the Hubble Deep Field": star_pattern,
}
