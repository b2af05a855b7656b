"""The Rank workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

from minsum.formats.rankings import write_ranking
from minsum_app.workspaces.rank import solving
from minsum_app.workspaces.rank.document import simulated


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    document = simulated()
    ranking = next(solving.solve(document, "gemplp", None)).ranking
    yield f"\nRank: {document.name}\n{solving.summary(ranking)}"
    *_, report = solving.race(document, seconds, None)
    yield f"\n{report.table()}"
    write_ranking(out / "ranking.csv", ranking.order, dict(document.items))
    yield f"Wrote {out / 'ranking.csv'}"
