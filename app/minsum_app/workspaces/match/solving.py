"""From a document to its answer and its race, through the library."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.msp import METHODS
from minsum_app.picture import Picture
from minsum_app.timing.racing import Report, race_answers, race_products
from minsum_app.workspaces.match.document import Document, Options
from minsum_app.workspaces.match.previews import Previews, previews_of

COLUMNS = ("time", "found", "correct")
IMAGE_COLUMNS = ("time", "pairs", "agree")
SOLVERS = {"default": ("default", "auto")} | {f"ring: {method}": ("ring", method) for method in METHODS}
ALIGNERS = {"engine": True, "ratio test": False}


@dataclass(frozen=True)
class Result:
    document: Document
    match: minsum.Match | None = None
    copies: tuple[minsum.Match, ...] = ()  # Besides that one.
    alignment: minsum.Alignment | None = None
    previews: Previews | None = None
    seconds: float = 0.0  # Until the match or the alignment was known.
    ring: Array | None = None  # The template's points in the ring model's order.
    trouble: str = ""  # Why there is no answer, or no more of one.
    complete: bool = False  # Nothing was left to look for.

    @property
    def found(self) -> bool:
        answer = self.match or self.alignment
        return bool(answer and answer.found)

    @property
    def share_correct(self) -> float | None:
        """Of the points whose true partner is known to be in the scene."""
        truth = np.array(self.document.truth or [-1])
        if not self.match or truth.max() < 0:
            return None
        return max(float(np.mean(each.indices[truth >= 0] == truth[truth >= 0])) for each in (self.match, *self.copies))

    @property
    def summary(self) -> str:
        answer = self.match or self.alignment
        copies = f"{len(self.copies) + 1} copies. The best: " if self.copies else ""
        return f"{self.trouble} {copies}{answer.summary() if answer else ''}".strip()


@dataclass
class Watch:
    """Written by a search, and read by the window."""

    step: str = "Searching"
    share: float = 0.0
    stop: minsum.Cancel = field(default_factory=minsum.Cancel)  # Ends the search, but keeps what it has found.

    def report(self, step: str, share: float) -> None:
        self.step, self.share = step, share


def solve(document: Document, with_ring: bool, watch: Watch, cancel: minsum.Cancel) -> Iterator[Result]:
    """The first answer as soon as it is known, and then with all that follows it."""
    latest = Result(document)
    try:
        with cancel.also(watch.stop.set):
            for latest in _align(document, watch) if document.aligning else _match(document, with_ring, watch):
                yield latest
    except minsum.InputError as error:
        yield Result(document, trouble=str(error), complete=True)
    except minsum.Cancelled:
        cancel.check()
        yield replace(latest, trouble="Stopped: there may be more." if latest.found else "Stopped. F5 searches again.")


def first_answer(document: Document, cancel: minsum.Cancel | None) -> Result:
    return next(_match(document, False, Watch(stop=cancel or minsum.Cancel())))


def _match(document: Document, with_ring: bool, watch: Watch) -> Iterator[Result]:
    from minsum.matching.match import iterate_matches
    from minsum.matching.search import Effort

    options, template, scene = document.options, document.template.points, document.scene.points
    start = time.perf_counter()
    if options.model == "ring":
        matches = iter([minsum.match_points(template, scene, model="ring", method=options.method, cancel=watch.stop)])
    else:
        effort = Effort(watch.stop, watch.report)
        matches = iterate_matches(template, scene, options.sizes, options.mirror, options.elastic, effort)
    result = Result(document, next(matches), seconds=time.perf_counter() - start)
    result = replace(result, ring=minsum.RingProblem.order_of(template) if with_ring else None)
    yield result
    for copy in matches:
        result = replace(result, copies=(*result.copies, copy))
        yield result
    yield replace(result, complete=True)


def pictures_of(document: Document) -> tuple[Picture, Picture]:
    assert document.template.picture and document.scene.picture
    return document.template.picture, document.scene.picture


@lru_cache(maxsize=1)
def _aligner(first: Picture, other: Picture) -> minsum.Aligner:
    return minsum.Aligner(first.pixels, other.pixels)


def _align(document: Document, watch: Watch) -> Iterator[Result]:
    start, (first, other) = time.perf_counter(), pictures_of(document)
    aligner = _aligner(first, other)
    alignment = aligner.align(document.pins, document.forbidden, on_progress=watch.report, cancel=watch.stop)
    result = Result(document, alignment=alignment, seconds=time.perf_counter() - start)
    if alignment.found:
        yield result
        result = replace(result, previews=previews_of(alignment, first, other, watch.stop))
    yield replace(result, complete=True)


def solver_of(options: Options) -> str:
    return f"ring: {options.method}" if options.model == "ring" else "default"


def with_solver(document: Document, solver: str) -> Document:
    model, method = SOLVERS[solver]
    return replace(document, options=replace(document.options, model=model, method=method))


def race_solvers(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    def answer(solver: str, cancel: minsum.Cancel) -> tuple[float, tuple[str, str]]:
        result = first_answer(with_solver(document, solver), cancel)
        found, share = str(result.match.count) if result.match and result.found else "none", result.share_correct
        return result.seconds, (found, "" if share is None else f"{share:.0%}")

    problem = f"{len(document.template.points):,} points among {len(document.scene.points):,}."
    answerers = {solver: partial(answer, solver) for solver in SOLVERS}
    return race_answers(answerers, solver_of(document.options), COLUMNS, problem, budget, cancel)


def race_aligners(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    first, other = pictures_of(document)

    def answer(engine: bool, cancel: minsum.Cancel) -> tuple[float, tuple[str, str]]:
        images = first.pixels, other.pixels
        start = time.perf_counter()
        alignment = minsum.Aligner(*images, engine).align(document.pins, document.forbidden, cancel=cancel)
        quality = (str(len(alignment.pairs)), f"{alignment.share:.0%}") if alignment.found else ("none", "")
        return time.perf_counter() - start, quality

    problem = " onto ".join(f"{each.shape[1]} × {each.shape[0]}" for each in (first, other)) + " pixels."
    answerers = {name: partial(answer, engine) for name, engine in ALIGNERS.items()}
    return race_answers(answerers, "engine", IMAGE_COLUMNS, problem, budget, cancel)


def race_ring(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    start = time.perf_counter()
    model = minsum.RingProblem(document.template.points, document.scene.points, cancel=cancel).model
    seconds, problem = time.perf_counter() - start, f"Ring of {len(model)} × {model.domains[0]} states"
    yield from race_products(model, problem, seconds, budget, cancel, cliques=True)
