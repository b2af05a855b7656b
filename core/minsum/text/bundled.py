"""Builds the model of a listed language from wordfreq's word list."""

import gzip
from collections import Counter, defaultdict
from functools import lru_cache, partial
from importlib.resources import files

import numpy as np

from minsum.text import LANGUAGES, english
from minsum.text.alphabet import Alphabet
from minsum.text.cache import Contents, cached
from minsum.text.characters import CharacterCounts
from minsum.text.lexicon import ELIDED, LEAST_UNKNOWN_SHARE, NO_PAIRS, Conventions, build_lexicon
from minsum.text.model import TextModel

# These lists hold parts of words, so they give no lexicon. With each: how often a space follows such a part.
_WITHOUT_WORDS = {"ja": 0.0, "ko": 0.45, "zh": 0.0}
_LIST_TOTAL = 0.99  # What wordfreq's shares would add up to if no word were cut off.
_THIN_LISTS = {"bn": 0.02, "ca": 0.02}  # These lack more of the language than their totals admit.
_ELIDED = {
    "fr": "c d j l m n s t qu jusqu lorsqu puisqu",
    "it": "c d l un all dall dell nell sull",
    "ca": "d l m n s t",
}
_IMAGINED_WORDS = 600_000
_IMAGINED_MARKS = {",": 0.06, ".": 0.05, ".\n": 0.01, '"': 0.01, "(": 0.005, ")": 0.005}


@lru_cache(3)  # Each is up to 100 MB, and loads again in a moment.
def bundled_model(language: str) -> TextModel:
    return TextModel.from_contents(*cached(language, partial(_build, language)))


def _build(language: str) -> Contents:
    import wordfreq
    from wordfreq.preprocess import preprocess_text

    shares: dict[str, float] = {}
    letters: dict[str, float] = defaultdict(float)
    for centibels, words in enumerate(wordfreq.read_cBpack(wordfreq.available_languages()[language])):
        shares |= dict.fromkeys(words, 10 ** (-centibels / 100))
        for letter, times in Counter("".join(words)).items():
            letters[letter] += times * 10 ** (-centibels / 100)
    simplified = _simplified() if language == "zh" else {}
    # Serbo-Croatian in Cyrillic is another script to this model, so it is left alone.
    alphabet = Alphabet.of(letters, lambda letter: preprocess_text(letter.translate(simplified), language))

    characters = CharacterCounts()
    characters.add(_imagined_text(shares, _WITHOUT_WORDS.get(language, 1.0)))
    unknown = max(_LIST_TOTAL - sum(shares.values()), _THIN_LISTS.get(language, LEAST_UNKNOWN_SHARE))
    pairs, conventions = NO_PAIRS, Conventions(marks={ELIDED: _ELIDED.get(language, "").split()})
    if language == "en":
        shares, pairs, conventions = english.conventions(shares)
    words = {} if language in _WITHOUT_WORDS else shares
    lexicon, habits = build_lexicon(alphabet, language, words, unknown, pairs, conventions)
    variants = _traditional(alphabet.letters, simplified)
    links = characters.fit(alphabet)
    return TextModel(LANGUAGES[language], language, alphabet, lexicon, links, variants, habits=habits).contents()


def _imagined_text(shares: dict[str, float], spaced: float) -> str:
    """Words drawn at random, for counting characters: a word list says no more than that about running text."""
    random, words = np.random.default_rng(0), np.array([*shares, *_IMAGINED_MARKS], object)
    chances = np.array([*shares.values(), *_IMAGINED_MARKS.values()])
    drawn = random.choice(len(words), _IMAGINED_WORDS, p=chances / chances.sum())
    gaps = (random.random(len(drawn)) < spaced) & (np.roll(drawn, -1) < len(shares))
    return "".join(words[drawn] + np.array(["", " "], object)[gaps.astype(np.intp)]).replace("\n ", "\n")


def _simplified() -> dict[int, str]:
    """wordfreq's own table. Its module for Chinese would need a word segmenter to be installed."""
    import msgpack

    packed = gzip.decompress((files("wordfreq") / "data" / "_chinese_mapping.msgpack.gz").read_bytes())
    return dict(msgpack.unpackb(packed, strict_map_key=False))


def _traditional(letters: str, simplified: dict[int, str]) -> str:
    """Each letter's traditional form: the first in Big5, which puts common characters first."""
    forms = defaultdict(list)
    for point, letter in simplified.items():
        forms[letter].append(chr(point))

    def rank(form: str) -> tuple[bool, bool]:
        code = form.encode("big5", "ignore")
        return not code, code > b"\xc7"

    return "".join(min([*forms[letter], letter], key=rank) for letter in letters) if simplified else ""
