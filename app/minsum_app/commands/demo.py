"""Solves each workspace's sample with no display."""

from pathlib import Path

from minsum_app.workspaces.match import demo as match
from minsum_app.workspaces.rank import demo as rank
from minsum_app.workspaces.segment import demo as segment
from minsum_app.workspaces.text import demo as text


def run(out: Path, seconds: float) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for workspace in (segment, match, text, rank):
        for line in workspace.demonstrate(out, seconds):
            print(line, flush=True)
