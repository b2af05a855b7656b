"""Models in the format of the UAI inference competitions. A factor's cost is minus the log of its entry."""

import bz2
import gzip
import lzma
import math
import os
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import reading
from minsum.inference.model import Model

MOST_BYTES = 1 << 30
_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


class _Numbers:
    def __init__(self, text: str) -> None:
        try:
            self._values, self._at = np.fromstring(text, sep=" "), 0
        except ValueError as error:
            raise InputError("it holds something other than numbers") from error

    def take(self, count: int, what: str) -> Array:
        if self._at + count > len(self._values):
            raise InputError(f"it ends in the middle of {what}")
        self._at += count
        return self._values[self._at - count : self._at]

    def whole(self, count: int, what: str) -> list[int]:
        values = self.take(count, what).tolist()
        if not all(0 <= value < 2**31 and value.is_integer() for value in values):
            raise InputError(f"{what} must be whole numbers")
        return list(map(int, values))

    def listed(self, what: str) -> list[int]:
        return self.whole(self.whole(1, what)[0], what)

    @property
    def left(self) -> int:
        return len(self._values) - self._at


def read_uai(path: str | os.PathLike[str]) -> Model:
    """A MARKOV or BAYES file, perhaps compressed as .xz, .gz or .bz2."""
    file = Path(path)
    with reading(file):
        try:
            with _OPENERS.get(file.suffix.lower(), open)(file, "rt", encoding="utf-8-sig") as stream:
                if file.stat().st_size > MOST_BYTES or len(text := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
                    raise InputError(f"it is over the limit of {MOST_BYTES >> 30} GB")
            kind, *rest = text.split(maxsplit=1) or [""]
            if kind.upper() not in ("MARKOV", "BAYES"):
                raise InputError("it does not start with MARKOV or BAYES")
            return _model(_Numbers("".join(rest)))
        except (InputError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"Could not read a model from {file.name}: {str(error).rstrip('.')}.") from error


def _model(numbers: _Numbers) -> Model:
    domains = numbers.listed("the domain sizes")
    model, (count,) = Model(domains), numbers.whole(1, "the counts")
    scopes = [numbers.listed("the scopes") for _ in range(count)]
    batches: dict[tuple[int, ...], list[tuple[list[int], Array]]] = defaultdict(list)
    for number, scope in enumerate(scopes):
        if max(scope, default=0) >= len(domains):
            raise InputError(f"factor {number} names a variable that does not exist")
        shape, (size,) = tuple(domains[variable] for variable in scope), numbers.whole(1, "the tables' sizes")
        if size != math.prod(shape):
            raise InputError(f"factor {number} has {size} entries, where its variables need {math.prod(shape)}")
        entries = numbers.take(size, f"factor {number}")
        free = [variable for variable in scope if domains[variable] > 1] or [0]  # A constant goes on any variable.
        shape = tuple(domains[variable] for variable in free)
        batches[shape].append((free, np.resize(entries, shape) if size == 1 else entries.reshape(shape)))
    if numbers.left:
        raise InputError(f"{numbers.left} numbers are left over after the last factor")
    for batch in batches.values():
        entries = np.stack([table for _, table in batch])
        if not (entries.min() >= 0 and entries.max() < np.inf):
            raise InputError("its entries must be finite and not negative")
        with np.errstate(divide="ignore"):
            model.add_table([scope for scope, _ in batch], np.negative(np.log(entries, out=entries), out=entries))
    return model
