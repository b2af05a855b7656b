"""What each page of the timing panel lists, and how it explains that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minsum_app.timing.racing import LOOP_COLUMNS, PRODUCT_COLUMNS, Choice

_ABOUT_PRODUCTS = """States: the values that each variable can take. One product joins two tables over them.
Adds: the sums A[i, j] + B[j, k] that were formed. Fewer can still be slower: a vector unit
forms dozens of neighbouring sums in the time of one scattered sum.
Speed: times as fast as naive. A tick: it agrees with naive."""
_ABOUT_LOOPS = """A round updates every message once. No answer can have less energy than the bound.
Gap: energy less bound, as a share of the energy. The answer is at most that far from the best."""


class Page(NamedTuple):
    name: str
    columns: tuple[str, ...]
    rows: Mapping[str, str]  # Each with its explanation.
    about: str  # Shown on hover.
    chooses: bool = True  # Whether a click on a row makes it the live solver.
    plotted: bool = False


def products_page(name: str, choices: Sequence[Choice], chooses: bool) -> Page:
    rows = {choice.label: choice.explanation for choice in choices}
    return Page(name, PRODUCT_COLUMNS, rows, _ABOUT_PRODUCTS, chooses)


def loops_page(name: str, loops: Mapping[str, str], chooses: bool) -> Page:
    return Page(name, LOOP_COLUMNS, loops, _ABOUT_LOOPS, chooses, plotted=True)
