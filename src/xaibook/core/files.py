"""Where the project's files are, and writing files whole or not at all."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def project_folder() -> Path:
    """The folder with the book's sources and ``results/``: the checkout, or a wheel's copy."""
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    return checkout if (checkout / "src" / "xaibook") == package else package / "_project"


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path; the file or folder made there becomes ``target`` on success.

    On an error nothing is left behind, and an older ``target`` stays as it was.
    """
    target = target.resolve()
    nearest = next(folder for folder in target.parents if folder.exists())
    with tempfile.TemporaryDirectory(dir=nearest, prefix=".partial-") as scratch:
        draft = Path(scratch) / target.name
        yield draft
        target.parent.mkdir(parents=True, exist_ok=True)
        if draft.is_dir() and target.is_dir():
            target.rename(draft.with_name(f"{target.name}.old"))
        draft.replace(target)


def write_text(target: Path, text: str) -> None:
    """Write a UTF-8 text file atomically."""
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")


def checksum(path: Path, algorithm: str = "sha256") -> str:
    """A file's digest, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
