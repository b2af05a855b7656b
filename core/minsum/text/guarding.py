"""Finds what is not prose, and so must come through untouched: addresses, code, and the user's own words."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import regex

from minsum.arrays import Array
from minsum.text.alphabet import code_points

# Each pattern starts with a fixed character or a set of them, which lets the search skip quickly over plain text.
_TECHNICAL = re.compile(
    r"""[_\\/@=<>{}|~^$#&%+.:(\[-]
    (?: (?<=[^.:(\[-])
      | (?<=[a-zA-Z0-9)\]][.:(\[]) [a-zA-Z0-9)'"]  # example.org, std:cout, print(x), [link](target)
      | (?<=[.:-]) (?<![^\s(].) -?[a-zA-Z]         # .gitignore, :smile:, --force
      | (?<=\w-) \ ?\n[ \t]*\w                     # A word broken at the end of a line.
    )""",
    re.VERBOSE,
)
_SPANS = tuple(
    map(re.compile, (r"://\S+", r"`(?<!``)(`?)(?!`)(?:[^\n]|\n(?! ?\n)){1,300}?`\1(?!`)", r"</?[a-zA-Z][^<>\n]*>"))
)
_CODE_LINES = re.compile(
    r"""\n
    (?: \ ?\n(?:\ {4,}+|\t++)(?![-*+]\ )[a-z$./][^\n]*+ (?:\n(?:\ {4}|\t)[^\n]*+)*+  # Indented, and no sentence.
      | [ \t]*+
        (?: (?: [\w.\[\]]++(?:,\ \w++)*+\ [-+*/:]?=\  | (?:\$|>>>|//)\  | \#include | (?:def|class)\ \w++[(:]
              | (?:const|let|var)\ \w++\ = | \[[^\]\n]++\]:\ \S++\ ?$
              | (?:from\ [\w.]++\ )?import\ [\w.]++(?:,\ \w++|\ as\ \w++)*+;?\ ?$
              | (?:if|elif|while|for|with)\ (?=[^\n]*:\ ?$)[^\n]*?(?:[=<>]|\w[(\[]|\ in\ [\w.]++:)
              | (?:return\ )?[\w.]++\([^\n]*\);?\ ?$
            ) [^\n]*+
          | [^\n]*+ (?:(?<=[{}])|(?<=[{}]\ ))
        )
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FENCE = re.compile(r"\n[ \t>\ufeff]*+(?:[-*+] |\d+[.)] )?(`{3,}+|~{3,}+)([^`\n]*+)(?![^\n])")
_FIRST_UNSPACED = 0x2E80  # From here on, scripts need no space to end an address.
_NO_BREAK_SPACES = 0xA0, 0x202F


class Guard:
    """Takes a text's blocks in order, since a fenced piece of code may run from one into the next."""

    def __init__(self, own_words: tuple[str, ...] = ()) -> None:
        self._own_words, self._fence = own_words, ""

    def __call__(self, text: str) -> Array:
        """Whether each character must stay."""
        guarded, text = np.zeros(len(text), np.bool_), text.replace("\r\n", " \n").replace("\r", "\n")
        for start, end in self._words(text):
            guarded[start:end] = True
        for start, end in self._lines("\n\n" + text):
            guarded[max(start - 2, 0) : max(end - 2, 0)] = True
        return guarded

    def _words(self, text: str) -> Iterator[tuple[int, int]]:
        if marks := [place for found in _TECHNICAL.finditer(text) for place in (found.start(), found.end() - 1)]:
            points = code_points(text)
            spaces = (points <= ord(" ")) | (points >= _FIRST_UNSPACED) | np.isin(points, _NO_BREAK_SPACES)
            gaps = np.r_[-1, np.flatnonzero(spaces), len(text)]
            after = np.unique(np.searchsorted(gaps, marks))
            yield from zip((gaps[after - 1] + 1).tolist(), gaps[after].tolist(), strict=True)
        for pattern in _SPANS:
            yield from (found.span() for found in pattern.finditer(text))
        if self._own_words:
            yield from (found.span() for found in _any_of(self._own_words).finditer(text))

    def _lines(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (found.span() for found in _CODE_LINES.finditer(text))
        opened = 0
        for found in _FENCE.finditer(text):
            fence, words, start = found[1], found[2].strip(), found.start()
            underlines_title = (
                fence[0] == "~" and not words and "\n" not in text[start - 2 : start] and text[start - 1] != ":"
            )
            if self._fence and fence.startswith(self._fence) and not words:
                self._fence = ""
                yield opened, found.end()
            elif not self._fence and not underlines_title:
                self._fence, opened = fence, start
        if self._fence:
            yield opened, len(text)


@lru_cache(4)
def _any_of(words: tuple[str, ...]) -> "regex.Pattern[str]":
    spaced = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]"
    return regex.compile(rf"(?V1)(?<!{spaced})\L<words>(?!{spaced})", regex.IGNORECASE, words=words)
