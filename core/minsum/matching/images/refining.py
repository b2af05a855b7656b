"""Checks a rough pose against the pixels, and refines it from coarse to fine."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.matching.images.mapping import Mapping, Observed, depths_of, fit_mapping
from minsum.matching.images.pairing import Rough
from minsum.matching.images.pyramid import Pyramid
from minsum.matching.images.tracking import RADIUS, Patches, Tracked, track
from minsum.matching.result import is_mirrored
from minsum.stages import stage

_PATCHES = 250
_COARSE_PIXELS = 160_000  # The common part is first checked at about this many pixels.
_FAINTEST = 1e-5  # Corner, against the strongest. Faint parts must have their say against sharp ones.
_NOISY = 0.2  # The sharpness of a patch that holds only noise, and so cannot agree or disagree.
_GRID = 48  # Points a side, for finding that part.
_ALIKE = 0.7  # The correlation of two patches that show the same thing.
_AGREEING = 1.2  # Steps from the pose.
_DECOY = 6.0  # Steps.
_LEAST_CHANCE = 0.02  # That a patch agrees with a wrong pose.
_FREE_PATCHES = 5  # Fitting the pose makes this many agree.
_ENOUGH_EVIDENCE = 15.0  # Nats.
_LEAST_SHARE = 0.12  # Beyond chance. A logo or a time stamp that two pictures share covers less.
_DOUBTFUL_SHARE = 0.45
_FEW, _SHARE_OF_FEW = 30, 0.75
_FEWEST = 8
_MOST_SPREADS = 6
_MOST_STRETCH = 8.0


class Checked(NamedTuple):
    mapping: Mapping
    pairs: Observed  # Those that agree with it.
    holds: bool
    share: float = 0.0  # Of the patches in the common part that agree.
    support: float = 0.0  # The area that they stand for, in the first image.
    unlikeness: float = 1.0  # One less their usual correlation.
    seeds: Array = np.empty(0, complex)  # The centres of all patches.
    level: int = 0  # A step was 2**level pixels of the coarser image.
    distinctive: bool = False  # As its rough pose was.


class Refiner:
    def __init__(self, first: Pyramid, other: Pyramid, forbidden: Array) -> None:
        """No patch is taken from round the `forbidden` points of the first image."""
        self._first, self._other, self._forbidden = first, other, forbidden

    def check(self, rough: Rough) -> Checked:
        """At a coarse level. A pose is often right only near its features, so it is fitted again while it spreads."""
        mapping = rough.mapping
        best = Checked(mapping, rough.pairs, holds=False)
        seeds, level, area = self._seeds(mapping)
        most = 0
        for _ in range(_MOST_SPREADS if len(seeds) >= _FEWEST else 0):
            pairs, tracked = self._track(mapping, seeds, level)
            if len(pairs.first) < _FEWEST:
                break
            mapping = fit_mapping(pairs, mapping)
            agreeing = _agreeing(pairs, mapping)
            count, tried = len(agreeing.first), np.count_nonzero(_telling(tracked))
            if count > most:
                unlikeness = 1 - float(np.median(tracked.likeness[tracked.likeness > _ALIKE]))
                support = area * count / len(seeds)
                best = Checked(mapping, agreeing, False, count / tried, support, unlikeness, seeds, level)
            if count < 1.05 * most or count > 0.85 * tried:
                break
            most = count
        # One window of a building fits any other, and its mirror image too, so that needs more to agree.
        # So does a pose that moves nothing, since it may be only a frame or a watermark that two pictures share.
        unmoved = np.median(abs(rough.other - rough.first)) < rough.step
        doubtful = unmoved or not rough.distinctive or is_mirrored(rough.mapping.matrix_at(rough.first.mean()))
        # A few words or leaves can be alike in any two pictures, so a few pairs must be nearly all that there are.
        needed = _SHARE_OF_FEW if len(best.pairs.first) < _FEW else doubtful * _DOUBTFUL_SHARE
        if best.share > needed and self._beats_decoys(best):
            return best._replace(holds=True, distinctive=rough.distinctive)
        if rough.proved and not unmoved:
            mapping = fit_mapping(rough.pairs, rough.mapping)
            return Checked(
                mapping, rough.pairs, self._is_plausible(mapping, rough.first), support=len(rough.first) / 1e3
            )
        return best

    def _beats_decoys(self, checked: Checked) -> bool:
        """Whether far more patches agree than do when each is put a little way off."""
        decoys = self._track(checked.mapping, checked.seeds[:: 1 + len(checked.seeds) // 120], checked.level, _DECOY)[1]
        passed = np.count_nonzero((decoys.likeness > _ALIKE) & (abs(decoys.moves) < _AGREEING))
        chance = min(max(passed / (np.count_nonzero(_telling(decoys)) or 1), _LEAST_CHANCE), 0.999)
        count = len(checked.pairs.first)
        tried = count / checked.share
        share = min(max((count - _FREE_PATCHES) / tried, chance), 0.999)
        evidence = tried * (share * math.log(share / chance) + (1 - share) * math.log((1 - share) / (1.001 - chance)))
        holds: bool = evidence > _ENOUGH_EVIDENCE and share > chance + _LEAST_SHARE
        return holds and self._is_plausible(checked.mapping, checked.pairs.first)

    def sharpened(self, checked: Checked) -> Checked:
        """At finer and finer levels, for as long as the images are alike in that much detail."""
        for level in reversed(range(0, checked.level, 2) if checked.level else [0]):
            pairs = self._track(checked.mapping, checked.seeds, level)[0]
            if len(pairs.first) < max(_FEWEST, 0.4 * len(checked.pairs.first)):
                break
            mapping = fit_mapping(pairs, checked.mapping)
            agreeing = _agreeing(pairs._replace(step=max(pairs.step, checked.pairs.step / 2)), mapping)
            if len(agreeing.first) < max(_FEWEST, 0.4 * len(checked.pairs.first)):
                break
            checked = checked._replace(mapping=mapping, pairs=agreeing)
        return checked

    @staticmethod
    def _is_plausible(mapping: Mapping, points: Array) -> bool:
        """It neither folds the image nor flattens it to a line."""
        along, down = mapping.axes_at(points)
        areas = (along.conj() * down).imag
        stretches = (abs(along) ** 2 + abs(down) ** 2) / (abs(areas) + 1e-300)
        return bool(abs(np.sign(areas).mean()) > 0.9 and np.median(stretches) < _MOST_STRETCH)

    @stage("tracking")
    def _seeds(self, mapping: Mapping) -> tuple[Array, int, float]:
        """Corners spread over the part of the first image that the other shows; the level to start at; its area."""
        first = self._first

        def grid(left: float, top: float, right: float, bottom: float) -> tuple[Array, Array]:
            points = (np.linspace(left, right, _GRID) + 1j * np.linspace(top, bottom, _GRID)[:, None]).ravel()
            return points, self._other.holds(mapping(points)) & (depths_of(mapping.matrix, points) > 0)

        points, common = grid(0, 0, first.width - 1, first.height - 1)
        if not common.any() or not self._is_plausible(mapping, points[common]):
            return np.empty(0, complex), 0, 0.0
        left = max(points[common].real.min() - first.width / _GRID, 0)
        top = max(points[common].imag.min() - first.height / _GRID, 0)
        right = min(points[common].real.max() + first.width / _GRID, first.width - 1)
        bottom = min(points[common].imag.max() + first.height / _GRID, first.height - 1)
        points, common = grid(left, top, right, bottom)
        if not common.any():
            return np.empty(0, complex), 0, 0.0
        area = float(np.mean(common)) * (right - left) * (bottom - top)

        pixel = max(1, 1 / _size(*mapping.axes_at(points[common])))  # Of the coarser image, in the first's.
        level = max(0, round(math.log2(math.sqrt(area / _COARSE_PIXELS) / pixel)))
        shrink = 2 ** round(math.log2(pixel) + level)
        left, top, right, bottom = (int(each / shrink) for each in (left, top, right, bottom))
        pixels = first.level(int(math.log2(shrink)))[top : bottom + 1, left : right + 1]
        mask = cv2.resize(common.reshape(_GRID, _GRID).astype(np.uint8), pixels.shape[::-1])
        margin = np.ones((2 * RADIUS + 5,) * 2, np.uint8)
        mask = cv2.erode(mask, margin, borderType=cv2.BORDER_CONSTANT, borderValue=[0])
        apart = max(0.7 * math.sqrt(area / _PATCHES) / shrink, RADIUS * 0.75)
        corners = cv2.goodFeaturesToTrack(pixels, _PATCHES, _FAINTEST, apart, mask=mask, blockSize=5)
        seeds = shrink * (np.reshape([] if corners is None else corners, (-1, 2)) @ (1, 1j) + complex(left, top))
        allowed = (abs(seeds[:, None] - self._forbidden) > apart * shrink / 2).all(axis=1)
        return seeds[allowed], level, area

    @stage("tracking")
    def _track(self, mapping: Mapping, seeds: Array, level: int, decoy: float = 0.0) -> tuple[Observed, Tracked]:
        """The pairs whose patches are alike, and the outcome for every seed."""
        along, down = mapping.axes_at(seeds)
        size = _size(along, down)
        step = 2**level * max(1, 1 / size)
        places, steps = mapping(seeds), np.full(len(seeds), step, complex)
        own = _patches(self._first, step, seeds, steps, 1j * steps)
        tracked = track(own, _patches(self._other, step * size, places, step * along, step * down), decoy)
        places = places + step * (tracked.moves.real * along + tracked.moves.imag * down)
        alike = tracked.likeness > _ALIKE
        weights = tracked.sharpness[alike] / (1.02 - tracked.likeness[alike])
        return Observed(seeds[alike], places[alike], np.sqrt(weights), step * size), tracked


def _telling(tracked: Tracked) -> Array:
    telling: Array = (tracked.likeness > _ALIKE) | (~np.isnan(tracked.likeness) & (tracked.sharpness < _NOISY))
    return telling


def _size(along: Array, down: Array) -> float:
    """How many times as large the other image shows things."""
    return min(max(math.sqrt(np.median(abs((along.conj() * down).imag))), 1e-3), 1e3)


def _patches(pyramid: Pyramid, step: float, centres: Array, along: Array, down: Array) -> Patches:
    """In the level whose pixels are nearest a step in size."""
    level = max(0, round(math.log2(step)))
    return Patches(pyramid.level(level), centres / 2**level, along / 2**level, down / 2**level)


def _agreeing(pairs: Observed, mapping: Mapping) -> Observed:
    kept = abs(mapping(pairs.first) - pairs.other) < _AGREEING * pairs.step
    return Observed(pairs.first[kept], pairs.other[kept], pairs.weights[kept], pairs.step)
