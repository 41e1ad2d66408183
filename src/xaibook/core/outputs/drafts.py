"""Where an output is made, and what it inherits from the one that it replaces."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

PREFIX = ".partial-"
"""Begins the name of every scratch folder."""


def scratch_for(target: Path) -> TemporaryDirectory[str]:
    """A hidden folder on the same disk as ``target``, since only there is a rename atomic."""
    final = Path(os.path.realpath(target))
    home = next(folder for folder in [*final.parents, final] if folder.exists())
    if final.is_dir() and (os.path.ismount(final) or not os.access(home, os.W_OK)):
        home = final  # The folder above is on another disk, or is read-only.
    return TemporaryDirectory(dir=home, prefix=PREFIX)


def inherit_permissions(old: Path, draft: Path) -> None:
    """Give a draft the mode of the file that it replaces, and its owner if that is allowed."""
    if not old.is_file():
        return
    if sys.platform != "win32":
        status = old.stat()
        with suppress(OSError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
    shutil.copymode(old, draft)
