"""Whole documents: damage to clean text, errors removed from scans, and whether confidences can be trusted.

Usage: python benchmarks/documents.py PROSE TEXT [--half 0|1] [CLEAN_FILE ...]

PROSE has science, manual, genres, scan and scan.truth, each as .txt. TEXT is the folder of text.py. The settings were
tuned on half 0 of each file. The degraded pages need the `tesseract` command.
"""

import argparse
import io
import re
import shutil
import subprocess
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from rapidfuzz.distance import Levenshtein

import minsum
from measuring import verdict
from text_noise import half_of, substitute, typing

BANDS = (0, 0.7, 0.9, 1)
PAGES, LINES_A_PAGE, LINE_WIDTH = 4, 50, 80
Judged = list[tuple[float, bool]]  # Each change's confidence, and whether it was right.


def words_of(page: str) -> list[str]:
    """Spacing round punctuation is not scored, nor whether a broken word is joined."""
    page = page.replace("-\n", "").replace("æ", "ae").replace("œ", "oe").replace("’", "'")
    return [word for each in re.split(r"[\s-]+", page) if (word := each.strip(".,;:!?\"'()[]“”‘"))]  # noqa: RUF001


def word_errors(text: str, truth: str) -> int:
    pages = zip(text.split("\f"), truth.split("\f"), strict=True)
    return sum(Levenshtein.distance(words_of(page), words_of(right)) for page, right in pages)


def judged(text: str, truth: str, edits: Sequence[minsum.Edit], between: str) -> Judged:
    """A change is right if, made alone, it leaves fewer wrong words in its line or page."""
    rights, verdicts = truth.split(between), []
    for edit in edits:
        start, end = text.rfind(between, 0, edit.start) + 1, (text + between).find(between, edit.end)
        right = rights[text.count(between, 0, edit.start)]
        mended = text[start : edit.start] + edit.replacement + text[edit.end : end]
        gone = Counter(words_of(mended)) - Counter(words_of(text[start:end]))
        fewer = word_errors(mended, right) < word_errors(text[start:end], right)
        verdicts.append((edit.confidence, fewer and gone.keys() <= set(words_of(right))))
    return verdicts


def report_damage(name: str, text: str) -> None:
    result, words = minsum.denoise(text), text.split()
    damage = 10_000 * Levenshtein.distance(words, result.text.split()) / len(words)
    changes = ", ".join(f"{edit.original} → {edit.replacement}" for edit in result.edits).replace("\n", " ")
    print(f"  {name:20}{len(words):7,} words {damage:5.1f} in 10,000", verdict(damage <= 2, "2"), changes[:600])


def report_scan(name: str, scans: Sequence[tuple[str, str]], target: float) -> Judged:
    """Each is mended alone."""
    results = [minsum.denoise(scan) for scan, _ in scans]
    before = sum(word_errors(*each) for each in scans)
    after = sum(word_errors(result.text, truth) for result, (_, truth) in zip(results, scans, strict=True))
    words, removed = sum(len(words_of(truth)) for _, truth in scans), 1 - after / before
    print(
        f"  {name}: {before} errors in {words:,} words, {removed:.1%} removed",
        verdict(removed >= target, f"{target:.0%}"),
    )
    return [each for result, pair in zip(results, scans, strict=True) for each in judged(*pair, result.edits, "\f")]


def degraded_pages(prose: str, blur: float, grain: float) -> Iterator[tuple[str, str]]:
    """What Tesseract reads from pages of small, blurred and grainy running prose, and what they said."""
    sentences = [line for line in prose.splitlines() if re.fullmatch(r"[A-Za-z ,.;:'?-]{60,}", line)]
    lines, random = textwrap.wrap(" ".join(sentences), LINE_WIDTH, break_on_hyphens=False), np.random.default_rng(0)
    font = ImageFont.truetype(font_manager.findfont("STIXGeneral"), 20)
    for first in range(0, PAGES * LINES_A_PAGE, LINES_A_PAGE):
        truth, page = "\n".join(lines[first : first + LINES_A_PAGE]), Image.new("L", (860, 1700), 255)
        ImageDraw.Draw(page).multiline_text((40, 40), truth, 0, font, spacing=9)
        pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(blur))) + random.normal(0, grain, page.size[::-1])
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
        read = subprocess.run(
            ["tesseract", "-", "-", "--psm", "6"], input=file.getvalue(), capture_output=True, check=True
        )
        yield read.stdout.decode().replace("\f", ""), truth


def noisy_lines(folder: Path, half: int | None) -> Iterator[tuple[str, str, list[str], list[str]]]:
    for language in ("en", "de", "ru"):
        clean = half_of((folder / f"eval/{language}.txt").read_text("utf-8").splitlines(), half)
        for noise in (substitute, typing):
            yield f"{language}, {noise.__name__}", language, noise(clean, language), clean
    rows = half_of((folder / "eval/en.typos.tsv").read_text("utf-8").splitlines(), half)
    yield "en, real typos", "en", *map(list, zip(*(row.split("\t") for row in rows), strict=True))


def report_calibration(name: str, verdicts: Judged) -> None:
    confidences, right = np.array(verdicts).reshape(-1, 2).T
    bands = [right[np.digitize(confidences, BANDS) == band] for band in range(1, len(BANDS))]
    cells = [f"{each.mean():6.0%} of {len(each):<5}" if len(each) else " " * 15 for each in bands]
    print(f"  {name:28}", *cells, verdict(not len(bands[2]) or bands[2].mean() >= 0.9, "90%"))


def main(prose: Path, text: Path, clean: list[Path], half: int | None) -> None:
    def read(name: str, between: str) -> str:
        return between.join(half_of((prose / f"{name}.txt").read_text("utf-8").split(between), half))

    print("Clean documents")
    for name in ("science", "manual", "genres"):
        report_damage(name, read(name, "\n"))
    for path in clean:
        report_damage(path.name, "\n".join(half_of(path.read_text("utf-8").split("\n"), half)))
    print("Scans")
    sets = {"the book": report_scan("the book", [(read("scan", "\f"), read("scan.truth", "\f"))], 0.45)}
    for name, blur, grain in (("poor pages", 1.0, 22), ("bad pages", 1.1, 25)) if shutil.which("tesseract") else ():
        sets[name] = report_scan(name, list(degraded_pages(read("genres", "\n"), blur, grain)), 0.5)
    for name, language, noisy, truth in noisy_lines(text, half):
        alone = (
            judged(line, right, minsum.denoise(line, language).edits, "\n")
            for line, right in zip(noisy, truth, strict=True)
        )
        sets[name] = [each for line in alone for each in line]
        whole = "\n".join(noisy)
        sets[f"{name}, whole"] = judged(whole, "\n".join(truth), minsum.denoise(whole, language).edits, "\n")
    print("Changes that were right, by confidence: under 70%, to 90%, and to 99%, which none exceeds")
    for name, verdicts in sets.items():
        report_calibration(name, verdicts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("clean", type=Path, nargs="*")
    parser.add_argument("--half", type=int, choices=(0, 1))
    main(**vars(parser.parse_intermixed_args()))
