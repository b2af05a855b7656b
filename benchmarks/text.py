"""Text denoising against symspellpy and tropical-gemm. Usage: python benchmarks/text.py FOLDER [accuracy|speed]

FOLDER has eval/{en,de,ru,ko,zh}.txt, eval/en.typos.tsv and train/{en,ko}.txt.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import minsum
import speller
from measuring import against_peer, ms, run_command, verdict
from text_noise import ALPHABETS, damage, errors_removed, half_of, substitute, typing

SEEDS = 0, 1, 2
STREAM_BYTES = 10_000_000


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def score(name: str, mend: Callable[[str], str], folder: Path, language: str) -> None:
    """On the half that nothing was tuned on: each sentence alone, and in brackets the file as a whole."""

    def removed(noisy: list[str], clean: list[str]) -> tuple[float, float]:
        outputs = list(map(mend, noisy)), mend("\n".join(noisy)).split("\n")
        return errors_removed(outputs[0], noisy, clean), errors_removed(outputs[1], noisy, clean)

    clean, cells = half_of(lines_of(folder / "eval" / f"{language}.txt"), 1), []
    for noise in (substitute, typing)[: 1 + (language in ALPHABETS)]:
        alone, whole = np.mean([removed(noise(clean, language, seed), clean) for seed in SEEDS], axis=0)
        cells.append(f"{noise.__name__} {alone:.1%} ({whole:.1%})")
    if language == "en":
        rows = [line.split("\t") for line in half_of(lines_of(folder / "eval/en.typos.tsv"), 1)]
        cells.append("real {:.1%} ({:.1%})".format(*removed([row[0] for row in rows], [row[1] for row in rows])))
    print(f"{name:28}", *cells, f"damage {damage(list(map(mend, clean)), clean):.3%}", sep="   ", flush=True)


def accuracy(folder: Path) -> None:
    def mend(model: str | minsum.TextModel, decoder: str, line: str) -> str:
        return minsum.denoise(line, model, decoder).text

    score("en, symspellpy", speller.symspell, folder, "en")
    for language in ("en", "de", "ru", "ko", "zh"):
        score(f"{language}, auto", partial(mend, language, "auto"), folder, language)
    score("en, skip-chain", partial(mend, "en", "skip-chain"), folder, "en")
    for language in ("en", "ko"):
        model = minsum.TextModel.train(lines_of(folder / "train" / f"{language}.txt"))
        score(f"{language}, trained, {model.decoder}", partial(mend, model, "auto"), folder, language)


def korean_chain(folder: Path) -> None:
    model = minsum.TextModel.train(lines_of(folder / "train/ko.txt"))
    text = " ".join(substitute(lines_of(folder / "eval/ko.txt"), "ko"))
    chain, lines = minsum.SkipChainProblem(text[:200], model).model, [text[at : at + 200] for at in range(0, 2000, 200)]
    # Every product of the chain has this shape, and the peer's time does not depend on the entries.
    operands = [(np.ascontiguousarray(chain.links.near.T), chain.links.skip)] * (len(chain) - 2)

    def solve_all() -> None:
        for line in lines:
            minsum.solve(minsum.SkipChainProblem(line, model).model)

    ours, peer = against_peer(solve_all, operands)
    ours /= len(lines)
    print(f"200 characters × {chain.domains[0]} states: {ms(ours)}, against {ms(peer)}: {peer / ours:.0f}×", end=" ")
    print(verdict(peer > 50 * ours, "50×"))


def streaming(folder: Path) -> None:
    """Whole processes, and symspellpy also without the time that it takes to start. The noise never repeats."""
    clean = lines_of(folder / "train/en.txt")
    repeats = range(-(-STREAM_BYTES // sum(map(len, clean))))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "text.txt")
        path.write_text("A frist line.\n")
        commands = [sys.executable, "-m", "minsum_app", "denoise", path], [sys.executable, speller.__file__, path]
        run_command(commands[0])
        (our_start, _), (peer_start, _) = map(run_command, commands)
        print(f"One line: {ms(our_start)}, against {ms(peer_start)}")
        for name, noise in (("clean", lambda lines, *_: lines), ("typing", typing), ("substitute", substitute)):
            path.write_text("".join("\n".join(noise(clean, "en", seed)) + "\n" for seed in repeats), encoding="utf-8")
            (ours, peak), (peer, peer_peak) = map(run_command, commands)
            print(
                f"{path.stat().st_size / 1e6:.1f} MB, {name}: {ms(ours)} and {peak} MB, against {ms(peer)} and "
                f"{peer_peak} MB: {peer / ours:.1f}×, or {(peer - peer_start) / (ours - our_start):.1f}× net",
                verdict(2 * ours < peer, "2×"),
            )


def loading() -> None:
    timing = "import minsum.text.bundled as b, timeit; print(timeit.timeit(lambda: b.bundled_model({!r}), number=1))"
    for language in ("en", "de", "fi", "zh"):
        minsum.TextModel.of(language)
        seconds = float(subprocess.check_output([sys.executable, "-c", timing.format(language)]))
        print(f"Loading {language}: {ms(seconds)}", verdict(seconds < 0.3, "0.3 s"))


if __name__ == "__main__":
    data, parts = Path(sys.argv[1]), sys.argv[2:] or ["accuracy", "speed"]
    if "accuracy" in parts:
        accuracy(data)
    if "speed" in parts:
        loading()
        streaming(data)
        korean_chain(data)
