"""A few questions at the end of a page. Every choice, right or wrong, is explained."""

from dataclasses import asdict, dataclass
from pathlib import Path

from helpers.labs import assets
from xaibook.core import widget

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Wrong:
    """A choice, and why it is wrong. In both, backticks mark code."""

    text: str
    why: str


@dataclass(frozen=True)
class Right:
    """The right choice, and why it is."""

    text: str
    why: str


class Question:
    """Its choices are shown in the order given."""

    def __init__(self, text: str, *choices: Right | Wrong) -> None:
        rights = [isinstance(choice, Right) for choice in choices]
        if len(choices) < 3 or sum(rights) != 1:
            raise ValueError(f"Give three or more choices, of which one is right: {text}")
        self.data = {
            "text": text,
            "choices": list(map(asdict, choices)),
            "right": rights.index(True),
        }


class Quiz(widget.Widget):
    """Two or three questions."""

    _esm = widget.module(_HERE / "prose.js") + (_HERE / "quiz.js").read_text(encoding="utf-8")
    _css = assets.style(_HERE / "course.css")

    def __init__(self, *questions: Question) -> None:
        if len(questions) not in (2, 3):
            raise ValueError("A quiz has two or three questions.")
        super().__init__(data={"questions": [question.data for question in questions]})
