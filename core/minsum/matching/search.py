"""Which attempts to make, in which order, and when to stop. Cheap and likely ones come first, within a budget."""

import cmath
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.matching.lattices import with_lattice_poses
from minsum.matching.points import MOST_POINTS
from minsum.matching.poses import POSE, Search, is_sharp
from minsum.matching.proposals import PAIR_WORK, SCREEN_WORK, Attempt, keep_best, mark_near, propose
from minsum.matching.scene import Scene
from minsum.parallel import in_turn
from minsum.stages import stage
from minsum.tickets import STOP

_BUDGET = 1.6e9  # Of work, for a scene of up to `_LARGE` points. Beyond that it grows with the scene.
_LARGE = 10_000
_ATTEMPTS_IN_BUDGET = 24  # Pairs are kept short enough for this many.
_WORTH_SHARING = 1e6  # The work of an attempt that pays for a thread.
_MOST_THREADS = 8
_KEPT, _KEPT_ELASTIC = 8, 32
_BAND = 4.2  # The widest ratio of scales that share a tolerance and a list of poses.
_LOCAL_PATCHES = (4, 7, 12)
_CONVINCING, _CONVINCING_ELASTIC = 7.0, 28.0
# After a convincing pose that leaves points out, this many more pairs or this much more work, in case another has more.
_PATIENCE, _PATIENT_WORK = 10, 2e8
_MANY_POINTS = 60  # For such a template, local pairs go first: they cost far less, and overlap is often partial.
# Stretches of 1.5, 2.1 and 2.8 times, in enough directions that any other is near one of them.
_SKEWS = tuple(
    cmath.rect(size, 2 * math.pi * step / count)
    for size, count in ((0.2, 8), (0.35, 14), (0.47, 22))
    for step in range(count)
)


class Stage(NamedTuple):
    tolerance: float  # In the scene's spacings.
    pairs: int
    local: bool = False  # Pairs of neighbours, and not ones that span the template.
    refined: int = 8
    skews: tuple[complex, ...] = (0j,)


_RIGID = (
    Stage(0.19, 6),
    Stage(0.19, 12, local=True),
    Stage(0.05, 4),
    Stage(0.19, 24),
    Stage(0.35, 8),
    Stage(0.06, 60, local=True, refined=4),
    Stage(0.19, 30, local=True),
)
_ELASTIC = (
    Stage(0.25, 12, refined=12),
    Stage(0.25, 16, local=True),
    Stage(0.5, 24, refined=24),
    Stage(0.25, 4, refined=2, skews=_SKEWS),
)


class _Band(NamedTuple):
    low: float
    high: float
    tolerance: float
    patch: int
    work: float  # The forecast for one attempt.


class Effort(NamedTuple):
    """How hard to search, and how the caller follows and stops that."""

    cancel: Cancel | None = None
    on_progress: Callable[[str, float], None] | None = None
    step: str = "Searching"
    share: float = 1.0  # Of the full search.

    def reduced(self, step: str, share: float) -> "Effort":
        return self._replace(step=step, share=self.share * share)

    def report(self, done: float) -> None:
        if self.cancel:
            self.cancel.check()
        if self.on_progress:
            self.on_progress(self.step, min(done, 1.0))


