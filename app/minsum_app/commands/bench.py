"""`minsum bench`: the Lab's experiments, with no display."""

import json as json_format
from pathlib import Path

from minsum.errors import InputError, require_choice
from minsum_app.commands.progress import Progress
from minsum_app.workspaces.lab import EXPERIMENTS, MATRICES
from minsum_app.workspaces.lab.document import Settings
from minsum_app.workspaces.lab.drawing import SUFFIXES, export
from minsum_app.workspaces.lab.experiments import perform


def run(experiments: list[str], out: Path | None, matrices: list[str], seconds: float, json: bool) -> None:
    for name in experiments:
        require_choice("experiment", name, EXPERIMENTS)
    files = () if matrices[0] in MATRICES else tuple(map(Path, matrices))
    if not 0 < seconds <= 600 or len(matrices) > (2 if files else 1):
        raise InputError("Give from 0 to 600 seconds, and one kind of matrices or up to two files.")
    if out:
        out.mkdir(parents=True, exist_ok=True)
    tables = {}
    for name in experiments or EXPERIMENTS:
        with Progress() as progress:
            for figure in perform(Settings(name, "files" if files else matrices[0], files, seconds), None):
                progress(f"{figure.title}: {figure.progress:.0%}")
        tables[name] = figure.rows()
        if not json:
            print(figure.text(), end="\n\n", flush=True)
        for suffix in SUFFIXES if out else ():
            export(figure, Path(out or "", name + suffix))
    if json:
        print(
            json_format.dumps(
                {name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in tables.items()}
            )
        )
