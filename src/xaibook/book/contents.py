"""The table of contents: which pages and notebooks the book has, by chapter."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from xaibook.core.errors import InputError, unknown

Contents = dict[str, Any]


def _files(entry: Contents) -> Iterator[str]:
    yield from (entry[key] for key in ("root", "file") if key in entry)
    for key in ("parts", "chapters", "sections"):
        for child in entry.get(key, ()):
            yield from _files(child)


def pages(contents: Contents) -> list[str]:
    """Every page, by Sphinx's name for it, such as ``book/welcome``."""
    return [name.removesuffix(".ipynb").removesuffix(".md") for name in _files(contents)]


def notebooks(contents: Contents) -> list[Path]:
    """The notebooks, in reading order, as paths under the project's folder.

    They are all that is under ``notebooks/``, and any other page listed with that suffix.
    """
    names = (
        f"{name}.ipynb" if name.startswith("notebooks/") else name for name in _files(contents)
    )
    return [Path(name) for name in names if name.endswith(".ipynb")]


def _chapters(contents: Contents) -> list[str]:
    folders = (notebook.parent for notebook in notebooks(contents))
    return list(dict.fromkeys(folder.name for folder in folders if folder.name != "book"))


def _find_chapter(wanted: str, chapters: Sequence[str]) -> str:
    """``3-pruning`` also answers to ``3``, ``pruning`` and its folder's path."""
    for chapter in chapters:
        if Path(wanted).name.lower() in (chapter, *chapter.split("-", 1)):
            return chapter
    raise unknown("chapter", wanted, chapters)


def read_contents(project: Path, chapters: Sequence[str] = ()) -> Contents:
    """``_toc.yml``; if chapters are named, without the parts that hold the other chapters."""
    contents: Contents = yaml.safe_load((project / "_toc.yml").read_bytes())
    for notebook in notebooks(contents):
        if not (project / notebook).is_file():
            raise InputError(f"{project / '_toc.yml'} lists {notebook}, which does not exist.")
    if chapters:
        wanted = {_find_chapter(chapter, _chapters(contents)) for chapter in chapters}
        parts = contents["parts"]
        contents["parts"] = [part for part in parts if wanted.issuperset(_chapters(part))]
    return contents
