"""The Segment workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from minsum.arrays import Array
from minsum.formats.images import for_display, write_png
from minsum_app.racing import DEFAULT_CHOICE
from minsum_app.workspaces.segment import refining, solving
from minsum_app.workspaces.segment.document import Document
from minsum_app.workspaces.segment.exporting import annotated
from minsum_assets import image_samples


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    outlined = _outlined("Astronaut")
    document = outlined.request.document
    yield f"Segment: {document.picture.name} ({document.picture.credit})"
    *_, masks = refining.refine(outlined, "trw", None, None)
    for race in (
        solving.race(document, document.shapes[0], seconds, None),
        refining.race(outlined, 0, seconds / 2, None),
    ):
        *_, report = race
        yield f"\n{report.table()}"

    variants = {each.variant: each for each in refining.compare(_outlined("Hidden disc"), 0, "trw", None)}
    for name, pixels in (
        ("segment.png", _drawn(masks)),
        ("segment-mask.png", annotated(masks).labels() > 0),
        ("segment-priors.png", np.hstack([_drawn(each) for each in variants.values()])),
    ):
        write_png(out / name, pixels)
        yield f"Wrote {out / name}"


def _outlined(name: str) -> solving.Result:
    sample = next(each for each in image_samples() if each.name.startswith(name))
    return next(solving.solve(solving.Request(Document.of_sample(sample), DEFAULT_CHOICE), None, None))


def _drawn(masks: refining.Masks) -> Array:
    picture = Image.fromarray(for_display(masks.document.picture.pixels)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for shape, piece in zip(masks.document.shapes, masks.pieces, strict=True):
        pen.polygon(shape.points, outline="white")
        for loop in piece.loops if piece else ():
            pen.line(np.vstack([loop, loop[:1]]).ravel().tolist(), shape.colour, 2)
    pen.text((6, 4), masks.variant, "white", stroke_width=2, stroke_fill="black", font_size=15)
    return np.asarray(picture)
