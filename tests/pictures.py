"""Synthetic images with known objects."""

import numpy as np
import tifffile
from scipy import ndimage


def ellipse(shape, centre, radii):
    y, x = np.indices(shape)
    return ((x - centre[0]) / radii[0]) ** 2 + ((y - centre[1]) / radii[1]) ** 2 <= 1


def painted(mask, seed=0, noise=12):
    clean = np.where(mask[..., None], [190, 120, 70], [80, 130, 150])
    return (clean + np.random.default_rng(seed).normal(0, noise, clean.shape)).clip(0, 255).astype(np.uint8)


def ring(centre, radii, count=10):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)] * radii + centre


def iou(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def broken_lines(mask):
    """How many rows, columns and diagonals have a gap."""
    offsets = range(-len(mask), mask.shape[1])
    lines = [*mask, *mask.T, *(each.diagonal(offset) for each in (mask, mask[::-1]) for offset in offsets)]
    return sum(np.ptp(on) >= len(on) for on in map(np.flatnonzero, lines) if len(on))


def two_toned(hole=None):
    """An ellipse with a red half and a grey half on a mottled ground, and its mask. Colour sees two objects."""
    shape, rng = (240, 300), np.random.default_rng(0)
    mask = ellipse(shape, (150, 120), (80, 60))
    mask &= True if hole is None else ~hole
    ground = ndimage.gaussian_filter(rng.normal(size=(*shape, 1)), 2) * 150 + (110, 140, 90)
    halves = np.where(np.arange(300)[:, None] < 150, (200, 70, 60), (95, 125, 130))
    shading = np.linspace(1.25, 0.7, 240)[:, None, None]
    return np.where(mask[..., None], halves * shading, ground).clip(0, 255).astype(np.uint8), mask


def time_lapse(path, frames=6, slices=1):
    """A calibrated hyperstack. Three nuclei drift 2 px a frame in channel 1, under a blob in channel 2.

    Channel 3 is 100 times the frame's number. Returns the nuclei's centres on the first frame.
    """
    centres, shape = [(30, 30), (70, 40), (45, 75)], (110, 130)
    stack = np.zeros((frames, slices, 3, *shape), np.uint16)
    for frame in range(frames):
        nuclei = sum(ellipse(shape, (x + 2 * frame, y), (11, 9)) for x, y in centres)
        stack[frame, :, 0] = 200 + 900 * nuclei + np.random.default_rng(frame).normal(0, 20, shape)
        stack[frame, :, 1] = 3000 * ellipse(shape, (55, 45), (24, 40))
        stack[frame, :, 2] = 100 * (frame + 1)
    fields = {"axes": "TZCYX", "unit": "um", "spacing": 2.0, "finterval": 30.0}
    tifffile.imwrite(path, stack, imagej=True, resolution=(2, 2), metadata=fields)
    return centres
