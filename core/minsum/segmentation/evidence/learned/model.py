"""The learned model as the rest of MinSum sees it: a prompt goes in, and a few guesses come out."""

import copy
import hashlib
from collections.abc import Hashable
from functools import lru_cache
from os import PathLike, fspath
from typing import Protocol, Self
from weakref import WeakKeyDictionary

import numpy as np

from minsum.arrays import Array
from minsum.errors import require_choice
from minsum.geometry.boxes import Box
from minsum.segmentation import DEFAULT_MODEL, EVIDENCE
from minsum.segmentation.evidence.learned import weights
from minsum.segmentation.evidence.learned.views import Guess
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Prompt
from minsum.stages import stage

UNAMBIGUOUS, WHOLE = 0, 1  # Of its guesses: that for a prompt with one meaning, and the largest of three for any other.
_MOST_PROMPTS = 8  # Whose guesses are kept, at 1 MB each. A prompt is asked for its readings, and again for its mask.


class AnyNetwork(Protocol):
    """A `Network`, or a proxy for one in another process."""

    def side(self) -> int: ...
    def encode(self, key: Hashable, picture: Array) -> None: ...
    def has(self, key: Hashable) -> bool: ...
    def decode(self, key: Hashable, box: Array | None, clicks: Array, inside: Array) -> tuple[Array, Array] | None: ...


class NotEncoded(Exception):
    """A model that may not wait was asked about a view that it has not encoded."""


class LearnedModel:
    """A SAM 2 model, to pass as `evidence=`. It keeps the encodings of the last few images that it was shown.

    `source` is a name on the Hugging Face Hub, which is downloaded the first time, or a folder that holds a model.
    Raises ModelError if the extra `learned` is not installed, or the model cannot be fetched or read.

    >>> model = minsum.LearnedModel("facebook/sam2.1-hiera-small")
    >>> minsum.segment_at(image, [(120, 80)], evidence=model).mask
    """

    def __init__(self, source: str | PathLike[str] | AnyNetwork = DEFAULT_MODEL) -> None:
        self._network = weights.load(fspath(source)) if isinstance(source, str | PathLike) else source
        self._side = self._network.side()
        self._waits = True
        self._keys: WeakKeyDictionary[Photo, dict[Box, bytes]] = WeakKeyDictionary()
        self._decoded = lru_cache(_MOST_PROMPTS)(self._decode)

    def without_waiting(self) -> Self:
        """The same model, but raising NotEncoded where it would take seconds to encode a view."""
        hasty = copy.copy(self)
        hasty._waits = False
        return hasty

    def prepare(self, photo: Photo, view: Box | None = None) -> None:
        """Encode the image, or this part of it, so that prompts on it are answered at once."""
        view = view or Box.of_shape(photo.shape)
        if not self._network.has(key := self._key(photo, view)):
            self._encode(key, photo, view)

    def guesses(self, photo: Photo, view: Box, prompt: Prompt) -> list[Guess]:
        """The masks that the prompt may mean. The view is encoded first, if need be."""
        key = self._key(photo, view)
        while True:
            try:
                return self._decoded(key, view, Prompt(prompt.box, prompt.inside, prompt.outside))
            except NotEncoded:
                if not self._waits:
                    raise
                self._encode(key, photo, view)

    def _key(self, photo: Photo, view: Box) -> bytes:
        """By content, so that an image which is opened or passed again is not encoded again."""
        keys = self._keys.setdefault(photo, {})
        if view not in keys:
            keys[view] = hashlib.sha256(photo.picture(view, self._side).data).digest()
        return keys[view]

    @stage("model encoding")
    def _encode(self, key: bytes, photo: Photo, view: Box) -> None:
        self._network.encode(key, photo.picture(view, self._side))

    @stage("model")
    def _decode(self, key: bytes, view: Box, prompt: Prompt) -> list[Guess]:
        def stretched(corners: Array) -> Array:
            """From pixels' corners in the image to pixels' centres in the square."""
            places: Array = (corners - view.origin) * self._side / view.shape[::-1] - 0.5
            return places

        clicks = np.reshape([*prompt.inside, *prompt.outside], (-1, 2))
        inside = np.arange(len(clicks)) < len(prompt.inside)
        box = stretched(np.reshape(prompt.box, (2, 2))) if prompt.box else None
        decoded = self._network.decode(key, box, stretched(clicks + 0.5), inside)
        if decoded is None:
            raise NotEncoded
        return [Guess(view, logits, float(iou)) for logits, iou in zip(*decoded, strict=True)]


def model_for(evidence: str | LearnedModel) -> LearnedModel | None:
    if isinstance(evidence, LearnedModel):
        return evidence
    require_choice("evidence", evidence, EVIDENCE)
    return _default_model() if evidence == "learned" else None


@lru_cache(maxsize=1)
def _default_model() -> LearnedModel:
    return LearnedModel()
