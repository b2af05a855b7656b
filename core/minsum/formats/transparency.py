"""Lays transparent images on a backdrop against which their contents can be seen."""

import numpy as np

from minsum.arrays import Array

_BACKDROPS = {"white": 1.0, "black": 0.0, "grey": 0.5}
_INVISIBLE = 0.1  # Of the full range: a pixel that is so near the backdrop is lost in it.
_FEW = 0.1  # The share of the visible pixels that may be lost.


def full_value(pixels: Array) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def laid_on(pixels: Array, backdrop: str | None = None, premultiplied: bool = False) -> Array:
    """[y, x, channel], of which a second or fourth is opacity. By default on white, unless that would hide much."""
    if pixels.shape[2] % 2:
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels
    colours, opacity, full = pixels[..., :-1], pixels[..., -1:], full_value(pixels)
    if opacity.min() < full and opacity.any():  # Nobody saves a picture that is all transparent: that band is unused.
        share = opacity / np.float32(full)
        level = _BACKDROPS[backdrop] if backdrop else _contrasting(colours[share[..., 0] >= share.max() / 2] / full)
        blend = (colours if premultiplied else colours * share) + level * full * (1 - share)
        colours = (blend if pixels.dtype.kind == "f" else blend.round().clip(0, full)).astype(pixels.dtype)
    return colours[..., 0] if colours.shape[2] == 1 else colours


def _contrasting(visible: Array) -> float:
    sample = visible[:: 1 + len(visible) // 10_000]
    lost = {level: float(np.mean(abs(sample - level).max(axis=1) < _INVISIBLE)) for level in _BACKDROPS.values()}
    return min(lost, key=lambda level: max(lost[level], _FEW))
