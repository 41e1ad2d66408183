"""Local worker processes, for studies and notebooks alike."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess

import psutil
from threadpoolctl import threadpool_limits

from xaibook.core.errors import RunError
from xaibook.core.progress import hide_progress

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)
_SECONDS_BETWEEN_LOOKS = 0.5


def _descendants(pid: int | None) -> list[psutil.Process]:
    try:
        return list(psutil.Process(pid).children(recursive=True))
    except psutil.NoSuchProcess:
        return []


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_with_children(pid: int) -> None:
    """End a process, and all that it has started."""
    with suppress(psutil.NoSuchProcess):
        _kill([*_descendants(pid), psutil.Process(pid)])


def end_with(parent: int) -> None:
    """Kill this forked process, and all that it has started, once its parent has died."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        kill_with_children(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def _end_with_the_pool() -> None:
    """A parent that is killed cannot tell its workers, so each one watches for that."""
    if parent := multiprocessing.parent_process():
        parent.join()
        kill_with_children(os.getpid())


def _start_worker() -> None:
    use_one_thread()
    hide_progress()
    threading.Thread(target=_end_with_the_pool, daemon=True).start()


def _kill_orphans(others: set[BaseProcess], closed: threading.Event) -> None:
    """Note what each worker has started, and kill that once the worker is dead.

    An orphan cannot be traced afterwards. A forked one also holds its worker's pipes open, so
    that the pool would wait for the dead worker for ever.
    """
    started: dict[BaseProcess, set[psutil.Process]] = {}
    is_last_look = False
    while not is_last_look:
        is_last_look = closed.wait(_SECONDS_BETWEEN_LOOKS)
        workers = set(multiprocessing.active_children()) - others
        for worker in workers:
            started.setdefault(worker, set()).update(_descendants(worker.pid))
        for dead in started.keys() - workers:
            _kill(started.pop(dead))


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor]:
    """A pool of fresh processes of one thread each, by default one for each core."""
    others = set(multiprocessing.active_children())
    closed = threading.Event()
    watcher = threading.Thread(target=_kill_orphans, args=(others, closed), daemon=True)
    watcher.start()
    try:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, _start_worker) as pool:
            try:
                yield pool
            except BaseException:  # On Ctrl-C, do not wait for hours of queued units.
                for worker in set(multiprocessing.active_children()) - others:
                    _kill(_descendants(worker.pid))
                    worker.kill()
                raise
    except BrokenExecutor as error:
        raise RunError(
            "A worker was killed, perhaps for want of memory. "
            "What had finished is kept: run the same command to go on."
        ) from error
    finally:
        closed.set()
        watcher.join()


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
