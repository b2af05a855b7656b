"""Tells which language a text is in, by its commonest words."""

import math
from collections import defaultdict
from functools import cache
from itertools import count, repeat

import numpy as np
import regex

from minsum.arrays import Array
from minsum.text import LANGUAGES
from minsum.text.cache import Contents, cached

_CODES = tuple(LANGUAGES)
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]|[\p{L}\p{M}]+(?:'\p{L}+)?")
_RAREST = 400  # In wordfreq's centibels: a word in ten thousand.
_SAMPLE, _STRETCH = 2000, 100  # Characters.
_PLAIN_RATIO, _PLAIN_LEAD = 1.4, 5.0


def _build() -> Contents:
    import wordfreq

    rows, entries = defaultdict[str, int](count(1).__next__), []
    for column, language in enumerate(_CODES):
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")[:_RAREST]):
            entries += [(rows[word], column, _RAREST - centibels) for word in words if _TOKEN.fullmatch(word)]
    return {"words": " ".join(rows)}, {"entries": np.array(entries, np.int32)}


@cache
def _gains() -> tuple[dict[str, int], Array]:
    """For each word, by how many nats each language finds it likelier than a rare word. Row 0 is for all the rest."""
    header, arrays = cached("languages", _build)
    rows, (row, column, centibels) = dict(zip(header["words"].split(), count(1))), arrays["entries"].T
    gains = np.zeros((len(rows) + 1, len(_CODES)), np.float32)
    gains[row, column] = centibels * (math.log(10) / 100)
    return rows, gains


class Evidence:
    """What a text says for each language. Of a long one, a few stretches spread through it are read."""

    def __init__(self, text: str) -> None:
        if len(text) > _SAMPLE:
            step = len(text) * _STRETCH // _SAMPLE
            text = " ".join(text[start : start + _STRETCH] for start in range(0, len(text), step))
        (rows, gains), tokens = _gains(), _TOKEN.findall(text.casefold().replace("’", "'"))
        self.word_count = len(tokens)
        self._scores: list[float] = gains.take(list(map(rows.get, tokens, repeat(0))), axis=0).sum(axis=0).tolist()
        self.best: str = _CODES[self._scores.index(max(self._scores))]

    def score(self, language: str) -> float:
        return self._scores[_CODES.index(language)]

    def plainly_prefers(self, first: str, second: str) -> bool:
        return self.score(first) > _PLAIN_RATIO * self.score(second) + _PLAIN_LEAD
