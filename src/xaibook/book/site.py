"""Putting a rendered book in its folder, where a user may keep a ``CNAME`` or a ``.git``."""

import json
import shutil
from functools import partial
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.core.outputs import (
    Manifest,
    atomic,
    files_in,
    require_ours,
    require_writable_folder,
    unchanged_files,
)

_MANIFEST = Manifest("book")
_SEARCH_INDEX = "searchindex.js"
_SPHINX_FILES = (
    ".buildinfo",
    "genindex.html",
    "index.html",
    "objects.inv",
    "py-modindex.html",
    "search.html",
    _SEARCH_INDEX,
)
_ASSET_FOLDERS = ("_static/", "_images/")
_OUR_ASSETS = ("_static/book.css", "_static/vendor/tex-svg-full.js")
_OUR_FIRST_PAGE = "book/welcome"


def require_site(html: Path, pages: list[str]) -> None:
    """Refuse someone else's site, or a book in which a file of the user's would be replaced.

    ``pages`` are the new book's, such as ``book/welcome``.
    """
    require_writable_folder(html)
    listed = _MANIFEST.read(html)
    has_pages = any(html.rglob("*.html")) or (html / ".buildinfo").exists()
    if has_pages and listed is None and not _is_our_book(html):
        raise InputError(
            f"{html} is not a book that xaibook built, and would be replaced. Choose another --out."
        )
    names = [*_SPHINX_FILES, *(f"{page}.html" for page in pages)]
    assets = [name for name in listed or () if name.startswith(_ASSET_FOLDERS)]
    require_ours(html, [*names, *assets], _our_files(html, new_files=[]))


def publish(rendered: Path, html: Path) -> None:
    """Move a rendered book to ``html``, in place of the last one."""
    with atomic(html, partial(_our_files, new_files=files_in(rendered))) as draft:
        shutil.move(rendered, draft)
        _MANIFEST.write(draft)


def _indexed_pages(html: Path) -> list[str]:
    """The pages that Sphinx wrote. Its index is JSON, inside a call of a JavaScript function."""
    try:
        script = (html / _SEARCH_INDEX).read_text(encoding="utf-8")
        index = json.loads(script[script.index("{") : script.rindex("}") + 1])
        return list(index["docnames"])
    except (OSError, ValueError, KeyError):
        return []


def _is_our_book(html: Path) -> bool:
    """For a site with no manifest. Every Sphinx site has a ``.buildinfo``, so that says nothing."""
    has_our_assets = all((html / name).is_file() for name in _OUR_ASSETS)
    return has_our_assets and _OUR_FIRST_PAGE in _indexed_pages(html)


def _our_files(html: Path, new_files: list[str]) -> set[str]:
    listed = _MANIFEST.read(html)
    if listed is not None:
        return unchanged_files(html, listed)
    if not _is_our_book(html):
        return set()
    # Nothing lists an older book's assets, so one counts as ours only if the new book has it too.
    ours = {*_SPHINX_FILES, *(name for name in new_files if name.startswith(_ASSET_FOLDERS))}
    for page in _indexed_pages(html):
        ours |= {f"{page}.html", f"_sources/{page}.md", f"_sources/{page}.ipynb"}
    return ours
