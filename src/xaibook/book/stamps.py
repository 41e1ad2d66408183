"""A hidden file beside each of a build's outputs, which says what the output was made from.

Its first line is the sources' fingerprint. For a notebook, the second is the output's checksum.
"""

import json
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.core.files import checksum
from xaibook.core.outputs import write_text


def _stamp_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.sha256")


def _lines(output: Path) -> list[str]:
    stamp = _stamp_of(output)
    return stamp.read_text().splitlines() if stamp.is_file() else []


def is_current(output: Path, fingerprint: str) -> bool:
    """Whether the output is there, and was made from sources with this fingerprint."""
    return output.exists() and _lines(output)[:1] == [fingerprint]


def remove(output: Path) -> None:
    """Before an output is made again, so that a run which is stopped leaves no false stamp."""
    _stamp_of(output).unlink(missing_ok=True)


def write(output: Path, fingerprint: str = "none") -> None:
    """After an output has been made. With no fingerprint it is ours, but is never current."""
    lines = [fingerprint, checksum(output)] if output.is_file() else [fingerprint]
    write_text(_stamp_of(output), "\n".join(lines))


def _was_run_by_papermill(notebook: Path) -> bool:
    try:
        return "papermill" in json.loads(notebook.read_bytes())["metadata"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def require_our_copy(notebook: Path) -> None:
    """Refuse to replace an executed notebook that the user has edited, or put there."""
    if not notebook.exists():
        return
    match _lines(notebook):
        case [_, written]:
            is_ours = checksum(notebook) == written
        case _:
            is_ours = _was_run_by_papermill(notebook)
    if not is_ours:
        raise InputError(
            f"{notebook} would be replaced, and is not as xaibook wrote it. "
            "Move or delete it, or choose another --out."
        )
