"""The wall time and peak memory of ``xaibook trees``, from a cold start, as recordings grow.

Run it on a quiet machine: ``python benchmarks/trees.py``. ``docs/benchmarks.md`` has the
figures.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from _shared import Tiny, peak_bytes


def xaibook(*arguments: object) -> tuple[float, float]:
    """Seconds and MiB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "xaibook", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, peak_bytes(usage) / 2**20


def main(agent: str = "simple-64", tiny: Tiny = False) -> None:
    sizes = [200] if tiny else [1000, 10_000]
    with TemporaryDirectory() as scratch:
        for frames in sizes:
            folder = Path(scratch, str(frames))
            xaibook("record", agent, folder, "--frames", frames)
            for method in ("naive", "gradcam"):
                seconds, memory = xaibook("trees", agent, folder, "--method", method)
                print(f"{frames:,} frames, {method}: {seconds:.1f} s, {memory:.0f} MiB")


if __name__ == "__main__":
    typer.run(main)
