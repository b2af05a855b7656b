"""The Text workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

from minsum.formats.files import replacing
from minsum_app.timing.racing import duration
from minsum_app.workspaces.text import solving
from minsum_app.workspaces.text.document import from_passage
from minsum_assets import passages


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    document = from_passage(passages()[0], ())
    for _ in range(2):  # The first time loads the kernels.
        result = next(solving.solve(document, None))
    assert result.errors
    before, after = result.errors
    yield f"\nText: {document.name}\n{before} errors before and {after} after, in {duration(result.seconds)}."
    sentence = solving.sentence_at(result.source, 0)
    for race in (
        solving.race_solvers(result, seconds / 2, None),
        solving.race_chain(document.options, sentence, seconds / 2, None),
    ):
        *_, report = race
        yield f"\n{report.table()}"
    with replacing(out / "text.txt") as file:
        file.write(f"{result.source}\n{result.text}".encode())
    yield f"Wrote {out / 'text.txt'}"
