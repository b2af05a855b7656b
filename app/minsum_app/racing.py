"""A race of the product methods, put into words for the timing panel and for the terminal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import minsum
from minsum.msp import EXPLANATIONS

if TYPE_CHECKING:
    from minsum.inference.race import Standings, Timing


class Choice(NamedTuple):
    method: str
    discard: bool = False

    @property
    def label(self) -> str:
        return "auto + discard" if self.discard else self.method

    @property
    def explanation(self) -> str:
        if self.discard:
            return "Bounds rule out most states; auto solves the rest."
        return EXPLANATIONS[self.method]


CHOICES = (*map(Choice, minsum.METHODS), Choice("auto", discard=True))
DEFAULT_CHOICE = CHOICES[-1]


@dataclass(frozen=True)
class RaceReport:
    standings: Standings
    problem: str
    build_seconds: float

    @property
    def scope(self) -> str:
        products = self.standings.products
        if self.standings.whole:
            return f"Whole solves, {products} products each."
        first = "the first product" if products == 1 else f"the first {products} products"
        if self.standings.final:
            return f"Whole solves would take too long, so all ran {first}; auto + discard solved it all."
        return f"Racing: all have run {first}; auto + discard solved it all."

    @property
    def building(self) -> str:
        return f"{self.problem}. Building costs: {duration(self.build_seconds)}."

    def cells(self, timing: Timing) -> tuple[str, str, str]:
        """Time, additions and speed-up."""
        speedup = f"{timing.speedup:,.0f}×" if timing.speedup >= 10 else f"{timing.speedup:.1f}×"
        at_least = ">" if timing.whole and not self.standings.whole else ""
        return duration(timing.seconds), _count(timing.additions), at_least + speedup

    def table(self) -> str:
        rows = [("method", "time", "additions", "speed-up", "agrees")]
        for choice, timing in zip(CHOICES, self.standings.timings, strict=True):
            rows.append((choice.label, *self.cells(timing), "yes" if timing.agrees else "NO"))
        lines = (f"  {name:15}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows)
        return "\n".join((self.building, self.scope, *lines))


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f} {unit}"


def _count(number: float) -> str:
    for unit in ("", " k", " M", " G"):
        if number < 999.5:
            return f"{number:.3g}{unit}"
        number /= 1000
    return f"{number:.3g} T"
