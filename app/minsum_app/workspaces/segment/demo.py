"""The Segment workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from minsum.formats.images import for_display, write_png
from minsum_app.racing import DEFAULT_CHOICE
from minsum_app.workspaces.segment import solving
from minsum_app.workspaces.segment.document import Document
from minsum_app.workspaces.segment.palette import colour_of
from minsum_assets import image_samples


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    document = Document.of_sample(image_samples()[0])
    yield f"Segment: {document.picture.name} ({document.picture.credit})"
    *_, result = solving.solve(solving.Request(document, DEFAULT_CHOICE), None, None)
    *_, report = solving.race(document, document.shapes[0], seconds, None)
    yield report.table()

    picture = Image.fromarray(for_display(document.picture.pixels)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for index, (shape, outline) in enumerate(zip(document.shapes, result.outlines, strict=True)):
        pen.polygon(shape.points, outline="white")
        if outline.snake:
            pen.polygon(outline.snake.polygon.ravel().tolist(), outline=colour_of(index), width=2)
    for name, pixels in (("segment.png", np.asarray(picture)), ("segment-mask.png", result.mask())):
        write_png(out / name, pixels)
        yield f"Wrote {out / name}"
