"""The experiments. Each yields its figure again after every measurement."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

import minsum
from minsum.formats.images import read_image
from minsum_app.timing.racing import CHOICES, Choice
from minsum_app.workspaces.lab import EXPERIMENTS
from minsum_app.workspaces.lab.document import Chart, Figure, Settings, Tile
from minsum_app.workspaces.lab.matrices import chosen
from minsum_app.workspaces.lab.touches import LEGEND, touches
from minsum_app.workspaces.match.document import Recipe
from minsum_app.workspaces.match.samples import pattern_in_clutter
from minsum_app.workspaces.rank.document import simulated
from minsum_assets import image_samples, passages
from minsum_assets.synthetic import weak_disc

Figures = Iterator[Figure]
Runner = Callable[[Choice], float]  # Does the work once, and gives the sums formed for each entry.
_REPEATS, _REPEAT_SECONDS = 7, 0.05
_TEXT_LENGTH = 50  # The paper's 200 would keep a gigabyte of messages at its largest alphabet.


def _timed(run: Callable[[], float]) -> tuple[float, float]:
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _REPEAT_SECONDS:
        start = time.perf_counter()
        additions = run()
        times.append(time.perf_counter() - start)
    return statistics.median(times), additions


def _sweep(
    settings: Settings,
    note: str,
    x_label: str,
    sizes: Sequence[int],
    prepare: Callable[[int], Runner],
    choices: Sequence[Choice],
    steepest: int = 3,
) -> Figures:
    """Time each choice at each size, until its next run would pass the limit if it grew with the `steepest` power."""
    times: dict[str, list[tuple[float, float]]] = {choice.label: [] for choice in choices}
    sums: dict[str, list[tuple[float, float]]] = {choice.label: [] for choice in choices}
    for number, size in enumerate(sizes):
        run = None
        for turn, choice in enumerate(choices, 1):
            if any(
                seconds * (size / before) ** steepest > settings.seconds for before, seconds in times[choice.label][-1:]
            ):
                continue
            run = run or prepare(size)
            if all(seconds < _REPEAT_SECONDS for _, seconds in times[choice.label][-1:]):
                run(choice)  # Loads any kernels that this size is the first to need.
            seconds, additions = _timed(partial(run, choice))
            times[choice.label], sums[choice.label] = (
                [*times[choice.label], (size, seconds)],
                [*sums[choice.label], (size, additions)],
            )
            work = Chart(x_label, "Additions an entry", dict(sums), guides=settings.experiment == "products")
            charts = Chart(x_label, "Seconds", dict(times)), work
            figure = Figure(
                EXPERIMENTS[settings.experiment], note, (number + turn / (len(choices) + 1)) / len(sizes), charts
            )
            yield figure
    yield replace(figure, progress=1)


def _solver(model: minsum.Model, cancel: minsum.Cancel | None, loop: str = "exact") -> Runner:
    def run(choice: Choice) -> float:
        solution = minsum.solve(model, choice.method, loop=loop, discard=choice.discard, cancel=cancel)
        return solution.additions / (len(model) * int(model.domains[0]) ** 2)

    return run


def _products(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    make, sizes = chosen(settings)

    def prepare(n: int) -> Runner:
        a, b = (np.array(each, np.float32, order="C") for each in make(n))
        multiply = partial(minsum.min_sum_product, a, b, return_additions=True, cancel=cancel)
        return lambda choice: float(multiply(choice.method)[1] / (len(a) * b.shape[1]))

    source = (
        " and ".join(file.name for file in settings.files)
        if settings.matrices == "files"
        else f"{settings.matrices} matrices"
    )
    return _sweep(settings, f"On {source}, in float32.", "n", sizes, prepare, CHOICES[:-1])


def _snake(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    sample = image_samples()[0]
    photo = minsum.Photo(read_image(sample.path))

    def prepare(window: int) -> Runner:
        return _solver(minsum.SnakeProblem(photo, sample.polygons[0], window, "paper").model, cancel)

    note = "Whole solves of the paper's energy on the astronaut, with w² states a point."
    return _sweep(settings, note, "Window w", (5, 7, 9, 11, 13, 17, 21, 25, 31), prepare, CHOICES, 6)


def _matching(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    def prepare(points: int) -> Runner:
        document = pattern_in_clutter().generated(Recipe(outliers=points - 20))
        return _solver(minsum.RingProblem(document.template.points, document.scene.points).model, cancel, "cliques")

    note = "Whole solves of the ring model, for a template of 20 points."
    return _sweep(settings, note, "Scene points", (30, 50, 80, 130, 200, 320, 500, 800), prepare, CHOICES[:-1])


def _text(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    from minsum.inference.exact.skip_chain import Links, SkipChain

    korean, passage = minsum.TextModel.of("ko"), next(each for each in passages() if each.language == "ko")
    whole = minsum.SkipChainProblem(minsum.corrupt(passage.text, korean, passage.noise)[:_TEXT_LENGTH], korean).model

    def prepare(size: int) -> Runner:
        typed = np.unique(whole.guess)
        kept = np.sort(np.r_[typed, np.setdiff1d(np.arange(whole.domains[0]), typed)][:size])
        links = Links(*(table[np.ix_(kept, kept)] for table in (whole.links.near, whole.links.skip)))
        return _solver(SkipChain(whole.unary[:, kept], links, np.searchsorted(kept, whole.guess)), cancel)

    note = f"Whole solves of {_TEXT_LENGTH} Korean characters, over those typed and the commonest others."
    return _sweep(settings, note, "Alphabet size", (50, 80, 130, 200, 320, 500, 750, 1108), prepare, CHOICES)


def _priors(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    costs, truth = weak_disc("bar", 0)
    priors = {
        "Smoothness alone": (None, False),
        "Convexity": (None, True),
        "Area": (truth.sum(), False),
        "Both": (truth.sum(), True),
    }
    cases = list(product(priors, (0.0, 0.1, 0.2, 0.4, 0.8, 1.6)))
    tiles = [Tile(name, f"Smoothness {smoothness:g}") for name, smoothness in cases]
    grey = np.repeat(np.clip(128 - 45 * costs, 0, 255)[..., None], 3, axis=2)
    for number, (name, smoothness) in enumerate(cases):
        found = minsum.label_pixels(costs, smoothness, *priors[name], cancel=cancel)
        overlap = float((found.mask & truth).sum() / (found.mask | truth).sum())
        pixels = np.where(found.mask[..., None], 0.35 * grey + (0, 160, 155), 0.55 * grey).astype(np.uint8)
        values = {"IoU": overlap, "energy": found.energy, "bound": found.bound}
        tiles[number] = replace(tiles[number], pixels=pixels, caption=f"IoU {overlap:.2f}", values=values)
        note = "A faint disc with a bar across it. The area is the true one, a quarter of the image."
        yield Figure(EXPERIMENTS[settings.experiment], note, (number + 1) / len(cases), tiles=tuple(tiles))


def _ranking(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    strengths, series = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3), dict[str, list[tuple[float, float]]]()
    cases = list(product((0, 0.2, 0.5), strengths))
    for number, (mistaken, strength) in enumerate(cases, 1):
        documents, name = (simulated(30, 60, mistaken, seed) for seed in range(5)), f"{mistaken:.0%} mistaken"
        found = (
            minsum.aggregate_ranks(dict(each.items), each.preferences, strength, cancel=cancel) for each in documents
        )
        series[name] = [*series.get(name, ()), (strength, 1 - float(np.mean([each.broken for each in found])))]
        chart = Chart("Strength λ", "Share of preferences satisfied", dict(series), powers=False)
        note = "The mean over 5 simulated lists of 30 items, with noisy scores and 60 preferences."
        yield Figure(EXPERIMENTS[settings.experiment], note, number / len(cases), (chart,))


def _touches(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    traced = [touches(replace(settings, method=method)) for method in ("sorted", "queue", "pruned")]
    tiles = tuple(tile for each in traced for tile in each.tiles(each.steps // 2))
    yield replace(traced[0].figure(0), title="What each method has touched, half-way", note=LEGEND, tiles=tiles)


def perform(settings: Settings, cancel: minsum.Cancel | None) -> Figures:
    experiments = _products, _snake, _matching, _text, _priors, _ranking, _touches
    return dict(zip(EXPERIMENTS, experiments, strict=True))[settings.experiment](settings, cancel)
