"""The public entry to the product."""

from collections.abc import Callable
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import require_choice
from minsum.msp import auto, best_first, dense, naive, pruned, scaling, small, stacks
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
    usual_call = method == "auto" and not (return_argmin or return_additions or cancel)
    if usual_call and (c := small.multiply_if_plain(a, b)) is not None:
        return c
    require_choice("method", method, ALGORITHMS)
    a, b, added_axes = _as_matrices(as_numbers(a, "A"), as_numbers(b, "B"))
    product, result_type = prepare(a, b, return_argmin, check, cancel)
    if not product.c.size:
        additions = 0
    elif product.c.ndim == 2:
        additions = ALGORITHMS[method](product)
    else:
        additions = stacks.multiply(product, ALGORITHMS[method])

    results: list[Any] = [product.c.astype(result_type, copy=False)]
    if return_argmin:
        results.append(product.argmin)
    if added_axes:
        results = [each.squeeze(added_axes)[()] for each in results]
    if return_additions:
        results.append(additions)
    return tuple(results) if len(results) > 1 else results[0]


def _as_matrices(a: Array, b: Array) -> tuple[Array, Array, tuple[int, ...]]:
    """A vector is one row on the left, and one column on the right. Also gives the axes that this adds to C."""
    added_axes: tuple[int, ...] = ()
    if a.ndim == 1:
        a = a[None]
        added_axes += (-2,)
    if b.ndim == 1:
        b = b[:, None]
        added_axes += (-1,)
    return a, b, added_axes
