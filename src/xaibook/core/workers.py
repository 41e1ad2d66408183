"""Local worker processes, for studies and notebooks alike."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor]:
    """A pool of fresh processes, by default one for each core."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, mp_context=multiprocessing.get_context("spawn")) as pool:
        try:
            yield pool
        except BaseException:  # On Ctrl-C, do not wait for hours of queued units.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def use_one_thread() -> None:
    """Hold numerical libraries, here and in child processes, to one thread.

    Workers then do not compete, and a result does not depend on the number of cores.
    """
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
