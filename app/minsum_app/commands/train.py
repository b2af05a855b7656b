"""`minsum train`: learns a text model."""

import json as json_format
import sys
from itertools import chain
from pathlib import Path

import minsum
from minsum.formats.files import require_separate
from minsum.formats.text import read_lines, read_words
from minsum_app.commands.progress import Progress


def run(files: list[Path], out: Path, words: Path | None, json: bool) -> None:
    require_separate(out, *files, words)
    own = read_words(words) if words else ()
    with Progress() as progress:
        lines = chain.from_iterable(map(read_lines, files))
        model = minsum.TextModel.train(
            lines, name=out.stem, progress=lambda read: progress(f"Read {read:,} characters")
        )
    model.with_words(own).save(out)
    known = len(model.lexicon.words)
    if json:
        json_format.dump(
            {"model": str(out), "alphabet": model.alphabet, "words": known, "decoder": model.decoder}, sys.stdout
        )
        print()
    else:
        print(f"Wrote {out}: {len(model.alphabet):,} letters and {known:,} words.")
