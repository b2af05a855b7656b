"""Weighs the readings by what the whole document shows: how noisy it is, and which words and spellings it uses."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.text.guarding import FIXED, FREE
from minsum.text.lattice import Lattice
from minsum.text.lexicon import AMERICAN, BRITISH, Lexicon
from minsum.text.noisiness import Noise, Tally
from minsum.text.states import AS_TYPED, OWN_WORD
from minsum.text.tokens import are_lone_marks
from minsum.text.vocabulary import Vocabulary

_USUAL_NOVELTY, _NOVELTY_PRIOR = 0.006, 2.0  # The share of right words with no capital that are in no dictionary.
_OTHER_SPELLING = 3.0  # Nats, at most.
_TEMPERATURE = 1.15  # Costs are surer of themselves than they should be.


class Weigher:
    """It takes a document's blocks in order, and remembers what they showed."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._vocabulary = Vocabulary()
        self._earlier = Tally()
        self._spellings = np.zeros(2)  # British and American words so far.

    def weigh(self, tokens: Array, lattice: Lattice, energies: Array) -> tuple[Array, Array]:
        """Each state's chance, and how often the document uses each token's word.

        `energies` are the lattice's min-marginals under its own costs.
        """
        counted = tokens["guard"] != FIXED
        barred = np.where(counted[lattice.states["token"]] | (lattice.states["cause"] == AS_TYPED), 0.0, np.inf)
        keys, kinds, repeats = np.unique(tokens["key"], return_inverse=True, return_counts=True)
        noise = Noise(tokens, counted, repeats[kinds], lattice, self._earlier)

        # Each estimate changes only single states' costs, so the chain need not be solved again in between.
        extra = barred + self._spelling_costs(tokens, lattice)
        surcharges = noise.settled(energies + extra, np.zeros(len(extra)))
        right = np.ones(len(tokens))
        right[lattice.tokens] = lattice.chances(energies + extra + surcharges)[lattice.typed]
        right[are_lone_marks(tokens)] = 0  # A mark is no word, however often it comes.
        self._vocabulary = self._vocabulary.with_block(keys, np.bincount(kinds, right))
        uses = self._vocabulary.counts(keys)[kinds]
        extra -= self._savings(tokens, lattice, uses - right, right)
        surcharges = noise.settled(energies + extra, surcharges)

        self._earlier = noise.tally.faded()
        return lattice.pooled(lattice.chances(lattice.marginals(extra + surcharges) / _TEMPERATURE)), uses

    def _savings(self, tokens: Array, lattice: Lattice, other_uses: Array, right: Array) -> Array:
        """Words that the document uses elsewhere are cheaper, and so are new words where it has many."""
        states, vocabulary = lattice.states, self._vocabulary
        savings = np.zeros(len(states))
        listed = np.flatnonzero(
            (states["first"] == states["last"]) & (states["first"] >= 0) & (states["cause"] != OWN_WORD)
        )
        words = states["first"][listed]
        savings[listed] = vocabulary.savings(vocabulary.counts(words), self._lexicon.words["cost"][words])

        plain = (tokens["guard"] == FREE) & ~tokens["capital"]
        novel = right[plain & tokens["novel"]].sum()
        usual = max(_USUAL_NOVELTY, math.exp(-self._lexicon.unknown[0]))  # A short list expects more.
        novelty = (_NOVELTY_PRIOR + novel) / (_NOVELTY_PRIOR + usual * np.count_nonzero(plain))
        for_novelty = max(0.0, math.log(novelty)) * (tokens["novel"] & ~tokens["odd"])[lattice.tokens]
        costs = tokens["cost"][lattice.tokens] - for_novelty
        savings[lattice.typed] = for_novelty + vocabulary.savings(other_uses[lattice.tokens], costs)
        return savings

    def _spelling_costs(self, tokens: Array, lattice: Lattice) -> Array:
        """A mend follows the spelling that the document mostly has."""
        marks, states = self._lexicon.usage["marks"], lattice.states
        used = marks[tokens["word"][tokens["word"] >= 0]]
        self._spellings += np.count_nonzero(used & BRITISH), np.count_nonzero(used & AMERICAN)
        british, american = self._spellings
        offered = marks[np.maximum(states["first"], 0)] & (AMERICAN if british > american else BRITISH)
        cost = min(_OTHER_SPELLING, 2 * abs(math.log((british + 1) / (american + 1))))
        return np.where((offered > 0) & (states["cause"] != AS_TYPED), cost, 0.0)
