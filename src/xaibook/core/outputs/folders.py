"""Replacing our files in a folder, all at once, while the user's stay.

The folder itself is kept, since it may be someone's working folder, and has its own mode and
owner. While its files are being changed, a finished *stand-in*, made of hard links, has its name.
So at every moment the name leads to the old folder or the new one, whole.
"""

import errno
import filecmp
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from xaibook.core.outputs.drafts import PREFIX, inherit_permissions, scratch_for
from xaibook.core.outputs.ownership import (
    FindOurs,
    files_in,
    is_manifest,
    is_plain_file,
    require_ours,
)

_AT_FDCWD = -100
"""Tells Linux that a relative path starts from the working folder."""
_EXCHANGE = 2
"""Linux's ``RENAME_EXCHANGE``, and macOS's ``RENAME_SWAP``."""


def replace_folder(folder: Path, draft: Path, ours: FindOurs) -> None:
    """Put the files of ``draft`` in ``folder``, in place of those that are ``ours``."""
    with _one_run_at_a_time(folder.parent):
        if not folder.exists():
            draft.rename(folder)
            return
        new = files_in(draft)
        old = {name for name in ours(folder) if is_plain_file(folder, name)}
        old |= {name for name in new if _is_copy(folder, draft, name)}
        require_ours(folder, new, old)
        for name in new:
            inherit_permissions(folder / name, draft / name)
        with _ctrl_c_held_back(), _behind_a_stand_in(folder, draft, old) as original:
            _remove(original, old)  # First, so that old and new are never side by side.
            _move(draft, original, new)
            _remove_emptied_subfolders(original, old)


def _is_copy(folder: Path, draft: Path, name: str) -> bool:
    """Nothing is lost by replacing a file with the same bytes, whoever wrote it."""
    return is_plain_file(folder, name) and filecmp.cmp(folder / name, draft / name, shallow=False)


@contextmanager
def _one_run_at_a_time(parent: Path) -> Iterator[None]:
    """Hold a lock, which the system frees if the process is killed. Windows and NFS have none."""
    if sys.platform == "win32" or not os.access(parent, os.R_OK):
        yield
        return
    import fcntl

    descriptor = os.open(parent, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Deliver a Ctrl-C only when the block has ended."""
    if threading.current_thread() is not threading.main_thread():  # No other is interrupted.
        yield
        return
    pressed = threading.Event()
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed.is_set():
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _behind_a_stand_in(folder: Path, draft: Path, old: Collection[str]) -> Iterator[Path]:
    """Yield where ``folder`` is while a stand-in has its name.

    A mount point cannot be moved, and some disks have no links or no exchange of names. Then
    there is no stand-in, and the folder is changed where it is.
    """
    with scratch_for(folder) as scratch:
        aside = Path(scratch, folder.name)
        try:
            _link_files(folder, aside)
            _remove(aside, old)
            _link_files(draft, aside)
            _exchange(folder, aside)
        except OSError:
            yield folder
            return
        yield aside
        _exchange(folder, aside)
        # A file with no second name is one that somebody saved into the stand-in meanwhile.
        saved = [name for name in files_in(aside) if (aside / name).lstat().st_nlink == 1]
        _move(aside, folder, saved)


def _link_files(source: Path, twin: Path) -> None:
    """Give all that is in ``source`` a second name, in ``twin``."""
    if not twin.exists():
        twin.mkdir()
        twin.chmod(source.stat().st_mode | stat.S_IRWXU)  # We must be able to empty it again.
    for path in source.iterdir():
        if path.is_symlink() or not path.is_dir():
            os.link(path, twin / path.name, follow_symlinks=False)
        elif not path.name.startswith(PREFIX):
            _link_files(path, twin / path.name)


def _exchange(first: Path, second: Path) -> None:
    """Swap two names in one step, for which Python has no call of its own."""
    import ctypes

    failed = True
    if sys.platform in ("linux", "darwin"):
        libc = ctypes.CDLL(None)
        if hasattr(libc, "renameat2"):
            failed = libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _EXCHANGE)
        elif hasattr(libc, "renamex_np"):
            failed = libc.renamex_np(bytes(first), bytes(second), _EXCHANGE)
    if failed:
        raise OSError(errno.ENOTSUP, "It cannot be exchanged with another folder", str(first))


def _remove(folder: Path, names: Collection[str]) -> None:
    """The manifest goes last, so that a later run knows the files of one that was killed here."""
    for name in sorted(names, key=is_manifest):
        (folder / name).unlink()


def _remove_emptied_subfolders(folder: Path, removed: Collection[str]) -> None:
    for name in removed:
        with suppress(OSError):  # Not empty.
            for parent in PurePosixPath(name).parents[:-1]:
                (folder / parent).rmdir()


def _move(source: Path, folder: Path, names: Collection[str]) -> None:
    """The manifest goes first, for the reason that it is removed last."""
    for name in sorted(names, key=is_manifest, reverse=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source / name, folder / name)
