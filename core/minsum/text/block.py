"""One block of text in the form that the decoders read, and the way back to the text as it was given.

Accents are composed with their letters, and a word that is broken over a line is made whole.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import accumulate
from typing import Literal

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from minsum.arrays import Array
from minsum.text.alphabet import code_points, text_of
from minsum.text.result import Edit

_CLUSTER = regex.compile(r"(?s).[\p{M}\u1160-\u11ff]{0,30}")  # With its accents, or the rest of its syllable.
_SEAM = re.compile(
    r"""[-\u00ad\u2010\u2011¬⸗] (?<=[^\W\d_].)
    (?: [ \t]* (?:\r\n?|\n|(?=\f)) (?:[\r\n]*\f[\r\n]*)? [ \t]*  # The end of a line, and perhaps of a page.
      | (?<=\u00ad)                                              # A soft hyphen needs neither.
    ) (?=[^\W\d_])""",
    re.VERBOSE,
)


class Block:
    def __init__(self, given: str, offset: int, guard: Callable[[str], Array]) -> None:
        """`offset` is its place in the whole text."""
        self.given = given
        self.offset = offset
        self.text, self._places = _composed(given)
        self._form: Literal["NFC", "NFD"] = "NFC"
        if self._places is not None and unicodedata.is_normalized("NFD", given):
            self._form = "NFD"
        self.guards = guard(self.text)
        self.seams = np.zeros(len(self.text), np.bool_)  # Whether a line's break came before this character.
        self._breaks: dict[int, str] = {}
        if breaks := list(_SEAM.finditer(self.text)):
            self._close_up(breaks)

    def _close_up(self, breaks: list[re.Match[str]]) -> None:
        kept = np.ones(len(self.text), np.bool_)
        removed = 0
        for found in breaks:
            kept[found.start() : found.end()] = False
            self.seams[found.end()] = True
            self._breaks[found.start() - removed] = found[0]
            removed += len(found[0])
        places = np.arange(len(self.text) + 1) if self._places is None else self._places
        self._places = places[np.append(kept, True)]
        self.text = text_of(code_points(self.text)[kept])
        self.guards, self.seams = self.guards[kept], self.seams[kept]

    def placed(self, edits: list[Edit]) -> list[Edit]:
        """Edits to `text`, as edits to the whole text that was given."""
        if self._places is None:
            return [edit.shifted(self.offset) for edit in edits] if self.offset else edits
        return [self._placed(edit, self._places) for edit in edits]

    def _placed(self, edit: Edit, places: Array) -> Edit:
        start = int(places[edit.start])
        end = int(places[edit.end]) - len(self._breaks.get(edit.end, ""))
        if self.given[start:end] == edit.original and self._form == "NFC":
            return edit.shifted(self.offset + start - edit.start)
        best, *others = (self._written(edit, each) for each in (edit.replacement, *edit.alternatives))
        return Edit(self.offset + start, self.offset + end, self.given[start:end], best, edit.confidence, tuple(others))

    def _written(self, edit: Edit, reading: str) -> str:
        """With each break after the same letters as before."""
        for place in range(edit.end - 1, edit.start, -1) if self._breaks else ():
            if place in self._breaks:
                at = _counterpart(edit.original, reading, place - edit.start)
                reading = reading[:at] + self._breaks[place] + reading[at:]
        return unicodedata.normalize(self._form, reading)


def _counterpart(original: str, reading: str, place: int) -> int:
    """The place in the reading that matches one inside the original."""
    step = next(each for each in Levenshtein.opcodes(original, reading) if each.src_end >= place)
    at = min(step.dest_start + place - step.src_start, step.dest_end)
    return max(1, min(at, len(reading) - 1))


def _composed(text: str) -> tuple[str, Array | None]:
    """The text with accents and letters as single characters and, if that changes it, where each of those began."""
    if unicodedata.is_normalized("NFC", text):
        return text, None
    clusters = _CLUSTER.findall(text)
    composed = [unicodedata.normalize("NFC", cluster) for cluster in clusters]
    starts = accumulate(map(len, clusters), initial=0)
    places = [
        start + min(at, len(old))
        for start, old, new in zip(starts, clusters, composed, strict=False)
        for at in range(len(new))
    ]
    return "".join(composed), np.array([*places, len(text)])
