"""From a document to its match and its race, through the library's public functions."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.msp import METHODS
from minsum_app.timing.racing import Report, race_answers, race_products
from minsum_app.workspaces.match.document import Document, Options

COLUMNS = ("time", "found", "correct")
SOLVERS = {"default": ("default", "auto")} | {f"ring: {method}": ("ring", method) for method in METHODS}


@dataclass(frozen=True)
class Result:
    document: Document
    match: minsum.Match | None
    seconds: float = 0.0
    ring: Array | None = None  # The template's points in the ring model's order.
    trouble: str = ""  # Why there is no match at all.

    @property
    def share_correct(self) -> float | None:
        """Of the points whose true partner is known to be in the scene."""
        truth = np.array(self.document.truth or [-1])
        if not self.match or truth.max() < 0:
            return None
        return float(np.mean(self.match.indices[truth >= 0] == truth[truth >= 0]))


def solve(document: Document, with_ring: bool, cancel: minsum.Cancel | None) -> Iterator[Result]:
    options, template, start = document.options, document.template.points, time.perf_counter()
    try:
        if options.model == "ring":
            match = minsum.match_points(
                template, document.scene.points, model="ring", method=options.method, cancel=cancel
            )
        else:
            scale = 1 / options.scale, options.scale
            match = minsum.match_points(
                template, document.scene.points, scale, options.mirror, options.elastic, cancel=cancel
            )
    except minsum.InputError as error:
        yield Result(document, None, trouble=str(error))
    else:
        yield Result(
            document, match, time.perf_counter() - start, minsum.RingProblem.order_of(template) if with_ring else None
        )


def solver_of(options: Options) -> str:
    return f"ring: {options.method}" if options.model == "ring" else "default"


def with_solver(document: Document, solver: str) -> Document:
    model, method = SOLVERS[solver]
    return replace(document, options=replace(document.options, model=model, method=method))


def quality(result: Result) -> tuple[str, str]:
    if not result.match:
        raise minsum.InputError(result.trouble)
    found, share = np.count_nonzero(result.match.indices >= 0), result.share_correct
    return str(found) if result.match.found else "none", "" if share is None else f"{share:.0%}"


def race_solvers(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    def answer(solver: str, cancel: minsum.Cancel) -> tuple[float, tuple[str, str]]:
        result = next(solve(with_solver(document, solver), False, cancel))
        return result.seconds, quality(result)

    problem = f"{len(document.template.points):,} points among {len(document.scene.points):,}."
    answerers = {solver: partial(answer, solver) for solver in SOLVERS}
    return race_answers(answerers, solver_of(document.options), COLUMNS, problem, budget, cancel)


def race_ring(document: Document, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    start = time.perf_counter()
    model = minsum.RingProblem(document.template.points, document.scene.points, cancel=cancel).model
    seconds, problem = time.perf_counter() - start, f"Ring of {len(model)} × {model.domains[0]} states"
    yield from race_products(model, problem, seconds, budget, cancel, cliques=True)


def summary(match: minsum.Match) -> str:
    if not match.found:
        return match.advice
    (a, b), (c, d) = match.matrix[:2, :2].tolist()
    determinant, count = a * d - b * c, int(np.count_nonzero(match.indices >= 0))
    angle = math.degrees(math.atan2(c - b, a + d) if determinant > 0 else math.atan2(c + b, a - d))
    return (
        f"Found {count} of {len(match.indices)} points, {'mirrored, ' * (determinant < 0)}turned {angle:.0f}° "
        f"and scaled {math.sqrt(abs(determinant)):.3g}×. Mean miss {np.nanmean(match.residuals):.2g}."
    )
