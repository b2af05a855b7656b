"""From the channels of a page to one picture: to look at, or to outline on."""

from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array

_SAMPLE = 40_000
_FAINT, _BRIGHT = 0.01, 0.999  # The quantiles between which channels are made equal.


def usual_range(values: Array, low: float, high: float) -> tuple[float, float]:
    """Those quantiles or, if they are equal, the extremes."""
    stride = 1 + int((values.size / _SAMPLE) ** 0.5)
    least, most = np.quantile(values[::stride, ::stride], [low, high]).tolist()
    return (least, most) if least < most else (float(values.min()), float(values.max()))


def mixed(values: Array, chosen: Sequence[int] = ()) -> Array:
    """The chosen channels of [y, x, channel], or else all. One is grey; several count equally, as RGB."""
    present = [each for each in chosen if 0 <= each < values.shape[2]] or range(values.shape[2])
    if len(present) == 1:
        return np.ascontiguousarray(values[..., present[0]])
    colours = np.zeros((3, *values.shape[:2]), np.float32)
    for place, channel in enumerate(present):
        low, high = usual_range(values[..., channel], _FAINT, _BRIGHT)
        colours[place % 3] += (values[..., channel] - np.float32(low)) / np.float32(high - low or 1)
    return np.ascontiguousarray(np.moveaxis(colours, 0, 2))


def composite(values: Array, colours: Sequence[str], ranges: Sequence[tuple[float, float] | None]) -> Array:
    """RGB bytes, with each channel running from black to its colour over its range. One with no range is left out."""
    import cv2

    planes = [np.zeros(values.shape[:2], np.uint8) for _ in range(3)]
    for channel, (colour, shown) in enumerate(zip(colours, ranges, strict=True)):
        if shown:
            plane = np.ascontiguousarray(values[..., channel])
            plane = plane if plane.dtype in (np.uint8, np.uint16) else plane.astype(np.float32)
            gain = 255 / (shown[1] - shown[0] or 1)
            levels = cv2.addWeighted(plane, gain, plane, 0, -gain * shown[0], dtype=cv2.CV_8U)
            for part, level in zip(planes, bytes.fromhex(colour[1:]), strict=True):
                if level:
                    cv2.addWeighted(part, 1, levels, level / 255, 0, dst=part)
    return np.asarray(cv2.merge(planes))
