"""Point matches and alignments out, as CSV or JSON. Numbers are written with all their digits."""

import math
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import write_json
from minsum.formats.images import WRITTEN_SUFFIXES, has_more_planes, require_writable, write_image, write_planes
from minsum.formats.points import PointTable
from minsum.formats.tables import NUMBER, write_table

if TYPE_CHECKING:
    from minsum.matching.images.result import Alignment
    from minsum.matching.result import Match

_GRID = 33
_PLACES = "template_x", "template_y", "scene_x", "scene_y"


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _match_fields(match: "Match") -> dict[str, Any]:
    return {
        "found": match.found,
        "indices": match.indices.tolist(),
        "transform": match.matrix.tolist(),
        "residuals": list(map(_finite, match.residuals.tolist())),
        "advice": match.advice,
        "evidence": _finite(match.evidence),
        "energy": _finite(match.energy),
        "ambiguous": match.ambiguous,
        "alternatives": list(map(_match_fields, match.alternatives)),
    }


def matches_fields(matches: Sequence["Match"], template: PointTable, scene: PointTable) -> dict[str, Any]:
    """The first match's fields, with any further copies under `copies`."""
    fields = _match_fields(matches[0]) | {"copies": list(map(_match_fields, matches[1:]))}
    for side, table in (("template", template), ("scene", scene)):
        if table.extras.sky_centre:
            fields[f"{side}_sky_centre"] = table.extras.sky_centre
    return fields


def require_match_file(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"Matches are saved as .csv or .json, and {path.name} is neither.")


def write_matches(path: Path, matches: Sequence["Match"], template: PointTable, scene: PointTable) -> None:
    """JSON holds the transforms too. CSV has a row for each template point of each copy, blank where it is missing."""
    require_match_file(path)
    if not matches[0].found:
        raise InputError(f"There is no match to save. {matches[0].advice}")
    if path.suffix.lower() == ".json":
        write_json(path, matches_fields(matches, template, scene), indent=None)
        return
    several = len(matches) > 1
    header = ["template", *_PLACES[:2], "scene", *_PLACES[2:], "residual", *["copy"] * several]
    header += [f"template {each}" for each in template.extras.headings]
    header += [f"scene {each}" for each in scene.extras.headings]
    rows: list[Sequence[object]] = [header]
    for copy, match in enumerate(matches, 1):
        for row, (index, residual) in enumerate(zip(match.indices.tolist(), match.residuals.tolist(), strict=True)):
            partner = [index, *scene.points[index].tolist(), residual] if index >= 0 else [""] * 4
            extras = map(_as_written, template.extras.of(row) + scene.extras.of(index))
            rows.append([row, *template.points[row].tolist(), *partner, *[copy] * several, *extras])
    write_table(path, rows)


def _as_written(cell: str) -> object:
    """A signed number is no formula, and so gets no apostrophe."""
    return Decimal(cell) if cell.startswith(("-", "+")) and "," not in cell and NUMBER.fullmatch(cell) else cell


def alignment_fields(alignment: "Alignment") -> dict[str, Any]:
    return {
        "found": alignment.found,
        "model": alignment.model,
        "transform": alignment.matrix.tolist(),
        "pairs": alignment.pairs.tolist(),
        "residuals": alignment.residuals.tolist(),
        "grid": _grid(alignment) if alignment.model == "smooth warp" else None,
        "share": alignment.share,
        "advice": alignment.advice,
        "ambiguous": alignment.ambiguous,
        "alternatives": list(map(alignment_fields, alignment.alternatives)),
    }


def _grid(alignment: "Alignment") -> Any:
    """Evenly spaced points of the first image, each with its place in the other."""
    height, width = alignment.shapes[0]
    points = np.dstack(np.meshgrid(np.linspace(0, width - 1, _GRID), np.linspace(0, height - 1, _GRID))).reshape(-1, 2)
    return np.stack([points, alignment.map(points)], axis=1).tolist()


def require_alignment_file(path: Path, image: Array, source: Path | None) -> None:
    if path.suffix.lower() in WRITTEN_SUFFIXES:
        if source and has_more_planes(source) and path.suffix.lower() not in (".tif", ".tiff"):
            raise InputError(f"{source.name} has several pages or channels. Save it as .tif, which keeps them all.")
        require_writable(path, image)
    elif path.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"An alignment is saved as .png, .tif, .jpg, .csv or .json, and {path.name} is none of them.")


def write_alignment(path: Path, alignment: "Alignment", image: Array, source: Path | None) -> None:
    """By the suffix: the first image, from `source`, in the other's frame; the pairs as CSV; or everything as JSON."""
    require_alignment_file(path, image, source)
    if not alignment.found:
        raise InputError(f"There is no alignment to save. {alignment.advice}")
    if path.suffix.lower() == ".json":
        write_json(path, alignment_fields(alignment), indent=None)
    elif path.suffix.lower() == ".csv":
        places, residuals = alignment.pairs.reshape(-1, 4).tolist(), alignment.residuals.tolist()
        write_table(
            path, [[*_PLACES, "residual"], *([*row, miss] for row, miss in zip(places, residuals, strict=True))]
        )
    elif source and has_more_planes(source):
        write_planes(path, source, alignment.apply)
    else:
        write_image(path, alignment.apply(image))
