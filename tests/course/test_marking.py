"""``xaibook exercises`` and ``xaibook mark``."""

import csv
import json

import nbformat
import pytest

from xaibook.course.catalogue import find_exercise
from xaibook.course.exercise import mark_code
from xaibook.course.submissions import answer_in, code_cells

EXERCISE = find_exercise("first_visits")


def hand_in(path, *sources):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)]), path)


def test_a_folder_is_marked_into_a_table(xaibook, tmp_path):
    work = tmp_path / "work"
    assert xaibook("exercises", work / "untouched").returncode == 0
    hand_in(work / "=right.ipynb", "%matplotlib inline", "1 +", EXERCISE.solution_code())
    hand_in(work / "wrong.ipynb", EXERCISE.mistaken_code(EXERCISE.mistakes[0]))
    hand_in(
        work / "with a helper" / "2.IPYNB",
        "def first_visits(moves): return []",
        "import missing_package\nwhile True: pass",
        "def first_visits(moves): return unique(moves)\n\nprint(first_visits(undefined))",
        "def unique(items): return list(dict.fromkeys(items))",
        EXERCISE.starter_code(),
    )
    hand_in(work / "endless.ipynb", "def first_visits(moves):\n    while True: pass")
    hand_in(work / "exits.ipynb", "import os\ndef first_visits(moves): os._exit(0)")
    hand_in(work / "typo.ipynb", "def first_visits(moves)\n    return moves")
    hand_in(work / ".ipynb_checkpoints" / "wrong-checkpoint.ipynb", EXERCISE.solution_code())
    (work / "damaged.ipynb").write_text("{")

    run = xaibook("mark", work, "--seconds", 8, "--json", "--csv", tmp_path / "marks.csv")
    assert "runs the code" in run.stderr
    marks = json.loads(run.stdout)
    attempts = {attempt["notebook"]: attempt for attempt in marks["attempts"]}
    assert {name: attempt["status"] for name, attempt in attempts.items()} == {
        "=right.ipynb": "passed",
        "with a helper/2.IPYNB": "passed",
        "wrong.ipynb": "failed",
        "typo.ipynb": "failed",
        "exits.ipynb": "failed",
        "endless.ipynb": "timed out",
    }
    assert EXERCISE.mistakes[0].message in attempts["wrong.ipynb"]["message"]
    assert "SyntaxError" in attempts["typo.ipynb"]["message"]
    assert list(marks["unreadable"]) == ["damaged.ipynb"]
    with (tmp_path / "marks.csv").open() as file:
        rows = {row["notebook"]: row for row in csv.DictReader(file)}
    assert len(rows) == 13
    assert (rows["'=right.ipynb"]["passed"], rows["wrong.ipynb"]["first_visits"]) == ("1", "failed")


def test_the_text_counts_by_chapter(xaibook, tmp_path):
    hand_in(tmp_path / "a.ipynb", EXERCISE.solution_code())
    lines = xaibook("mark", tmp_path).stdout.splitlines()
    assert lines[1].split() == ["notebook", "success"]
    assert lines[2].split()[:3] == ["a.ipynb", "1", "of"]


def test_a_students_work_is_never_replaced(xaibook, tmp_path):
    assert xaibook("exercises", tmp_path).returncode == 0
    assert xaibook("exercises", tmp_path).returncode == 0
    hand_in(tmp_path / "2-success.ipynb", "mine = 1")
    assert xaibook("exercises", tmp_path).returncode == 2
    assert xaibook("mark", tmp_path, "--csv", tmp_path / "2-success.ipynb").returncode == 2
    assert "mine = 1" in (tmp_path / "2-success.ipynb").read_text()


@pytest.mark.parametrize("name", ["missing", "."])
def test_a_folder_with_no_notebooks_is_refused(xaibook, tmp_path, name):
    assert xaibook("mark", tmp_path / name).returncode == 2


RIGHT = "def first_visits(moves):\n    result = list(dict.fromkeys(moves))\n    return result\n"


@pytest.mark.parametrize(
    "cells",
    [
        ["NONE = tuple()", "START = list(NONE)", RIGHT.replace("(moves))", "(START + moves))")],
        [RIGHT + "trial = list(range(3))\nfirst = trial[0]"],
        [RIGHT + "result = undefined.value"],
        ["! ls\nfrom collections import Counter", RIGHT.replace("dict.fromkeys", "Counter")],
        [RIGHT + "if False:\n    !ls"],
        ["n = 2\nNONE = (4\n  %n)", RIGHT.replace("return result", "return result[NONE:]")],
    ],
)
def test_a_right_answer_passes_whatever_is_around_it(tmp_path, cells):
    hand_in(tmp_path / "a.ipynb", *cells)
    *others, attempt = answer_in(code_cells(tmp_path / "a.ipynb"), EXERCISE)
    mark = mark_code(EXERCISE, attempt, others)
    assert mark.passed, mark.message
