"""From a document to its order and its race, through the library's public functions."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import minsum
from minsum.inference import LOOP_EXPLANATIONS
from minsum.ranking import MOVES
from minsum_app.timing.racing import Report, race_answers, race_loops
from minsum_app.workspaces.rank.document import Document

COLUMNS = ("time", "energy", "bound")
SOLVERS = {MOVES: "Moves items and runs of them while that helps, with no outer loop. One core."} | {
    loop: f"{explanation} Moves follow." for loop, explanation in LOOP_EXPLANATIONS.items()
}
_RACE_ROUNDS = 300


@dataclass(frozen=True)
class Result:
    document: Document
    ranking: minsum.Ranking
    seconds: float


def solve(document: Document, cancel: minsum.Cancel | None) -> Iterator[Result]:
    start = time.perf_counter()
    ranking = minsum.aggregate_ranks(
        dict(document.items), document.preferences, document.strength, loop=document.loop, cancel=cancel
    )
    yield Result(document, ranking, time.perf_counter() - start)


def quality(ranking: minsum.Ranking) -> tuple[str, str]:
    return f"{ranking.energy:.4g}", f"{ranking.bound:.4g}"


def race_solvers(shown: Result, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    def answer(loop: str, cancel: minsum.Cancel) -> tuple[float, tuple[str, str]]:
        result = next(solve(replace(shown.document, loop=loop), cancel))
        if result.ranking.loop != loop:
            raise minsum.InputError("The list is too long for an outer loop.")
        return result.seconds, quality(result.ranking)

    problem = f"{len(shown.document.items):,} items and {len(shown.document.preferences):,} preferences."
    answerers = {loop: partial(answer, loop) for loop in SOLVERS}
    return race_answers(answerers, shown.ranking.loop, COLUMNS, problem, budget, cancel)


def race_rounds(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    numbers = {name: number for number, (name, _) in enumerate(document.items)}
    pairs = [[numbers[name] for name in pair] for pair in document.preferences]
    problem = minsum.RankProblem([score for _, score in document.items], pairs, document.strength)
    if problem.fits_engine:
        heading = f"{len(problem.model):,} variables and {2 * problem.count + len(pairs):,} potentials."
        yield from race_loops(lambda loop: problem.rounds(loop, _RACE_ROUNDS, cancel), heading, budget)
    else:
        yield Report(" ", "A list this long is ordered by moves alone, with no outer loop.", (), (), final=True)


def summary(ranking: minsum.Ranking) -> str:
    count, broken = len(ranking.broken), int(ranking.broken.sum())
    return f"{count - broken:,} of {count:,} preferences kept. Energy {ranking.energy:.4g}, bound {ranking.bound:.4g}."
