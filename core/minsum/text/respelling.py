"""Writes a token's readings as the rest of the text is written: in its case, and with its style of apostrophe."""

import re
from functools import lru_cache
from typing import NamedTuple

from minsum.text.confusions import Confusions, Pair
from minsum.text.model import TextModel
from minsum.text.scripts import INSERT, REMOVE, capital, changes_in, mended
from minsum.text.states import HABIT, OWN_WORD, SLIP

_LONE_I = re.compile(r"i(?=$|['’])")
_NAME_WITH_CAPITALS = re.compile(r"\w[a-z]*(?:[A-Z][a-z]{2,})+")  # McDonald, iPhone.
_MOST_REMEMBERED = 4096

Recipe = tuple[int, int, int | str]  # How many characters it replaces, its cause, and its script or an own word.


class Reading(NamedTuple):
    text: str
    length: int  # Of what it replaces.
    undone: tuple[Pair, ...] = ()  # Confusions.


class Respeller:
    def __init__(self, model: TextModel, confusions: Confusions, apostrophe: str) -> None:
        self._model = model
        self._pairs = confusions.pairs
        self._apostrophe = apostrophe
        self._characters = model.symbols.characters.replace("'", apostrophe)
        self.readings = lru_cache(_MOST_REMEMBERED)(self._readings)  # While someone types, few tokens are new.

    def _readings(self, text: str, opens_sentence: bool, *recipes: Recipe) -> tuple[Reading, tuple[str, ...]]:
        """The first recipe's reading, and the others that replace as much. `text` begins with the token."""
        best, *others = (self._reading(text, opens_sentence, *each) for each in recipes)
        taken = best.text, text[: best.length]
        return best, tuple(each.text for each in others if each.length == best.length and each.text not in taken)

    def _reading(self, text: str, opens_sentence: bool, length: int, cause: int, script: int | str) -> Reading:
        typed = text[:length]
        if isinstance(script, str):
            assert cause == OWN_WORD
            same_case = script[0].isupper() == typed[0].isupper()
            return Reading(script if same_case else self._cased_like(script.lower(), typed), length)
        if cause == HABIT:
            return Reading(self._cased_like(self._model.habits[script].replace("'", self._apostrophe), typed), length)
        if cause != SLIP:
            return self._unconfused(text, length, opens_sentence, script)
        word = mended(script, typed, self._characters, self._model.language, opens_sentence)
        if typed[0] + word[0] in ("IL", "JL") or (word[:2] in ("i'", "i’") and typed[0] != "i"):
            word = self._begun(word, typed, opens_sentence)
        return Reading(_in_one_case(word), length)

    def _unconfused(self, text: str, length: int, opens_sentence: bool, script: int) -> Reading:
        """The last confusion may take in a quotation mark after the token."""
        word, undone, done = "", [], 0
        for kind, place, number in reversed(changes_in(script)):
            if kind in (INSERT, REMOVE):
                read, meant = text[place], self._characters[number] * (kind == INSERT)
            else:
                read, meant = self._pairs[number]
                undone.append((read, meant))
            word += text[done:place] + meant.replace("'", self._apostrophe)
            done = place + len(read)
        word += text[done:length]
        typed = text[:length]
        if word[0].lower() != typed[0].lower():
            word = self._begun(word, typed, opens_sentence)
        shouted = sum(map(str.isupper, typed)) > max(2, sum(map(str.islower, typed)))
        return Reading(word.upper() if shouted else word[0] + word[1:].lower(), max(length, done), tuple(undone))

    def _begun(self, word: str, typed: str, opens_sentence: bool) -> str:
        """With its first letter, which was misread, in the case that it should have."""
        first = word[0].lower()
        was_capital = typed[0].isupper() and typed[0] != "I" and first != "l"  # Tall letters pass for capitals.
        pronoun = self._model.language == "en" and _LONE_I.match(first + word[1:])
        return (capital(first, self._model.language) if was_capital or pronoun or opens_sentence else first) + word[1:]

    def _cased_like(self, word: str, typed: str) -> str:
        if len(typed) > 1 and typed.isupper():
            return word.upper()
        return capital(word[0], self._model.language) + word[1:] if typed[0].isupper() else word


def _in_one_case(word: str) -> str:
    """Capitals stay inside a word only where a name could have them."""
    if word[1:].islower() or word.isupper() or not word.isalpha() or _NAME_WITH_CAPITALS.fullmatch(word):
        return word
    return word[0] + word[1:].lower()


respeller_for = lru_cache(2)(Respeller)
