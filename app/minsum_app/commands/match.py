"""`minsum match`: aligns two images, or finds a template of points in a scene."""

import json as json_format
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats import images, matches
from minsum.formats.files import require_separate
from minsum.formats.points import PointTable, UnclearColumns, read_point_table
from minsum.matching.match import iterate_matches
from minsum.matching.search import Effort
from minsum_app.commands.progress import Progress

NOT_FOUND = 3
_QUIET_SECONDS = 2.0  # A shorter search shows no progress.

Follower = Callable[[str, float], None]


@dataclass(frozen=True)
class _ForPoints:
    every: bool = False
    scale: Sequence[float] | None = None
    mirror: bool = False
    elastic: bool = False
    model: str = "default"
    method: str = "auto"
    template_columns: Sequence[str] = ()
    scene_columns: Sequence[str] = ()


def run(template: Path, scene: Path, out: Path | None, json: bool, pin: list[list[float]] | None, **rest: Any) -> int:
    if out:
        require_separate(out, template, scene)
    options = _ForPoints(**rest)
    if images.is_image(template) and images.is_image(scene):
        if options != _ForPoints():
            raise minsum.InputError(
                "Two images are aligned at any size, mirrored or bent, so they take no such option."
            )
        return _align(template, scene, np.reshape(pin or [], (-1, 2, 2)), out, json)
    if pin:
        raise minsum.InputError("--pin is for two images.")
    own = _read(template, "template", options.template_columns)
    return _match(own, _read(scene, "scene", options.scene_columns), options, out, json)


def _read(path: Path, side: str, columns: Sequence[str]) -> PointTable:
    if images.is_image(path):
        return PointTable(minsum.detect_points(images.read_image(path)))
    try:
        table = read_point_table(path, columns)
    except UnclearColumns as error:
        raise minsum.InputError(f"{error} To pick them, add --{side}-columns X Y.") from error
    if table.extras.remark:
        print(f"{path.name}: {table.extras.remark}", file=sys.stderr)
    return table


def _follower(progress: Progress) -> Follower:
    start = time.monotonic()
    return lambda step, share: progress(f"{step}: {share:.0%}") if time.monotonic() > start + _QUIET_SECONDS else None


def _align(template: Path, scene: Path, pins: Array, out: Path | None, json: bool) -> int:
    first = images.read_image(template)
    if out:
        matches.require_alignment_file(out, first, template)
    with Progress() as progress:
        alignment = minsum.Aligner(first, images.read_image(scene)).align(pins, on_progress=_follower(progress))
    if out and alignment.found:
        matches.write_alignment(out, alignment, first, template)
    print(json_format.dumps(matches.alignment_fields(alignment)) if json else alignment.summary())
    if alignment.found and not json:
        _print_matrix(alignment.matrix, ", less the bend" * (alignment.model == "smooth warp"))
    return 0 if alignment.found else NOT_FOUND


def _match(own: PointTable, others: PointTable, options: _ForPoints, out: Path | None, json: bool) -> int:
    if out:
        matches.require_match_file(out)
    mixed = own.extras.differs_in_kind(others.extras) and options.model == "default"
    scale = (options.scale[0], options.scale[1]) if options.scale else None if mixed else (1, 1)
    question = own.points, others.points, scale, options.mirror or mixed, options.elastic
    with Progress() as progress:
        follow = _follower(progress)
        if not options.every:
            found = [minsum.match_points(*question, model=options.model, method=options.method, on_progress=follow)]
        elif options.model == "default":
            found = list(iterate_matches(*question, Effort(on_progress=follow)))
        else:
            raise minsum.InputError("The ring model finds one copy. Leave out --all or --model.")

    if out and found[0].found:
        matches.write_matches(out, found, own, others)
    if json:
        print(json_format.dumps(matches.matches_fields(found, own, others)))
    for number, match in enumerate([] if json else found, 1):
        print(f"Copy {number} of {len(found)}: " * (len(found) > 1) + match.summary())
        if match.found:
            print("Scene rows, from 0; -1 is missing:", *match.indices.tolist())
            _print_matrix(match.matrix[:2])
    return 0 if found[0].found else NOT_FOUND


def _print_matrix(matrix: Array, remark: str = "") -> None:
    print(f"Transform{remark}:", *(" ".join(f"{value!r:>24}" for value in row) for row in matrix.tolist()), sep="\n")
