"""Finds what is not prose, and so must come through untouched: addresses, code, and the user's own words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import regex

from minsum.arrays import Array
from minsum.text.alphabet import code_points, text_of

# How far a character is guarded. What merely looks technical may be a scanner's doing, so confusions may change it.
# Markup is read as a space.
FREE, TECHNICAL, FIXED, MARKUP = range(4)

# Each pattern starts with a fixed character or a set of them, which lets the search skip quickly over plain text.
_TECHNICAL = re.compile(
    r"""[\\/<>{}|~^$&%+=.:]
    (?: (?<=[^.:]) | (?<=[a-zA-Z0-9)\]].) [a-zA-Z0-9] )  # example.org, std:cout""",
    re.VERBOSE,
)
_NOT_WORDS = re.compile(
    r"""[_@\#*.:(\[\\-]
    (?: (?<=[_@\#])
      | (?<=[a-zA-Z0-9)\]][(\[]) [a-zA-Z0-9)'"]  # print(x), [link](target)
      | (?<=[.:\\-]) (?<![^\s(].) -?[a-zA-Z]      # .gitignore, :smile:, --force, \\alpha
      | (?<=\\) ["'`^~] \{?[a-zA-Z]                # na\"ive
      | (?<=\w\*) \**\w                          # **H**ypertext
    )""",
    re.VERBOSE,
)
_SPANS = tuple(
    map(
        re.compile,
        (
            r"://\S+",
            r"`(?<!``)(?<!\w`)(`?)(?!`)(?:[^\n]|\n(?! ?\n)){1,300}?`\1(?!`)",
            r"</?[a-zA-Z][^<>\n]{0,500}>",
            r"\$(?<![\w$].)(?=[^\s$])[^$\n]{0,300}[^\s$]\$(?!\w)",  # A formula, and not two prices.
            r"\$\$[^$]{1,2000}\$\$|\\\((?s:.{1,2000}?)\\\)|\\\[(?s:.{1,2000}?)\\\]",
        ),
    )
)
_ENCLOSED = (
    re.compile(r"(?is)<(script|style|pre|code)\b(?:(?!<\1).){0,100000}?</\1>"),
    re.compile(
        r"(?s)\\begin\{((?:equation|align|gather|math|verbatim|lstlisting)\*?)\}(?:(?!\\begin\{\1).){0,100000}?\\end\{\1\}"
    ),
)
# Each group is markup round prose. Where a letter touches it on both sides, it is inside a word, and does not count.
_MARKUP = tuple(
    map(
        re.compile,
        (
            r"(</?[a-zA-Z][^<>\n]{0,500}>)",
            r"(\\(?:emph|text(?:bf|it|sc)|(?:sub)*section|chapter|paragraph|caption|footnote|title)\*?\{)[^{}]{1,2000}(\})",
            r"(\]\([^\s()]{1,500}\))",
            r"(_)(?<![^\s(].)[^\W_][^_\n]{0,200}(_)(?!\w)",
            r"(~~)[^~\n]{1,200}(~~)",
        ),
    )
)
_FRONT_MATTER = re.compile(r"\A\ufeff?(---|\+\+\+) *\n(?=#|[\w-]+ ?[:=])(?s:.*?)\n(?:\1|\.\.\.) *(?:\n|\Z)")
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
          | [^\n{]*+ \{ [^\n]*+ (?:(?<=[{}])|(?<=[{}]\ ))
          | [^\n]*+ (?:(?<=\W\})|(?<=\W\}\ ))  # A brace after a letter may be a misread y.
        )
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FENCE = re.compile(r"\n[ \t>\ufeff]*+(?:[-*+] |\d+[.)] )?(`{3,}+|~{3,}+)([^`\n]*+)(?![^\n])")
_LONGEST_BARE_FENCE = 5
_FIRST_UNSPACED = 0x2E80  # From here on, scripts need no space to end an address.
_BLOCK_TAG = re.compile(r"(?i)</?(?:p|li|td|th|br|div|h\d)\b")
_TABLE_RULE = re.compile(r"\|(?: ?:?--|(?<=--.)|(?<=-- .))")
_NO_BREAK_SPACES = 0xA0, 0x202F
_BRACES = ord("{"), ord("}")


