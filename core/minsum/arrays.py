"""Turns what callers pass into arrays, or says what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minsum.errors import InputError

Array = NDArray[Any]
MOST_PIXELS = 150_000_000


def as_numbers(values: ArrayLike, name: str) -> Array:
    """`values` as an array of real numbers."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers.") from error
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise InputError(f"{name} must hold real numbers of up to 64 bits, not {array.dtype}.")
    if isinstance(values, np.ma.MaskedArray):
        raise InputError(f"{name} is a masked array. Fill it first; .filled(inf) forbids masked entries.")
    return array


def as_indices(values: ArrayLike, name: str) -> Array:
    array = as_numbers(values, name)
    if array.size and array.dtype.kind == "f":
        raise InputError(f"{name} must be whole numbers.")
    return array.astype(np.int64, order="C")


def require_costs(costs: Array, name: str) -> None:
    if costs.size and not costs.min() > -np.inf:
        place = tuple(np.argwhere(~(costs > -np.inf))[0].tolist())
        raise InputError(f"{name} holds {costs[place]} at {place}. Costs must be finite, or +inf to forbid.")


def require_image_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"The image is {width} × {height}; the limit is {MOST_PIXELS // 10**6} megapixels.")


def kernel_form(array: Array, dtype: np.dtype[Any]) -> Array:
    """One layout for all input, so that each kernel is compiled once per type."""
    return array if array.dtype == dtype and array.flags.carray else np.array(array, dtype, order="C")
