"""A script is up to three changes to a stretch of text, packed into one number. 0 changes nothing.

Corrections are applied to what was typed, not spelt anew from the word list, so that its capitals, its ß and its
style of apostrophe survive.
"""

import re

from minsum.jit import inline
from minsum.text.alphabet import SYMBOL_BITS

REPLACE, INSERT, REMOVE, SWAP = range(4)
MOST_CHANGES = 3
_PLACE_BITS = 6
_CHANGE_BITS = SYMBOL_BITS + _PLACE_BITS + 3
# Word lists write ß as ss. These stems take ß.
_SHARP_S = re.compile(
    r"(stra|gr[oöuü]|^f[uü]|spa|hei|^wei|lie|genie|gie|schie|^blo|^sü|mä|sto|rei|flei|drau|^[aä]u(?=sse[rn])|ma(?=ss[ngs]))ss",
    re.IGNORECASE,
)


@inline
def extended(script: int, kind: int, place: int, symbol: int) -> int:
    """The script with a further change, at or after its others."""
    return script << _CHANGE_BITS | ((4 + kind) << _PLACE_BITS | place) << SYMBOL_BITS | symbol


@inline
def change_count(script: int) -> int:
    return (script > 0) + (script >> _CHANGE_BITS > 0) + (script >> 2 * _CHANGE_BITS > 0)


def capital(letter: str, language: str) -> str:
    return "İ" if letter == "i" and language == "tr" else letter.upper()


def mended(script: int, typed: str, characters: str, language: str, opens_sentence: bool) -> str:
    letters, shouted = list(typed), len(typed) > 1 and typed.isupper()
    while script:  # Last change first, so that places hold.
        change, script = script & (1 << _CHANGE_BITS) - 1, script >> _CHANGE_BITS
        kind, place = divmod(change >> SYMBOL_BITS & (4 << _PLACE_BITS) - 1, 1 << _PLACE_BITS)
        letter = characters[change & (1 << SYMBOL_BITS) - 1]
        if kind == REPLACE:
            letters[place] = capital(letter, language) if typed[place].isupper() else letter
        elif kind == INSERT:
            letters.insert(place, capital(letter, language) if shouted else letter)
        elif kind == REMOVE:
            del letters[place]
        else:
            letters[place : place + 2] = letters[place + 1], letters[place]
    word = "".join(letters)
    if typed[0].isupper() and not word[0].isupper():  # The capital belongs to the word's start, not to its letter.
        word = capital(word[0], language) + word[1:2].lower() + word[2:]
    elif opens_sentence and word[1:] == typed:
        word = capital(word[0], language) + typed
    return _unfolded(word, typed, characters, language)


def _unfolded(word: str, typed: str, characters: str, language: str) -> str:
    if language == "de" and "ss" in word and "ss" not in typed and "ß" not in characters:
        return _SHARP_S.sub(r"\1ß", word)
    if language == "el":
        return re.sub(r"σ\b", "ς", word.replace("ς", "σ"))  # noqa: RUF001
    return word