class PoseSearch:
    def __init__(self, search: Search, scene: Scene, effort: Effort) -> None:
        self._search, self._scene, self._effort = search, scene, effort
        self._budget = _BUDGET * effort.share * max(1, len(scene.points) / _LARGE)
        self._grids: dict[float, Array] = {}
        self._kept = np.zeros(_KEPT_ELASTIC if search.elastic else _KEPT, POSE)
        self._kept["evidence"] = -np.inf
        self._bands = _bands(search.low, search.high)
        self._spent = 0
        self._patience = 1.0
        self.cut_short = False  # Whether the budget ran out.

    @stage("poses")
    def run(self) -> Array:
        """The best distinct poses, best first."""
        stages = list(_ELASTIC if self._search.elastic else _RIGID)
        if len(self._search.template) > _MANY_POINTS:
            stages.insert(0, stages.pop(1))
        first_pair = 0
        for number, each in enumerate(stages):
            pairs = range(first_pair, first_pair + self._pairs(each))
            first_pair = pairs.stop
            allowance = (self._budget - self._spent) * 2 / (len(stages) - number + 1)
            for done in self._run_stage(each, pairs, allowance):
                self._effort.report((number + done) / len(stages))
                if self._patience < 0:
                    return self._poses()
        return self._poses()

    def _run_stage(self, each: Stage, pairs: range, allowance: float) -> Iterator[float]:
        """Yields the share of the stage that is over, after each attempt."""
        bands = self._affordable_bands(each, allowance)
        self.cut_short |= len(bands) < len(self._bands)
        planned = len(pairs) * len(each.skews) * len(bands) * (1 + self._search.mirror)
        ticket = np.zeros(1, np.int64)
        jobs = (self._job(ticket, attempt) for attempt in self._attempts(each, pairs, bands))
        shared = bands and bands[-1].work > _WORTH_SHARING * (1 if pairs.start else 10)  # One is often enough.
        outcomes = in_turn(jobs, _MOST_THREADS) if shared else (job() for job in jobs)
        before = self._spent
        with (self._effort.cancel or Cancel()).also(partial(ticket.fill, STOP)):
            try:
                for done, (poses, work) in enumerate(outcomes, 1):
                    self._take(poses, work)
                    if self._spent - before > allowance:
                        self.cut_short = True
                        yield 1.0
                        return
                    yield max(done / planned, (self._spent - before) / allowance)
            finally:
                ticket.fill(STOP)  # For the attempts that other threads have begun.

    def _poses(self) -> Array:
        poses = self._kept[: np.count_nonzero(self._kept["evidence"] > -np.inf)]
        repeats = len(poses) > 1 and poses["evidence"][1] > _CONVINCING and not self._search.elastic
        return with_lattice_poses(self._search, self._scene, poses) if repeats else poses

    def _take(self, poses: Array, work: int) -> None:
        """Rank one attempt's poses. Patience runs down once the best is convincing, and out if it is complete."""
        self._spent += work
        keep_best(self._kept, poses, self._search.radius)
        turn, *_, xx, xy, yy, _, _, matched, evidence = self._kept[0].item()
        elastic = self._search.elastic
        if evidence < (_CONVINCING_ELASTIC if elastic else _CONVINCING):
            return
        self._patience -= 1 / (_PATIENCE * len(self._bands) * (1 + self._search.mirror)) + work / _PATIENT_WORK
        complete = matched >= (0.95 if elastic else 0.7) * len(self._search.template)
        if complete and is_sharp(self._search, abs(turn), matched, (xx * yy - xy**2) ** 0.25):
            self._patience = -1

    def _pairs(self, each: Stage) -> int:
        count = len(self._search.template)
        useful = 2 * count if each.local else count * (count - 1)
        return min(useful, math.ceil(each.pairs * self._effort.share))

    def _affordable_bands(self, each: Stage, allowance: float) -> list[_Band]:
        """Each with the largest patch that the budget allows. One that costs too much even so is left out."""
        allowed = self._budget / _ATTEMPTS_IN_BUDGET / (1 + self._search.mirror)
        bands = []
        for low, high in self._bands:
            tolerance = each.tolerance * min(1.0, self._search.radius * low)
            patch = min(len(self._search.template), _LOCAL_PATCHES[-1] if each.local else MOST_POINTS)
            while (work := self._work(low, high, tolerance, patch)) > allowed and patch > 3:
                patch = patch * 3 // 4
            if work < allowance / 2:
                bands.append(_Band(low, high, tolerance, patch, work))
        return bands

    def _attempts(self, each: Stage, pairs: range, bands: list[_Band]) -> Iterator[Attempt]:
        mirrorings = (False, True)[: 1 + self._search.mirror]
        for pair, skew, band, mirrored in itertools.product(pairs, each.skews, bands, mirrorings):
            patch = min(band.patch, _LOCAL_PATCHES[pair % len(_LOCAL_PATCHES)]) if each.local else band.patch
            low, high = band.low / (1 + abs(skew)), band.high / (1 - abs(skew))  # As the refinement allows.
            yield Attempt(pair, patch, low, high, band.tolerance, mirrored, skew, each.refined)

    def _job(self, ticket: Array, attempt: Attempt) -> Callable[[], tuple[Array, int]]:
        if attempt.tolerance not in self._grids:
            self._grids[attempt.tolerance] = mark_near(self._scene, attempt.tolerance)
        near, poses = self._grids[attempt.tolerance], np.zeros(attempt.refined, POSE)
        return lambda: (poses, propose(ticket, self._search, self._scene, near, attempt, poses))

    def _work(self, low: float, high: float, tolerance: float, patch: int) -> float:
        """A forecast for one attempt, on an evenly scattered scene."""
        count = len(self._scene.points)
        length = 1.8 * self._search.radius * math.sqrt(patch / len(self._search.template))
        shortest, longest = max(low * length - tolerance, 0), high * length + tolerance
        measured = min(count / 2, math.sqrt(count) * longest)
        screened = min(count / 2, math.pi / 2 * (longest**2 - shortest**2))
        looseness = max(1.0, (tolerance / 0.19) ** 2)  # More pairs pass the screen.
        return count * (PAIR_WORK * measured + SCREEN_WORK * screened * looseness)


def _bands(low: float, high: float) -> list[tuple[float, float]]:
    count = max(1, math.ceil(math.log(high / low, _BAND)))
    return list(itertools.pairwise(low * (high / low) ** (step / count) for step in range(count + 1)))
