"""The decoder's findings together with the user's rulings on them."""

from bisect import bisect_left
from enum import Enum, auto
from typing import NamedTuple

from minsum.text.result import Denoised
from minsum_app.workspaces.text.document import Document


class Standing(Enum):
    CHANGED = auto()
    SUGGESTED = auto()
    UNKNOWN = auto()
    KEPT = auto()  # By the user.


class Mark(NamedTuple):
    """A stretch of the text that is changed or in doubt."""

    start: int
    end: int
    original: str
    replacement: str  # What stands in the mended text.
    standing: Standing
    readings: tuple[str, ...]  # Likeliest first, without the original.
    confidence: float  # In the first of those; 1 if the user chose.

    def ruled(self, replacement: str) -> "Mark":
        standing = Standing.KEPT if replacement == self.original else Standing.CHANGED
        readings = tuple(each for each in dict.fromkeys((replacement, *self.readings)) if each != self.original)
        return self._replace(replacement=replacement, standing=standing, readings=readings, confidence=1.0)


def marks_of(document: Document, source: str, found: Denoised) -> tuple[Mark, ...]:
    """In order. A ruling on one place overrides one on all of a word."""
    marks = [
        Mark(start, end, original, best, Standing.CHANGED, (best, *others), confidence)
        for start, end, original, best, confidence, others in found.edits
    ]
    marks += [
        Mark(start, end, original, original, Standing.SUGGESTED, (best, *others), confidence)
        for start, end, original, best, confidence, others in found.suggestions
    ]
    marks += [
        Mark(each.start, each.end, each.original, each.original, Standing.UNKNOWN, (), 0) for each in found.unknown
    ]
    marks.sort(key=lambda mark: mark.start)
    if document.word_rulings:
        rulings = {original.casefold(): (original, replacement) for original, replacement in document.word_rulings}
        marks = [_ruled_as_word(mark, rulings) for mark in marks]
    for start, end, replacement in document.rulings:
        first = bisect_left(marks, start + 1, key=lambda mark: mark.end)
        last = bisect_left(marks, end, key=lambda mark: mark.start)
        same = (mark for mark in marks[first:last] if (mark.start, mark.end) == (start, end))
        mark = next(same, Mark(start, end, source[start:end], replacement, Standing.KEPT, (), 1.0))
        marks[first:last] = [mark.ruled(replacement)]
    return tuple(marks)


def _ruled_as_word(mark: Mark, rulings: dict[str, tuple[str, str]]) -> Mark:
    if mark.original.casefold() not in rulings:
        return mark
    original, replacement = rulings[mark.original.casefold()]
    if replacement == original:
        return mark.ruled(mark.original)
    if original == mark.original:
        return mark.ruled(replacement)
    # In another case, as at the start of a sentence.
    in_its_case = (each for each in mark.readings if each.casefold() == replacement.casefold())
    return mark.ruled(next(in_its_case, replacement))
