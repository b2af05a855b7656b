"""What denoising gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Edit(NamedTuple):
    """`original` is `text[start:end]` of the text that was given."""

    start: int
    end: int
    original: str
    replacement: str
    confidence: float  # The replacement's share of the likelihood, among the readings that were weighed.
    alternatives: tuple[str, ...] = ()  # Likeliest first, without the original.

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def shifted(self, offset: int) -> "Edit":
        return Edit(self.start + offset, self.end + offset, *self[2:])


@dataclass(frozen=True)
class Denoised:
    text: str
    edits: tuple[Edit, ...]
    decoder: str
    hint: str = ""  # Why some of the text was left alone.


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = list[str](), 0
    for edit in edits:
        parts += text[done : edit.start], edit.replacement
        done = edit.end
    return "".join(parts) + text[done:]
