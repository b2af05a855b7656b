"""How the planes of an image file are arranged, and how large its pixels are."""

import re
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta

_Length = Annotated[float, Meta(ge=0, le=1e15)]
_MICROMETRES = {"å": 1e-4, "nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}
_SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_SPELLINGS = {
    "µm": r"([uμµ]|\\u00b5)m|microns?|micromet(er|re)s?",
    "nm": "nanomet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "m": "met(er|re)s?",
    "µs": "[uμ]s",
    "ms": "msec|milliseconds?",
    "s": "sec|seconds?",
    "min": "minutes?",
    "h": "hr|hours?",
    "d": "days?",
}
CHANNEL_COLOURS = ("#ff0000", "#00ff00", "#0000ff", "#ffffff", "#00ffff", "#ff00ff", "#ffff00")  # In ImageJ's order.


@dataclass(frozen=True)
class Calibration:
    """Lengths are in micrometres, and times in seconds. Zero means unknown."""

    width: _Length = 0.0  # Of a pixel.
    height: _Length = 0.0
    depth: _Length = 0.0  # From one slice to the next.
    interval: _Length = 0.0  # From one frame to the next.


class Channel(NamedTuple):
    name: str
    colour: str


class Place(NamedTuple):
    """Of a page, with each counted from 0."""

    series: int
    frame: int
    slice: int


@dataclass(frozen=True)
class Stack:
    """A *page* is one plane with all its channels. Pages count through the slices first, and the series last."""

    counts: Place = Place(1, 1, 1)  # noqa: RUF009 (Pages of no stated kind count as series.)
    channels: tuple[Channel, ...] = ()  # An ordinary grey or colour image has none.
    calibration: Calibration = Calibration()

    @property
    def pages(self) -> int:
        return self.counts.series * self.counts.frame * self.counts.slice

    @property
    def axes(self) -> list[str]:
        """The fields of a Place that vary."""
        return [name for name, count in self.counts._asdict().items() if count > 1]

    def place_of(self, page: int) -> Place:
        rest, slice = divmod(page, self.counts.slice)
        return Place(*divmod(rest, self.counts.frame), slice)

    def page_at(self, place: Place) -> int:
        return (place.series * self.counts.frame + place.frame) * self.counts.slice + place.slice

    def pages_along(self, axis: str, page: int) -> list[int]:
        """In order, all that differ from this page only along that axis."""
        place = self.place_of(page)
        return [self.page_at(place._replace(**{axis: at})) for at in range(getattr(self.counts, axis))]


def micrometres(unit: str) -> float:
    """In one of that unit, or 0 if it is no metric length."""
    return _MICROMETRES.get(_symbol(unit), 0.0)


def seconds(unit: str) -> float:
    return _SECONDS.get(_symbol(unit), 0.0)


def _symbol(unit: str) -> str:
    unit = unit.strip().lower()
    return next((symbol for symbol, spelling in _SPELLINGS.items() if re.fullmatch(spelling, unit)), unit)
