"""The objects that a prompt may mean, according to the learned model."""

import math
from collections.abc import Iterator

import numpy as np

from minsum.geometry.boxes import Box
from minsum.segmentation.evidence.learned.model import UNAMBIGUOUS, WHOLE, LearnedModel
from minsum.segmentation.evidence.learned.views import Guess, view_of
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Prompt
from minsum.segmentation.result import Patch
from minsum.segmentation.starting.lattice import main_parts, step_for

_POINTS = 40_000  # Of the lattice on which a guess is traced.
_LEAST_PART = 0.05  # Of the largest.
_SPECK, _CLEAR = 0.02, 0.8  # A guess with less of the largest one's area is a reading only if it is so stable.
_AT_A_LOSS = 0.55  # A stability.
# The weights of a score's terms, against 1 for stability.
_OWN_ESTIMATE = 0.2
_SIZE = 0.15  # For each factor of e in area.
_FRAME = 1.0  # For the share of the view's frame that it covers, as a background would.
_WRONG_CLICK = 0.5
_FILLS_BOX = 2.0
_EXPECTED = 0.2  # For the guess that suits the number of clicks.


def roughs_by_model(model: LearnedModel, photo: Photo, prompt: Prompt) -> Iterator[Patch]:
    """Likeliest first. There may be none."""
    clicks = np.reshape([*prompt.inside, *prompt.outside], (-1, 2))
    asked = Box.holding([*([prompt.box] if prompt.box else []), *([Box.round(clicks)] if len(clicks) else [])])
    view = view_of(asked, photo.shape) if prompt.box else Box.of_shape(photo.shape)
    guesses = _ranked(model.guesses(photo, view, prompt), prompt)
    if not prompt.box:  # Only now is the object's size known, and a small one is seen better from close by.
        close = view_of(Box.holding([asked, *(each.box for each in guesses[:1])]), photo.shape)
        if close != view:
            nearer = _ranked(model.guesses(photo, close, prompt), prompt)
            guesses = [*(each for each in nearer if not _runs_off(each, view)), *guesses]
    return (_traced(each, prompt) for each in guesses)


def _ranked(guesses: list[Guess], prompt: Prompt) -> list[Guess]:
    clicks = len(prompt.inside) + len(prompt.outside)
    expected = None if prompt.box else guesses[WHOLE if clicks == 1 else UNAMBIGUOUS]
    largest = max(each.share for each in guesses)
    found = (each for each in guesses if each.share > _SPECK * largest or (each.share and each.stability > _CLEAR))
    found = (each for each in found if not prompt.box or _is_boxed(each, prompt.box))
    return sorted(found, key=lambda each: -_score(each, prompt) - _EXPECTED * (each is expected))


def _is_boxed(guess: Guess, box: Box) -> bool:
    """A loose box leaves the model at a loss, or is taken for the ground, which holds its corners and no more."""
    corners = np.array([(x, y) for x in (box.left + 1, box.right - 2) for y in (box.top + 1, box.bottom - 2)])
    is_ground = guess.holds(corners).sum() >= 3 and not guess.holds(corners.mean(axis=0))[0]
    return guess.stability > _AT_A_LOSS and not is_ground


def _score(guess: Guess, prompt: Prompt) -> float:
    """The model's own estimate favours parts, such as a cell's nucleus, where people mean the whole."""
    missed = np.count_nonzero(~guess.holds(np.array(prompt.inside)))
    wrong_clicks = missed + np.count_nonzero(guess.holds(np.array(prompt.outside)))
    score = guess.stability + _OWN_ESTIMATE * guess.expected_iou + _SIZE * math.log(guess.share)
    if prompt.box:
        score += _FILLS_BOX * (guess.box & prompt.box).area / Box.holding([guess.box, prompt.box]).area
    else:
        logits = guess.logits
        score -= _FRAME * np.mean(np.r_[logits[0], logits[-1], logits[:, 0], logits[:, -1]] > 0)
    return float(score - _WRONG_CLICK * wrong_clicks)


def _runs_off(guess: Guess, whole: Box) -> bool:
    """Whether it meets a side of its view beyond which the image goes on."""
    return any(own == side != last for own, side, last in zip(guess.box, guess.view, whole, strict=True))


def _traced(guess: Guess, prompt: Prompt) -> Patch:
    box = guess.box.grown(guess.cell.max()) & guess.view
    step = step_for(box, _POINTS)
    lattice = Box.round((np.reshape(box, (2, 2)) - [(0, 0), (1, 1)]) // step)
    origin = np.array(lattice.origin)
    mask = guess.on_lattice(origin, lattice.shape, step) > 0
    marks = np.zeros_like(mask)
    for x, y in np.reshape(prompt.inside, (-1, 2)).round().astype(np.int64) // step - origin:
        if 0 <= x < mask.shape[1] and 0 <= y < len(mask):
            marks[y, x] = True
    return Patch(main_parts(mask, marks, _LEAST_PART), origin, step)
