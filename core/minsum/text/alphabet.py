"""Turns characters into a model's symbols: one for each of its letters, whatever the case, and a few for the rest."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.jit import inline

SPACE, BREAK, STOP, COMMA, OPENING, CLOSING, OTHER, DIGIT, APOSTROPHE, FOREIGN, RARE, FIRST_LETTER = range(12)
SYMBOL_BITS = 12
MOST_LETTERS = 3000  # The skip chain's tables grow as the square of this.

# A character's code holds its symbol, then a second one if it folds to two as ß does, then whether it is a capital.
Code = TypeVar("Code", int, Array)
_SYMBOL = (1 << SYMBOL_BITS) - 1
_CAPITAL = 1 << 2 * SYMBOL_BITS
_PLANE = 0x10000
_LEAST_SCRIPT_SHARE = 0.08
_LEAST_LETTER_SHARE = 1e-6
_MARKS = (
    dict.fromkeys("\n\r\v\f\x85\u2028\u2029", BREAK)
    | dict.fromkeys(".!?。！？।؟", STOP)  # noqa: RUF001
    | dict.fromkeys(",;:，、；：،", COMMA)  # noqa: RUF001
    | dict.fromkeys("'’", APOSTROPHE)
    | dict.fromkeys("\u00ad\u200c\u200d", FOREIGN)  # Invisible, but inside words.
)
_CATEGORIES = {"Zs": SPACE, "Ps": OPENING, "Pi": OPENING, "Pe": CLOSING, "Pf": CLOSING, "Nd": DIGIT}
_KEYBOARDS = {
    "qwertzuiopü asdfghjklöä yxcvbnm": ("de", "cs", "hu", "sh", "sk", "sl"),
    "azertyuiop qsdfghjklmù wxcvbn": ("fr",),
    "йцукенгшщзхъ фывапролджэ ячсмитьбю": ("ru",),
    "йцукенгшщзхї фівапролджє ячсмитьбю": ("uk",),
    "љњертѕуиопшѓ асдфгхјклчќ зџцвбнм": ("mk",),
    "..ερτυθιοπ ασδφγηξκλ ζχψωβνμ": ("el",),
    "..קראטוןםפ שדגכעיחלךף זסבהנמצתץ": ("he",),
    "ضصثقفغعهخحجد شسيبلاتنمكط ئءؤر.ىةوزظ": ("ar", "fa"),
}
_QWERTY = "qwertyuiop asdfghjkl zxcvbnm"


@inline
def symbol_of(code: Code) -> Code:
    return code & _SYMBOL


@inline
def second_of(code: Code) -> Code:
    return code >> SYMBOL_BITS & _SYMBOL


@inline
def is_capital(code: int) -> bool:
    return code >= _CAPITAL


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(points: Array) -> str:
    return points.tobytes().decode("utf-32-le", "surrogatepass")


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _script(character: str) -> str:
    return unicodedata.name(character, "?").replace("-", " ").split()[0]


def lower_case(text: str, language: str) -> str:
    return (text.replace("I", "ı") if language == "tr" else text).replace("İ", "i").lower()  # noqa: RUF001


def neighbouring_keys(language: str) -> dict[str, str]:
    rows = next((rows for rows, users in _KEYBOARDS.items() if language in users), _QWERTY).split()
    keys = {(row, column): key for row, line in enumerate(rows) for column, key in enumerate(line) if key != "."}
    steps = (0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0)
    return {key: "".join(keys.get((r + down, c + right), "") for down, right in steps) for (r, c), key in keys.items()}


@dataclass(frozen=True, eq=False)
class Alphabet:
    letters: str  # Of the symbols from FIRST_LETTER on, commonest first.
    codes: Array  # For each character of the basic plane.

    @classmethod
    def of(cls, counts: Mapping[str, float], fold: Callable[[str], str]) -> "Alphabet":
        """From how often each folded character occurs. Letters of scripts that the text only quotes are FOREIGN."""
        shares = Counter({each: count for each, count in counts.items() if _is_letter(each) and ord(each) < _PLANE})
        total, scripts = sum(shares.values()), Counter[str]()
        if not total:
            raise InputError("The text has no letters to learn from.")
        for letter, count in shares.items():
            scripts[_script(letter)] += count
        own = {script for script, count in scripts.items() if count >= _LEAST_SCRIPT_SHARE * total}
        common = (each for each, count in shares.most_common() if count >= _LEAST_LETTER_SHARE * total)
        letters = "".join(each for each in common if _script(each) in own)[:MOST_LETTERS]
        symbols = {letter: symbol for symbol, letter in enumerate(letters, FIRST_LETTER)}

        def code(character: str) -> int:
            if not _is_letter(character):
                return _MARKS.get(character, _CATEGORIES.get(unicodedata.category(character), OTHER))
            if _script(character) not in own:
                return FOREIGN
            folded = [symbols.get(each, RARE) for each in fold(character)]
            if not 0 < len(folded) <= 2 or RARE in folded:
                return RARE
            return folded[0] | sum(folded[1:]) << SYMBOL_BITS | _CAPITAL * character.isupper()

        return cls(letters, np.array([code(chr(point)) for point in range(_PLANE)], np.int32))

    @classmethod
    def restored(cls, letters: str, codes: Array) -> "Alphabet":
        alphabet = cls(str(letters), codes.astype(np.int32, casting="equiv"))
        highest = max(symbol_of(codes).max(), second_of(codes).max())
        if codes.shape != (_PLANE,) or codes.min() < 0 or highest >= len(alphabet) or len(letters) > MOST_LETTERS:
            raise ValueError("The characters' codes do not fit the alphabet.")
        return alphabet

    def __len__(self) -> int:
        return FIRST_LETTER + len(self.letters)

    def encode(self, text: str) -> Array:
        """A code for each character. Those beyond the basic plane are OTHER, as U+FFFF is."""
        codes: Array = self.codes.take(code_points(text), mode="clip")
        return codes

    def symbols(self, text: str) -> Array:
        return self.symbols_at(code_points(text))

    def symbols_at(self, points: Array) -> Array:
        return symbol_of(self.codes.take(points, mode="clip"))

    def folded(self, word: str) -> str:
        """As a word list has it, with ? for anything but a letter or an apostrophe."""
        symbols = (
            symbol for code in self.encode(word).tolist() for symbol in (symbol_of(code), second_of(code) or None)
        )
        return "".join(self.characters[symbol].replace(" ", "?") for symbol in symbols if symbol is not None)

    def spell(self, words: list[str]) -> tuple[Array, Array]:
        """Folded words end to end, each followed by BREAK, and where each starts, with the end of the last."""
        symbols = self.symbols("\n".join([*words, ""]))
        return symbols, np.r_[0, np.flatnonzero(symbols == BREAK) + 1]

    @cached_property
    def characters(self) -> str:
        """What to write for each symbol that a correction can bring in."""
        return " ".ljust(APOSTROPHE) + "'".ljust(FIRST_LETTER - APOSTROPHE) + self.letters

    def key_table(self, language: str) -> Array:
        """Whether two symbols are the same key or neighbours, for the first 128."""
        near = np.eye(128, dtype=np.bool_)
        for key, around in neighbouring_keys(language).items():
            symbols = self.symbols(key + around)
            if FIRST_LETTER <= symbols[0] < len(near):
                near[symbols[0], symbols[(symbols >= FIRST_LETTER) & (symbols < len(near))]] = True
        return near
