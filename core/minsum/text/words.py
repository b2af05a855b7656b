"""The `words` decoder. It finds each token's readings, and weighs them by their neighbours and the document."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.stages import stage
from minsum.text import USUAL_NOISE
from minsum.text.alphabet import APOSTROPHE, SPACE, code_points
from minsum.text.block import Block
from minsum.text.candidates import typing_states
from minsum.text.confusions import Confusions, Pair
from minsum.text.deciding import findings_of
from minsum.text.foreign import other_languages
from minsum.text.guarding import FIXED, FREE, MARKUP
from minsum.text.lattice import Lattice
from minsum.text.learning import learn
from minsum.text.lexicon import LEAST_UNKNOWN_SHARE, NO_WORD
from minsum.text.model import TextModel
from minsum.text.respelling import respeller_for
from minsum.text.result import Findings
from minsum.text.tokens import TOKEN, find_tokens
from minsum.text.vocabulary import own_word_states
from minsum.text.weighing import Weigher

_CAUTION, _MOST_CAUTION = 4.0, 2.5
_OTHER_APOSTROPHES = code_points("´‘`ʼ′")  # noqa: RUF001
_MANY_SUSPECTS, _FEW_SUSPECTS = 4000, 150  # To learn from in one block.
_MOST_CONFUSIONS = 96
_FORGOTTEN = 10.0  # Nats. A confusion grows dearer with each block that does not show it.


@dataclass(frozen=True)
class Read:
    """A block with its tokens, and those of their readings that do not depend on the rest of the text."""

    block: Block
    codes: Array
    points: Array
    tokens: Array
    states: Array


class WordDecoder:
    """For one document. `read` may run on any thread and ahead, while `decide` takes the blocks in order."""

    def __init__(self, model: TextModel, noise: float, cancel: Cancel | None) -> None:
        self._model = model
        self._cancel = cancel
        # The more words a list lacks, the more of what looks wrong is right.
        caution = min(_MOST_CAUTION, -_CAUTION * float(model.lexicon.unknown[0] + math.log(LEAST_UNKNOWN_SHARE)))
        self._surcharge = math.log(USUAL_NOISE / noise) + caution
        self._weigher = Weigher(model.lexicon)
        self._learnt: dict[Pair, float] = {}
        self._suspects = _MANY_SUSPECTS

    @stage("readings")
    def read(self, block: Block) -> Read:
        codes, points = self._model.symbols.encode(block.text), code_points(block.text)
        for mark in _OTHER_APOSTROPHES:
            if chr(mark) in block.text:
                codes[points == mark] = APOSTROPHE
        codes[block.guards == MARKUP] = SPACE
        tokens, usual_symbols = np.empty(len(codes), TOKEN), int(self._model.lexicon.usual_symbols[0])
        count = find_tokens(codes, points, block.guards, block.seams, usual_symbols, self._surcharge, tokens)
        tokens = tokens[:count]
        return Read(block, codes, points, tokens, typing_states(self._model, codes, tokens, self._cancel))

    @stage("chain")
    def decide(self, read: Read) -> Findings:
        model, text, tokens = self._model, read.block.text, read.tokens
        if not model.has_words:
            return Findings(
                hint=f"There is no list of {model.name} words. Use the skip-chain decoder, or train a model."
            )
        if not len(tokens):
            return Findings()
        confusions = self._confusions(read)
        candidates = [
            read.states,
            confusions.states(model.lexicon, read.codes, read.points, tokens),
            own_word_states(text, tokens, confusions.scanned),
        ]
        lattice = Lattice(model.lexicon, tokens, candidates)
        energies = lattice.marginals(0.0)
        hint = self._fix_other_languages(text, tokens, lattice, lattice.chances(energies))
        chances, uses = self._weigher.weigh(tokens, lattice, energies)
        unknown = (tokens["word"] == NO_WORD) & (tokens["guard"] == FREE) & ~tokens["capital"] & (uses < 1.5)
        unknown &= tokens["seam"] == 0  # It may be two words and their hyphen.
        respeller = respeller_for(model, confusions, "’" if text.count("’") > text.count("'") else "'")
        findings = findings_of(text, tokens, lattice, chances, unknown, respeller)
        findings.hint = hint
        return findings

    @stage("learning")
    def _confusions(self, read: Read) -> Confusions:
        # After the first block of a long text, a sample will do, unless it shows what only a scanner does.
        found = learn(self._model, read.block.text, read.codes, read.points, read.tokens, self._suspects)
        older = {pair: cost + math.log(2) for pair, cost in self._learnt.items() if pair not in found}
        cheapest = sorted((older | found).items(), key=lambda each: each[1])[:_MOST_CONFUSIONS]
        # Rounded, so that one more keystroke seldom changes them, and what was built on them can be used again.
        self._learnt = {pair: round(2 * cost) / 2 for pair, cost in cheapest if cost < _FORGOTTEN}
        confusions = _confusions_of(self._model, tuple(sorted(self._learnt.items())))
        self._suspects = _MANY_SUSPECTS if confusions.scanned else _FEW_SUSPECTS
        return confusions

    def _fix_other_languages(self, text: str, tokens: Array, lattice: Lattice, chances: Array) -> str:
        best = np.maximum.reduceat(chances, lattice.typed) if len(chances) else chances
        changing = chances[lattice.typed] < best
        starts = tokens["start"]
        spans, hint = other_languages(
            text, starts[lattice.tokens[changing]].tolist(), best[changing].tolist(), self._model
        )
        for first, end in np.searchsorted(starts, spans).tolist():
            tokens["guard"][first:end] = FIXED
        return hint


@lru_cache(2)
def _confusions_of(model: TextModel, learnt: tuple[tuple[Pair, float], ...]) -> Confusions:
    return Confusions(model.symbols, model.language, dict(learnt))
