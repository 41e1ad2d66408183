"""The code, libraries and hardware that a result was computed with."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from xaibook.core.files import project_folder

_LIBRARIES = {
    "xaibook": "xaibook",
    "numpy": "numpy",
    "pandas": "pandas",
    "PIL": "pillow",
    "torch": "torch",
    "torch_pruning": "torch-pruning",
    "onnxruntime": "onnxruntime",
    "numba": "numba",
    "keras": "keras",
    "gymnasium": "gymnasium",
    "stable_baselines3": "stable-baselines3",
    "minigrid": "minigrid",
    "sklearn": "scikit-learn",
    "transformers": "transformers",
}


def commit() -> str | None:
    """The checkout's commit, with ``-modified`` if the library differs from it."""
    if not shutil.which("git") or not (project_folder() / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(project_folder()), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    modified = git("status", "--porcelain", "src/xaibook")
    return git("rev-parse", "HEAD") + ("-modified" if modified else "")


@cache
def code_checksum() -> str:
    """One checksum of the library's code, the same in a checkout and in a wheel made from it."""
    package = Path(__file__).parents[1]
    names = sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py"))
    code = "".join((package / name).read_text(encoding="utf-8") for name in names)
    return hashlib.sha256(code.encode()).hexdigest()


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    for line in lines:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def environment() -> dict[str, Any]:
    """This process's hardware, and the versions of the numerical libraries it has loaded."""
    loaded = [package for module, package in _LIBRARIES.items() if module in sys.modules]
    versions = {package: metadata.version(package) for package in loaded}
    return {
        "versions": {"python": platform.python_version(), **versions},
        "hardware": {
            "processor": _processor(),
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
        },
    }
