"""Races of whole answers, of the product methods and of the outer loops, in words for the panel and the terminal."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import minsum
from minsum.msp import EXPLANATIONS


class Choice(NamedTuple):
    method: str
    discard: bool = False

    @property
    def label(self) -> str:
        return "auto + discard" if self.discard else self.method

    @property
    def explanation(self) -> str:
        if self.discard:
            return "Bounds rule out most states; auto solves the rest. Not in the paper. All cores."
        return EXPLANATIONS[self.method]


CHOICES = (*map(Choice, minsum.METHODS), Choice("auto", discard=True))
DEFAULT_CHOICE = CHOICES[-1]
PRODUCT_COLUMNS = ("time", "adds", "speed")
LOOP_COLUMNS = ("time", "rounds", "gap")
# Solves the problem from scratch. Gives the seconds that took, and how good the answer is.
Answerer = Callable[["minsum.Cancel"], tuple[float, tuple[str, ...]]]


class Line(NamedTuple):
    name: str
    seconds: float  # NaN for no bar: it did not do the same work as the others.
    cells: tuple[str, ...]
    agrees: bool | None = None
    curve: tuple[tuple[float, float, float], ...] = ()  # Seconds, energy and bound.
    remark: str = ""  # In place of the cells.


@dataclass(frozen=True)
class Report:
    problem: str
    scope: str
    columns: tuple[str, ...]
    lines: tuple[Line, ...]
    final: bool

    def table(self) -> str:
        verdicts = {True: "agrees", False: "DIFFERS", None: ""}
        rows = [("", *self.columns)]
        rows += [(line.name, *(line.cells or [line.remark]), verdicts[line.agrees]) for line in self.lines]
        text = (f"  {name:15}" + "".join(f"{cell:>10}" for cell in cells).rstrip() for name, *cells in rows)
        return "\n".join((self.problem, self.scope, *text))


def race_products(
    model: minsum.Model,
    problem: str,
    build_seconds: float,
    budget: float,
    cancel: minsum.Cancel | None,
    cliques: bool = False,
) -> Iterator[Report]:
    for standings in minsum.race(model, budget=budget, cliques=cliques, cancel=cancel):
        first = "the first product" if standings.products == 1 else f"the first {standings.products} products"
        if standings.whole:
            scope = f"Whole solves, {standings.products} products each."
        elif standings.final:
            scope = f"Whole solves are too slow, so all ran {first}."
        else:
            scope = f"Racing: all have run {first}."
        lines = []
        for choice, timing in zip(CHOICES, standings.timings, strict=False):
            if timing.whole and not standings.whole:
                remark = f"the whole solve: {duration(timing.seconds)}"
                lines.append(Line(choice.label, math.nan, (), timing.agrees, remark=remark))
            else:
                cells = duration(timing.seconds), _count(timing.additions), _times(timing.speedup)
                lines.append(Line(choice.label, timing.seconds, cells, timing.agrees))
        heading = f"{problem}. Building costs: {duration(build_seconds)}."
        yield Report(heading, scope, PRODUCT_COLUMNS, tuple(lines), standings.final)


def race_answers(
    answerers: Mapping[str, Answerer],
    live: str,
    columns: tuple[str, ...],
    problem: str,
    budget: float,
    cancel: minsum.Cancel | None,
) -> Iterator[Report]:
    """Each gives its whole answer, unless that takes more than its share of the budget. The `live` one always does."""
    lines: list[Line] = []
    share = budget / len(answerers)
    scope = f"Each from scratch. Others are stopped after {duration(share)}."
    for name, answer in answerers.items():
        lines.append(_answer_line(name, answer, threading.TIMEOUT_MAX if name == live else share, cancel))
        yield Report(problem, scope, columns, tuple(lines), len(lines) == len(answerers))


def _answer_line(name: str, answer: Answerer, limit: float, cancel: minsum.Cancel | None) -> Line:
    own, outer = minsum.Cancel(), cancel or minsum.Cancel()
    deadline = threading.Timer(limit, own.set)
    deadline.daemon = True
    line = Line(name, math.nan, (), remark=f"stopped at {duration(limit)}")
    with outer.also(own.set):
        deadline.start()
        try:
            for _ in range(2):  # The first run may have to load or build something. It counts if it is the only one.
                seconds, quality = answer(own)
                line = Line(name, seconds, (duration(seconds), *quality))
        except minsum.Cancelled:
            outer.check()
        except minsum.InputError:
            line = Line(name, math.nan, (), remark="does not apply")
        finally:
            deadline.cancel()
    return line


class Round(Protocol):
    @property
    def energy(self) -> float: ...
    @property
    def bound(self) -> float: ...
    @property
    def rounds(self) -> int: ...


def race_loops(
    rounds: Callable[[str], Iterable[Round]], problem: str, budget: float, loops: Sequence[str] = minsum.LOOPS
) -> Iterator[Report]:
    """Run each outer loop from cold, until it ends or has used its share of the budget."""
    lines: list[Line] = []
    share = budget / len(loops)
    scope = f"From cold, for up to {duration(share)} each. Dashed lines are bounds."
    for loop in loops:
        next(iter(rounds(loop)))  # Compiles whatever it needs.
        curve, start = [], time.perf_counter()
        for latest in rounds(loop):
            curve.append((time.perf_counter() - start, latest.energy, latest.bound))
            if curve[-1][0] > share:
                break
        gap = (latest.energy - latest.bound) / (abs(latest.energy) or 1)
        cells = (
            duration(curve[-1][0]),
            str(latest.rounds),
            f"{gap:.2%}" if gap < 0.1 else f"{gap:.0%}" if gap < 1 else "wide",
        )
        lines.append(Line(loop, curve[-1][0], cells, curve=tuple(curve)))
        yield Report(problem, scope, LOOP_COLUMNS, tuple(lines), len(lines) == len(loops))


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f} {unit}"


def _times(ratio: float) -> str:
    return f"{int(ratio / 1000)}k×" if ratio >= 1000 else f"{ratio:.{0 if ratio >= 10 else 1}f}×"


def _count(number: float) -> str:
    for unit in ("", " k", " M", " G"):
        if number < 999.5:
            return f"{number:.3g}{unit}"
        number /= 1000
    return f"{number:.3g} T"
