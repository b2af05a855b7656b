"""`minsum denoise`: streams text through a decoder."""

import json as json_format
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

import minsum
from minsum.formats.files import replacing, require_separate
from minsum.formats.text import read_lines, read_words

_EDITS_IN_MEMORY = 1 << 23  # Bytes.


def run(
    file: Path,
    language: str,
    model: Path | None,
    words: Path | None,
    noise: float,
    decoder: str,
    method: str,
    out: Path | None,
    json: bool,
) -> None:
    if out:
        require_separate(out, file, model, words)
    known = minsum.TextModel.load(model) if model else minsum.TextModel.of(language)
    known = known.with_words(read_words(words) if words else ())
    parts = _with_hints(minsum.denoise_stream(read_lines(file), known, decoder, method, noise=noise))
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as target:
        if json:
            _write_json(parts, known.decoder if decoder == "auto" else decoder, target)
        else:
            target.writelines(part.text.encode() for part in parts)
        target.flush()


def _with_hints(parts: Iterable[minsum.Denoised]) -> Iterator[minsum.Denoised]:
    given = {""}
    for part in parts:
        if part.hint not in given:
            given.add(part.hint)
            print(f"minsum: {part.hint}", file=sys.stderr)
        yield part


def _write_json(parts: Iterable[minsum.Denoised], decoder: str, target: BinaryIO) -> None:
    """The edits wait in a temporary file while the text goes out, so that memory stays bounded."""

    def encoded(value: object) -> bytes:
        return json_format.dumps(value, ensure_ascii=False).encode()

    hint = ""
    target.write(b'{"text": "')
    with SpooledTemporaryFile(_EDITS_IN_MEMORY) as edits:
        for part in parts:
            hint = hint or part.hint
            target.write(encoded(part.text)[1:-1])
            if part.edits:
                edits.write(b", " * (edits.tell() > 0) + encoded([edit._asdict() for edit in part.edits])[1:-1])
        target.write(b'", "edits": [')
        edits.seek(0)
        shutil.copyfileobj(edits, target)
    target.write(b"], " + encoded({"decoder": decoder, "hint": hint})[1:] + b"\n")
