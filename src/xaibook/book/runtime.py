"""A Sphinx extension that puts one copy of the browser's Python, and the editor, beside the pages.

A page that is opened as a file cannot fetch its neighbours, but it can load them as scripts. So
each file becomes a script that holds it, gzipped, in base64. ``helpers/labs/python.js`` reads them.
"""

import base64
import gzip
import hashlib
import html
import io
import json
import shutil
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from xaibook.core.files import project_folder

_EDITOR = "editor.js"
_FOLDER = "_static/python"


def installed_files() -> list[Path]:
    """What ``environments/browser/install.py`` has installed, with the editor last, or nothing."""
    folder = project_folder() / ".runtime"
    if not (folder / _EDITOR).exists():
        return []
    return [*sorted(folder.glob("*.gz")), folder / _EDITOR]


def _library() -> bytes:
    """The source of ``xaibook`` and ``helpers``, as a zip file."""
    packages = Path(__file__).resolve().parents[2]
    archive = io.BytesIO()
    with ZipFile(archive, "w") as library:
        for package in ("xaibook", "helpers"):
            for path in sorted((packages / package).rglob("*.py")):
                library.writestr(ZipInfo(path.relative_to(packages).as_posix()), path.read_bytes())
    return archive.getvalue()


def copy_runtime(site: Path) -> dict[str, Any]:
    """Write the scripts into a site, and return the size and version of each."""
    if not installed_files():
        return {}
    *packed_files, editor = installed_files()
    folder = site / _FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(editor, folder / _EDITOR)

    contents = {path.stem: path.read_bytes() for path in packed_files}
    contents["library.zip"] = gzip.compress(_library(), mtime=0)
    parts = {}
    for name, content in contents.items():
        encoded = base64.b64encode(content).decode()
        script = f'(globalThis.xaibookFiles ??= {{}})["{name}"] = "{encoded}";\n'
        (folder / f"{name}.js").write_text(script, encoding="ascii")
        parts[name] = {"size": len(script), "version": hashlib.sha256(content).hexdigest()[:12]}
    return parts


def meta_tag(parts: dict[str, Any], site_root: str) -> str:
    """Tells a page's labs where their Python is. ``site_root`` leads from the page to the site."""
    if not parts:
        return ""
    content = json.dumps({"folder": f"{site_root}{_FOLDER}/", "parts": parts})
    return f'<meta name="xaibook-python" content="{html.escape(content)}">\n'


def setup(app: Any) -> dict[str, bool]:
    """Called by Sphinx."""
    parts: dict[str, Any] = {}

    def copy(app: Any) -> None:
        parts.update(copy_runtime(Path(app.outdir)))

    def point_to_it(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
        tag = meta_tag(parts, "../" * page.count("/"))
        context["metatags"] = context.get("metatags", "") + tag

    app.connect("builder-inited", copy)
    app.connect("html-page-context", point_to_it)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
