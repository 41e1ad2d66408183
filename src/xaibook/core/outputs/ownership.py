"""Which files in a folder we wrote. Any other, and any that has changed since, is the user's."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from xaibook.core.errors import InputError
from xaibook.core.files import checksum

_MANIFEST_PREFIX = ".xaibook-"
_FORMAT = 1

FindOurs = Callable[[Path], Collection[str]]
"""Given a folder, names the files in it that we wrote."""


def files_in(folder: Path) -> list[str]:
    """The names of the files in a folder, at any depth, such as ``_static/book.css``."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


@dataclass(frozen=True)
class Manifest:
    """A hidden file that lists the files which we wrote in a folder, with their checksums.

    Each ``kind`` of output has its own, so that a pruned model, say, can share a folder with a
    trained agent and never replace it.
    """

    kind: str

    @property
    def name(self) -> str:
        """The manifest's file name."""
        return f"{_MANIFEST_PREFIX}{self.kind}.json"

    def write(self, draft: Path) -> None:
        """List all the files of a new folder."""
        checksums = {name: checksum(draft / name) for name in files_in(draft)}
        text = json.dumps({"format": _FORMAT, "files": checksums}, indent=2)
        (draft / self.name).write_text(text + "\n", encoding="utf-8")

    def read(self, folder: Path) -> dict[str, str] | None:
        """The checksum of each listed file, and of the manifest. None if the folder has none."""
        path = folder / self.name
        if not path.is_file():
            return None
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] <= _FORMAT:
                return dict(manifest["files"]) | {self.name: checksum(path)}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged. Delete it, or name another folder.") from error
        raise InputError(f"{path} has format {manifest['format']}. Upgrade xaibook to read it.")


def is_manifest(name: str) -> bool:
    """Whether a file's name is that of a manifest, of any kind."""
    return name.startswith(_MANIFEST_PREFIX)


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
