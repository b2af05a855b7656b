"""Undo and redo over frozen states."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

State = TypeVar("State")
_DEPTH = 500


class History(Generic[State]):
    def __init__(self, state: State) -> None:
        self.state = state
        self._past: deque[State] = deque(maxlen=_DEPTH)
        self._future: list[State] = []
        self._gesture: object = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def apply(self, state: State, gesture: object = None) -> None:
        """Edits in a row that name the same `gesture` are undone as one."""
        if state == self.state:
            return
        if gesture is None or gesture is not self._gesture:
            self._past.append(self.state)
        self._future.clear()
        self.state, self._gesture = state, gesture
        if self._past and self._past[-1] == state:  # The gesture came back to where it began.
            self._past.pop()
            self._gesture = None

    def amend(self, complete: Callable[[State], State]) -> None:
        """Fill in what a solver has found, in the present state and those just before that lack it. It is no step."""
        self.state = complete(self.state)
        for back in range(1, len(self._past) + 1):
            earlier = self._past[-back]
            self._past[-back] = complete(earlier)
            if self._past[-back] is earlier:
                break

    def undo(self) -> None:
        if self._past:
            self._future.append(self.state)
            self.state, self._gesture = self._past.pop(), None

    def redo(self) -> None:
        if self._future:
            self._past.append(self.state)
            self.state, self._gesture = self._future.pop(), None
