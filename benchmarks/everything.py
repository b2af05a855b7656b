"""Every feature through the library, the command and the window. Usage: python benchmarks/everything.py [FEATURE ...]

Each has a tiny input, a usual one and ten times that, generated here and used for no tuning. The library and the window
are timed from the open file to the answer, once their kernels are loaded; the command is timed as a whole process.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import minsum
from measuring import ms, run_command
from minsum.formats.images import read_image
from minsum.formats.points import read_points
from minsum.formats.rankings import read_preferences, read_scores

SIZES = {
    "segment": (0.03, 1, 10),  # Megapixels.
    "match": (30, 1000, 10_000),  # Scene points.
    "denoise": (100, 20_000, 200_000),  # Characters.
    "train": (1000, 1_000_000, 10_000_000),
    "rank": (5, 100, 1000),  # Items, with twice as many preferences.
    "solve": (9, 2500, 25_000),  # Variables of a grid, with 4 states.
}


def words(count, rng):
    import wordfreq

    names, shares = zip(*wordfreq.get_frequency_dict("en", "small").items(), strict=True)
    drawn = rng.choice(np.array(names, object), count // 4, p=np.array(shares) / sum(shares))
    return ".\n".join(" ".join(drawn[at : at + 15]) for at in range(0, len(drawn), 15))[:count]


def write_inputs(feature, size, folder):
    """Returns the command's arguments, the first of which are the files."""
    rng, first, second = np.random.default_rng(7), folder / f"{size}-a.csv", folder / f"{size}-b.csv"
    if feature == "segment":
        scale, first = (size * 1e6 / 512**2) ** 0.5, first.with_suffix(".png")
        Image.fromarray(data.immunohistochemistry()).resize((int(512 * scale),) * 2).save(first, compress_level=1)
        turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        np.savetxt(second, scale * (256 + 130 * np.c_[np.cos(turns), np.sin(turns)]), delimiter=",")
        return [first, "--polygon", second, "--out", folder / "mask.png"]
    if feature == "match":
        scene = rng.uniform(0, 30 * size**0.5, (size, 2))
        np.savetxt(
            first,
            scene[np.argsort(np.hypot(*(scene - scene.mean(0)).T))[:30:2], ::-1] * (1, -1) + rng.normal(0, 1, (15, 2)),
        )
        np.savetxt(second, scene)
        return [first, second]
    if feature == "rank":
        first.write_text("".join(f"item {at},{score}\n" for at, score in enumerate(rng.random(size))))
        second.write_text(
            "".join("item {},item {}\n".format(*rng.choice(size, 2, replace=False)) for _ in range(2 * size))
        )
        return [first, second]
    first = first.with_suffix(".uai" if feature == "solve" else ".txt")
    if feature == "solve":
        cells = np.arange(int(size**0.5) ** 2).reshape(int(size**0.5), -1)
        edges = [pair for line in (*cells, *cells.T) for pair in pairwise(line)]
        scopes = [*(f"1 {at}" for at in cells.flat), *(f"2 {a} {b}" for a, b in edges)]
        tables = [*rng.random((cells.size, 4)), *[(np.eye(4) + 2).ravel()] * len(edges)]
        lines = ["MARKOV", cells.size, "4 " * cells.size, len(scopes), *scopes]
        first.write_text("\n".join(map(str, [*lines, *(" ".join(map(str, [len(each), *each])) for each in tables)])))
        return [first]
    text = words(size, rng)
    first.write_text(text if feature == "train" else minsum.corrupt(text, minsum.TextModel.of("en"), 0.02), "utf-8")
    return [first, "--out", folder / "model.npz"] if feature == "train" else [first]


def in_library(feature, first, second=None, *_):
    calls = {
        "segment": lambda: minsum.segment(read_image(first), read_points(second)).mask,
        "match": lambda: minsum.match_points(read_points(first), read_points(second)),
        "denoise": lambda: minsum.denoise(
            first.read_text("utf-8"), noise=0.02 * np.random.default_rng().uniform(0.9, 1.1)
        ),
        "train": lambda: minsum.TextModel.train(first.read_text("utf-8")),
        "rank": lambda: minsum.aggregate_ranks(scores := read_scores(first), read_preferences(second, scores)),
        "solve": lambda: minsum.solve(minsum.read_uai(first)),
    }
    times = []
    for _ in range(3):  # A new noise level keeps denoise from remembering the run before.
        start = time.perf_counter()
        calls[feature]()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_window(shell, feature, first, second=None, *_):
    from driving import timed, wait_until

    workspace = shell.workspaces[("segment", "match", "denoise", "rank").index(feature)]
    shell.tabs.setCurrentIndex(shell.workspaces.index(workspace))
    wait_until(lambda: workspace.solved)
    workspace.mark_saved()

    def open_files():
        if feature == "match":
            workspace.files.open("template", first)
            workspace.files.open("scene", second)
        else:
            for path in filter(None, (first, second)):
                shell.open(path)

    return timed(open_files, lambda: workspace.solved)


def main(features):
    from driving import window

    print(f"{'':18}{'library':>22}{'command':>22}{'window':>12}")
    for feature in features:
        with tempfile.TemporaryDirectory() as folder:
            jobs = {size: write_inputs(feature, size, Path(folder)) for size in SIZES[feature]}
            run_command([sys.executable, "-m", "minsum_app", feature, *jobs[SIZES[feature][0]]])  # Compiles.
            for size, arguments in jobs.items():
                files = [each for each in arguments if isinstance(each, Path)]
                library = subprocess.check_output([sys.executable, __file__, "--library", feature, *files], text=True)
                seconds, peak = run_command([sys.executable, "-m", "minsum_app", feature, *arguments])
                shown = ""
                if feature not in ("train", "solve"):
                    with window() as shell:
                        shown = ms(in_window(shell, feature, *files))
                print(
                    f"{feature:8}{size:10,}{library.strip():>22}{f'{ms(seconds)}, {peak} MB':>22}{shown:>12}",
                    flush=True,
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--library"]:
        seconds = in_library(sys.argv[2], *map(Path, sys.argv[3:]))
        peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
        print(f"{ms(seconds)}, {int(peak.split()[1]) >> 10} MB")
    else:
        main(sys.argv[1:] or SIZES)
