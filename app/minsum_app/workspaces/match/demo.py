"""The Match workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from minsum.formats.images import write_png
from minsum_app.workspaces.match import solving
from minsum_app.workspaces.match.samples import star_pattern


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    document = star_pattern()
    match, picture = solving.first_answer(document, None).match, document.scene.picture
    assert match and picture
    yield f"\nMatch: {picture.name} ({picture.credit})\n{match.summary()}"
    for race in (solving.race_solvers, solving.race_ring):
        *_, report = race(document, seconds / 2, None)
        yield f"\n{report.table()}"

    image = Image.fromarray(picture.pixels)
    pen = ImageDraw.Draw(image)
    for point in document.scene.points.tolist():
        pen.circle(point, 2, "#ffd166")
    for point in match.transform(document.template.points).tolist():
        pen.circle(point, 12, outline="#2ef2d0", width=2)
    write_png(out / "match.png", np.asarray(image))
    yield f"Wrote {out / 'match.png'}"
