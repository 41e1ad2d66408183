"""Refusing an output before the work: one that cannot be written, or would destroy something."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.core.outputs.drafts import scratch_for
from xaibook.core.outputs.streams import is_stream

_PROBE_BYTES = 2**16
_PAGE_ENDINGS = (".html", ".htm")
_PAGE_START = b"<!doctype html"


def require_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse files that cannot be written, or that would replace an input or each other.

    An input may be a folder: then no file that is already in it is replaced, except a page.
    Links of both kinds count as the files that they lead to.
    """
    files = [output for output in outputs if output and not is_stream(output)]
    _require_apart(files)
    existing = [file for file in files if file.is_file()]
    if existing:
        read = {_identity(file) for file in _input_files(inputs)}
        for file in existing:
            if _identity(file) in read:
                raise InputError(f"{file} is an input. Give the output another name.")
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name a file for the output.")
        require_writable(file)


def files_among(*arguments: object) -> list[Path]:
    """The arguments that are paths, for a report to keep as the inputs that it may not replace."""
    return [Path(given).resolve() for given in arguments if isinstance(given, str | os.PathLike)]


def _require_apart(files: list[Path]) -> None:
    places = [Path(os.path.normcase(os.path.realpath(file))) for file in files]
    times_named = Counter(places)
    folders = {folder for place in places for folder in place.parents}
    for file, place in zip(files, places, strict=True):
        if times_named[place] > 1 or place in folders:
            raise InputError(f"{file} is named for two outputs. Give each its own name.")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name that a file has."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _input_files(inputs: Iterable[Path | None]) -> Iterator[Path]:
    for path in filter(None, inputs):
        if path.is_file():
            yield path
        elif path.is_dir():
            yield from (file for file in _files_under(path) if file.suffix not in _PAGE_ENDINGS)


def _files_under(folder: Path) -> Iterator[Path]:
    visited = set()  # A link may lead back to a folder above it.
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        if _identity(Path(parent)) in visited:
            subfolders.clear()
            continue
        visited.add(_identity(Path(parent)))
        yield from filter(os.path.isfile, (Path(parent, name) for name in names))


def require_page(target: Path) -> None:
    """Refuse to write a page over a file of another kind. No input is a page, so none is lost."""
    if target.suffix.lower() in _PAGE_ENDINGS or is_stream(target) or not target.is_file():
        return
    with target.open("rb") as file:
        start = file.read(len(_PAGE_START)).lower()
    if start and start != _PAGE_START:
        raise InputError(
            f"{target} is an input, or some other file that is not a page. "
            "Give the page another name."
        )


def require_writable(target: Path) -> None:
    """Refuse a file that is read-only, or whose folder is read-only, full, or not a folder."""
    if target.is_file() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {target}: it is read-only. Choose another name.")
    _probe(target, shown=target)


def require_writable_folder(folder: Path) -> None:
    """The same for a folder that will get files. It need not exist yet."""
    _probe(folder / "probe", shown=folder)


def _probe(file: Path, shown: Path) -> None:
    try:
        with scratch_for(file) as scratch:
            Path(scratch, "probe").write_bytes(bytes(_PROBE_BYTES))
    except OSError as error:
        raise InputError(
            f"Cannot write {shown}: {error.strerror}. Make room there, or choose another place."
        ) from error
