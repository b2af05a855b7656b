"""The items and preferences in the Rank workspace."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from minsum import InputError
from minsum.formats.rankings import holds_preferences, read_preferences, read_scores
from minsum.ranking import USUAL_LOOP, USUAL_STRENGTH
from minsum_assets import search_results

Pair = tuple[str, str]


@dataclass(frozen=True)
class Document:
    name: str
    items: tuple[tuple[str, float], ...]
    preferences: tuple[Pair, ...] = ()
    strength: float = USUAL_STRENGTH
    paths: tuple[Path, ...] = ()  # What it was read from.
    loop: str = USUAL_LOOP

    def preferring(self, before: str, after: str) -> "Document":
        """The newer wish replaces its opposite, or its twin."""
        others = (pair for pair in self.preferences if {*pair} != {after, before})
        return replace(self, preferences=(*others, (before, after)))

    def without_preference(self, number: int) -> "Document":
        return replace(self, preferences=self.preferences[:number] + self.preferences[number + 1 :])

    def with_item(self, name: str, score: float, old_name: str | None = None) -> "Document":
        if not name or (name != old_name and name in dict(self.items)):
            raise InputError(f"There is an item called {name} already." if name else "An item needs a name.")
        if old_name is None:
            return replace(self, items=(*self.items, (name, score)))
        items = tuple((name, score) if item[0] == old_name else item for item in self.items)
        pairs = tuple((name if a == old_name else a, name if b == old_name else b) for a, b in self.preferences)
        return replace(self, items=items, preferences=pairs)

    def without_item(self, name: str) -> "Document":
        items = tuple(item for item in self.items if item[0] != name)
        return replace(self, items=items, preferences=tuple(pair for pair in self.preferences if name not in pair))

    def with_file(self, path: Path) -> "Document":
        """New preferences, or new items with those preferences that still apply."""
        if holds_preferences(path):
            return replace(self, preferences=tuple(read_preferences(path, dict(self.items))), paths=(*self.paths, path))
        scores = read_scores(path)
        kept = tuple(pair for pair in self.preferences if all(name in scores for name in pair))
        return Document(path.name, tuple(scores.items()), kept, self.strength, (path,), self.loop)


def search_sample() -> Document:
    scores, preferences = search_results()
    return Document("Search results", tuple(scores.items()), tuple(preferences))


def simulated(items: int = 50, preferences: int = 100, mistaken: float = 0.1, seed: int = 0) -> Document:
    """As in the poster: noisy scores of a true order, and preferences that follow it but for a `mistaken` share."""
    random, names = np.random.default_rng(seed), [f"Document {number + 1}" for number in range(items)]
    scores = np.linspace(10, 0, items) + random.normal(0, 3, items)
    pairs = np.sort([random.choice(items, 2, replace=False) for _ in range(preferences)])
    pairs = np.where(random.random((preferences, 1)) < mistaken, pairs[:, ::-1], pairs)
    named = tuple((names[before], names[after]) for before, after in pairs.tolist())
    return Document(
        f"{items} simulated documents", tuple(zip(names, scores.round(2).tolist(), strict=True)), named, 0.1
    )


SAMPLES = {"Search results": search_sample, "50 simulated documents": simulated}
