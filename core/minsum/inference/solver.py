"""What every solver has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.model import Model, Solution

Decoder = Callable[[Array], Iterable[Array]]


@dataclass(frozen=True)
class Options:
    """See `solve`."""

    method: str = "auto"
    discard: bool = True
    start: Solution | None = None
    rounds: int = 2000
    tolerance: float = 1e-7
    damping: float = 0.5
    decoder: Decoder | None = None
    effort: float = 1.0
    cancel: Cancel | None = None


class Solver(ABC):
    """One way to solve one model. Making one costs nothing; what it works out about the model, it keeps."""

    # The options that change what it does. An exact solver also meets any `start`, `rounds`, `tolerance` and `effort`.
    takes: ClassVar[frozenset[str]] = frozenset({"start", "rounds", "tolerance", "effort"})

    def __init__(self, model: Model, options: Options) -> None:
        self.model = model
        self.options = options

    @property
    def refusal(self) -> str:
        """Why it does not apply to this model, if it does not."""
        return ""

    @abstractmethod
    def solutions(self) -> Iterator[Solution]:
        """The best labels and bound so far, as they improve. The last is the answer."""
