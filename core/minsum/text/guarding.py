"""Finds what is not prose, and so must come through untouched: addresses, code, and the user's own words."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import regex

from minsum.arrays import Array
from minsum.text.alphabet import code_points

# Each pattern starts with a set of characters, which lets the search skip quickly over plain text.
_TECHNICAL = re.compile(
    r"""[_\\/@=<>{}|~^$#&%+.:(\[-]
    (?: (?<=[^.:(\[-])
      | (?<=[a-zA-Z0-9)][.:(\[]) [a-zA-Z0-9)'"]    # example.org, std:cout, print(x)
      | (?<=[.:-]) (?<![^\s(].) -?[a-zA-Z]         # .gitignore, :smile:, --force
    )""",
    re.VERBOSE,
)
_SPANS = re.compile(r"://\S+"), re.compile(r"`[^`\n]+`"), re.compile(r"</?[a-zA-Z][^<>\n]*>")
_CODE_LINE = re.compile(
    r"""\n[ \t]*+
    (?: (?: [\w.\[\]]++(?:,\ \w++)*+\ [-+*/:]?=\  | (?:\$|>>>|//)\  | \#include | (?:def|class)\ \w++[(:]
          | (?:const|let|var)\ \w++\ = | (?:from\ [\w.]++\ )?import\ [\w.]++(?:,\ \w++|\ as\ \w++)*+;?\r?$
          | (?:if|elif|while|for|with|return)\ [^\n]*?(?:[=<>]|\w[(\[]|\ in\ [\w.]++:\r?$)
        ) [^\n]*+
      | [^\n]*+ (?:(?<=[{}])|(?<=[{}]\r)|(?<=\);)|(?<=\);\r))
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FENCE = re.compile(r"\n[ \t]*(?:```|~~~)[^`\n]*(?![^\n])")
_FIRST_UNSPACED = 0x2E80  # From here on, scripts need no space to end an address.


class Guard:
    """Takes a text's blocks in order, since a fenced piece of code may run from one into the next."""

    def __init__(self, own_words: tuple[str, ...] = ()) -> None:
        self._own_words, self._fenced = own_words, False

    def __call__(self, text: str) -> Array:
        """Whether each character must stay."""
        guarded = np.zeros(len(text), np.bool_)
        for start, end in self._spans(text):
            guarded[start:end] = True
        return guarded

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if marks := [found.start() for found in _TECHNICAL.finditer(text)]:
            points = code_points(text)
            gaps = np.r_[-1, np.flatnonzero((points <= ord(" ")) | (points >= _FIRST_UNSPACED)), len(text)]
            after = np.unique(np.searchsorted(gaps, marks))
            yield from zip((gaps[after - 1] + 1).tolist(), gaps[after].tolist(), strict=True)
        for pattern in _SPANS:
            yield from (found.span() for found in pattern.finditer(text))
        if self._own_words:
            yield from (found.span() for found in _any_of(self._own_words).finditer(text))
        lines, opened = "\n" + text, 0
        yield from ((found.start(), found.end() - 1) for found in _CODE_LINE.finditer(lines))
        for fence in _FENCE.finditer(lines):
            if self._fenced:
                yield opened, fence.end() - 1
            self._fenced, opened = not self._fenced, fence.start()
        if self._fenced:
            yield opened, len(text)


@lru_cache(4)
def _any_of(words: tuple[str, ...]) -> "regex.Pattern[str]":
    spaced = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]"
    return regex.compile(rf"(?V1)(?<!{spaced})\L<words>(?!{spaced})", regex.IGNORECASE, words=words)
