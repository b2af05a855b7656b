"""Checks a product's input, and brings it into a form that the kernels take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minsum.arrays import Array, kernel_form, require_costs
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.jit import inline, kernel
from minsum.parallel import run
from minsum.tickets import tasks

MOST_ENTRIES = 1 << 30
_EXTREME, _NEGATIVE_ZERO = 1, 1 << 32  # Apart, so that the threads' findings can be added up.
_SURVEY_BLOCK = 1 << 15
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


@dataclass(slots=True)
class Product:
    """One product to compute, or a stack of them. Arrays are C-contiguous, and float32, float64 or int64 alike."""

    a: Array
    b: Array
    c: Array
    argmin: Array | None
    findings: int | None  # Of the survey; None if it has been put off.
    cancel: Cancel | None
    notes: Array | None = None  # For tracing; see `note`.

    @property
    def shiftable(self) -> bool:
        """Whether the type has an infinity, and differences of entries cannot overflow."""
        return self.c.dtype.kind == "f" and not self.survey() % _NEGATIVE_ZERO

    def survey(self) -> int:
        if self.findings is None:
            seconds = 3e-11 * (self.a.nbytes + self.b.nbytes)
            self.findings = run(_survey, self.a.ravel(), self.b.ravel(), seconds=seconds, cancel=self.cancel)
        return self.findings

    @property
    def sums(self) -> int:
        return self.c.size * int(self.a.shape[-1])

    @property
    def top(self) -> Any:
        """A value that no sum exceeds."""
        return self.c.dtype.type(np.inf if self.c.dtype.kind == "f" else np.iinfo(np.int64).max)


@inline
def note(notes: Array | None, i: int, j: int, k: int, count: int) -> None:
    """Record that A[i, j] was added to `count` entries of B from [j, k] on. With no `notes`, it compiles away."""
    if notes is not None and notes[0, 0] + 1 < len(notes):
        notes[0, 0] += 1
        notes[notes[0, 0], 0], notes[notes[0, 0], 1], notes[notes[0, 0], 2], notes[notes[0, 0], 3] = i, j, k, count


def prepare(a: Array, b: Array, want_argmin: bool, check: bool, cancel: Cancel | None) -> tuple[Product, np.dtype[Any]]:
    """The product to compute, and the type in which the caller expects it."""
    shape = _product_shape(a.shape, b.shape)
    if max(a.size, b.size, math.prod(shape)) > MOST_ENTRIES:
        raise InputError(f"A, B and their product may each have up to {MOST_ENTRIES:,} entries.")

    result_type = np.promote_types(a.dtype, b.dtype)
    if a.dtype.kind == "f" or b.dtype.kind == "f":
        result_type = working_type = _FLOAT32 if result_type.itemsize <= 4 else _FLOAT64
    else:
        result_type = result_type if result_type.kind in "iu" else np.dtype(np.int64)
        working_type = _exact_type(a, b, result_type)
    a, b = kernel_form(a, working_type), kernel_form(b, working_type)

    argmin = None
    if want_argmin:
        argmin = recycled(shape, np.int32)
        argmin.fill(0)
    product = Product(a, b, np.empty(shape, working_type), argmin, None, cancel)
    if check and working_type.kind == "f" and product.survey():
        if not product.shiftable:
            _require_no_negative_overflow(a, b)
        if product.survey() >= _NEGATIVE_ZERO:
            product.b = b + 0.0  # -0.0 ties with 0.0, and each method would keep whichever it met first.
    return product, result_type


def _product_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    if len(a) < 2 or len(b) < 2 or a[-1] != b[-2]:
        raise InputError(f"A and B must have shapes (..., m, n) and (..., n, p), not {a} and {b}.")
    if not a[-1]:
        raise InputError("A has no columns, so there is nothing to take the minimum of.")
    try:
        stack = a[:-2] if a[:-2] == b[:-2] else np.broadcast_shapes(a[:-2], b[:-2])
    except ValueError as error:
        raise InputError(f"Stacks of matrices with the shapes {a} and {b} cannot be broadcast together.") from error
    return (*stack, a[-2], b[-1])


def _exact_type(a: Array, b: Array, result_type: np.dtype[Any]) -> np.dtype[Any]:
    """The fastest type that holds every entry and sum of two integer matrices exactly."""
    if not a.size or not b.size:
        return _FLOAT32
    a_low, a_high, b_low, b_high = int(a.min()), int(a.max()), int(b.min()), int(b.max())
    limits = np.iinfo(result_type)
    if a_low + b_low < limits.min or max(a_high + b_high, a_high, b_high) > min(limits.max, 2**63 - 1):
        raise InputError(
            f"Integer overflow: sums may run from {a_low + b_low} to {a_high + b_high}, which is too wide "
            f"for {result_type}. Use a wider type, or floats with +inf for forbidden entries."
        )
    size = max(-a_low, a_high) + max(-b_low, b_high)
    return _FLOAT32 if size <= 2**24 else _FLOAT64 if size <= 2**53 else np.dtype(np.int64)


def _require_no_negative_overflow(a: Array, b: Array) -> None:
    require_costs(a, "A")
    require_costs(b, "B")
    with np.errstate(over="ignore"):
        if a.size and b.size and (a.min(axis=-2) + b.min(axis=-1)).min() == -np.inf:
            raise InputError(f"A sum of entries overflows {a.dtype} to -inf. Scale the costs down.")


@inline
def findings_in(values: Array, in_b: bool) -> int:
    """Look for NaN, -inf, entries so large that shifting them could overflow, and -0.0 in B."""
    real = values.dtype.type
    large = real(np.finfo(values.dtype).max / 16)
    extreme = negative_zero = False
    for at in range(len(values)):
        value = values[at]
        extreme |= not ((abs(value) <= large) | (value == real(np.inf)))
        negative_zero |= in_b & (value == real(0)) & (np.copysign(real(1), value) < real(0))
    return _EXTREME * extreme + _NEGATIVE_ZERO * negative_zero


@kernel
def _survey(ticket: Array, a: Array, b: Array) -> int:
    blocks_of_a = -(-a.size // _SURVEY_BLOCK)
    findings = 0
    for block in tasks(ticket, blocks_of_a - (-b.size // _SURVEY_BLOCK)):
        in_b = block >= blocks_of_a
        start = (block - blocks_of_a * in_b) * _SURVEY_BLOCK
        findings |= findings_in((b if in_b else a)[start : start + _SURVEY_BLOCK], in_b)
    return findings
