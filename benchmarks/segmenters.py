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
