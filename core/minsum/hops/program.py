"""Potentials laid out as arrays, so that a kernel can compute any of them, composites included.

A composite is a list of cases, and its min-marginals are the least of theirs. A potential written in
Python is reached through a callback, so it works wherever a built-in one does.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from minsum.arrays import Array
from minsum.hops.before_after import before_after_marginals
from minsum.hops.cardinality import cardinality_marginals
from minsum.hops.convex_set import convex_set_marginals
from minsum.hops.potential import Kind, Potential, checked_marginals
from minsum.hops.scratch import Scratch
from minsum.jit import inline, lean_kernel

_IGNORED, _MEMBER = 2, 3  # Roles of a variable in a case. 0 and 1 are the values of fixed ones.
_CASE = np.dtype([(name, np.int64) for name in ("kind", "first", "end", "places", "members")])
_CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)


class Program(NamedTuple):
    starts: Array  # Where each potential's cases begin.
    cases: Array  # `first` to `end` are its parameters. `places` is -1 if it takes every variable as it comes.
    parameters: Array
    places: Array  # For a case: the role of each variable, then the list of members.
    callback: int
    gathered: Array  # Room for one case: [incoming, marginals][member, state].
    outside: Array


class Assembler:
    """Builds a Program, and must outlive its use."""

    def __init__(self) -> None:
        self._starts, self._largest = [0], 0
        self._cases: list[tuple[int, ...]] = []
        self._parameters: list[Array] = [np.empty(0)]
        self._places: list[Array] = [np.empty(0, np.int64)]
        self._lengths = [0, 0]
        self.written_in_python: list[Potential] = []
        self._errors: list[BaseException] = []
        self._callback = _CALLBACK(_calling(self.written_in_python, self._errors))

    def add(self, potential: Potential, size: int) -> int:
        """Returns the potential's number."""
        cases = potential.cases(size)
        for part, members, fixed in cases:
            first, places = self._lengths[0], -1
            self._parameters.append(np.array([len(self.written_in_python)]) if not part.kind else part.parameters)
            self._lengths[0] += len(self._parameters[-1])
            if not part.kind:
                self.written_in_python.append(part)
            if part is not potential:
                roles = np.full(size, _IGNORED)
                roles[members], roles[list(fixed)] = _MEMBER, list(fixed.values())
                self._places += [roles, members]
                places, self._largest = self._lengths[1], max(self._largest, size)
                self._lengths[1] += size + len(members)
            self._cases.append((part.kind, first, self._lengths[0], places, len(members)))
        self._starts.append(len(self._cases))
        return len(self._starts) - 2

    def program(self) -> Program:
        return Program(
            np.array(self._starts),
            np.array(self._cases, _CASE),
            np.concatenate(self._parameters),
            np.concatenate(self._places),
            ctypes.cast(self._callback, ctypes.c_void_p).value or 0,
            np.empty((2, self._largest, 2)),
            np.empty((2, self._largest)),
        )

    def raise_errors(self) -> None:
        """An exception cannot pass through a kernel, so one from a potential waits here."""
        if self._errors:
            raise self._errors[0]


def _calling(potentials: list[Potential], errors: list[BaseException]) -> Callable[[int, int, int, int], None]:
    def call(number: int, size: int, *addresses: int) -> None:
        incoming, marginals = (
            np.asarray((ctypes.c_double * (2 * size)).from_address(address)).reshape(size, 2) for address in addresses
        )
        try:
            marginals[:] = 0 if errors else checked_marginals(potentials[number], incoming.copy())
        except BaseException as error:
            marginals[:] = 0
            errors.append(error)

    return call


def _call_address(_: Any, address: Any, number: Any, size: Any, incoming: Any, marginals: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 4)
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.none(*[types.int64] * 5), generate


_call_back: Callable[..., None] = intrinsic(_call_address)


@inline
def _plain_marginals(program: Program, case: Any, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    parameters = program.parameters[case.first : case.end]
    if case.kind == Kind.CARDINALITY:
        cardinality_marginals(parameters, incoming, marginals, scratch)
    elif case.kind == Kind.CONVEX_SET:
        convex_set_marginals(parameters[0], incoming, marginals, scratch)
    elif case.kind == Kind.BEFORE_AFTER:
        before_after_marginals(parameters[0], incoming, marginals, scratch)
    else:
        _call_back(program.callback, int(parameters[0]), len(incoming), incoming.ctypes.data, marginals.ctypes.data)


@inline
def _lower_by_case(program: Program, case: Any, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    """The case's own min-marginals, plus what the variables outside it cost."""
    count, places = len(incoming), program.places[case.places :]
    members = places[count : count + case.members]
    own_incoming, own = program.gathered[0, : case.members], program.gathered[1, : case.members]
    for at in range(case.members):
        own_incoming[at, 0], own_incoming[at, 1] = incoming[members[at], 0], incoming[members[at], 1]
    _plain_marginals(program, case, own_incoming, own, scratch)
    inside = min(own[0, 0] + own_incoming[0, 0], own[0, 1] + own_incoming[0, 1])

    costs, after, total = program.outside[0], program.outside[1], 0.0
    for i in range(count - 1, -1, -1):
        role = places[i]
        costs[i] = (
            0.0 if role == _MEMBER else min(incoming[i, 0], incoming[i, 1]) if role == _IGNORED else incoming[i, role]
        )
        after[i], total = total, total + costs[i]
    for state in range(2):
        before = inside
        for i in range(count):
            if places[i] == _IGNORED or places[i] == state:
                marginals[i, state] = min(marginals[i, state], before + after[i])
            before += costs[i]
        for at in range(case.members):
            marginals[members[at], state] = min(marginals[members[at], state], own[at, state] + total)


@lean_kernel
def program_marginals(program: Program, number: int, incoming: Array, marginals: Array, scratch: Scratch) -> None:
    first = program.starts[number]
    if program.cases[first].places < 0:
        _plain_marginals(program, program.cases[first], incoming, marginals, scratch)
        return
    for i in range(len(incoming)):
        marginals[i, 0] = marginals[i, 1] = np.inf
    for case in range(first, program.starts[number + 1]):
        _lower_by_case(program, program.cases[case], incoming, marginals, scratch)
