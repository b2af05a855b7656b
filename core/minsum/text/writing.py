"""Turns the weighed states into edits and suggestions, written as the rest of the text is."""

import re
from collections import Counter

import numpy as np

from minsum.arrays import Array
from minsum.text.confusions import Confusions, Pair
from minsum.text.lattice import Lattice
from minsum.text.model import TextModel
from minsum.text.result import Edit, Findings
from minsum.text.scripts import INSERT, REMOVE, capital, changes_in, mended
from minsum.text.states import HABIT, JOINED, OWN_WORD, SLIP

# A change is applied if the token is all but sure to be wrong, and this is its likeliest reading by far.
_MOST_CHANCE_RIGHT, _LEAST_CONFIDENCE = 0.3, 0.24
_LEAST_DOUBT = 0.25  # That the token is wrong, for a suggestion.
_LEAST_ALTERNATIVE = 0.02
_LONE_I = re.compile(r"i(?=$|['’])")


def _calibrated(chances: Array, costs: Array, tokens: Array) -> Array:
    """The chance that a reading is right, from its share among those that were found.

    What was meant may not be among them, the more so where even the best is dear for a word of that length.
    The coefficients are those of a logistic regression over scans, typos and generated noise.
    """
    log_odds = np.minimum(np.log(chances / np.maximum(1 - chances, 1e-9)), 7)
    letters = np.minimum(tokens["end"] - tokens["start"], 11)
    scores = 1.8 + 0.49 * log_odds - 0.16 * (costs - tokens["surcharge"]) + 0.18 * letters
    calibrated: Array = 1 / (1 + np.exp(-scores))
    return calibrated


class Writer:
    def __init__(self, model: TextModel, text: str, tokens: Array, confusions: Confusions) -> None:
        self._model = model
        self._text = text
        self._tokens = tokens
        self._confusions = confusions
        self._apostrophe = "’" if text.count("’") > text.count("'") else "'"
        self._characters = model.symbols.characters.replace("'", self._apostrophe)

    def findings(self, lattice: Lattice, chances: Array, unknown: Array) -> Findings:
        """`unknown` marks the tokens to report if nothing better is found for them."""
        states, as_typed = lattice.states, chances[lattice.typed][lattice.variables]
        offered = (as_typed < 1 - _LEAST_DOUBT) & (chances > _LEAST_ALTERNATIVE) & (states["first"] != JOINED)
        offered[lattice.typed] = False
        chosen = np.flatnonzero(offered)
        chosen = chosen[np.lexsort((-chances[chosen], lattice.variables[chosen]))]
        numbers = states["token"][chosen]
        ends = self._tokens["end"][numbers + (states["last"][chosen] == JOINED)]
        columns = self._tokens["start"][numbers], ends, self._tokens["opens_sentence"][numbers]
        rows = list(
            zip(*(each.tolist() for each in (*columns, states["cause"][chosen], states["script"][chosen])), strict=True)
        )
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
        confidences = _calibrated(
            chances[chosen[firsts]], states["cost"][chosen[firsts]], self._tokens[numbers[firsts]]
        )
        sure = (as_typed[chosen[firsts]] < _MOST_CHANCE_RIGHT) & (confidences > _LEAST_CONFIDENCE)

        findings, done = Findings(), 0
        groups = zip(
            firsts.tolist(), [*firsts[1:].tolist(), len(rows)], confidences.tolist(), sure.tolist(), strict=False
        )
        for first, last, confidence, applied in groups:
            start = rows[first][0]
            reading, end, used = self._reading(*rows[first])
            original = self._text[start:end]
            if start < done or reading == original:
                continue
            others = [self._reading(*row) for row in rows[first + 1 : last]]
            alternatives = tuple(
                each for each, its_end, _ in others if its_end == end and each not in (original, reading)
            )
            edit = Edit(start, end, original, reading, confidence, alternatives)
            (findings.edits if applied else findings.suggestions).append(edit)
            if applied and used:
                findings.confusions += Counter(used)
            done = end
        unknown[lattice.tokens[chances[lattice.typed] < 1 - _LEAST_DOUBT]] = False
        for start, end in zip(
            self._tokens["start"][unknown].tolist(), self._tokens["end"][unknown].tolist(), strict=True
        ):
            findings.unknown.append(Edit(start, end, self._text[start:end], self._text[start:end], 0.0))
        return findings

    def _reading(
        self, start: int, end: int, opens_sentence: bool, cause: int, script: int
    ) -> tuple[str, int, list[Pair]]:
        """A state's text, where what it replaces ends, and the confusions that it undoes."""
        typed = self._text[start:end]
        if cause == SLIP:
            word = mended(script, typed, self._characters, self._model.language, opens_sentence)
            if typed[0] + word[0] in ("IL", "JL") or (word[:2] in ("i'", "i’") and typed[0] != "i"):
                word = self._begun(word, typed, opens_sentence)
            return self._in_one_case(word), end, []
        if cause == HABIT:
            return self._cased_like(self._model.habits[script].replace("'", self._apostrophe), typed), end, []
        if cause == OWN_WORD:
            own = self._text[self._tokens["start"][script] : self._tokens["end"][script]]
            return (own if own[0].isupper() == typed[0].isupper() else self._cased_like(own.lower(), typed)), end, []
        return self._unconfused(start, end, opens_sentence, script)

    def _unconfused(self, start: int, end: int, opens_sentence: bool, script: int) -> tuple[str, int, list[Pair]]:
        word, used, done = "", [], start
        for kind, place, number in reversed(changes_in(script)):
            if kind in (INSERT, REMOVE):
                read, meant = self._text[start + place], self._characters[number] * (kind == INSERT)
            else:
                read, meant = self._confusions.pairs[number]
                used.append((read, meant))
            word += self._text[done : start + place] + meant.replace("'", self._apostrophe)
            done = start + place + len(read)
        word += self._text[done:end]
        typed = self._text[start:end]
        if word[0].lower() != typed[0].lower():
            word = self._begun(word, typed, opens_sentence)
        shouted = sum(map(str.isupper, typed)) > max(2, sum(map(str.islower, typed)))
        return word.upper() if shouted else word[0] + word[1:].lower(), max(end, done), used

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

    @staticmethod
    def _in_one_case(word: str) -> str:
        """Capitals stay inside a word only where a name could have them, as in McDonald or iPhone."""
        if word[1:].islower() or word.isupper() or " " in word or "'" in word:
            return word
        return word if re.fullmatch(r"\w[a-z]*(?:[A-Z][a-z]{2,})+", word) else word[0] + word[1:].lower()
