"""Drawn samples, on which the priors visibly matter."""

import numpy as np
from numpy.typing import NDArray

CELLS = ((112, 104, 62, 54), (222, 112, 56, 62), (166, 206, 64, 54))  # Centre and radii.


def _pixels(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    return values.clip(0, 255).astype(np.uint8)


def hidden_disc() -> NDArray[np.uint8]:
    """A noisy disc that fades on the right, and is cut into from above by a wedge of the background's shade."""
    y, x = np.mgrid[:220, :300]
    disc, wedge = np.hypot(x - 150, y - 110) < 70, (y < 125) & (abs(x - 128) < 4 + 0.14 * (125 - y))
    shades = np.where(disc & ~wedge, np.interp(x, [185, 198], [165, 128]), 100)
    return _pixels(np.random.default_rng(0).normal(shades, 24))


def cell_labels() -> NDArray[np.int64]:
    """Cells pressed against each other: a pixel belongs to the one in which it lies deepest."""
    y, x = np.mgrid[:300, :340]
    depths = np.stack([1 - np.hypot((x - cx) / rx, (y - cy) / ry) for cx, cy, rx, ry in CELLS])
    return np.where(depths.max(axis=0) > 0, depths.argmax(axis=0) + 1, 0)


def touching_cells() -> NDArray[np.uint8]:
    """All of one stain, with no wall between them."""
    y, x = np.mgrid[:300, :340]
    colours = np.where(cell_labels()[..., None] > 0, [196.0, 150.0, 196.0], [238.0, 230.0, 226.0])
    for cx, cy, _, _ in CELLS:
        nucleus = 1 / (1 + np.exp(np.hypot(x - cx - 4, y - cy + 3) / 1.5 - 13))
        colours += nucleus[..., None] * ([92, 62, 140] - colours)
    return _pixels(colours + np.random.default_rng(1).normal(0, 9, colours.shape))


def weak_disc(kind: str, seed: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """cost(on) − cost(off) under evidence too weak for smoothness alone, "biased" or with a "bar"; and the truth."""
    y, x = np.mgrid[:100, :100]
    truth = (y - 50) ** 2 + (x - 50) ** 2 < 28.2**2
    costs = np.where(truth, -0.3, 0.3) + np.random.default_rng(seed).normal(size=truth.shape)
    return costs + (0.35 if kind == "biased" else 0.9 * (truth & (x >= 45) & (x < 55))), truth
