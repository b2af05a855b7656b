"""The words that a document has used, each counted by its chance of being right. Memory is bounded."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from minsum.arrays import Array
from minsum.text.guarding import FREE, TECHNICAL
from minsum.text.lexicon import NO_WORD
from minsum.text.states import OWN_WORD, STATE

_MOST_WORDS = 40_000
_MOST_TOKENS = 200_000  # Older counts fade, so that a stream can change its subject.
_REUSE = 0.4  # The share of words that a writer takes from those used before.
_SHORT_TEXT = 1500  # Tokens. In less, a repeat says less.
_SHORTEST_OWN, _FEWEST_USES, _MOST_OWN = 6, 2, 300
_SHORTEST_FOR_TWO = 8
_DEAR, _SLIP, _WELL_EXPLAINED = 17.0, 8.0, 4.0  # Nats.


class Vocabulary:
    def __init__(self) -> None:
        self._keys: Array = np.empty(0, np.int64)
        self._counts: Array = np.empty(0)
        self._total = 0.0

    def with_block(self, keys: Array, counts: Array) -> "Vocabulary":
        """`keys` are distinct."""
        joined, fading = Vocabulary(), min(1.0, _MOST_TOKENS / (self._total + 1))
        kept = (
            np.argpartition(-self._counts, _MOST_WORDS)[:_MOST_WORDS] if len(self._keys) > _MOST_WORDS else slice(None)
        )
        joined._keys, which = np.unique(np.concatenate([self._keys[kept], keys]), return_inverse=True)
        joined._counts = np.bincount(which, np.concatenate([fading * self._counts[kept], counts]))
        joined._total = fading * self._total + counts.sum()
        return joined

    def counts(self, keys: Array) -> Array:
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._counts[places], 0)

    def savings(self, counts: Array, costs: Array) -> Array:
        """How much less a word of this cost costs here, where it is used this often."""
        reused = _REUSE * np.maximum(counts, 0) / (self._total + _SHORT_TEXT)
        savings: Array = np.log1p(reused * np.exp(np.minimum(costs, 60)))
        return savings


def own_word_states(text: str, tokens: Array, scanned: bool) -> Array:
    """Readings of rare tokens as one slip in a word that only this text has, and has often. In a scan, as two."""
    explained = tokens["best"] + _WELL_EXPLAINED < tokens["cost"]  # As slips themselves.
    novel = np.flatnonzero(
        tokens["novel"]
        & (tokens["guard"] <= (TECHNICAL if scanned else FREE))
        & (tokens["end"] - tokens["start"] >= _SHORTEST_OWN - 1)
    )
    _, firsts, kinds, uses = np.unique(tokens["key"][novel], True, True, True)
    firsts = novel[firsts]
    lengths = tokens["end"][firsts] - tokens["start"][firsts]
    own = np.flatnonzero(
        (uses >= _FEWEST_USES) & (lengths >= _SHORTEST_OWN) & ~explained[firsts] & ~tokens["odd"][firsts]
    )
    own = own[np.argsort(-uses[own], kind="stable")[:_MOST_OWN]]
    rare = novel[(uses[kinds] == 1) & (tokens["word"][novel] == NO_WORD) & (tokens["best"][novel] > _DEAR)]
    if not len(own) or not len(rare):
        return np.empty(0, STATE)

    def spellings(numbers: Array) -> list[str]:
        return [
            text[start:end].lower()
            for start, end in zip(tokens["start"][numbers].tolist(), tokens["end"][numbers].tolist(), strict=True)
        ]

    typed, meant = spellings(rare), spellings(firsts[own])
    distances = process.cdist(typed, meant, scorer=OSA.distance, score_cutoff=1 + scanned, dtype=np.uint8)
    near = np.argwhere((distances == 1) | (scanned & (distances == 2) & (lengths[own] >= _SHORTEST_FOR_TWO)))
    inside = [(i, j) for i, j in near.tolist() if _differ_inside(typed[i], meant[j])]
    slips, words = np.array(inside, np.int64).reshape(-1, 2).T
    # An error can come twice, so a word that is seen only twice must also be the better spelt.
    trusted = (uses[own[words]] > _FEWEST_USES) | (tokens["cost"][firsts[own[words]]] < tokens["cost"][rare[slips]])
    slips, words = slips[trusted], words[trusted]
    states = np.zeros(len(slips), STATE)
    states["token"], states["script"] = rare[slips], firsts[own[words]]
    states["first"] = states["last"] = tokens["word"][firsts[own[words]]]
    states["cause"], states["changes"] = OWN_WORD, distances[slips, words]
    shares = _REUSE * uses[own[words]] / (len(tokens) + _SHORT_TEXT)
    states["cost"] = _SLIP * distances[slips, words] + tokens["surcharge"][rare[slips]] - np.log(shares)
    return states


def _differ_inside(typed: str, meant: str) -> bool:
    """Right words differ from each other by their endings and prefixes."""
    return typed[-2:] == meant[-2:] and (typed[0] == meant[0] or len(typed) == len(meant))
