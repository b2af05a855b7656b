"""The skip chain's prior: the chance of a character given the two before it.

The paper multiplies joint frequencies, which counts each character's own frequency several times over and rewrites
clean text. Here P(c | a, b) = P(c | b) · factor(a, c) / Z(a, b), with the factors fitted by iterative scaling. Z is a
function of two neighbours, so it folds into their table, and the graph stays the paper's.
"""

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.skip_chain import Links
from minsum.text.alphabet import Alphabet, code_points
from minsum.text.tally import PairTally

_ROUNDS = 3
_DISCOUNT = np.float32(0.8)
_UNSEEN = np.float32(0.3)  # Sightings granted to every symbol.
_SKIP_PRIOR = np.float32(2)  # Sightings granted to every pair at one remove, which pull its factor towards one.


class CharacterCounts:
    """How often each character follows another at once, and at one remove."""

    def __init__(self) -> None:
        self._near, self._skip = PairTally(), PairTally()

    def add(self, lines: str) -> None:
        points = code_points("\n\n" + lines.replace("\n", "\n\n"))
        self._near.add(points[:-1], points[1:])
        self._skip.add(points[:-2], points[2:])

    def singles(self) -> dict[str, float]:
        first, _, counts = self._near.totals()
        totals = np.bincount(first, counts)
        return {chr(point): totals[point] for point in np.flatnonzero(totals).tolist()}

    def fit(self, alphabet: Alphabet) -> Links:
        near, skip = (_by_symbol(alphabet, *tally.totals()) for tally in (self._near, self._skip))
        backed_off = np.minimum(near, 1).sum(axis=0) + _UNSEEN  # Kneser and Ney's: after how many others it was seen.
        kept, totals = np.maximum(near - _DISCOUNT, 0), near.sum(axis=1, keepdims=True) + 1
        chances = (kept + (totals - kept.sum(axis=1, keepdims=True)) * (backed_off / backed_off.sum())) / totals
        factors = np.ones_like(chances)
        for _ in range(_ROUNDS):
            expected = (near / (factors @ chances.T)) @ chances
            factors = (skip + _SKIP_PRIOR) / (expected + _SKIP_PRIOR)
        return Links(np.log(factors @ chances.T) - np.log(chances), -np.log(factors))


def _by_symbol(alphabet: Alphabet, first: Array, second: Array, counts: Array) -> Array:
    table = np.zeros((len(alphabet), len(alphabet)), np.float32)
    np.add.at(table, (alphabet.symbols_at(first), alphabet.symbols_at(second)), counts.astype(np.float32))
    return table
