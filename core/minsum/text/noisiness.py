"""How noisy a text is at each token, and in what way, by what the tokens round it seem to need.

A sentence's rate is drawn towards its passage's, that towards the document's, and that towards a usual one. Each step
is a gamma-Poisson estimate. A token never counts towards its own rate, so one odd word in clean text stays in doubt.
"""

from dataclasses import dataclass, field

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.text.lattice import Lattice
from minsum.text.scripts import SLIP_KINDS, slips_by_kind
from minsum.text.states import HABIT, LEARNT, LOOKALIKE, OWN_WORD, SLIP

_ASSUMED = 0.07  # The share of wrong tokens at which the costs hold as they are.
_USUAL_SLIPS, _USUAL_LOOKALIKES = 0.04, 0.008  # The shares to expect of an unseen text.
_USUAL_KINDS = np.array([0.44, 0.17, 0.14, 0.14, 0.08, 0.03])  # See `slips_by_kind`.
# The weight of each prior, in errors.
_DOCUMENT_PRIOR, _PASSAGE_PRIOR, _SENTENCE_PRIOR = 0.33, 2.0, 2.0
_KINDS_PRIOR = 10.0
# How much more than other slips these depend on the noise. Careful typists misspell too, but a word that is in the
# dictionary is taken as a slip only among others.
_HABIT_DEPENDENCE, _KNOWN_WORD_DEPENDENCE = 0.3, 1.8
_KIND_DEPENDENCE = np.array([1.15, 1, 1, 1, 1.8, 1.3])  # Hardly anyone types a letter for a space.
_PASSAGE = 100  # Tokens on each side.
_MEMORY = 2000  # Tokens of earlier blocks that still count.
_SHORT = 3  # Letters. Slips in words this short do repeat.
# A slip is weak evidence of noise if it beats the token as typed by under the first of these, in nats. It is strong
# evidence if it does so by their sum.
_NOT_GARBLED, _GARBLED = 3.0, 5.0
_WEAK_EVIDENCE, _STRONG_EVIDENCE = 0.5, 1.2
_ROUNDS = 2


@dataclass(frozen=True)
class Tally:
    """What some text was found to hold."""

    tokens: float = 0.0
    slips: float = 0.0
    lookalikes: float = 0.0
    kinds: Array = field(default_factory=lambda: np.zeros(SLIP_KINDS))

    def faded(self) -> "Tally":
        share = min(1.0, _MEMORY / max(self.tokens, 1))
        return Tally(share * self.tokens, share * self.slips, share * self.lookalikes, share * self.kinds)


class Noise:
    """What each state costs beyond the usual, in a text as noisy as this one is there."""

    def __init__(self, tokens: Array, counted: Array, repeats: Array, lattice: Lattice, earlier: Tally) -> None:
        """Only the `counted` tokens could have been found wrong. `repeats` is how often the block has each one."""
        self.tally = earlier  # With this block, once it is settled.
        self._earlier = earlier
        self._lattice = lattice
        self._sentences = np.ascontiguousarray(tokens["sentence"])
        self._counted = counted
        causes, changes = lattice.states["cause"], lattice.states["changes"]
        self._slips = ((causes == SLIP) | (causes == OWN_WORD)) * changes + _HABIT_DEPENDENCE * (causes == HABIT)
        # One odd word that comes a hundred times is not a hundred errors.
        unusual = tokens["novel"] & (tokens["end"] - tokens["start"] > _SHORT)
        weights = np.where(unusual, 1 / np.sqrt(repeats), 1)
        # Rare words that are one slip from common ones come together in jargon. Only garble shows noise.
        garbled = np.clip((tokens["cost"] - tokens["best"] - _NOT_GARBLED) / _GARBLED, 0, 1)
        numbers = lattice.states["token"]
        self._weights = weights[numbers]
        evidence = _WEAK_EVIDENCE + (_STRONG_EVIDENCE - _WEAK_EVIDENCE) * garbled[numbers]
        self._evidence = np.where(causes == SLIP, evidence, self._slips > 0)
        self._kinds = slips_by_kind(lattice.states["script"] * (causes == SLIP))
        self._slips += (_KIND_DEPENDENCE - 1) @ self._kinds
        known = ~tokens["novel"][numbers]
        self._slips += (_KNOWN_WORD_DEPENDENCE - 1) * (known & (self._slips > 0))
        self._lookalikes = (causes == LOOKALIKE) * changes
        # A learnt confusion has its own rate, and shows that others are likely.
        self._confused = (causes == LOOKALIKE) | (causes == LEARNT)

    def settled(self, energies: Array, surcharges: Array) -> Array:
        """Expectation-maximisation, starting from these surcharges."""
        earlier = self._earlier
        for _ in range(_ROUNDS):
            chances = self._lattice.chances(energies + surcharges) * self._weights
            slipped, confused = chances * self._evidence, chances * self._confused
            kinds = earlier.kinds + self._kinds @ chances
            surcharges = self._slips * self._rarity(slipped, _USUAL_SLIPS, earlier.slips)
            surcharges += self._lookalikes * self._rarity(confused, _USUAL_LOOKALIKES, earlier.lookalikes)
            surcharges += _kind_costs(self._lattice.starts, self._kinds, chances, kinds, _KINDS_PRIOR * _USUAL_KINDS)
        tokens = earlier.tokens + np.count_nonzero(self._counted)
        self.tally = Tally(tokens, earlier.slips + slipped.sum(), earlier.lookalikes + confused.sum(), kinds)
        return surcharges

    def _rarity(self, chances: Array, usual: float, earlier_errors: float) -> Array:
        """For each state, by how many nats errors are rarer there than the costs assume."""
        lattice = self._lattice
        wrong = np.add.reduceat(chances, lattice.typed)
        earlier = float(earlier_errors), float(self._earlier.tokens)
        rates = _local_rates(self._sentences, self._counted, lattice.tokens, wrong, usual, earlier)
        rarities: Array = np.log(_ASSUMED / rates)[lattice.variables]
        return rarities


