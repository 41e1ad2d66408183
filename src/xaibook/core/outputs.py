"""Writing files whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xaibook.core.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PROBE_BYTES = 2**16


def _scratch_beside(target: Path) -> tempfile.TemporaryDirectory[str]:
    nearest = next(folder for folder in target.resolve().parents if folder.exists())
    return tempfile.TemporaryDirectory(dir=nearest, prefix=".partial-")


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path; the file or folder made there becomes ``target`` on success.

    On an error nothing is left behind, and an older ``target`` stays as it was. A failure to
    write names ``target``, and not the scratch path.
    """
    final = target.resolve()
    try:
        with _scratch_beside(final) as scratch:
            draft = Path(scratch) / final.name
            yield draft
            final.parent.mkdir(parents=True, exist_ok=True)
            if draft.is_dir() and final.is_dir():
                final.rename(draft.with_name(f"{final.name}.old"))
            draft.replace(final)
    except OSError as error:
        if error.errno in _NO_ROOM or ".partial-" in str(error.filename):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(target)) from error
        raise


def require_writable(target: Path) -> None:
    """Refuse, before any work, a file whose folder is read-only, full, or not a folder."""
    _probe(target, target)


def require_writable_folder(folder: Path) -> None:
    """The same for a folder that will get files. It need not exist yet."""
    _probe(folder / "probe", folder)


def _probe(file: Path, shown: Path) -> None:
    try:
        with _scratch_beside(file) as scratch:
            Path(scratch, "probe").write_bytes(bytes(_PROBE_BYTES))
    except OSError as error:
        raise InputError(
            f"Cannot write {shown}: {error.strerror}. Make room there, or choose another place."
        ) from error


def require_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other.

    An input may be a folder: then no file that is already in it is replaced, except a page.
    """
    sources, taken = [path for path in inputs if path and path.exists()], set()
    for output in filter(None, outputs):
        final = output.resolve()
        for source in sources if final.exists() else ():
            inside = source.resolve() in final.parents and final.suffix != ".html"
            if inside or final.samefile(source):
                raise InputError(f"{output} is an input. Give the output another name.")
        if final in taken:
            raise InputError(f"{output} is named for two outputs. Give each its own name.")
        taken.add(final)
        require_writable(output)


def write_bytes(target: Path, content: bytes) -> None:
    """Write a file atomically."""
    with atomic(target) as draft:
        draft.write_bytes(content)


def write_text(target: Path, text: str) -> None:
    """Write a UTF-8 text file atomically."""
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")
