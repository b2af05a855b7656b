"""Point matches out, as CSV or JSON."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import replacing
from minsum.formats.tables import write_table

if TYPE_CHECKING:
    from minsum.matching.result import Match


def match_json(match: "Match") -> str:
    def finite(value: float | None) -> float | None:
        return value if value is not None and math.isfinite(value) else None

    fields = {"found": match.found, "indices": match.indices.tolist(), "transform": match.matrix.tolist()}
    fields |= {"residuals": list(map(finite, match.residuals.tolist())), "advice": match.advice}
    return json.dumps(fields | {"evidence": finite(match.evidence), "energy": finite(match.energy)})


def write_match(path: Path, match: "Match", template: Array, scene: Array) -> None:
    """JSON holds the transform too. CSV has a row for each template point, blank where it is missing."""
    if path.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"Matches are saved as .csv or .json, and {path.name} is neither.")
    if not match.found:
        raise InputError(f"There is no match to save. {match.advice}")
    if path.suffix.lower() == ".json":
        with replacing(path) as file:
            file.write(f"{match_json(match)}\n".encode())
        return
    rows: list[list[object]] = [["template", "template_x", "template_y", "scene", "scene_x", "scene_y", "residual"]]
    for row, (index, residual) in enumerate(zip(match.indices.tolist(), match.residuals.tolist(), strict=True)):
        partner = [index, *scene[index].tolist(), residual] if index >= 0 else [""] * 4
        rows.append([row, *template[row].tolist(), *partner])
    write_table(path, rows)
