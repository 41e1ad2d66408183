"""Kernels forked from a process that has already imported the large libraries.

Each page still has a process of its own, but none spends seconds on torch or TensorFlow. Forking
with those loaded is safe only on Linux.
"""

import asyncio
import contextvars
import gc
import multiprocessing
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from xaibook.core.workers import end_with

_LIBRARIES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "matplotlib.backends.backend_svg",
    "seaborn",
    "numba",
    "gymnasium",
    "sklearn.ensemble",
    "onnx",
    "torch",
    "torch._dynamo",
    "xaibook.trees.conversion.backend",
)
MOST_WORKERS = 4
"""A notebook can need over a gigabyte, so more cores than this go unused."""
_FEWEST_PAGES = 4
"""For each worker. With fewer, importing everything costs more than it saves."""


def worth_forking(pages: int, workers: int) -> bool:
    """Whether forked kernels can be used here, and would be the cheaper."""
    return sys.platform == "linux" and pages >= _FEWEST_PAGES * workers


@cache
def _import_libraries() -> None:
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # Or the debugger warns as it loads.
    gc.disable()
    for name in _LIBRARIES:
        with suppress(ModuleNotFoundError):  # The course extra has no torch or TensorFlow.
            import_module(name)
    gc.freeze()  # No kernel's garbage collector need ever visit them.
    gc.enable()


def _serve(arguments: list[str], folder: str, scratch: Path, parent: int) -> None:
    from ipykernel.kernelapp import IPKernelApp

    end_with(parent)
    os.chdir(folder)
    tempfile.tempdir = str(scratch)  # A fork ends without cleaning up, so its parent does that.
    multiprocessing.set_start_method("fork", force=True)  # Its locks need no cleaning up.
    asyncio.set_event_loop(asyncio.new_event_loop())
    IPKernelApp.launch_instance(arguments)


class _Child(psutil.Process):
    """A forked process, with as much of ``Popen``'s interface as a provisioner uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        try:
            return int(self.wait(0))
        except psutil.TimeoutExpired:
            return None


class _Provisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        _import_libraries()
        self._scratch = tempfile.TemporaryDirectory()
        arguments = cmd[cmd.index("-f") :]  # The kernel's, after those that start Python.
        scratch = Path(self._scratch.name)
        parent = os.getpid()
        pid = os.fork()
        if pid == 0:
            try:
                contextvars.Context().run(_serve, arguments, options["cwd"], scratch, parent)
            finally:
                os._exit(0)
        child: Any = _Child(pid)
        self.process = child
        return self.connection_info

    async def cleanup(self, restart: bool = False) -> None:
        await super().cleanup(restart)
        self._scratch.cleanup()


class ForkingManager(AsyncKernelManager):
    """Starts its kernel as a fork of this process."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.provisioner = _Provisioner(kernel_spec=self.kernel_spec, parent=self)