class Guard:
    """Takes a text's blocks in order, since a fenced piece of code may run from one into the next."""

    def __init__(self, own_words: tuple[str, ...] = ()) -> None:
        self._own_words = own_words
        self._fence = ""
        self._begun = False

    def __call__(self, text: str) -> Array:
        """How far each character is guarded."""
        guards, text = np.zeros(len(text), np.uint8), text.replace("\r\n", " \n").replace("\r", "\n")
        markup = _markup_in(text)
        points = np.where(markup, np.uint32(ord(" ")), code_points(text))
        bare = text_of(points) if markup.any() else text
        spaces = (points <= ord(" ")) | (points >= _FIRST_UNSPACED) | np.isin(points, _NO_BREAK_SPACES)
        gaps = np.concatenate([[-1], np.flatnonzero(spaces), [len(text)]])
        for level, pattern in ((TECHNICAL, _TECHNICAL), (FIXED, _NOT_WORDS)):
            for start, end in _between_gaps(gaps, [found.start() for found in pattern.finditer(bare)]):
                guards[start:end] = level
        patterns: list[Any] = [*_SPANS, *_ENCLOSED]
        if not self._begun:
            patterns.append(_FRONT_MATTER)
        if self._own_words:
            patterns.append(_any_of(self._own_words))
        for pattern in patterns:
            for found in pattern.finditer(text):
                guards[found.start() : found.end()] = FIXED
        if 2 * text.count("{") > text.count("}"):  # A scanner's braces come unpaired.
            guards[np.isin(points, _BRACES)] = FIXED
        if _TABLE_RULE.search(text):  # And a scanner's bars stand for I.
            guards[points == ord("|")] = FIXED
        for start, end in self._lines("\n\n" + text):
            guards[max(start - 2, 0) : max(end - 2, 0)] = FIXED
        guards[markup] = MARKUP
        self._begun = True
        return guards

    def _lines(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (found.span() for found in _CODE_LINES.finditer(text))
        opened = 0
        for found in _FENCE.finditer(text):
            fence, words, start = found[1], found[2].strip(), found.start()
            underlines_title = (
                fence[0] == "~" and not words and "\n" not in text[start - 2 : start] and text[start - 1] != ":"
            )
            divider = not words and len(fence) > _LONGEST_BARE_FENCE
            if self._fence and fence.startswith(self._fence) and not words:
                self._fence = ""
                yield opened, found.end()
            elif not self._fence and not underlines_title and not divider:
                self._fence, opened = fence, start
        if self._fence:
            yield opened, len(text)


def _markup_in(text: str) -> Array:
    markup = np.zeros(len(text), np.bool_)
    for pattern in _MARKUP:
        for found in pattern.finditer(text):
            for group in range(1, pattern.groups + 1):
                markup[slice(*found.span(group))] = True
    edges = np.flatnonzero(np.diff(markup, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        if (
            text[start - 1 : start].isalnum()
            and text[end : end + 1].isalnum()
            and not _BLOCK_TAG.search(text, start, end)
        ):
            markup[start:end] = False
    return markup


def _between_gaps(gaps: Array, places: list[int]) -> Iterator[tuple[int, int]]:
    """From the space before each place to the one after it."""
    after = np.unique(np.searchsorted(gaps, places))
    return zip((gaps[after - 1] + 1).tolist(), gaps[after].tolist(), strict=True)


@lru_cache(4)
def _any_of(words: tuple[str, ...]) -> "regex.Pattern[str]":
    spaced = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]"
    return regex.compile(rf"(?V1)(?<!{spaced})\L<words>(?!{spaced})", regex.IGNORECASE, words=words)
