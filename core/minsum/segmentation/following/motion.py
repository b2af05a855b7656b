"""How far the whole picture, and then each object, has moved from one page to the next."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box

_DRIFT_POINTS = 256**2  # Of the small copies whose phases are correlated.
_CLEAR_DRIFT = 0.4  # The most that a drift may leave of the squared difference between two pages.
_TRAVEL_COST = 0.15  # Of correlation, for going to the end of the search. Of two like objects, the nearer wins.
_FLOW_ROUNDS = 2
_STIFFNESS = 0.1  # Against the mean squared gradient: where there is less, the flow stays as it was.


class Move(NamedTuple):
    shift: Array  # (x, y), to a fraction of a pixel.
    correlation: float


def cropped(page: Array, box: Box) -> Array:
    """[y, x, channel] as floats, without lone hot pixels. Beyond the page, its border repeats."""
    rows = np.arange(box.top, box.bottom).clip(0, len(page) - 1)
    columns = np.arange(box.left, box.right).clip(0, page.shape[1] - 1)
    part = page[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(np.float32)
    if part.shape[:2] != box.shape:
        part = part[rows - rows[0]][:, columns - columns[0]]
    return np.atleast_3d(cv2.medianBlur(np.ascontiguousarray(part), 3))


def drift_between(before: Array, after: Array) -> Array:
    """As when the stage was knocked. It is zero unless most of the picture moved as one."""
    step = max(1, round(math.sqrt(before.shape[0] * before.shape[1] / _DRIFT_POINTS)))
    small = [np.atleast_3d(each)[::step, ::step].mean(axis=2, dtype=np.float32) for each in (before, after)]
    if min(small[0].shape) < 8:
        return np.zeros(2)
    window = cv2.createHanningWindow(small[0].shape[::-1], cv2.CV_32F)
    first, second = (cv2.blur((each - each.mean()) / (each.std() + 1e-12), (3, 3)) for each in small)
    shift = np.array(cv2.phaseCorrelate(small[0] - small[0].mean(), small[1] - small[1].mean(), window)[0], np.float32)
    moved = resampled(first, grid_of(first.shape) - shift)
    is_clear = np.mean((second - moved) ** 2) < _CLEAR_DRIFT * np.mean((second - first) ** 2)
    return step * shift if is_clear else np.zeros(2)


def best_move(template: Array, surroundings: Array) -> Move:
    """Where `template` fits best, counted from the middle of `surroundings`, which is evenly wider."""
    correlations = cv2.matchTemplate(
        surroundings - surroundings.mean(), template - template.mean(), cv2.TM_CCOEFF_NORMED
    )
    reach = len(correlations) // 2
    travel = np.linspace(-1, 1, len(correlations)) ** 2
    y, x = divmod(int(np.argmax(correlations - _TRAVEL_COST * (travel + travel[:, None]))), len(correlations))
    peak = _summit(correlations[y], x), _summit(correlations[:, x], y)
    return Move(np.array(peak) - reach, float(correlations[y, x]))


def grid_of(shape: tuple[int, ...]) -> Array:
    """[y, x]: each pixel's own (x, y)."""
    rows, columns = np.indices(shape[:2], np.float32)
    return np.dstack([columns, rows])


def refined_flow(before: Array, after: Array, sources: Array, known: Array, window: int) -> Array:
    """`sources[y, x]` is roughly the (x, y) in `before` that a pixel of `after` came from. Returns better ones.

    It is the flow of Lucas and Kanade (1981), over windows of that radius and from the `known` pixels of `after`. The
    two must be equally bright.
    """
    for _ in range(_FLOW_ROUNDS):
        moved = resampled(before, sources)
        dx, dy = (cv2.Sobel(moved + after, cv2.CV_32F, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
        change = (after - moved) * known
        products = cv2.merge([dx * dx, dx * dy, dy * dy, dx * change, dy * change])
        xx, xy, yy, xt, yt = cv2.split(cv2.stackBlur(products, (2 * window + 1,) * 2))
        damping = _STIFFNESS * float(xx.max() + yy.max()) + 1e-12
        xx, yy = xx + damping, yy + damping
        sources = sources + np.dstack([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy * xy + 1e-30)[..., None]
    return sources


def resampled(values: Array, sources: Array) -> Array:
    return cv2.remap(values, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _summit(values: Array, at: int) -> float:
    """Of the parabola through three values."""
    if not 0 < at < len(values) - 1:
        return at
    before, here, after = values[at - 1 : at + 2].tolist()
    bend = before - 2 * here + after
    return at + min(max((before - after) / (2 * bend), -0.5), 0.5) if bend < 0 else at
