"""The Rank workspace's part of `minsum demo`."""

from collections.abc import Iterator
from pathlib import Path

from minsum.formats.rankings import write_ranking
from minsum_app.workspaces.rank import solving
from minsum_app.workspaces.rank.document import simulated


def demonstrate(out: Path, seconds: float) -> Iterator[str]:
    document = simulated()
    result = next(solving.solve(document, None))
    ranking = result.ranking
    yield f"\nRank: {document.name}\n{solving.summary(ranking)}"
    for race in (solving.race_solvers(result, seconds / 2, None), solving.race_rounds(document, seconds / 2, None)):
        *_, report = race
        yield f"\n{report.table()}"
    write_ranking(out / "ranking.csv", ranking.order, dict(document.items))
    yield f"Wrote {out / 'ranking.csv'}"