@kernel
def _kind_costs(starts: Array, kinds: Array, chances: Array, totals: Array, prior: Array) -> Array:
    """By how much each state's kinds of slip are rarer than usual among those of the other tokens."""
    costs, others = np.zeros(len(chances)), np.empty(len(totals))
    prior_total = prior.sum()
    for variable in range(len(starts) - 1):
        own = range(starts[variable] + 1, starts[variable + 1])
        total = prior_total
        for kind in range(len(totals)):
            others[kind] = totals[kind]
            for state in own:
                others[kind] -= kinds[kind, state] * chances[state]
            total += others[kind]
        for state in own:
            for kind in range(len(totals)):
                if kinds[kind, state]:
                    ratio = (prior[kind] + others[kind]) / total * prior_total / prior[kind]
                    costs[state] -= kinds[kind, state] * np.log(ratio)
    return costs


@inline
def _drawn_towards(prior_rate: float, weight: float, errors: float, tokens: float) -> float:
    return (weight + max(errors, 0.0)) / (weight / prior_rate + tokens)


@kernel
def _local_rates(
    sentences: Array, counted: Array, places: Array, wrong: Array, usual: float, earlier: tuple[float, float]
) -> Array:
    """The share of wrong tokens to expect at each of the `places`, whose chances of being wrong are given.

    `sentences` and `counted` are for all tokens. `earlier` holds the errors and the tokens of the text before.
    """
    errors, tokens = np.zeros(len(sentences) + 1), np.zeros(len(sentences) + 1)  # Running totals.
    for at in range(len(places)):
        errors[places[at] + 1] = wrong[at]
    for at in range(len(sentences)):
        errors[at + 1] += errors[at]
        tokens[at + 1] = tokens[at] + counted[at]
    rates = np.empty(len(places))
    first = end = 0
    for at, place in enumerate(places):
        own = wrong[at]
        rate = _drawn_towards(usual, _DOCUMENT_PRIOR, earlier[0] + errors[-1] - own, earlier[1] + tokens[-1])
        low, high = max(place - _PASSAGE, 0), min(place + _PASSAGE, len(sentences))
        if high - low < len(sentences) or earlier[1]:
            rate = _drawn_towards(rate, _PASSAGE_PRIOR, errors[high] - errors[low] - own, tokens[high] - tokens[low])
        while sentences[first] < sentences[place]:
            first += 1
        while end < len(sentences) and sentences[end] <= sentences[place]:
            end += 1
        if end - first < high - low:
            rate = _drawn_towards(rate, _SENTENCE_PRIOR, errors[end] - errors[first] - own, tokens[end] - tokens[first])
        rates[at] = rate
    return rates
