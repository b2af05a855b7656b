"""The Segment workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import minsum
from minsum.arrays import Array
from minsum.formats.images import for_display, write_png
from minsum.geometry.masks import EMPTY
from minsum.segmentation import CUT
from minsum_app.picture import Picture
from minsum_app.timing.racing import DEFAULT_CHOICE
from minsum_app.workspaces.segment import refining, solving
from minsum_app.workspaces.segment.samples import document_of
from minsum_assets import image_samples


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    outlined = _outlined("Astronaut")
    picture = outlined.request.document.picture
    yield f"Segment: {picture.name} ({picture.credit})"
    (solved,) = minsum.Session(picture.photo).solve(outlined.request.document.scene).objects
    for race in (
        solving.race(picture, solved.polygons[0], solved.settings, seconds, None),
        refining.race(outlined, seconds / 2, None, None),
    ):
        *_, report = race
        yield f"\n{report.table()}"

    disc = _outlined("Hidden disc")
    variants = [
        _drawn(disc.request.document.picture, each.solved, each.name)
        for each in refining.compare(disc, CUT, None, None)
    ]
    for name, pixels in (
        ("segment.png", _drawn(picture, solved)),
        ("segment-mask.png", (solved.mask or EMPTY).in_image(picture.shape)),
        ("segment-priors.png", np.hstack(variants)),
    ):
        write_png(out / name, pixels)
        yield f"Wrote {out / name}"


def _outlined(name: str) -> solving.Result:
    document = document_of(next(each for each in image_samples() if each.name.startswith(name)))
    return next(solving.solve(solving.Request(document, document.scene.objects[0], DEFAULT_CHOICE), None, None))


def _drawn(picture: Picture, solved: minsum.SceneObject, caption: str = "") -> Array:
    drawing = Image.fromarray(for_display(picture.pixels)).convert("RGB")
    pen = ImageDraw.Draw(drawing)
    pen.polygon(solved.polygons[0].points, outline="white")
    for loop in (solved.mask or EMPTY).loops:
        pen.line(np.vstack([loop, loop[:1]]).ravel().tolist(), solved.colour, 2)
    pen.text((6, 4), caption, "white", stroke_width=2, stroke_fill="black", font_size=15)
    return np.asarray(drawing)
