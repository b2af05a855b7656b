"""Operands for the product's experiments."""

from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError

import numpy as np

import minsum
from minsum.arrays import Array, as_numbers
from minsum.formats.files import reading
from minsum.formats.images import read_image
from minsum_app.workspaces.lab.document import Settings
from minsum_assets import image_samples

Operands = tuple[Array, Array]
_MOST_ROWS = 8192


def uniform(n: int) -> Operands:
    first, second = np.random.default_rng(n).random((2, n, n))
    return first, second


def distances(n: int) -> Operands:
    """Between points in the plane. Every point near the way from i to k nearly ties, which defeats pruning."""
    first, second, third = np.random.default_rng(n).random((3, n, 2)) @ [1, 1j]
    return abs(first[:, None] - second), abs(second[:, None] - third)


def snake(n: int) -> Operands:
    """The tenth product in the elimination of a sample's snake, with a window of about √n."""
    from minsum.inference.exact.elimination import eliminate, graph_of

    sample, window = image_samples()[1], int(n**0.5) | 1
    model = minsum.SnakeProblem(read_image(sample.path), sample.polygons[0], window).model
    graph = graph_of(model)
    assert graph
    steps = eliminate(graph, model.domains * 0)
    operands = next(steps)
    for _ in range(9):
        operands = steps.send(minsum.min_sum_product(*operands))
    return operands


def _mapped(path: Path) -> Array:
    with reading(path):
        try:
            matrix = as_numbers(np.lib.format.open_memmap(path, "r"), path.name)
        except (ValueError, SyntaxError, TokenError, TypeError) as error:
            raise minsum.InputError(f"{path.name} is not a .npy file of real numbers.") from error
    if matrix.ndim != 2 or not 0 < min(matrix.shape) <= max(matrix.shape) <= _MOST_ROWS:
        raise minsum.InputError(f"{path.name} must hold a matrix of up to {_MOST_ROWS} a side, not {matrix.shape}.")
    return matrix


def chosen(settings: Settings) -> tuple[Callable[[int], Operands], list[int]]:
    """What makes the operands for a size, and the sizes to try. Files give their top left corners."""
    sizes = [round(2 ** (step / 2)) for step in range(10, 27)]
    if settings.matrices == "structured":
        return snake, [window**2 for window in (5, 7, 9, 13, 17, 23, 31)]
    if settings.matrices != "files":
        return uniform if settings.matrices == "uniform" else distances, sizes[:13]
    a, b = _mapped(settings.files[0]), _mapped(settings.files[-1])
    if a.shape[1] != len(b):
        raise minsum.InputError(f"Matrices of shapes {a.shape} and {b.shape} cannot be multiplied.")
    return lambda n: (a[:n, :n], b[:n, :n]), [*(n for n in sizes if 1.2 * n < len(b)), len(b)]
