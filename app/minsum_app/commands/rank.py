"""`minsum rank`: orders items by scores and preferences."""

import json as json_format
from pathlib import Path

import minsum
from minsum.formats.files import require_separate
from minsum.formats.rankings import read_preferences, read_scores, write_ranking
from minsum_app.workspaces.rank.solving import summary


def run(items: Path, preferences: Path | None, strength: float, loop: str, out: Path | None, json: bool) -> None:
    if out:
        require_separate(out, items, preferences)
    scores = read_scores(items)
    ranking = minsum.aggregate_ranks(
        scores, read_preferences(preferences, scores) if preferences else (), strength, loop=loop
    )
    if out:
        write_ranking(out, ranking.order, scores)
    if json:
        print(json_format.dumps(vars(ranking) | {"order": ranking.order.tolist(), "broken": ranking.broken.tolist()}))
    else:
        print(
            *(() if out else (f"{rank:4}  {name}" for rank, name in enumerate(ranking.order, 1))),
            summary(ranking),
            sep="\n",
        )
