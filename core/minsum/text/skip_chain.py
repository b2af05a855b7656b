"""The `skip-chain` decoder: the paper's section 4.3, with a variable for each character."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.exact.skip_chain import SkipChain
from minsum.inference.solve import solve
from minsum.stages import stage
from minsum.text import USUAL_NOISE
from minsum.text.alphabet import BREAK, FIRST_LETTER, RARE, SPACE, second_of, symbol_of
from minsum.text.block import Block
from minsum.text.cutting import passages
from minsum.text.foreign import other_languages
from minsum.text.guarding import FREE, Guard
from minsum.text.model import TextModel
from minsum.text.result import Edit, Findings
from minsum.text.scripts import capital

_CAUTION = 1.7  # Nats. A model this small is surprised by much that is right.
_TRUST = 0.88  # About how often it is right where it has no doubt of its own.
_LEAST_CONFIDENCE = 0.25  # To apply a change.
_ONLY_SUGGESTED = "zh", "ja"  # Their bundled models damage about as much as they mend.
_MOST_KNOWN_LINES = 4096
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
        free &= (Guard(self._language.own_words)(line) if guarded is None else guarded) == FREE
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
            confidence = _TRUST * float(chances[labels[place]])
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
def _known_lines(model: TextModel, noise: float, method: str) -> dict[tuple[str, bytes], list[Edit]]:
    """While someone types, all chains but one are as they were."""
    return {}


def forget_chains() -> None:
    _known_lines.cache_clear()


class ChainDecoder:
    """For one document. `read` may run on any thread and ahead, while `decide` takes the blocks in order."""

    def __init__(self, model: TextModel, noise: float, method: str, cancel: Cancel | None) -> None:
        self._model = model
        self._noise = noise
        self._method = method
        self._cancel = cancel

    @stage("chains")
    def read(self, block: Block) -> tuple[str, list[Edit]]:
        edits = list[Edit]()
        for start, end in passages(block.text):
            edits += (each.shifted(start) for each in self._solved(block.text[start:end], block.guards[start:end]))
        return block.text, edits

    def decide(self, read: tuple[str, list[Edit]]) -> Findings:
        text, edits = read
        places = [edit.start for edit in edits]
        spans, hint = other_languages(text, places, [edit.confidence for edit in edits], self._model)
        foreign = {at for start, end in spans for at in range(bisect_left(places, start), bisect_left(places, end))}
        findings, model = Findings(hint=hint), self._model
        trusted = model.has_words or model.language not in _ONLY_SUGGESTED
        for at, edit in enumerate(edits):
            if at not in foreign:
                (findings.edits if trusted and edit.confidence > _LEAST_CONFIDENCE else findings.suggestions).append(
                    edit
                )
        return findings

    def _solved(self, line: str, guards: Array) -> list[Edit]:
        known, key = _known_lines(self._model, self._noise, self._method), (line, guards.tobytes())
        edits = known.get(key)
        if edits is None:
            problem = SkipChainProblem(line, self._model, self._noise, guards)
            edits = problem.edits(solve(problem.model, self._method, loop="exact", cancel=self._cancel).labels)
            if len(known) >= _MOST_KNOWN_LINES:
                known.clear()
            known[key] = edits
        return edits
