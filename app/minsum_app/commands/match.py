"""`minsum match`: finds a template of points in a scene."""

from pathlib import Path

import minsum
from minsum.formats.files import require_separate
from minsum.formats.matches import match_json, write_match
from minsum.formats.points import read_points
from minsum_app.workspaces.match.solving import summary

NOT_FOUND = 3


def run(
    template: Path,
    scene: Path,
    scale: tuple[float, float],
    mirror: bool,
    elastic: bool,
    model: str,
    method: str,
    out: Path | None,
    json: bool,
) -> int:
    if out:
        require_separate(out, template, scene)
    own, others = read_points(template), read_points(scene)
    match = minsum.match_points(own, others, scale, mirror, elastic, model=model, method=method)
    if out and match.found:
        write_match(out, match, own, others)
    print(match_json(match) if json else summary(match))
    if match.found and not json:
        print("Scene rows, from 0; -1 is missing:", *match.indices.tolist())
        print("Transform:", *(" ".join(f"{value:12.6g}" for value in row) for row in match.matrix[:2]), sep="\n")
    return 0 if match.found else NOT_FOUND
