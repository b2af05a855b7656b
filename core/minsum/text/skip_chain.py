"""The `skip-chain` decoder: the paper's section 4.3, with a variable for each character."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.exact.skip_chain import SkipChain
from minsum.inference.solve import solve
from minsum.text import USUAL_NOISE
from minsum.text.alphabet import BREAK, FIRST_LETTER, RARE, SPACE, second_of, symbol_of
from minsum.text.blocks import passages
from minsum.text.guarding import Guard
from minsum.text.model import TextModel
from minsum.text.result import Edit
from minsum.text.scripts import capital

_CAUTION = 1.7  # Nats. A model this small is surprised by much that is right.
_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.005


class SkipChainProblem:
    """One line as a `model`. A letter may become any other letter or a space, and everything else stays."""

    def __init__(
        self, line: str, language: str | TextModel = "en", noise: float = USUAL_NOISE, guarded: Array | None = None
    ) -> None:
        if not line:
            raise InputError("A skip chain needs at least one character.")
        self._line, self._language = line, TextModel.of(language)
        alphabet, links = self._language.symbols, self._language.links
        codes = alphabet.encode(line)
        self._typed = symbol_of(codes)
        free = (self._typed >= RARE) & (second_of(codes) == 0)
        free &= ~(Guard(self._language.own_words)(line) if guarded is None else guarded)
        # The paper gives every other character the chance p. They must share it.
        replaced = np.full(len(alphabet), np.inf, np.float32)
        replaced[FIRST_LETTER:] = replaced[SPACE] = math.log(len(alphabet.letters) * (1 - noise) / noise) + _CAUTION
        unary = np.where(free[:, None], replaced, np.float32(np.inf))
        unary[np.arange(len(line)), self._typed] = 0
        unary[0] += links.near[BREAK]
        unary[:2] += links.skip[BREAK]
        self.model = SkipChain(unary, links, self._typed)

    def edits(self, labels: Array) -> list[Edit]:
        """Confidences weigh the other characters that could stand in each place, with its neighbours as labelled."""
        edits = []
        for place in np.flatnonzero(labels != self._typed).tolist():
            costs = self.model.costs_at(place, labels)
            chances = np.exp(costs.min() - costs, dtype=np.float64)
            chances /= chances.sum()
            confidence = float(chances[labels[place]])
            chances[[labels[place], self._typed[place]]] = 0
            others = [each for each in np.argsort(-chances)[:_ALTERNATIVES] if chances[each] > _LEAST_ALTERNATIVE]
            best, *alternatives = (self._written(symbol, place) for symbol in (labels[place], *others))
            edits.append(Edit(place, place + 1, self._line[place], best, confidence, tuple(alternatives)))
        return edits

    def _written(self, symbol: int, place: int) -> str:
        model = self._language
        if model.variants and symbol != SPACE:
            forms = (model.variants, model.alphabet)
            traditional, simplified = (sum(map(letters.__contains__, self._line)) for letters in forms)
            return forms[traditional <= simplified][symbol - FIRST_LETTER]
        letter = model.symbols.characters[symbol]
        return capital(letter, model.language) if self._line[place].isupper() else letter


@lru_cache(1)
def _solver(model: TextModel, noise: float, method: str) -> Callable[[str, bytes], list[Edit]]:
    @lru_cache(4096)  # While someone types, all chains but one are as they were.
    def solved(line: str, guarded: bytes) -> list[Edit]:
        problem = SkipChainProblem(line, model, noise, np.frombuffer(guarded, np.bool_))
        return problem.edits(solve(problem.model, method, loop="exact").labels)

    return solved


def forget_chains() -> None:
    _solver.cache_clear()


def character_edits(
    text: str, guarded: Array, model: TextModel, noise: float, method: str, cancel: Cancel | None
) -> list[Edit]:
    edits, solved = list[Edit](), _solver(model, noise, method)
    for start, end in passages(text):
        if cancel:
            cancel.check()
        edits += (each.shifted(start) for each in solved(text[start:end], guarded[start:end].tobytes()))
    return edits
