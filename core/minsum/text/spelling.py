"""What a word that is in no list costs: a model of five letters in a row, smoothed by absolute discounting."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline
from minsum.text.alphabet import BREAK, SYMBOL_BITS
from minsum.text.table import look_up, table_of

_ORDER = 5
_DISCOUNT = 0.9
_UNSEEN_LETTER = 12.0
WORD_START = sum(BREAK << SYMBOL_BITS * place for place in range(_ORDER - 1))  # The history before a first letter.


def fit_spelling(symbols: Array, starts: Array) -> Array:
    """A table with the cost of each run of letters that was seen, and under −history the cost of falling back."""
    depth = np.arange(len(symbols)) - np.repeat(starts[:-1], np.diff(starts))
    runs, shorter, chances = np.zeros(len(symbols), np.int64), np.zeros(1, np.int64), np.exp([-_UNSEEN_LETTER])
    keys, costs = [], []
    for back in range(_ORDER):
        runs |= np.where(depth >= back, np.roll(symbols, back), BREAK).astype(np.int64) << SYMBOL_BITS * back
        seen, counts = np.unique(runs, return_counts=True)
        histories, history = np.unique(seen >> SYMBOL_BITS, return_inverse=True)
        kept = (counts > 1) | (back < 2)
        shares = kept * (counts - _DISCOUNT) / np.bincount(history, counts)[history]
        left = 1 - np.bincount(history, shares)
        chances = shares + left[history] * chances[np.searchsorted(shorter, seen & (1 << SYMBOL_BITS * back) - 1)]
        shorter, telling = seen, (left < 1) & (histories > 0)
        keys += [seen[kept], -histories[telling]]
        costs += [-np.log(chances[kept]), -np.log(left[telling])]
    return table_of(np.concatenate(keys), np.concatenate(costs))


@inline
def spell_on(table: Array, history: int, symbol: int) -> tuple[float, int]:
    """The cost of one more symbol, and the history after it."""
    run, cost = history << SYMBOL_BITS | symbol, 0.0
    for length in range(_ORDER, 0, -1):
        part = run & (1 << SYMBOL_BITS * length) - 1
        found = look_up(table, part, np.inf)
        if found < np.inf or length == 1:
            cost += min(found, _UNSEEN_LETTER)
            break
        cost += look_up(table, -(part >> SYMBOL_BITS), 0.0)
    return cost, run & (1 << SYMBOL_BITS * (_ORDER - 1)) - 1
