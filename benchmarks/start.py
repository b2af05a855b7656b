"""Start-up, first with no compiled kernels and then with them. Usage: python benchmarks/start.py

Run it on a display, real or virtual.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise


def observe(launched):
    from PySide6.QtCore import QTimer

    from driving import wait_until, window

    with window(ready=False) as shell:
        canvas, seen, ticks = shell.workspace.canvas, {}, []
        events = {
            "window": lambda: True,
            "outline": lambda: canvas.result,
            "mask": lambda: canvas.stacked.masks,
            "race": lambda: shell.workspace.timing.report,
            "its end": lambda: shell.workspace.timing.report and shell.workspace.timing.report.final,
            "everything": lambda: shell.ready,
        }

        def tick():
            ticks.append(time.time())
            seen.update(
                {name: ticks[-1] - launched for name, happened in events.items() if name not in seen and happened()}
            )

        QTimer(shell, interval=5, timeout=tick).start()
        wait_until(lambda: len(seen) == len(events))
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    print(
        ", ".join(f"{name} {seconds:.1f} s" for name, seconds in seen.items()), f"; longest stall {stall * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        observe(float(sys.argv[1]))
    else:
        from measuring import run_command

        with tempfile.TemporaryDirectory() as cache:
            for run in ("first run", "later runs"):
                print(f"{run}: ", end="", flush=True)
                environment = os.environ | {"MINSUM_CACHE_DIR": cache}
                subprocess.run([sys.executable, __file__, str(time.time())], env=environment, check=True)
        for words in (["-c", "import minsum"], ["-m", "minsum_app", "--help"]):
            print(*words, f"{run_command([sys.executable, *words])[0]:.2f} s")
