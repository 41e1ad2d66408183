import signal
import subprocess
import sys

import psutil
import pytest

SCRIPT = """
import os, subprocess, sys, time
import numpy, threadpoolctl
from xaibook.core.workers import local_pool

def work():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    print(threads, os.getpid(), child.pid, flush=True)
    time.sleep(600)

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "2"
    with local_pool(1) as pool:
        pool.submit(work).result()
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGINT"])
def test_a_worker_has_one_thread_and_ends_with_its_parent(tmp_path, name, wait_for):
    (tmp_path / "parent.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "parent.py"]
    restored = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **restored) as parent:
        threads, *ids = map(int, parent.stdout.readline().split())
        started = [psutil.Process(pid) for pid in ids]
        parent.send_signal(getattr(signal, name))
    wait_for(lambda: all(map(has_ended, started)))
    assert threads == 1
