"""A script is up to three changes to a stretch of text, packed into one number. 0 changes nothing.

Corrections are applied to what was typed, not spelt anew from the word list, so that its capitals, its ß and its
style of apostrophe survive.
"""

import re

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline
from minsum.text.alphabet import SPACE, SYMBOL_BITS

REPLACE, INSERT, REMOVE, SWAP = range(4)
SLIP_KINDS = 6
MOST_CHANGES = 3
_PLACE_BITS = 6
_CHANGE_BITS = SYMBOL_BITS + _PLACE_BITS + 3
# Word lists write ß as ss. These stems take ß.
_SHARP_S = re.compile(
    r"(stra|gr[oöuü]|^f[uü]|spa|hei|^wei|lie|genie|gie|schie|^blo|^sü|mä|sto|(?<![pkg])rei|flei|drau|^[aä]u(?=sse[rn])|ma(?=ss[ngs]))ss(?!ch|p)",
    re.IGNORECASE,
)


@inline
def extended(script: int, kind: int, place: int, symbol: int) -> int:
    """The script with a further change, at or after its others."""
    return script << _CHANGE_BITS | ((4 + kind) << _PLACE_BITS | place) << SYMBOL_BITS | symbol


@inline
def change_count(script: int) -> int:
    return (script > 0) + (script >> _CHANGE_BITS > 0) + (script >> 2 * _CHANGE_BITS > 0)


def slips_by_kind(scripts: Array) -> Array:
    """[kind, script]: how many of its changes are of each kind. After the four come a key for a space, and one lost."""
    counts = np.zeros((SLIP_KINDS, len(scripts)))
    for number in range(MOST_CHANGES):
        changes = scripts >> number * _CHANGE_BITS & (1 << _CHANGE_BITS) - 1
        made = np.flatnonzero(changes)
        kinds = changes[made] >> SYMBOL_BITS + _PLACE_BITS & 3
        spaces = (changes[made] & (1 << SYMBOL_BITS) - 1 == SPACE) & (kinds <= INSERT)
        counts[kinds + 4 * spaces, made] += 1
    return counts


def capital(letter: str, language: str) -> str:
    return "İ" if letter == "i" and language == "tr" else letter.upper()


def changes_in(script: int) -> list[tuple[int, int, int]]:
    """The kind, the place and the symbol of each, the last first."""
    changes = []
    while script:
        change, script = script & (1 << _CHANGE_BITS) - 1, script >> _CHANGE_BITS
        kind, place = divmod(change >> SYMBOL_BITS & (4 << _PLACE_BITS) - 1, 1 << _PLACE_BITS)
        changes.append((kind, place, change & (1 << SYMBOL_BITS) - 1))
    return changes


def mended(script: int, typed: str, characters: str, language: str, opens_sentence: bool) -> str:
    letters, shouted = list(typed), len(typed) > 1 and typed.isupper()
    for kind, place, symbol in changes_in(script):  # The last first, so that places hold.
        letter = characters[symbol]
        if kind == REPLACE:
            letters[place] = (
                capital(letter, language)
                if typed[place].isupper() and not typed[place - 1 : place].islower()
                else letter
            )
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
