"""Synthetic images with known objects."""

import numpy as np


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
