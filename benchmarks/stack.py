"""Opening a 2 GB hyperstack and turning its pages in the window. Usage: python benchmarks/stack.py [SIDE]

Run it on a display, real or virtual. The stack has three 16-bit channels of SIDE × SIDE pixels, by default 1,024.
"""

import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile

from driving import timed, wait_until, window
from measuring import ms, verdict

BYTES, CHANNELS, SLICES = 2 << 30, 3, 5


def write_stack(path, side):
    plane = np.random.default_rng(0).integers(100, 4000, (side, side), np.uint16)
    frames = BYTES // (plane.nbytes * CHANNELS * SLICES)
    planes = (plane + np.uint16(each) for each in range(frames * SLICES * CHANNELS))
    shape = frames, SLICES, CHANNELS, side, side
    tifffile.imwrite(path, planes, shape=shape, dtype=np.uint16, imagej=True, metadata={"axes": "TZCYX"})
    return frames


def main(shell, path, frames):
    workspace = shell.workspace
    wait_until(lambda: workspace.solved)
    opening = timed(partial(shell.open, path), lambda: workspace.solved)
    slider, turns = workspace.stack.axes.sliders["frame"], []
    for frame in np.random.default_rng(0).permutation(np.arange(1, frames))[:40].tolist():
        turns.append(timed(partial(slider.setValue, frame), lambda: workspace.solved))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"opening: {ms(opening)}", verdict(opening <= 2, "2 s"))
    print(f"a page: median {ms(np.median(turns))}, worst {ms(max(turns))}", verdict(np.median(turns) <= 0.05, "50 ms"))
    print(f"peak memory: {megabytes:,} MB", verdict(megabytes < 1500, "1.5 GB"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stack = Path(folder) / "stack.tif"
        count = write_stack(stack, int(sys.argv[1]) if sys.argv[1:] else 1024)
        with window() as opened:
            main(opened, stack, count)
