"""The public entry to the product."""

from collections.abc import Callable
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import require_choice
from minsum.msp import auto, best_first, dense, naive, pruned, scaling, stacks
from minsum.msp import sorted as sorted_walk
from minsum.msp.operands import Product, prepare

# Each fills in the product's C, and returns how many sums A[i, j] + B[j, k] it formed.
ALGORITHMS: dict[str, Callable[[Product], int]] = {
    "naive": naive.multiply,
    "dense": dense.multiply,
    "sorted": sorted_walk.multiply,
    "heap": best_first.multiply_on_heap,
    "queue": best_first.multiply_on_queue,
    "scaling": scaling.multiply,
    "pruned": pruned.multiply,
    "auto": auto.multiply,
}


@overload
def min_sum_product(
    a: ArrayLike,
    b: ArrayLike,
    method: str = ...,
    *,
    return_argmin: Literal[False] = ...,
    return_additions: Literal[False] = ...,
    check: bool = ...,
    cancel: Cancel | None = ...,
) -> Array: ...
@overload
def min_sum_product(
    a: ArrayLike,
    b: ArrayLike,
    method: str = ...,
    *,
    return_argmin: bool = ...,
    return_additions: bool = ...,
    check: bool = ...,
    cancel: Cancel | None = ...,
) -> tuple[Any, ...]: ...
def min_sum_product(
    a: ArrayLike,
    b: ArrayLike,
    method: str = "auto",
    *,
    return_argmin: bool = False,
    return_additions: bool = False,
    check: bool = True,
    cancel: Cancel | None = None,
) -> Array | tuple[Any, ...]:
    """C[i, k] = min over j of a[i, j] + b[j, k]. Every method in METHODS gives the same bits.

    Vectors and stacks of matrices are taken as `np.matmul` takes them.
    Entries are floats or integers, and +inf forbids one. With `return_argmin`, a minimising j for
    each entry follows C in a tuple; with `return_additions`, so does the number of sums formed.
    Raises InputError on NaN, -inf, mismatched shapes and overflow, and Cancelled if `cancel` is set.
    `check=False` saves a pass over floats that are known to be finite or +inf.
    """
    require_choice("method", method, ALGORITHMS)
    a, b = as_numbers(a, "A"), as_numbers(b, "B")
    # A vector is a matrix of one row on the left, and of one column on the right. The result lacks that axis.
    added_axes = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    if added_axes:
        a, b = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    product, result_type = prepare(a, b, return_argmin, check, cancel)
    if not product.c.size:
        additions = 0
    elif product.c.ndim == 2:
        additions = ALGORITHMS[method](product)
    else:
        additions = stacks.multiply(product, ALGORITHMS[method])
    c, argmin = product.c.astype(result_type, copy=False), product.argmin
    if added_axes:
        c, argmin = c.squeeze(added_axes)[()], None if argmin is None else argmin.squeeze(added_axes)[()]
    if not return_argmin and not return_additions:
        return c
    return (c,) + (argmin,) * bool(return_argmin) + (additions,) * bool(return_additions)
