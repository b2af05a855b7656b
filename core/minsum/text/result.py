"""What denoising gives back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Protocol

_FEWEST_SHOWN = 3


class Edit(NamedTuple):
    """`original` is `text[start:end]` of the text that was given."""

    start: int
    end: int
    original: str
    replacement: str
    confidence: float  # The chance that the replacement is what was meant.
    alternatives: tuple[str, ...] = ()  # Likeliest first, without the original.

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def shifted(self, offset: int) -> "Edit":
        return Edit(self.start + offset, self.end + offset, *self[2:])


class Confusion(NamedTuple):
    meant: str
    read: str
    times: int

    def __str__(self) -> str:
        what = f"{self.meant} read as {self.read}" if self.meant else f"a stray {self.read}"
        return f"{what} {self.times:,} times"


@dataclass(frozen=True)
class Denoised:
    text: str
    edits: tuple[Edit, ...]  # These were applied.
    decoder: str
    hint: str = ""  # Why some of the text was left alone.
    suggestions: tuple[Edit, ...] = ()  # These were too unsure to apply.
    unknown: tuple[Edit, ...] = ()  # Words in no list, with nothing to suggest. Each is its own replacement.
    learnt: tuple[Confusion, ...] = ()  # The confusions that the edits so far mended again and again, commonest first.

    @classmethod
    def joined(cls, parts: Sequence["Denoised"], decoder: str) -> "Denoised":
        return cls(
            "".join(part.text for part in parts),
            tuple(chain(*(part.edits for part in parts))),
            decoder,
            next((part.hint for part in parts if part.hint), ""),
            tuple(chain(*(part.suggestions for part in parts))),
            tuple(chain(*(part.unknown for part in parts))),
            parts[-1].learnt if parts else (),
        )


@dataclass
class Findings:
    """What a decoder makes of one block."""

    edits: list[Edit] = field(default_factory=list)
    suggestions: list[Edit] = field(default_factory=list)
    unknown: list[Edit] = field(default_factory=list)
    hint: str = ""
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)  # As read and as meant, in the edits.


def commonest(confusions: Counter[tuple[str, str]]) -> tuple[Confusion, ...]:
    counted = (Confusion(meant, read, times) for (read, meant), times in confusions.most_common())
    return tuple(each for each in counted if each.times >= _FEWEST_SHOWN)


class Replacement(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def replacement(self) -> str: ...


def edited(text: str, edits: Iterable[Replacement], offset: int = 0) -> str:
    """`offset` is where the text begins, as the edits count."""
    parts, done = list[str](), 0
    for edit in edits:
        parts += text[done : edit.start - offset], edit.replacement
        done = edit.end - offset
    return "".join(parts) + text[done:]
