"""Where the project's files are, and their checksums."""

import hashlib
from pathlib import Path


def project_folder() -> Path:
    """The folder with the book's sources and ``results/``: the checkout, or a wheel's copy."""
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    return checkout if (checkout / "src" / "xaibook") == package else package / "_project"


def checksum(path: Path, algorithm: str = "sha256") -> str:
    """A file's digest, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
