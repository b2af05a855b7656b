"""A hash table from non-zero 64-bit keys to costs, as one array that can be saved."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel, signed

ENTRY = np.dtype([("key", "<i8"), ("cost", "<f4")])
SCRAMBLE = 0x1E3779B97F4A7C15


@inline
def _place(table: Array, key: int) -> int:
    """Where the key is, or else would go."""
    at = signed((index64(key * SCRAMBLE) >> index64(32)) * index64(len(table)) >> index64(32))
    while table[at].key != key and table[at].key != 0:
        at = at + 1 if at + 1 < len(table) else 0
    return at


@inline
def look_up(table: Array, key: int, missing: float) -> float:
    entry = table[_place(table, key)]
    return float(entry.cost) if entry.key else missing


@kernel
def _fill(table: Array, keys: Array, costs: Array) -> None:
    for at in range(len(keys)):
        entry = table[_place(table, keys[at])]
        entry.key, entry.cost = keys[at], costs[at]


def table_of(keys: Array, costs: Array) -> Array:
    table = np.zeros(2 * len(keys) + 1, ENTRY)
    _fill(table, keys.astype(np.int64), costs.astype(np.float32))
    return table
