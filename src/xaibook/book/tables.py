"""A Sphinx extension that stacks a table too wide for the page, as a report's own page does."""

from pathlib import Path
from typing import Any

from xaibook.core import report

_FOLDER = Path(report.__file__).parent


def _add_files(app: Any, config: Any) -> None:
    config.html_static_path += [str(_FOLDER / "tables.css"), str(_FOLDER / "tables.js")]
    app.add_css_file("tables.css")
    app.add_js_file("tables.js")


def setup(app: Any) -> dict[str, bool]:
    """Called by Sphinx."""
    app.connect("config-inited", _add_files)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
