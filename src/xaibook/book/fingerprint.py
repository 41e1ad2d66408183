"""Checksums that tell whether anything a notebook's outputs depend on has changed."""

import hashlib
import json
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from xaibook.core.files import checksum
from xaibook.core.results import reruns_folder
from xaibook.subjects.sources import DATASETS


def digest(*parts: Any) -> str:
    """One checksum of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def files_under(folder: Path) -> list[Path]:
    """The files in a folder, at any depth, less hidden ones and Python's caches."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
    )


def contents(files: Iterable[Path]) -> list[tuple[str, str]]:
    """Each file's name and checksum."""
    return [(path.name, checksum(path)) for path in files]


def surroundings(project: Path) -> str:
    """All that notebooks read: our code, stored results, real data and installed packages."""
    packages = Path(__file__).resolve().parents[2]
    folders = [packages / "xaibook", packages / "helpers", project / "src", project / "results"]
    if reruns := reruns_folder():
        folders.append(reruns)
    return digest(
        [contents(files_under(folder)) for folder in folders],
        [contents(dataset.files()) for dataset in DATASETS],
        sorted(f"{package.name} {package.version}" for package in metadata.distributions()),
    )
