"""Potentials made of others. Their messages come from the parts', with nothing new to derive."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_indices
from minsum.errors import InputError
from minsum.hops.potential import Case, Compiled, Potential
from minsum.hops.program import Assembler, program_marginals
from minsum.hops.scratch import Scratch


class _Composite(Compiled):
    def total_cost(self, assignments: Array, starts: Array) -> float:
        return sum((self._cost(each) for each in np.split(assignments, starts[1:-1])), 0.0)

    def _cost(self, assignment: Array) -> float:
        return next(
            float(part.cost(assignment[members]))
            for part, members, fixed in self.cases(len(assignment))
            if all(assignment[place] == value for place, value in fixed.items())
        )

    def _compute(self, incoming: Array, marginals: Array, scratch: Scratch) -> None:
        assembler = Assembler()
        number = assembler.add(self, len(incoming))
        program_marginals(assembler.program(), number, incoming, marginals, scratch)
        assembler.raise_errors()


def _placed(cases: list[Case], places: Array, fixed: dict[int, int]) -> list[Case]:
    """A part's cases, in terms of the variables of the whole."""
    return [
        Case(part, places[members], fixed | {int(places[place]): value for place, value in own.items()})
        for part, members, own in cases
    ]


class Switch(_Composite):
    """The first s variables choose which of 2**s `parts` applies to the rest.

    They spell the part's number in binary, the first being the highest bit.
    """

    def __init__(self, parts: Sequence[Potential]) -> None:
        self._parts, self._switches = tuple(parts), len(parts).bit_length() - 1
        if len(parts) < 2 or len(parts) != 1 << self._switches:
            raise InputError(f"A switch needs 2, 4, 8, ... parts, not {len(parts)}.")

    def require_size(self, size: int) -> None:
        if size <= self._switches:
            raise InputError(f"This switch needs more than {self._switches} variables, not {size}.")
        for part in self._parts:
            part.require_size(size - self._switches)

    def cases(self, size: int) -> list[Case]:
        rest, cases = np.arange(self._switches, size), []
        for number, part in enumerate(self._parts):
            setting = {place: number >> (self._switches - 1 - place) & 1 for place in range(self._switches)}
            cases += _placed(part.cases(len(rest)), rest, setting)
        return cases


class Subset(_Composite):
    """`part` applies to the variables at these `places`, in that order, and the others are free."""

    def __init__(self, part: Potential, places: ArrayLike) -> None:
        self._part, self._places = part, as_indices(places, "Places")
        places = self._places
        if places.ndim != 1 or not len(places) or places.min() < 0 or len(np.unique(places)) < len(places):
            raise InputError("A subset needs a list of different places, counted from 0.")
        part.require_size(len(places))

    def require_size(self, size: int) -> None:
        if size <= self._places.max():
            raise InputError(f"Place {self._places.max()} is not among {size} variables.")

    def cases(self, size: int) -> list[Case]:
        return _placed(self._part.cases(len(self._places)), self._places, {})
