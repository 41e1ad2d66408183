"""Local worker processes, for studies and notebooks alike."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress

import psutil
from threadpoolctl import threadpool_limits

from xaibook.core.progress import hide_progress

_THREAD_SETTINGS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS")),
    *("VECLIB_MAXIMUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
)


def _kill_with_children(pid: int | None) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _end_with_parent() -> None:
    """A parent that is killed cannot tell its workers, so each one watches for that."""
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_with_children(os.getpid())


def _start_worker() -> None:
    use_one_thread()
    hide_progress()
    threading.Thread(target=_end_with_parent, daemon=True).start()


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor]:
    """A pool of fresh processes of one thread each, by default one for each core."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            yield pool
        except BaseException:  # On Ctrl-C, do not wait for hours of queued units.
            for worker in set(multiprocessing.active_children()) - others:
                _kill_with_children(worker.pid)
            raise


def use_one_thread() -> None:
    """Hold numerical libraries to one thread: those loaded, those to come, and any child's.

    Workers then do not compete, and a result does not depend on the number of cores.
    """
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_cpu_count(1)
