"""The public entry to aligning images: it tries each way in turn, and weighs the poses that hold."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.matching.images.captions import paint_out_captions
from minsum.matching.images.guesses import Guesser, Way
from minsum.matching.images.mapping import Mapping, Observed, bent_through, fit_mapping
from minsum.matching.images.pairing import Rough
from minsum.matching.images.pyramid import Pyramid
from minsum.matching.images.refining import Checked, Refiner
from minsum.matching.images.result import Alignment
from minsum.matching.points import as_pairs
from minsum.matching.search import Effort

_CLEAR_SHARE = 0.55  # With this much of the common part in agreement, no other way could do better.
_MOST_POSES = 5  # From one way.
_PIN_NEAR, _PIN_MET = 0.04, 0.004  # Of the diagonal: a pin that picks a pose, and one that is met as well as clicks go.
_PIN_REACH = 0.25
_EXACT = 0.5  # Pixels: stars that miss by less need no refining.
_CLICK = 20.0  # As a tracker's step: the model through pins alone is no more flexible than clicks can support.
_SAME_POSE = 3.0  # Steps of the tracker.
_PINS_ALONE = 3  # So many fix a pose, even if the pixels cannot confirm it.


def align(
    first: ArrayLike,
    other: ArrayLike,
    *,
    engine: bool = True,
    on_progress: Callable[[str, float], None] | None = None,
    cancel: Cancel | None = None,
) -> Alignment:
    """Find how the first image lies in the other: at any turn and size, mirrored, at a slant or smoothly bent.

    The images are grey or colour arrays of any depth. Check `.found`; then `.transform` takes the first image's (x, y)
    to the other's, and `.apply(first)` redraws it there. `engine=False` pairs features by the ratio test in place of
    the engine, for comparison. `on_progress` is told what is being tried, and the share of the ways that are over.
    """
    return Aligner(first, other, engine).align(on_progress=on_progress, cancel=cancel)


class Aligner:
    """Two images and what is known of them so far, so that aligning them again with other pins is quick."""

    def __init__(self, first: ArrayLike, other: ArrayLike, engine: bool = True) -> None:
        self._first, self._other = Pyramid(first, "The first image"), Pyramid(other, "The other image")
        self._captioned = paint_out_captions(self._first, self._other)
        self._ways = Guesser(self._first, self._other, engine).ways()
        self._known: dict[int, list[Rough]] = {}  # By way: all of its poses that will ever be wanted.
        self._best_known: dict[int, Rough] = {}  # By way: its first pose, if the search ended there.

    def align(
        self,
        pinned: ArrayLike = (),
        forbidden: ArrayLike = (),
        *,
        on_progress: Callable[[str, float], None] | None = None,
        cancel: Cancel | None = None,
    ) -> Alignment:
        """As `minsum.align`. Both lists hold pairs ((x, y) in the first image, (x, y) in the other).

        The answer passes through each pinned pair, and makes no use of the places of forbidden ones.
        """
        pins = _as_pairs(pinned, "Pinned")
        refiner = Refiner(self._first, self._other, _as_pairs(forbidden, "Forbidden")[0])
        held = self._poses_that_hold(refiner, pins, Effort(cancel, on_progress))
        if not held:
            return self._refusal(self._why_not(pins))
        way, best = max(held, key=lambda each: each[1].support)
        others = _distinct(best, [each for _, each in held])
        rivals = [each for each in others if _ties(each, best)]
        if rivals and not pins.size:
            advice = "Not aligned: it is ambiguous. The picture repeats, and fits as well in several places."
            alternatives = tuple(self._answer(each, way) for each in (best, *rivals))
            return replace(
                self._refusal(f"{advice} Pin a pair to say which."), ambiguous=True, alternatives=alternatives
            )
        parts = tuple(self._answer(each, way) for each in others[:1] if each.share and _is_elsewhere(each, best))
        best = self._through_pins(refiner.sharpened(best) if best.share else best, pins)
        answer = self._answer(best, way)
        if not self._meets(best.mapping, pins, _PIN_MET).all():
            answer = replace(answer, advice="Some pins contradict each other, and are not met.")
        return replace(answer, alternatives=parts)

    def _poses_that_hold(self, refiner: Refiner, pins: Array, effort: Effort) -> list[tuple[str, Checked]]:
        held: list[tuple[str, Checked]] = []
        missing_pins: list[Checked] = []  # Poses that hold, but not with these pins.

        def is_clear(way: str, rough: Rough, conclusive: bool = False) -> bool:
            """Whether it holds so well that the search can end."""
            checked = refiner.check(self._led_to_pins(rough, pins))
            if not checked.holds:
                return False
            if not self._meets(checked.mapping, pins, _PIN_NEAR).all():
                missing_pins.append(checked)
                return False
            held.append((way, checked))
            return checked.share > _CLEAR_SHARE or (rough.proved and conclusive)

        if pins.shape[1] >= 2 and is_clear("pins", self._from_pins(pins)._replace(proved=False)):
            return held
        for number, way in enumerate(self._ways):
            if way.last_resort and (held or missing_pins or pins.shape[1] >= _PINS_ALONE):
                continue
            effort._replace(step=f"Trying {way.name}").report(number / len(self._ways))
            clear = False
            for rough in self._rough_poses(number, way, effort.cancel):
                clear |= is_clear(way.name, rough, way.conclusive)
                if (clear and rough.distinctive) or (way.last_resort and not held):
                    break
            if clear:
                return held
        if not held and pins.shape[1] >= _PINS_ALONE:
            is_clear("pins", self._from_pins(pins))
        return held

    def _rough_poses(self, number: int, way: Way, cancel: Cancel | None) -> Iterator[Rough]:
        """Remembered, since they do not depend on the pins. Usually only the first is asked for."""
        if number in self._known:
            yield from self._known[number]
            return
        given = [self._best_known[number]] if number in self._best_known else []
        yield from given
        poses = []
        for rough in itertools.islice(way.poses(cancel), _MOST_POSES):
            self._best_known.setdefault(number, rough)
            poses.append(rough)
            if len(poses) > len(given):
                yield rough
        self._known[number] = poses

    def _meets(self, mapping: Mapping, pins: Array, share: float) -> Array:
        tolerance = max(2.0, share * math.hypot(self._other.width, self._other.height))
        met: Array = abs(mapping(pins[0]) - pins[1]) <= tolerance
        return met

    def _led_to_pins(self, rough: Rough, pins: Array) -> Rough:
        """A pose that misses the pins may be a repeat of the right one, so it is shifted onto them."""
        if self._meets(rough.mapping, pins, 2 * _PIN_MET).all() or rough.distinctive:
            return rough
        shift = (pins[1] - rough.mapping(pins[0])).mean()
        matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag], [0, 0, 1]]) @ rough.mapping.matrix
        return Rough(rough.mapping._replace(matrix=matrix), rough.first, rough.other + shift)

    @staticmethod
    def _from_pins(pins: Array) -> Rough:
        mapping = fit_mapping(Observed(pins[0], pins[1], np.ones(pins.shape[1]), _CLICK), Mapping(np.eye(3)))
        return Rough(mapping, pins[0], pins[1], proved=True, step=_CLICK)

    def _through_pins(self, checked: Checked, pins: Array) -> Checked:
        """A pin that the pose meets as nearly as one can click has done its work. The pose is bent to any other."""
        if self._meets(checked.mapping, pins, _PIN_MET).all():
            return checked
        reach = _PIN_REACH * math.hypot(self._first.width, self._first.height)
        return checked._replace(mapping=bent_through(checked.mapping, pins[0], pins[1], reach))

    @property
    def _shapes(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return (self._first.height, self._first.width), (self._other.height, self._other.width)

    def _answer(self, checked: Checked, way: str) -> Alignment:
        pairs = as_pairs(np.c_[checked.pairs.first, checked.pairs.other])
        advice, misses = "", abs(checked.mapping(checked.pairs.first) - checked.pairs.other)
        if not checked.share and (way == "pins" or misses.mean() > _EXACT):
            advice = "The pixels differ too much to refine that, so look at the overlay."
        elif 0 < checked.share < _CLEAR_SHARE:
            advice = (
                f"Only {checked.share:.0%} of the common part agrees: the rest has changed, or is nearer or further."
            )
        return Alignment(True, checked.mapping, self._shapes, pairs, checked.share, way, advice)

    def _refusal(self, advice: str) -> Alignment:
        return Alignment(False, Mapping(np.eye(3), "similarity"), self._shapes, np.empty((0, 2, 2)), advice=advice)

    def _why_not(self, pins: Array) -> str:
        for name, pyramid in (("first", self._first), ("other", self._other)):
            if not np.ptp(pyramid.level(0)):
                return f"Not aligned: the {name} image is blank."
        if pins.size:
            return f"Not aligned: no pose both meets the pins and suits the pictures. Check them, or pin {_PINS_ALONE}."
        return (
            f"Not aligned: {'but for a caption or a stamp, ' * self._captioned}no common part could be found. "
            f"If the images do show the same thing, pin {_PINS_ALONE} pairs of places."
        )


def _as_pairs(pairs: ArrayLike, name: str) -> Array:
    """Complex, [image, pair]."""
    array = as_numbers(pairs, f"{name} pairs")
    if array.size and (array.shape[1:] != (2, 2) or not abs(array).max() < 1e9):
        raise InputError(f"{name} pairs must each be ((x, y), (x, y)), in pixels.")
    points: Array = (array.reshape(-1, 2, 2) @ (1, 1j)).T
    return points


def _distinct(best: Checked, poses: list[Checked]) -> list[Checked]:
    """Those that put their own pairs somewhere else than the best does, most supported first."""
    apart = [
        each
        for each in poses
        if np.median(abs(best.mapping(each.pairs.first) - each.pairs.other)) > _SAME_POSE * each.pairs.step
    ]
    return sorted(apart, key=lambda each: -each.support)


def _ties(rival: Checked, best: Checked) -> bool:
    """Whether it fits as well, in the same part of the first image."""
    as_many = 1 - rival.share <= 1.5 * (1 - best.share) + 0.03
    as_alike = rival.unlikeness <= 1.5 * best.unlikeness + 0.005
    as_backed = rival.share > 0 and rival.distinctive >= best.distinctive
    return as_many and as_alike and as_backed and rival.support > best.support / 2 and not _is_elsewhere(rival, best)


def _is_elsewhere(other: Checked, best: Checked) -> bool:
    """Whether its pairs lie in a part of the first image where the best has few."""
    if not len(best.seeds):
        return True
    nearest = best.seeds[abs(other.pairs.first[:, None] - best.seeds).argmin(axis=1)]
    return bool(np.isin(nearest, best.pairs.first).mean() < 0.35)
