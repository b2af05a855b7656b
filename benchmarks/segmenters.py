"""Peer segmenters, each tuned to each set. They take an RGB image and a polygon, and give a mask."""

from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from skimage import color, segmentation


def filled(shape, polygon):
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.round(polygon * 16).astype(np.int32)], 1, shift=4) > 0


def active_contour(image, polygon, sigma, **options):
    """scikit-image's snake on Lab gradients, in a crop round the polygon."""
    corner = np.maximum(polygon.min(axis=0) - 30, 0).astype(int)
    right, bottom = (polygon.max(axis=0) + 31).astype(int)
    lab = color.rgb2lab(image[corner[1] : bottom, corner[0] : right])
    edges = np.sqrt(sum(ndimage.gaussian_gradient_magnitude(lab[..., channel], sigma) ** 2 for channel in range(3)))
    ring = np.vstack([polygon, polygon[:1]]) - corner
    along = np.r_[0, np.hypot(*np.diff(ring, axis=0).T).cumsum()]
    places = np.linspace(0, along[-1], 200, endpoint=False)
    start = np.c_[np.interp(places, along, ring[:, 1]), np.interp(places, along, ring[:, 0])]
    found = segmentation.active_contour(edges / np.percentile(edges, 99), start, w_line=1, w_edge=0, **options)
    return filled(image.shape, found[:, ::-1] + corner)


ACTIVE_CONTOUR = {
    "photos": partial(active_contour, sigma=2, alpha=0.001, beta=0.01, gamma=0.01, max_num_iter=50),
    "cells": partial(active_contour, sigma=3, alpha=0.01, beta=0.01, gamma=0.3, max_num_iter=100),
}


def grabcut(image, polygon, band, clean):
    """OpenCV's GrabCut on the whole image, sure of what lies further than `band` from the polygon."""
    inside = filled(image.shape, polygon)
    depth = ndimage.distance_transform_edt(inside)
    sure = [ndimage.distance_transform_edt(~inside) > band, depth > min(band, 0.7 * depth.max()), inside]
    labels = np.select(sure, [cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    found = np.isin(
        cv2.grabCut(image, labels, None, None, None, 5, cv2.GC_INIT_WITH_MASK)[0], (cv2.GC_FGD, cv2.GC_PR_FGD)
    )
    if not clean:
        return found
    parts, _ = ndimage.label(found, np.ones((3, 3)))
    return ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())


GRABCUT = {"photos": {"band": 10, "clean": False}, "cells": {"band": 8, "clean": True}}
