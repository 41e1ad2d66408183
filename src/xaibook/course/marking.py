"""Marking a folder of students' notebooks. This runs their code, with the user's own rights."""

import csv
import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from xaibook.core.errors import InputError
from xaibook.core.progress import progress, track
from xaibook.core.report.sections import Section, as_plain_text
from xaibook.core.spreadsheets import as_cell_text
from xaibook.core.workers import kill_with_children
from xaibook.course.catalogue import CHAPTERS, all_exercises, exercises_of
from xaibook.course.submissions import answer_in, code_cells

MOST_NOTEBOOKS = 10_000
Status = Literal["passed", "failed", "timed out"]


@dataclass(frozen=True)
class Attempt:
    """How one exercise went in one notebook. ``message`` is what the student would be told."""

    notebook: str
    exercise: str
    status: Status
    message: str


@dataclass(frozen=True)
class Marks:
    """Every attempt that was found, and the reason for each notebook that could not be read."""

    notebooks: list[str]
    attempts: list[Attempt]
    unreadable: dict[str, str]

    def _statuses(self) -> dict[str, dict[str, str]]:
        statuses: dict[str, dict[str, str]] = {notebook: {} for notebook in self.notebooks}
        for attempt in self.attempts:
            statuses[attempt.notebook][attempt.exercise] = attempt.status
        return statuses

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def as_csv(self) -> str:
        """A row for each notebook, and a column for each exercise."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["notebook", "passed", *all_exercises(), "note"])
        for notebook, statuses in self._statuses().items():
            passed = list(statuses.values()).count("passed")
            marks = [statuses.get(name, "") for name in all_exercises()]
            note = self.unreadable.get(notebook, "")
            writer.writerow([as_cell_text(notebook), passed, *marks, note])
        return text.getvalue()

    def __str__(self) -> str:
        tried = {attempt.exercise for attempt in self.attempts}
        chapters = {chapter: [each.name for each in exercises_of(chapter)] for chapter in CHAPTERS}
        chapters = {chapter: names for chapter, names in chapters.items() if tried & set(names)}
        rows = [["notebook", *chapters]]
        for notebook, statuses in self._statuses().items():
            row = [notebook]
            for names in chapters.values():
                passed = sum(statuses.get(name) == "passed" for name in names)
                row.append(f"{passed} of {len(names)}" if statuses.keys() & set(names) else "-")
            rows.append(row)
        notes = [f"{notebook} was not marked. {why}" for notebook, why in self.unreadable.items()]
        notes += [
            f"{attempt.notebook}: {attempt.exercise} timed out."
            for attempt in self.attempts
            if attempt.status == "timed out"
        ]
        return as_plain_text([Section("Exercises passed:", rows=rows), Section(items=notes)])


def _mark_in_a_process(name: str, statements: list[str], seconds: float) -> tuple[Status, str]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        answer_file, mark_file = Path(scratch, "answer.json"), Path(scratch, "mark.json")
        answer_file.write_text(json.dumps({"name": name, "statements": statements}))
        command = [sys.executable, "-m", "xaibook.course.marker", str(answer_file), str(mark_file)]
        silent: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=scratch, **silent) as process:
            try:
                process.wait(seconds)
            except subprocess.TimeoutExpired:
                kill_with_children(process.pid)
                return "timed out", f"It was still running after {seconds:g} seconds."
        if not mark_file.is_file():
            return "failed", "It ended Python before it could be marked."
        mark = json.loads(mark_file.read_bytes())
    message = "\n".join(filter(None, [mark["message"], mark["mistake"]]))
    return "passed" if mark["passed"] else "failed", message


def find_notebooks(folder: Path) -> list[Path]:
    """At any depth, less Jupyter's checkpoints and whatever else is hidden."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    found = []
    for path in folder.rglob("*.[iI][pP][yY][nN][bB]"):
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts):
            found.append(path)
        if len(found) > MOST_NOTEBOOKS:
            raise InputError(f"{folder} has over {MOST_NOTEBOOKS:,} notebooks. Mark a part of it.")
    if not found:
        raise InputError(f"{folder} has no notebooks (.ipynb files).")
    return sorted(found)


@progress("Marking")
def mark_folder(folder: Path, seconds: float) -> Marks:
    """Mark each attempt in each notebook, in a process of its own that ends after ``seconds``."""
    notebooks = {path.relative_to(folder).as_posix(): path for path in find_notebooks(folder)}
    answers = []
    unreadable = {}
    for notebook, path in notebooks.items():
        try:
            cells = code_cells(path)
        except InputError as error:
            unreadable[notebook] = str(error)
            continue
        for exercise in all_exercises().values():
            statements = answer_in(cells, exercise)
            if statements:
                answers.append((notebook, exercise.name, statements))

    def mark(answer: tuple[str, str, list[str]]) -> Attempt:
        notebook, name, statements = answer
        return Attempt(notebook, name, *_mark_in_a_process(name, statements, seconds))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        attempts = list(track(pool.map(mark, answers), "Answers", len(answers)))
    return Marks(list(notebooks), attempts, unreadable)
