"""Carrying objects from page to page of a stack."""

from typing import Literal, NamedTuple

Reason = Literal["was lost", "divided", "left the image"]


class Stop(NamedTuple):
    page: int  # The first on which the object has no mask.
    reason: Reason
