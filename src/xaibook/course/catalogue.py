"""All the exercises, by chapter and by name."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from importlib import import_module
from typing import Any

from xaibook.core.errors import unknown
from xaibook.course.exercise import Exercise, Mark, mark_code, mark_function

CHAPTERS = {
    "foundations": "Foundations",
    "trees": "Chapter 1: Decision trees for a visual agent",
    "success": "Chapter 2: Chances of success in an escape room",
    "pruning": "Chapter 3: Pruning a sign classifier",
    "vrail": "Chapter 4: An explanation as a reward",
    "summaries": "Chapter 5: Sentences about a detector",
}


def exercises_of(chapter: str) -> list[Exercise]:
    """In the order in which the chapter's module defines them."""
    names = vars(import_module(f"xaibook.course.chapters.{chapter}"))
    return [value for value in names.values() if isinstance(value, Exercise)]


@cache
def all_exercises() -> dict[str, Exercise]:
    """By the name of the function to write."""
    return {exercise.name: exercise for chapter in CHAPTERS for exercise in exercises_of(chapter)}


def find_exercise(name: str) -> Exercise:
    if name not in all_exercises():
        raise unknown("exercise", name, all_exercises())
    return all_exercises()[name]


def check(function: Callable[..., Any]) -> Mark:
    """Mark a function against the exercise that has its name.

    >>> def first_visits(moves):
    ...     return list(dict.fromkeys(moves))
    >>> check(first_visits).passed
    True
    """
    return mark_function(find_exercise(function.__name__), function)


def mark_by_name(name: str, code: str) -> dict[str, Any]:
    """The mark for some code, as JSON's values."""
    try:
        mark = mark_code(find_exercise(name), code)
    except KeyboardInterrupt:  # JupyterLab's stop button. The box waits until it has an answer.
        mark = Mark(False, "Stopped.")
    return asdict(mark)
