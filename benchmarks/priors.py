"""What the priors achieve. Usage: python benchmarks/priors.py [FOLDER with photos/ and cells/]"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

import labelled
import minsum
from measuring import verdict
from minsum.hops import ConvexSet
from minsum_app.workspaces.segment.samples import document_of
from minsum_assets import image_samples
from minsum_assets.synthetic import weak_disc

SMOOTHNESS = 0.15
SEEDS = range(20)


def broken_lines(mask):
    offsets = range(-len(mask) + 1, mask.shape[1])
    lines = [*mask, *mask.T, *(each.diagonal(offset) for each in (mask, mask[::-1]) for offset in offsets)]
    return sum(ConvexSet(1).cost(line) for line in lines)


def energy(mask, costs):
    pairs = [
        (mask[1:], mask[:-1]),
        (mask[:, 1:], mask[:, :-1]),
        (mask[1:, 1:], mask[:-1, :-1]),
        (mask[1:, :-1], mask[:-1, 1:]),
    ]
    return costs[mask].sum() + SMOOTHNESS * sum((one != other).sum() for one, other in pairs)


def best_hull(costs, area):
    """The least energy of a hull within 2% of the area, over shifts of the threshold and ways of smoothing."""

    def hull(mask):
        parts, count = ndimage.label(mask)
        return convex_hull_image(parts == 1 + np.bincount(parts.ravel())[1:].argmax()) if count else mask

    smoothers = [lambda shift: minsum.label_pixels(costs - shift, SMOOTHNESS).mask]
    smoothers += [lambda shift, sigma=sigma: ndimage.gaussian_filter(costs, sigma) < shift for sigma in (2, 4, 8)]
    energies = [np.inf]
    for smoother in smoothers:
        low, high = -1.0, 1.0
        for _ in range(12):
            mask = hull(smoother((low + high) / 2))
            low, high = ((low + high) / 2, high) if mask.sum() < area else (low, (low + high) / 2)
            if abs(mask.sum() / area - 1) <= 0.02:
                energies.append(energy(mask, costs))
    return min(energies)


def discs():
    print(f"weak evidence: mean IoU over {len(SEEDS)} discs")
    for kind, target in (("biased", 0.94), ("bar", 0.88)):
        ious, margins = [], []
        for costs, truth in (weak_disc(kind, seed) for seed in SEEDS):
            priors = ((None, False), (None, True), (truth.sum(), False), (truth.sum(), True))
            masks = [minsum.label_pixels(costs, SMOOTHNESS, *each).mask for each in priors]
            ious.append([(mask & truth).sum() / (mask | truth).sum() for mask in masks])
            margins.append(best_hull(costs, truth.sum()) - energy(masks[-1], costs))
        means, wins = np.mean(ious, axis=0), sum(margin > 0 for margin in margins)
        figures = "smoothness {:.3f}, convexity {:.3f}, area {:.3f}, both {:.3f}".format(*means)
        figures += f"; under the best hull's energy on {wins}, by a median of {np.median(margins):.0f}"
        print(f"  {kind:7}{figures}", verdict(means[-1] >= target and wins == len(SEEDS), f"{target}, all"))


def together():
    print("touching cells: joint energy, solved together and one by one with earlier cells subtracted")
    document = document_of(next(each for each in image_samples() if each.drawing == "touching_cells"))
    image, polygons = document.picture.pixels, [each.polygons[0].points for each in document.scene.objects]
    for name, areas, options in (
        ("no priors", [None] * 3, {}),
        (
            "soft priors",
            [s.area for s in document.scene.objects],
            {"convex": True, "area_strength": 2, "convex_strength": 50},
        ),
        ("hard priors", [s.area for s in document.scene.objects], {"convex": True}),
    ):
        problem = minsum.PixelProblem(image, polygons, areas, **options)
        *_, joint = problem.solve()
        labels = np.zeros_like(joint.labels)
        for number, (polygon, area) in enumerate(zip(polygons, areas, strict=True), 1):
            labels[minsum.segment(image, polygon, area, **options).mask & (labels == 0)] = number
        # Pixels that the joint model has settled keep their state, which can only flatter the baseline.
        layers, separate = joint.warm[0].layers, []
        for number, layer in enumerate(layers, 1):
            on = labels[layer.ys + layer.origin[1], layer.xs + layer.origin[0]] == number
            separate.append(np.where(layer.kinds == 2, on, layer.kinds))
        apart, overlap = problem.model.energy(np.concatenate(separate)), sum(joint.areas) - joint.mask.sum()
        figures = f"{joint.energy:.0f} against {apart:.0f}; {overlap} pixels overlap"
        print(f"  {name:12}{figures}", verdict(joint.energy < apart and not overlap, "lower, none"))


def hard_rules(data):
    print("both priors hard, at 0.8, 1 and 1.25 times the true area in turn")
    for name in ("photos", "cells"):
        broken, misses = 0, []
        for number, case in enumerate(labelled.load(data / name)):
            area = (0.8, 1, 1.25)[number % 3] * (case.truth == 255).sum()
            mask = minsum.segment(case.image, case.polygon, area, True).mask
            broken += broken_lines(mask)
            misses.append(abs(mask.sum() / area - 1))
        figures = f"{broken:.0f} broken lines, area off by at most {max(misses):.2%}"
        print(f"  {name:7}{figures}", verdict(not broken and max(misses) <= 0.02, "none, 2%"))


if __name__ == "__main__":
    discs()
    together()
    if len(sys.argv) > 1:
        hard_rules(Path(sys.argv[1]))
