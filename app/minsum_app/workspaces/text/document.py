"""What the user has typed and chosen in the Text workspace."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from minsum import InputError
from minsum.formats.text import read_lines
from minsum.text import USUAL_NOISE
from minsum_assets import Passage

MOST_CHARACTERS = 1_000_000
_LINE_END = re.compile(r"\r\n|[\r\n\u2029]")


class Ruling(NamedTuple):
    """The user's own choice for a stretch of the text, which may be to keep it."""

    start: int
    end: int
    replacement: str


@dataclass(frozen=True)
class Options:
    language: str = "en"
    model: Path | None = None  # A trained one, in place of the language's.
    decoder: str = "auto"
    noise: float = USUAL_NOISE
    own_words: tuple[str, ...] = ()
    method: str = "auto"  # The skip chain's product.


@dataclass(frozen=True)
class Document:
    name: str
    text: str  # With \n for every line end, and before any added noise.
    options: Options
    added_noise: float = 0.0
    seed: int = 0
    rulings: tuple[Ruling, ...] = ()
    path: Path | None = None
    line_ends: tuple[str, ...] = ()  # As the file had them.
    word_rulings: tuple[tuple[str, str], ...] = ()  # A word, and the user's choice wherever it is in doubt.

    def typed(self, shown: str, text: str) -> "Document":
        """After the user changed what was `shown`, added noise and all. Rulings move with their words."""
        require_size(len(text))
        start, old_end, new_end = difference(shown, text)
        # One that touches the change stays if its word still ends, or starts, there.
        before = (each for each in self.rulings if each.end < start + (not text[start : start + 1].isalnum()))
        shift = new_end - old_end
        after = (
            Ruling(at + shift, end + shift, word)
            for at, end, word in self.rulings
            if at > old_end - (not text[max(new_end - 1, 0) : new_end].isalnum())
        )
        return replace(self, text=text, added_noise=0.0, rulings=(*before, *after))

    def ruled(self, ruling: Ruling) -> "Document":
        others = (each for each in self.rulings if each.end <= ruling.start or each.start >= ruling.end)
        return replace(self, rulings=tuple(sorted((*others, ruling))))

    def ruled_everywhere(self, original: str, replacement: str, source: str) -> "Document":
        """`source` is the text with its added noise. Earlier rulings on that word give way."""
        word = original.casefold()
        places = tuple(each for each in self.rulings if source[each.start : each.end].casefold() != word)
        words = (each for each in self.word_rulings if each[0].casefold() != word)
        return replace(self, rulings=places, word_rulings=(*words, (original, replacement)))

    def with_line_ends(self, text: str) -> str:
        """Each line's own if none were added or removed, and else the file's commonest."""
        *lines, last = text.split("\n")
        usual = Counter(self.line_ends or ["\n"]).most_common(1)[0][0]
        ends = self.line_ends if len(self.line_ends) == len(lines) else [usual] * len(lines)
        return "".join(map(str.__add__, lines, ends)) + last


def require_size(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise InputError(f"The window takes up to {MOST_CHARACTERS:,} characters. Use `minsum denoise` for more.")


def difference(old: str, new: str) -> tuple[int, int, int]:
    """Where two texts start to differ, and where that ends in each."""
    start = Prefix.similarity(old, new)
    shared = min(Postfix.similarity(old, new), len(old) - start, len(new) - start)
    return start, len(old) - shared, len(new) - shared


def from_file(path: Path, options: Options) -> Document:
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        require_size(size := size + len(line))
    text = "".join(lines)
    return Document(path.name, _LINE_END.sub("\n", text), options, path=path, line_ends=tuple(_LINE_END.findall(text)))


def from_passage(passage: Passage, own_words: tuple[str, ...]) -> Document:
    return Document(passage.name, passage.text, Options(passage.language, own_words=own_words), passage.noise)
