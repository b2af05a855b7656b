"""`minsum segment`: from an image and rough polygons to a mask."""

import json as json_format
import time
from pathlib import Path

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats.files import require_separate
from minsum.formats.images import read_image, write_png
from minsum.formats.points import read_points
from minsum_app.racing import duration


def run(
    image: Path,
    polygon: list[Path],
    out: Path,
    area: list[float] | None,
    convex: bool,
    area_strength: float,
    convex_strength: float,
    foreground: list[Path] | None,
    background: Path | None,
    no_refine: bool,
    labels: bool,
    loop: str,
    json: bool,
) -> None:
    if out.suffix.lower() != ".png":
        raise minsum.InputError(f"Masks are saved as PNG, so {out.name} must end in .png.")
    require_separate(out, image, *polygon, *(foreground or ()), background)
    pixels, polygons = read_image(image), [read_points(path) for path in polygon]
    start = time.perf_counter()
    result = minsum.segment_objects(
        pixels,
        polygons,
        area * len(polygons) if area and len(area) == 1 else area,
        convex,
        area_strength=area_strength,
        convex_strength=convex_strength,
        foregrounds=foreground and [_strokes(path) for path in foreground],
        background=background and _strokes(background),
        refine=not no_refine,
        loop=loop,
    )
    seconds = time.perf_counter() - start
    write_png(out, result.labels if labels else result.mask)
    areas = result.areas
    if json:
        fields = {"mask": str(out), "areas": areas, "energy": result.energy, "bound": result.bound}
        print(json_format.dumps(fields | {"rounds": result.rounds, "seconds": seconds}))
    else:
        sizes = ", ".join(f"{each:,}" for each in areas)
        print(f"Wrote {out}: {sizes} pixels; energy {result.energy:.1f}, bound {result.bound:.1f}; {duration(seconds)}")


def _strokes(path: Path) -> Array:
    pixels = np.atleast_3d(read_image(path, backdrop="black")).max(axis=2)
    return np.asarray(pixels > pixels.max() / 2)
