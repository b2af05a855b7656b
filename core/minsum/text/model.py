"""What the decoders know of a language, and its file."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.formats.archives import read_archive, write_archive
from minsum.inference.exact.skip_chain import Links
from minsum.text import LANGUAGES
from minsum.text.alphabet import Alphabet
from minsum.text.cache import Contents
from minsum.text.lexicon import Lexicon, restored_lexicon, with_own_words
from minsum.text.training import learn

MOST_OWN_WORDS = 200_000
_KIND, _VERSION = "text model", 1
_MOST_LETTERS_FOR_WORDS = 200  # More are syllables or ideographs, where one wrong character is most of a word.


@dataclass(frozen=True, eq=False)
class TextModel:
    name: str
    language: str  # The listed language that it is most like, which gives its keyboard.
    symbols: Alphabet = field(repr=False)
    listed_words: Lexicon = field(repr=False)
    links: Links = field(repr=False)
    variants: str = field(default="", repr=False)  # The letters' traditional forms, for Chinese.
    own_words: tuple[str, ...] = field(default=(), repr=False)
    habits: tuple[str, ...] = field(default=(), repr=False)  # What each of the lexicon's was meant as.

    @classmethod
    def train(
        cls,
        lines: Iterable[str],
        *,
        name: str = "Trained",
        progress: Callable[[int], None] | None = None,
        cancel: Cancel | None = None,
    ) -> "TextModel":
        """Learn words, word pairs and characters from clean text. `progress` gets the characters read so far."""
        alphabet, language, lexicon, links = learn(lines, progress, cancel or Cancel())
        return cls(name, language, alphabet, lexicon, links)

    @classmethod
    def of(cls, language: "str | TextModel") -> "TextModel":
        """The model of a language in LANGUAGES, which is built on first use and cached."""
        if isinstance(language, TextModel):
            return language
        from minsum.text.bundled import bundled_model

        code = language.lower() if isinstance(language, str) else language
        require_choice("language", code, LANGUAGES)
        return bundled_model(code)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TextModel":
        contents = read_archive(Path(path), _KIND, _VERSION)
        try:
            return cls.from_contents(*contents)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{Path(path).name} is damaged: its parts do not fit together.") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(Path(path), _KIND, _VERSION, *self.contents())

    @property
    def alphabet(self) -> str:
        """Its letters, commonest first."""
        return self.symbols.letters

    @property
    def has_words(self) -> bool:
        """The bundled Chinese, Japanese and Korean models know only characters."""
        return bool(len(self.listed_words.words))

    @property
    def decoder(self) -> str:
        """The one that `auto` takes."""
        return "words" if len(self.alphabet) <= _MOST_LETTERS_FOR_WORDS else "skip-chain"

    def with_words(self, words: Iterable[str]) -> "TextModel":
        """A model that also knows these words: it never changes them, and mends misspellings of them."""
        given = (part for each in ([words] if isinstance(words, str) else words) for part in str(each).split())
        own = tuple(dict.fromkeys((*self.own_words, *(unicodedata.normalize("NFC", each) for each in given))))
        if len(own) > MOST_OWN_WORDS:
            raise InputError(f"Up to {MOST_OWN_WORDS:,} words can be added. Train a model to have more.")
        return self if own == self.own_words else replace(self, own_words=own)

    @cached_property
    def lexicon(self) -> Lexicon:
        if not self.own_words:
            return self.listed_words
        return with_own_words(self.listed_words, self.symbols, [self.symbols.folded(each) for each in self.own_words])

    def contents(self) -> Contents:
        header = {"name": self.name, "language": self.language, "letters": self.alphabet, "variants": self.variants}
        arrays = {"codes": self.symbols.codes, "near": self.links.near, "skip": self.links.skip}
        return header | {"own_words": self.own_words, "habits": self.habits}, arrays | self.listed_words._asdict()

    @classmethod
    def from_contents(cls, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> "TextModel":
        """Raises ValueError for anything that a kernel, which checks no index, could not safely take."""
        alphabet, links = Alphabet.restored(header["letters"], arrays["codes"]), Links(arrays["near"], arrays["skip"])
        require_choice("language", header["language"], LANGUAGES)
        square = links.near.shape == links.skip.shape == (len(alphabet), len(alphabet))
        if not square or not np.isfinite(links.tolerance) or len(header["variants"]) not in (0, len(alphabet.letters)):
            raise ValueError("The character tables do not fit the alphabet.")
        lexicon, variants = restored_lexicon(arrays, alphabet), str(header["variants"])
        habits = tuple(map(str, header.get("habits", ())))
        if len(habits) != len(lexicon.habits) or not all(habits):
            raise ValueError("The habits do not fit the lexicon.")
        model = cls(str(header["name"]), header["language"], alphabet, lexicon, links, variants, habits=habits)
        return model.with_words(map(str, header["own_words"]))
