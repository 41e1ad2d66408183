"""Which files in a folder we wrote. Any other, and any that has changed since, is the user's."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from xaibook.core.errors import InputError
from xaibook.core.files import checksum

MANIFEST = ".xaibook-manifest.json"
_FORMAT = 1

FindOurs = Callable[[Path], Collection[str]]
"""Given a folder, names the files in it that we wrote."""


def files_in(folder: Path) -> list[str]:
    """The names of the files in a folder, at any depth, such as ``_static/book.css``."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def write_manifest(draft: Path) -> None:
    """List a new folder's files in it, with their checksums."""
    checksums = {name: checksum(draft / name) for name in files_in(draft)}
    text = json.dumps({"format": _FORMAT, "files": checksums}, indent=2)
    (draft / MANIFEST).write_text(text + "\n", encoding="utf-8")


def manifest_files(folder: Path) -> dict[str, str] | None:
    """The checksum of each file that we wrote in a folder. None if it has no manifest."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] <= _FORMAT:
            return dict(manifest["files"]) | {MANIFEST: checksum(path)}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete it, or name another folder.") from error
    raise InputError(f"{path} has format {manifest['format']}. Upgrade xaibook to read it.")


def is_plain_file(folder: Path, name: str) -> bool:
    """Whether a name leads to a file inside the folder, through no link. We write no other kind."""
    path = folder.resolve() / name
    return path.is_file() and path.resolve() == path and folder.resolve() in path.parents


def unchanged_files(folder: Path, checksums: Mapping[str, str]) -> set[str]:
    """Those of the listed files that are still as we wrote them."""
    return {
        name
        for name, digest in checksums.items()
        if is_plain_file(folder, name) and checksum(folder / name) == digest
    }


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} would be replaced, and is not as xaibook wrote it. "
        "Move or delete it, or name another folder."
    )


def require_ours(folder: Path, names: Iterable[str], ours: Collection[str]) -> None:
    """Refuse to write these files in a folder, if something of the user's is in their way."""
    for name in names:
        if os.path.lexists(folder / name) and name not in ours:
            raise _in_the_way(folder / name)
        for parent in PurePosixPath(name).parents[:-1]:
            path = folder / parent
            if path.is_symlink() or (path.is_file() and str(parent) not in ours):
                raise _in_the_way(path)
