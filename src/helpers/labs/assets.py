"""The scripts and style sheets that a lab's or a cell's widget is made of."""

import json
from pathlib import Path

from xaibook.book.runtime import installed_files
from xaibook.core import widget

_HERE = Path(__file__).parent


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def script(*paths: Path) -> str:
    """One ES module: the shared scripts, whose names are then in scope, and these."""
    worker = f"const WORKER_SOURCE = {json.dumps(_text(_HERE / 'worker.js'))};\n"
    shared = [_HERE / name for name in ("python.js", "editor.js", "sharing.js")]
    return widget.module(_HERE / "kit.js") + worker + "".join(map(_text, [*shared, *paths]))


def style(*paths: Path) -> str:
    """The shared style sheets, and those of these that exist."""
    sheets = [_text(path) for path in paths if path.exists()]
    return widget.style(_HERE / "labs.css") + "".join(sheets)


def editor_script() -> str:
    """CodeMirror, for JupyterLab, if it is installed. A built page loads its own copy."""
    files = installed_files()
    return _text(files[-1]) if files else ""
