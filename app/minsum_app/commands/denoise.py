"""`minsum denoise`: streams text through a decoder, or only lists what it would change."""

import json as json_format
import shutil
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

import minsum
from minsum.formats.files import replacing, require_separate
from minsum.formats.text import STANDARD_INPUT, read_lines, read_words
from minsum_app.wording import counts_of_findings

_Denoiser = Callable[[Iterable[str]], Iterator[minsum.Denoised]]
_KINDS = "edits", "suggestions", "unknown"
_EDITS_IN_MEMORY = 1 << 23  # Bytes.
_CONFUSIONS_SHOWN = 8
_HAS_FINDINGS = 3  # The exit status.


def run(
    files: list[Path],
    language: str,
    model: Path | None,
    words: Path | None,
    noise: float,
    decoder: str,
    method: str,
    check: bool,
    out: Path | None,
    json: bool,
) -> int:
    if check and (out or json):
        raise minsum.InputError("--check changes nothing and lists its findings, so it takes neither --out nor --json.")
    if len(files) > 1 and not check:
        raise minsum.InputError("Give one file to mend. Only --check takes several.")
    if out:
        require_separate(out, *files, model, words)
    known = minsum.TextModel.load(model) if model else minsum.TextModel.of(language)
    known = known.with_words(read_words(words) if words else ())
    denoise = partial(minsum.denoise_stream, language=known, decoder=decoder, method=method, noise=noise)
    if check:
        return _HAS_FINDINGS if sum(_list_findings(file, denoise) for file in files) else 0

    parts = _reported(denoise(read_lines(files[0])), "minsum")
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as target:
        if json:
            _write_json(parts, known.decoder if decoder == "auto" else decoder, target)
        else:
            target.writelines(part.text.encode() for part in parts)
        target.flush()
    return 0


def _reported(parts: Iterable[minsum.Denoised], name: str, applied: bool = True) -> Iterator[minsum.Denoised]:
    """Says on standard error what was left alone and, at the end, what was found."""
    hints, counts = {""}, Counter[str]()
    learnt: tuple[minsum.Confusion, ...] = ()
    for part in parts:
        if part.hint not in hints:
            hints.add(part.hint)
            print(f"{name}: {part.hint}", file=sys.stderr)
        counts.update({kind: len(getattr(part, kind)) for kind in _KINDS})
        learnt = part.learnt
        yield part
    sys.stdout.flush()
    found = counts_of_findings(
        counts["edits"], counts["suggestions"], counts["unknown"], "change" if applied else "error"
    )
    print(f"{name}: {found}.", file=sys.stderr)
    if learnt:
        print(f"{name}: learnt {'; '.join(map(str, learnt[:_CONFUSIONS_SHOWN]))}.", file=sys.stderr)


class _Lines:
    """Follows a file as it is read, to give the line and column of places, which must be asked for in order."""

    def __init__(self) -> None:
        self._starts = deque([0])
        self._number = 1

    def noting(self, pieces: Iterable[str]) -> Iterator[str]:
        offset = 0
        for piece in pieces:
            offset += len(piece)
            if piece.endswith(("\n", "\r")):
                self._starts.append(offset)
            yield piece

    def position(self, place: int) -> tuple[int, int]:
        while len(self._starts) > 1 and self._starts[1] <= place:
            self._starts.popleft()
            self._number += 1
        return self._number, place - self._starts[0] + 1


def _list_findings(file: Path, denoise: _Denoiser) -> int:
    name = "<stdin>" if file == STANDARD_INPUT else str(file)
    lines = _Lines()
    count = done = 0
    for part in _reported(denoise(lines.noting(read_lines(file))), name, applied=False):
        findings = [(each, "{0} -> {1} ({2:.0%})") for each in part.edits]
        findings += [(each, "{0} -> {1}? ({2:.0%})") for each in part.suggestions]
        findings += [(each, "{0} is unknown") for each in part.unknown]
        for edit, wording in sorted(findings):
            line, column = lines.position(edit.start)
            original, replacement = (" ".join(each.split()) for each in (edit.original, edit.replacement))
            print(f"{name}:{line}:{column}: {wording.format(original, replacement, edit.confidence)}")
        count += len(findings)
        done += len(part.text) + sum(len(each.original) - len(each.replacement) for each in part.edits)
        lines.position(done)  # Forgets the lines before.
    return count


def _write_json(parts: Iterable[minsum.Denoised], decoder: str, target: BinaryIO) -> None:
    """The findings wait in temporary files while the text goes out, so that memory stays bounded."""

    def encoded(value: object) -> bytes:
        return json_format.dumps(value, ensure_ascii=False).encode()

    hint, learnt = "", []
    target.write(b'{"text": "')
    with ExitStack() as stack:
        waiting = {kind: stack.enter_context(SpooledTemporaryFile(_EDITS_IN_MEMORY)) for kind in _KINDS}
        for part in parts:
            hint = hint or part.hint
            learnt = [each._asdict() for each in part.learnt]
            target.write(encoded(part.text)[1:-1])
            for kind, file in waiting.items():
                if edits := getattr(part, kind):
                    file.write(b", " * (file.tell() > 0) + encoded([edit._asdict() for edit in edits])[1:-1])
        target.write(b'"')
        for kind, file in waiting.items():
            target.write(b", " + encoded(kind) + b": [")
            file.seek(0)
            shutil.copyfileobj(file, target)
            target.write(b"]")
    target.write(b", " + encoded({"learnt": learnt, "decoder": decoder, "hint": hint})[1:] + b"\n")
