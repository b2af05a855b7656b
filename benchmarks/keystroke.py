"""From a key press to the mended text on screen, in a real window. Usage: python benchmarks/keystroke.py FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driving import wait_until, window
from measuring import ms, verdict
from minsum_app.workspaces.text.document import Document, Options
from text_noise import substitute, typing

TYPED = "and then we recieved a lettr from the harbour "


def measure(workspace, name: str, text: str, options: Options) -> None:
    workspace.edit(Document(name, text, options))
    wait_until(lambda: workspace.solved)
    cursor, times = workspace.source.textCursor(), []
    cursor.setPosition(len(text) // 2)
    workspace.source.setTextCursor(cursor)
    for key in TYPED * 2:
        QTest.qWait(60)
        start = time.perf_counter()
        QTest.keyClick(workspace.source, key)
        wait_until(lambda: workspace.result.document is workspace.state)
        QApplication.processEvents()  # Paints.
        times.append(time.perf_counter() - start)
    median = np.median(times)
    target = verdict(median < 0.016, "16 ms") if len(text) <= 10_000 else ""
    print(f"{name}: median {ms(median)}, 95% under {ms(np.quantile(times, 0.95))}", target)


english, korean = (Path(sys.argv[1], "eval", f"{code}.txt").read_text("utf-8").splitlines() for code in ("en", "ko"))
noisy = typing(english, "en")
paragraphs = "\n\n".join(" ".join(noisy[at : at + 5]) for at in range(0, len(noisy), 5))
with window() as shell:
    shell.tabs.setCurrentIndex(2)
    measure(shell.workspace, "10,000 characters in paragraphs", paragraphs[:10_000], Options())
    measure(shell.workspace, "10,000 characters in one paragraph", " ".join(noisy)[:10_000], Options())
    measure(shell.workspace, "10,000 characters with no errors", "\n".join(english)[:10_000], Options())
    measure(shell.workspace, "Paragraphs by the skip chain", paragraphs[:10_000], Options(decoder="skip-chain"))
    measure(shell.workspace, "10,000 characters of Korean", "\n".join(substitute(korean, "ko"))[:10_000], Options("ko"))
    measure(shell.workspace, "100,000 characters", (paragraphs * 2)[:100_000], Options())
