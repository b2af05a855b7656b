"""Counts pairs of numbers that arrive in batches, in memory that grows only with the number of distinct pairs."""

import numpy as np

from minsum.arrays import Array


class PairTally:
    def __init__(self) -> None:
        self._batches = [(np.empty(0, np.int64), np.empty(0, np.int64))]

    def add(self, first: Array, second: Array) -> None:
        self._batches.append(np.unique(first.astype(np.int64) << 32 | second, return_counts=True))
        if sum(len(keys) for keys, _ in self._batches) > 2 * len(self._batches[0][0]):
            self._merge()

    def totals(self) -> tuple[Array, Array, Array]:
        """The first number, the second and the count of each distinct pair."""
        self._merge()
        keys, counts = self._batches[0]
        return keys >> 32, keys & 0xFFFFFFFF, counts

    def _merge(self) -> None:
        if len(self._batches) > 1:
            keys, counts = map(np.concatenate, zip(*self._batches, strict=True))
            distinct, which = np.unique(keys, return_inverse=True)
            self._batches = [(distinct, np.bincount(which, counts).astype(np.int64))]
