"""`minsum segment`: from an image and rough polygons to masks, or through a folder of labelme annotations."""

import json as json_format
import time
from pathlib import Path
from typing import Any

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats.files import require_separate
from minsum.formats.images import read_image
from minsum.formats.objects.exchange import read_polygons, require_suffix, write_objects
from minsum_app.commands.annotations import refine_annotations
from minsum_app.picture import Picture
from minsum_app.racing import duration
from minsum_app.workspaces.segment.document import Document
from minsum_app.workspaces.segment.exporting import annotated
from minsum_app.workspaces.segment.refining import Masks, Piece


def run(
    image: Path,
    polygon: list[Path] | None,
    out: Path,
    format: str | None,
    page: int,
    overwrite: bool,
    area: list[float] | None,
    foreground: list[Path] | None,
    background: Path | None,
    no_refine: bool,
    json: bool,
    **options: Any,
) -> int:
    options["refine"] = not no_refine
    if image.is_dir():
        if polygon or foreground or background or format not in (None, "labelme") or len(area or ()) > 1:
            raise minsum.InputError(
                "A folder's labelme files are refined into labelme files, with no other polygons or strokes."
            )
        return refine_annotations(image, out, overwrite, json, areas=area, **options)
    if not polygon:
        raise minsum.InputError("Give --polygon with an image, or a folder of labelme files in its place.")
    kind = format or {".json": "labelme", ".zip": "imagej", ".csv": "measurements"}.get(out.suffix.lower(), "mask")
    require_suffix(kind, out)
    require_separate(out, image, *(() if overwrite else polygon), *(foreground or ()), background)
    document = Document(Picture.of_file(image, page - 1)).with_polygons(
        each for path in polygon for each in read_polygons(path)
    )
    start = time.perf_counter()
    result = minsum.segment_objects(
        document.picture.photo,
        [shape.points for shape in document.shapes],
        area * len(document.shapes) if area and len(area) == 1 else area,
        foregrounds=foreground and [_strokes(path) for path in foreground],
        background=background and _strokes(background),
        **options,
    )
    seconds, pieces = time.perf_counter() - start, (Piece.of(patch.cropped(result.shape)) for patch in result.patches)
    write_objects(kind, out, [annotated(Masks(document, tuple(pieces)))])
    if json:
        fields = {"mask": str(out), "areas": result.areas, "energy": result.energy, "bound": result.bound}
        print(json_format.dumps(fields | {"rounds": result.rounds, "seconds": seconds}))
    else:
        sizes = ", ".join(f"{each:,}" for each in result.areas)
        print(f"Wrote {out}: {sizes} pixels; energy {result.energy:.1f}, bound {result.bound:.1f}; {duration(seconds)}")
    return 0


def _strokes(path: Path) -> Array:
    pixels = np.atleast_3d(read_image(path, backdrop="black")).max(axis=2)
    return np.asarray(pixels > pixels.max() / 2)
