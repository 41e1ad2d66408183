"""Writing a file or a folder whole, or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from xaibook.core.outputs.drafts import PREFIX, inherit_permissions, scratch_for
from xaibook.core.outputs.folders import replace_folder
from xaibook.core.outputs.ownership import FindOurs
from xaibook.core.outputs.streams import copy_to_stream, is_stream

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic(target: Path, ours: FindOurs = lambda folder: ()) -> Iterator[Path]:
    """Yield a scratch path; the file or folder made there becomes ``target`` on success.

    On an error nothing is left behind, and an older ``target`` stays as it was. A failure to
    write names ``target``, and not the scratch path.

    Args:
        target: A file, a folder, or a stream such as a named pipe or ``/dev/stdout``.
        ours: Given an older folder, names the files in it that we wrote. Only those are replaced.
    """
    if is_stream(target):
        stream = target.absolute()
        with TemporaryDirectory() as scratch:
            yield Path(scratch, target.name)
            copy_to_stream(Path(scratch, target.name), stream)
        return
    final = Path(os.path.realpath(target))  # A later change of folder cannot move it.
    try:
        with scratch_for(final) as scratch:
            draft = Path(scratch, final.name)
            yield draft
            final.parent.mkdir(parents=True, exist_ok=True)
            if draft.is_dir():
                replace_folder(final, draft, ours)
            else:
                inherit_permissions(final, draft)
                draft.replace(final)
    except OSError as error:
        if error.errno in _NO_ROOM or PREFIX in str(error.filename):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(target)) from error
        raise


def write_bytes(target: Path, content: bytes) -> None:
    """Write a file atomically."""
    with atomic(target) as draft:
        draft.write_bytes(content)


def write_text(target: Path, text: str) -> None:
    """Write a UTF-8 text file atomically."""
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")
