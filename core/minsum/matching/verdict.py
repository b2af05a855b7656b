"""Weighs the best pose against the other things that the scene could be.

Beating clutter is not enough. Two poses that each beat it stand in one of three relations:

- They want the same scene points, so only one is true. The one with far more evidence wins, even if it is a mirror
  image or of a size that the user did not allow. With about as much, the match is ambiguous.
- They put the same template points on different scene points. Both are true: they are copies.
- They share no points at all. Both are true, as when stars have moved and a camera's hot pixels have not. Evidence
  would favour the more exact, so the one that matches more points is taken, and the other is shown.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minsum.matching.points import Points
from minsum.matching.problem import Allowed, Outcome, find, is_searchable, residuals_of
from minsum.matching.result import Match, degrees_of, is_mirrored, size_of
from minsum.matching.search import Effort

_NEARLY_ALL = 0.75  # With this share matched, no other pose could do much better.
_BEYOND_DOUBT, _CLEARLY_BETTER = 15.0, 5.0  # Nats.
_MIRROR_EFFORT, _SIZE_EFFORT = 0.15, 0.06  # For the searches that only check or explain a verdict.
_SAME_SIZE = 1.005
_OTHER_EFFORT = 0.3


def each_copy(own: Points, others: Points, allowed: Allowed, effort: Effort) -> Iterator[Match]:
    """The verdict on the whole scene, found or not, and then each further copy among the points that are left."""
    first = match = _verdict(own, others, allowed, effort, explain=True)
    yield match
    while match.found:
        others = others.without(match.indices)
        if not is_searchable(own, others, allowed.elastic):
            return
        match = _verdict(own, others, allowed, effort._replace(step="Looking for more copies"), explain=False)
        if not match.found or not _is_copy(match, first):
            return
        yield match


def _verdict(own: Points, others: Points, allowed: Allowed, effort: Effort, explain: bool) -> Match:
    outcome = find(own, others, allowed, effort)
    best = outcome.best
    if not best.found and not explain:
        return best
    most = min(len(own.distinct), len(others.distinct))
    if not outcome.sharp or best.count < _NEARLY_ALL * most:
        if not outcome.regular and (cause := _better_if_allowed(own, others, allowed, best, effort)):
            return replace(best, found=False, advice=f"Not found: {cause}")
        if not best.found:
            return replace(best, advice=_why_not(outcome, allowed), ambiguous=outcome.regular)
    if rivals := [each for each in outcome.ties if _competes(each, best)]:
        return _ambiguous(best, rivals)
    if explain and best.count < _NEARLY_ALL * most:
        return _with_other_motion(own, others, allowed, best, effort)
    return best


def _better_if_allowed(own: Points, others: Points, allowed: Allowed, best: Match, effort: Effort) -> str:
    """What the scene really is, if a brief search beyond what was allowed explains it far better."""

    def wider(step: str, share: float, template: Points, options: Allowed) -> Match | None:
        match = find(template, others, options, effort.reduced(step, share)).best
        as_many = not best.found or match.count >= best.count
        return match if match.found and as_many and match.evidence > max(best.evidence, 0) + _CLEARLY_BETTER else None

    if not allowed.mirror and wider("Checking for a mirror image", _MIRROR_EFFORT, own.mirrored(), allowed):
        return "this is a mirror image. Allow mirror images, or check whether one y axis runs the other way."
    most = min(len(own.distinct), len(others.distinct))
    doubtful = not best.found or (best.evidence < _BEYOND_DOUBT and best.count < _NEARLY_ALL * most)
    if doubtful and (allowed.low or allowed.high < math.inf):
        match = wider("Checking other sizes", _SIZE_EFFORT, own, Allowed(0, math.inf, mirror=True, elastic=False))
        size = size_of(match.matrix) if match else allowed.low
        if match and not allowed.low / _SAME_SIZE <= size <= allowed.high * _SAME_SIZE:
            mirrored = is_mirrored(match.matrix) and not allowed.mirror
            return (
                f"it is there{' as a mirror image' * mirrored} at {size:.3g} times the size. "
                f"Widen the range of scales{' and allow mirror images' * mirrored}."
            )
    return ""


def _why_not(outcome: Outcome, allowed: Allowed) -> str:
    if outcome.regular:
        return (
            "Not found: it is ambiguous. The scene is so regular, as a grid or a curve is, that the template fits in "
            "many places. Add points that break the pattern."
        )
    if outcome.cut_short:
        return (
            "Not found, but there were too many poses to try them all. "
            "Narrow the range of scales, or keep only the scene's strongest points."
        )
    untried = [
        *["a range of scales"] * (allowed.low == allowed.high),
        *["mirror images"] * (not allowed.mirror),
        *["elastic matching"] * (not allowed.elastic),
    ]
    return f"Not found: no match is better than chance. Try {', '.join(untried)}{' or ' * bool(untried)}more points."


def _shared(first: Match, second: Match) -> int:
    """The scene points that both use."""
    return int(np.isin(first.indices[first.indices >= 0], second.indices).sum())


def _competes(rival: Match, best: Match) -> bool:
    alike = np.count_nonzero((rival.indices == best.indices) & (best.indices >= 0))
    return bool(rival.found and alike < best.count / 2 and _shared(rival, best) >= max(2, best.count / 4))


def _is_copy(match: Match, first: Match) -> bool:
    """And not other points of the template, under another motion."""
    common = np.count_nonzero((match.indices >= 0) & (first.indices >= 0))
    return bool(common >= min(match.count, first.count) / 4)


def _ambiguous(best: Match, rivals: list[Match]) -> Match:
    """A symmetric template is there all the same. One that could as well lie on other points is not found."""
    if any(_shared(each, best) < 0.9 * best.count for each in rivals):
        advice = "Not found: it is ambiguous. The points are so regular that the template fits as well when shifted."
        return replace(best, found=False, ambiguous=True, advice=advice, alternatives=tuple(rivals))
    least_turned, *rest = sorted(
        [best, *rivals], key=lambda each: (is_mirrored(each.matrix), abs(degrees_of(each.matrix)))
    )
    advice = "It is ambiguous: the template is symmetric, and this is the least turn that fits."
    return replace(least_turned, ambiguous=True, advice=advice, alternatives=tuple(rest))


def _with_other_motion(own: Points, others: Points, allowed: Allowed, best: Match, effort: Effort) -> Match:
    own, others = own.without(np.flatnonzero(best.indices >= 0)), others.without(best.indices)
    if not is_searchable(own, others, allowed.elastic):
        return best
    other = find(own, others, allowed, effort.reduced("Matching the points that are left", _OTHER_EFFORT)).best
    if not other.found or other.evidence < _BEYOND_DOUBT:
        return best
    # Some points are often far less exact than the rest. The right pose leaves them over, and is then found again.
    if np.nanmean(residuals_of(best.matrix, own, others, other.indices)) < 1.5 * np.nanmean(other.residuals):
        indices = np.maximum(best.indices, other.indices)
        return replace(best, indices=indices, residuals=residuals_of(best.matrix, own, others, indices))
    better, worse = (other, best) if other.count > best.count else (best, other)
    return replace(better, alternatives=(worse,))
