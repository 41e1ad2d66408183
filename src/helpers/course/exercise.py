"""The widget in which a student does an exercise."""

import textwrap
from pathlib import Path

import traitlets

from helpers.labs import assets
from xaibook.core.widget import Widget
from xaibook.course.catalogue import mark_by_name
from xaibook.course.exercise import Exercise

_HERE = Path(__file__).parent


class ExerciseBox(Widget):
    """An exercise's question, editor, check, hints and solution."""

    request = traitlets.Dict().tag(sync=True)
    """The ``code`` to mark, and a ``number`` that tells one check from the next."""
    answer = traitlets.Dict({"number": 0}).tag(sync=True)
    """The mark, with the request that it answers."""
    _editor = traitlets.Unicode().tag(sync=True)

    _esm = assets.script(_HERE / "prose.js", _HERE / "exercise.js")
    _css = assets.style(_HERE / "course.css")

    def __init__(self, exercise: Exercise) -> None:
        super().__init__(
            _editor=assets.editor_script(),
            data={
                "name": exercise.name,
                "title": exercise.title,
                "minutes": exercise.minutes,
                "question": textwrap.dedent(exercise.question).strip(),
                "starter": exercise.starter_code(),
                "hints": list(exercise.hints),
                "solution": exercise.solution_code(),
                "moral": exercise.moral,
            },
        )

    @traitlets.observe("request")
    def _answer(self, change: object) -> None:
        self.answer = self.request | mark_by_name(self.data["name"], self.request["code"])
