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
from minsum_app.workspaces.segment.groups import depths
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
    picture = Picture.of_file(image, page - 1)
    found = (each for path in polygon for each in read_polygons(path, picture.shape))
    document = Document(picture).with_polygons(
        each for each in found if picture.pages == 1 or each.page in (None, page - 1)
    )
    shapes, start = document.shapes, time.perf_counter()
    if not shapes or len(area or shapes) not in (1, len(shapes)) or len(foreground or shapes) != len(shapes):
        raise minsum.InputError(
            f"This page has {len(shapes)} polygons. It needs some, and --area and --foreground for each."
        )
    pieces, results, levels = dict[int, Piece](), [], depths(shapes)
    for level in set(levels):  # An object that lies in another does not compete with it.
        members = [number for number, each in enumerate(levels) if each == level]
        result = minsum.segment_objects(
            picture.photo,
            [shapes[number].points for number in members],
            area and [area[number % len(area)] for number in members],
            foregrounds=foreground and [_strokes(foreground[number]) for number in members],
            background=background and _strokes(background),
            **options,
        )
        results.append(result)
        pieces |= {
            number: Piece.of(patch.cropped(picture.shape))
            for number, patch in zip(members, result.patches, strict=True)
        }
    seconds, ordered = time.perf_counter() - start, tuple(pieces[number] for number in range(len(shapes)))
    write_objects(kind, out, [annotated(Masks(document, ordered))])
    energy, bound, rounds = (sum(getattr(each, name) for each in results) for name in ("energy", "bound", "rounds"))
    areas = [piece.measures.area for piece in ordered]
    if json:
        fields = {"mask": str(out), "areas": areas, "energy": energy, "bound": bound}
        print(json_format.dumps(fields | {"rounds": rounds, "seconds": seconds}))
    else:
        sizes = ", ".join(f"{each:,}" for each in areas)
        print(f"Wrote {out}: {sizes} pixels; energy {energy:.1f}, bound {bound:.1f}; {duration(seconds)}")
    return 0


def _strokes(path: Path) -> Array:
    pixels = np.atleast_3d(read_image(path, backdrop="black")).max(axis=2)
    return np.asarray(pixels > pixels.max() / 2)
