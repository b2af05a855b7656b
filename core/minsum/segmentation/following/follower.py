"""Carries many objects through pages together, and the library's short way to that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import Mask, paint_labels
from minsum.segmentation.following import Reason, Stop
from minsum.segmentation.following.motion import drift_between
from minsum.segmentation.following.tracks import Expectation, Track
from minsum.segmentation.segment import segment_objects

_SAME_PLACE = 0.6  # Of the smaller of two objects, lying in the other.


@dataclass(frozen=True)
class Followed:
    labels: Array  # [page, y, x]
    stops: Mapping[int, Stop]  # By label, for each object that did not reach the last page.


def follow(pages: Iterable[ArrayLike], polygons: Sequence[ArrayLike], *, cancel: Cancel | None = None) -> Followed:
    """Outline objects on the first page, and carry them through the rest.

    `pages` are grey or colour images of one size, such as an array [page, y, x]. `polygons` are rough outlines of
    (x, y) points on the first. Polygon k has the label k + 1 on every page, until it is lost, divides or leaves.

    >>> followed = minsum.follow(tifffile.imread("cells.tif"), [rough])
    >>> areas = (followed.labels == 1).sum(axis=(1, 2))
    """
    later = iter(pages)
    first = _checked(next(later, []))
    outlined = segment_objects(first, polygons, cancel=cancel)
    masks = {label: patch.in_pixels(outlined.shape) for label, patch in enumerate(outlined.patches, 1)}
    follower = Follower(first, masks)
    labels = [outlined.labels]
    stops: dict[int, Stop] = {}
    for number, page in enumerate(later, 1):
        stops |= {label: Stop(number, reason) for label, reason in follower.advance(page, cancel).items()}
        labels.append(np.zeros_like(outlined.labels))
        paint_labels(labels[-1], follower.masks.items())
    return Followed(np.stack(labels), stops)


class Follower:
    """Objects that share pixels when they are taken up, as a cell and its nucleus do, may go on sharing them."""

    def __init__(self, page: ArrayLike, masks: Mapping[int, Mask], in_depth: bool = False) -> None:
        """`in_depth` says that the pages are the slices of a volume, and not moments."""
        self._page = _checked(page)
        self._in_depth = in_depth
        self._tracks: dict[int, Track] = {}
        self.take_up(masks)

    @property
    def masks(self) -> dict[int, Mask]:
        """On the latest page."""
        return {id: track.mask for id, track in self._tracks.items()}

    def take_up(self, masks: Mapping[int, Mask]) -> None:
        """Go on from these masks on the latest page, in place of any that have the same ids."""
        in_view = {id: mask.cropped(Box.of_shape(self._page.shape)) for id, mask in masks.items()}
        self._tracks |= {id: Track.begun(mask, self._page) for id, mask in in_view.items() if mask}

    def drop(self, id: int) -> None:
        del self._tracks[id]

    def advance(self, image: ArrayLike, cancel: Cancel | None = None) -> dict[int, Reason]:
        """Go on to this page. Returns the objects that stop short of it."""
        page = _checked(image)
        if page.shape != self._page.shape:
            raise InputError(f"The pages must all have one shape, not {self._page.shape} and {page.shape}.")
        drift = drift_between(self._page, page) if self._tracks else np.zeros(2)
        expected = {id: track.expected_on(page, drift) for id, track in self._tracks.items()}
        ceded, stops = _shared_out(expected)
        tracks = {}
        for id, each in expected.items():
            if cancel:
                cancel.check()
            outcome = stops.get(id) or each.settle(page, ceded[id], self._in_depth)
            if isinstance(outcome, Track):
                tracks[id] = outcome
            else:
                stops[id] = outcome
        self._page, self._tracks = page, tracks
        return stops


def _shared_out(expected: Mapping[int, Expectation]) -> tuple[dict[int, Array], dict[int, Reason]]:
    """The pixels that each must leave to a nearer neighbour. Of two that came to one place, the less alike is lost."""
    ids = list(expected)
    ceded = {id: np.zeros(each.box.shape, np.bool_) for id, each in expected.items()}
    stops: dict[int, Reason] = {}
    for first, second in meeting_pairs([each.box for each in expected.values()]):
        pair = ids[first], ids[second]
        one, other = (expected[id] for id in pair)
        if one.track.mask.overlaps(other.track.mask):
            continue
        shared = one.box & other.box
        own, theirs = (each.distances[shared.slices(each.box.origin)] for each in (one, other))
        if np.count_nonzero((own < 0) & (theirs < 0)) > _SAME_PLACE * min(one.track.mask.area, other.track.mask.area):
            stops[pair[one.correlation > other.correlation]] = "was lost"
            continue
        ceded[pair[0]][shared.slices(one.box.origin)] |= theirs < own
        ceded[pair[1]][shared.slices(other.box.origin)] |= own <= theirs
    return ceded, stops


def _checked(image: ArrayLike) -> Array:
    """As [y, x, one or three channels], with every value finite."""
    page = as_numbers(image, "A page")
    if page.ndim not in (2, 3) or min(page.shape[:2]) < 2 or not 1 <= np.atleast_3d(page).shape[2] <= 4:
        raise InputError(f"Give a list of grey or colour images, or an array [page, y, x]; one has shape {page.shape}.")
    page = np.atleast_3d(page)
    page = page[..., : 3 if page.shape[2] >= 3 else 1]
    if page.dtype.kind == "f" and not (finite := np.isfinite(page)).all():
        return np.where(finite, page, page[finite].min() if finite.any() else 0)
    return page
