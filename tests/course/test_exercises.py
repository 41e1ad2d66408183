"""Every exercise's definition, and the marker that they share."""

import ast
import builtins
import json
from collections import Counter

import numpy as np
import pytest

from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder
from xaibook.course.catalogue import (
    CHAPTERS,
    all_exercises,
    exercises_of,
    find_exercise,
    mark_by_name,
)
from xaibook.course.exercise import Exercise, mark_code, mark_function
from xaibook.course.handouts import handout

EXERCISES = all_exercises()
each_exercise = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=list(EXERCISES))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_has_five_or_more_and_each_is_on_one_of_its_pages(chapter):
    project, number = project_folder(), list(CHAPTERS).index(chapter)
    pages = [
        name for name in notebooks(read_contents(project)) if name.parent.name[0] == str(number)
    ]
    text = "".join((project / name).read_text("utf-8") for name in pages)
    assert text.count("ExerciseBox(") == len(exercises_of(chapter)) >= 5


def test_no_two_share_a_name():
    names = Counter(exercise.name for chapter in CHAPTERS for exercise in exercises_of(chapter))
    assert max(names.values()) == 1
    assert not names.keys() & vars(builtins).keys()


@each_exercise
def test_the_solution_passes_by_itself_and_the_starter_fails(exercise):
    assert mark_code(exercise, exercise.solution_code()).passed
    for case in exercise.cases:
        exercise.solution(*case)  # A case on which it raises would pass any answer that does.
    ast.parse(exercise.starter_code())
    mark = mark_code(exercise, exercise.starter_code())
    assert (mark.passed, mark.mistake) == (False, "")
    assert len(exercise.hints) >= 2
    assert max(map(len, (exercise.solution_code() + exercise.starter_code()).splitlines())) <= 88


@each_exercise
def test_each_typical_mistake_gets_its_own_message(exercise):
    assert exercise.mistakes
    for mistake in exercise.mistakes:
        assert exercise.solution_code().count(mistake.right) == 1
        mark = mark_code(exercise, exercise.mistaken_code(mistake))
        assert (mark.passed, mark.mistake) == (False, mistake.message)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_handout_is_a_notebook_with_no_solution(chapter):
    import nbformat

    nbformat.validate(nbformat.reads(handout(chapter), 4))
    sources = [cell["source"] for cell in json.loads(handout(chapter))["cells"]]
    for exercise in exercises_of(chapter):
        assert exercise.starter_code().rstrip() in sources
        assert not any(mark_code(exercise, source).passed for source in sources)


def test_a_failure_shows_the_input_and_both_results():
    code = "def first_visits(moves):\n    print('seen')\n    return moves[:1]"
    assert repr(mark_code(find_exercise("first_visits"), code)).splitlines() == [
        "seen",
        "Not yet. Given",
        "  moves = [(0, 'right'), (1, 'left'), (0, 'right')]",
        "it returned [(0, 'right')]",
        "It should return [(0, 'right'), (1, 'left')]",
    ]


def halves(values):
    """Half of each."""
    return values / 2


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        (lambda values: [value * 0.5 for value in values], True),
        (lambda values: np.divide(values, 2, out=values), True),
        (lambda values: values[:, None] / 2, False),
        (lambda values: values[0] / 2, False),
        (lambda values: np.nan_to_num(values / 2), False),
        (lambda values: "halves", False),
        (lambda values: None, False),
    ],
)
def test_only_the_values_count(answer, passes):
    exercise = Exercise("", 1, "", halves, "", [(np.array([1, 1, np.nan]),)], [], [], "")
    assert mark_function(exercise, answer).passed == passes


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise KeyboardInterrupt", "Stopped."),
        ("found = []; found.append(found); return found", "it returned [...]"),
        ("return [10**30] * moves", "Not yet."),
        ("return [10**400] * moves", "Not yet."),
    ],
)
def test_an_answer_that_is_stopped_or_runs_wild_still_gets_a_mark(body, said):
    mark = mark_by_name("counted_chances", f"def counted_chances(memory, moves): {body}")
    assert not mark["passed"]
    assert said in mark["message"]
