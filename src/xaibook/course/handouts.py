"""A student's notebooks: each chapter's exercises, with hints and a check but no solutions."""

import html
import json
import re
import textwrap
from pathlib import Path
from typing import Any

from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs, write_bytes
from xaibook.course.catalogue import CHAPTERS, exercises_of
from xaibook.course.exercise import Exercise

_OPENING = """\
# {title}: exercises

Finish each function, and run its cell. Then run the cell under it, which marks it. Keep the \
functions' names, and hand in this notebook."""


def _cell(kind: str, source: str) -> dict[str, Any]:
    cell: dict[str, Any] = {"cell_type": kind, "metadata": {}, "source": source}
    if kind == "code":
        cell |= {"execution_count": None, "outputs": []}
    return cell


def _folded_hints(exercise: Exercise) -> str:
    folds = []
    for number, hint in enumerate(exercise.hints, start=1):
        text = re.sub("`(.+?)`", r"<code>\1</code>", html.escape(hint, quote=False))
        folds.append(f"<details><summary>Hint {number}</summary>{text}</details>")
    return "\n".join(folds)


def handout(chapter: str) -> str:
    """A chapter's notebook, as JSON."""
    cells = [
        _cell("markdown", _OPENING.format(title=CHAPTERS[chapter])),
        _cell("code", "from xaibook.course import check"),
    ]
    for number, exercise in enumerate(exercises_of(chapter), start=1):
        heading = f"## {number}. {exercise.title} ({exercise.minutes} minutes)"
        question = textwrap.dedent(exercise.question).strip()
        cells += [
            _cell("markdown", f"{heading}\n\n{question}\n\n{_folded_hints(exercise)}"),
            _cell("code", exercise.starter_code().rstrip()),
            _cell("code", f"check({exercise.name})"),
        ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def write_handouts(folder: Path) -> list[Path]:
    """Write a notebook for each chapter. One that somebody has worked in is never replaced."""
    texts = {
        folder / f"{number}-{chapter}.ipynb": handout(chapter)
        for number, chapter in enumerate(CHAPTERS)
    }
    require_outputs(texts)
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"{path} may hold somebody's work. Name another folder.")
    for path, text in texts.items():
        write_bytes(path, text.encode())  # As compared above, whatever the system's line ending.
    return list(texts)
