"""A Sphinx extension that puts MathJax, as one file, beside the pages."""

import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

_SCRIPT = "tex-svg-full.js"


def _copy_script(app: Any) -> None:
    files = metadata.files("sphinx-mathjax-offline") or []
    source = next(file for file in files if file.name == _SCRIPT).locate()
    target = Path(app.outdir) / "_static" / "vendor" / _SCRIPT
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def setup(app: Any) -> dict[str, bool]:
    """Called by Sphinx. ``_config.yml`` points ``mathjax_path`` at the copy."""
    app.connect("builder-inited", _copy_script)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
