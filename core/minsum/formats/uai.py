"""Models in the format of the UAI inference competitions. A factor's cost is minus the log of its entry."""

import bz2
import gzip
import lzma
import math
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import reading
from minsum.inference.model import Model

MOST_BYTES = 1 << 30
_MOST_UNUSED_STATES = 1 << 20  # Of variables in no factor, which cost a file nothing to declare.
_COMMENT = re.compile(r"(?:#|%|//|^[ \t]*c\b).*", re.MULTILINE)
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


def read_uai(path: str | os.PathLike[str], evidence: str | os.PathLike[str] | bool = True) -> Model:
    """A MARKOV or BAYES file, perhaps compressed as .xz, .gz or .bz2. One named .LG holds natural logarithms.

    The observations in the `evidence` file become hard rules. By default that is the .evid file beside the model, if
    there is one; False reads none.
    """
    file = Path(path)
    plain = file.with_suffix("") if file.suffix.lower() in _OPENERS else file
    with _parsing(file, "a model") as text:
        kind, *rest = text.split(maxsplit=1) or [""]
        if kind.upper() not in ("MARKOV", "BAYES"):
            raise InputError("it does not start with MARKOV or BAYES")
        model = _model(_Numbers("".join(rest)), logarithms=plain.suffix.lower() == ".lg")
    observed = evidence_beside(file) if evidence is True else evidence
    if observed:
        try:
            with _parsing(Path(observed), "evidence") as text:
                _observe(model, _Numbers(text))
        except InputError as error:
            if evidence is not True:
                raise
            raise InputError(f"{error} To pass over it, use --no-evidence, or evidence=False in Python.") from error
    return model


def evidence_beside(path: Path) -> Path | None:
    """model.uai.evid or model.evid, perhaps compressed."""
    plain = path.with_suffix("") if path.suffix.lower() in _OPENERS else path
    names = (f"{stem}.evid{packing}" for stem in (plain.name, plain.stem, path.name) for packing in ("", *_OPENERS))
    return next((each for each in map(path.with_name, names) if each.is_file()), None)


@contextmanager
def _parsing(file: Path, what: str) -> Iterator[str]:
    """The file's text, less its comments."""
    with reading(file):
        try:
            with _OPENERS.get(file.suffix.lower(), open)(file, "rt", encoding="utf-8-sig") as stream:
                if file.stat().st_size > MOST_BYTES or len(text := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
                    raise InputError(f"it is over the limit of {MOST_BYTES >> 30} GB")
            yield _COMMENT.sub("", text) if any(mark in text for mark in "#%c/") else text
        except (InputError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"Could not read {what} from {file.name}: {str(error).rstrip('.')}.") from error


def _observe(model: Model, numbers: _Numbers) -> None:
    """A count and then that many pairs of a variable and its label. Older files start with a count of such samples."""
    values = numbers.whole(numbers.left, "the observations")
    if len(values) % 2 == 0 and values[:1] == [1]:
        values = values[1:]
    if values and len(values) != 1 + 2 * values[0]:
        raise InputError("it must hold one sample: a count, and then that many pairs of a variable and its label")
    for variable, label in zip(values[1::2], values[2::2], strict=True):
        if variable >= len(model) or label >= model.domains[variable]:
            raise InputError(f"the model has no variable {variable} with a label {label}")
        model.add_unary(variable, np.where(np.arange(model.domains[variable]) == label, 0.0, np.inf))


def _model(numbers: _Numbers, logarithms: bool) -> Model:
    domains = numbers.listed("the domain sizes")
    model, (count,) = Model(domains), numbers.whole(1, "the counts")
    scopes = [numbers.listed("the scopes") for _ in range(count)]
    used = {variable for scope in scopes for variable in scope}
    if sum(size for variable, size in enumerate(domains) if variable not in used) > _MOST_UNUSED_STATES:
        raise InputError(f"variables that are in no factor may have up to {_MOST_UNUSED_STATES:,} labels in all")
    if scopes and not domains:
        raise InputError("it has factors and no variables")
    smallest = min(range(len(domains)), key=domains.__getitem__, default=0)
    batches: dict[tuple[int, ...], list[tuple[list[int], Array]]] = defaultdict(list)
    for number, scope in enumerate(scopes):
        if max(scope, default=0) >= len(domains):
            raise InputError(f"factor {number} names a variable that does not exist")
        shape, (size,) = tuple(domains[variable] for variable in scope), numbers.whole(1, "the tables' sizes")
        if size != math.prod(shape):
            raise InputError(f"factor {number} has {size} entries, where its variables need {math.prod(shape)}")
        entries = numbers.take(size, f"factor {number}")
        free = [variable for variable in scope if domains[variable] > 1] or [
            smallest
        ]  # A constant goes on any variable.
        shape = tuple(domains[variable] for variable in free)
        batches[shape].append((free, np.resize(entries, shape) if size == 1 else entries.reshape(shape)))
    if numbers.left:
        raise InputError(f"{numbers.left} numbers are left over after the last factor")
    for batch in batches.values():
        entries = np.stack([table for _, table in batch])
        if not (entries.min() >= (-np.inf if logarithms else 0) and entries.max() < np.inf):
            raise InputError(
                "its entries must be finite" + " and not negative (logarithms go in a .LG file)" * (not logarithms)
            )
        with np.errstate(divide="ignore"):
            costs = np.negative(entries if logarithms else np.log(entries, out=entries), out=entries)
        model.add_table([scope for scope, _ in batch], costs, copy=False)
    return model
