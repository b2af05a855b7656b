"""The outlines of ImageJ's kinds of ROI, with pixel corners on whole numbers."""

from itertools import pairwise

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from minsum.arrays import Array

MOVE, LINE, QUADRATIC, CUBIC, CLOSE = range(5)  # The steps of a composite's path.
_AREAS = ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED
_POINTS_OF_STEP = {MOVE: 1, LINE: 1, QUADRATIC: 2, CUBIC: 3, CLOSE: 0}
_ALONG_CURVE = np.linspace(0, 1, 65)[1:, None]
_QUARTER = np.linspace(0, np.pi / 2, 257)
_LEAST_SPLINE_POINTS = 100


def loops_of(roi: ImagejRoi) -> list[Array]:
    """There are none for points, lines, text and pictures."""
    if roi.roitype not in _AREAS or roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE):
        return []
    if roi.multi_coordinates is not None:
        return _path_loops(np.asarray(roi.multi_coordinates, np.float64))
    size = np.array([roi.right - roi.left, roi.bottom - roi.top])
    if roi.roitype == ROI_TYPE.OVAL:
        return [_rounded_box(roi, size / 2)]
    if roi.roitype == ROI_TYPE.RECT and roi.rounded_rect_arc_size:
        return [_rounded_box(roi, np.minimum(size, roi.rounded_rect_arc_size) / 2)]
    loop = np.array(roi.coordinates(), np.float64).reshape(-1, 2)
    return [_spline_through(loop) if roi.options & ROI_OPTIONS.SPLINE_FIT and len(loop) > 2 else loop]


def is_curved(roi: ImagejRoi) -> bool:
    """If so, its loops have far more points than a person would place."""
    return bool(roi.roitype == ROI_TYPE.OVAL or roi.rounded_rect_arc_size or roi.options & ROI_OPTIONS.SPLINE_FIT)


def _rounded_box(roi: ImagejRoi, radii: Array) -> Array:
    (left, top), (right, bottom) = radii + [roi.left, roi.top], [roi.right, roi.bottom] - radii  # noqa: RUF005
    arcs = []
    for turn, centre in enumerate([(right, bottom), (left, bottom), (left, top), (right, top)]):
        angles = _QUARTER + turn * np.pi / 2
        arcs.append(centre + radii * np.c_[np.cos(angles), np.sin(angles)])
    return np.concatenate(arcs)


def _spline_through(knots: Array) -> Array:
    """Closed and cubic, with the knots spaced by the roots of their distances."""
    from scipy.interpolate import CubicSpline

    closed = np.vstack([knots, knots[:1]])
    lengths = np.hypot(*np.diff(closed, axis=0).T)
    places = np.r_[0, np.maximum(np.sqrt(lengths), 1e-3).cumsum()]
    count = int(np.clip(lengths.sum() / 2, _LEAST_SPLINE_POINTS, 10_000))
    return np.asarray(CubicSpline(places, closed, bc_type="periodic")(np.linspace(0, places[-1], count)))


def _path_loops(path: Array) -> list[Array]:
    loops: list[list[Array]] = []
    at = 0
    while at < len(path):
        step = int(path[at])
        points = path[at + 1 : at + 1 + 2 * _POINTS_OF_STEP[step]].reshape(-1, 2)
        at += 1 + points.size
        if step == MOVE:
            loops.append([points])
        elif step == LINE:
            loops[-1].append(points)
        elif step != CLOSE:
            loops[-1].append(_bezier([loops[-1][-1][-1], *points]))
    return [np.concatenate(each) for each in loops]


def _bezier(controls: list[Array]) -> Array:
    """By de Casteljau's steps."""
    while len(controls) > 1:
        controls = [a + _ALONG_CURVE * (b - a) for a, b in pairwise(controls)]
    return controls[0]
