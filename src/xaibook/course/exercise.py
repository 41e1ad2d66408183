"""What an exercise is, and how an answer to one is marked."""

import ast
import copy
import inspect
import reprlib
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.course.readers_code import BoundedOutput, describe_error, execute

_PREAMBLE = "import numpy as np\n\n\n"
_TOLERANCE = 1e-6
_MOST_SHOWN = 600


@dataclass(frozen=True)
class Mistake:
    """A typical wrong answer: the solution with ``right`` changed to ``wrong``.

    A student whose function gives what that one gives, on every case, is told the ``message``.
    """

    right: str
    wrong: str
    message: str


@dataclass(frozen=True)
class Exercise:
    """A function for the student to write.

    Attributes:
        question: Plain text, with `code` in backticks. An empty line parts two paragraphs.
        solution: It may use only ``np``. Its name, signature and docstring are the student's too.
        starter: The body that the student starts from.
        cases: The arguments of each call that the check makes, the simplest first.
        hints: Shown one at a time.
        moral: What the result means for the chapter. It is shown once the exercise is done.
    """

    title: str
    minutes: int
    question: str
    solution: Callable[..., Any]
    starter: str
    cases: Sequence[tuple[Any, ...]]
    hints: Sequence[str]
    mistakes: Sequence[Mistake]
    moral: str

    @property
    def name(self) -> str:
        return self.solution.__name__

    def solution_code(self) -> str:
        return _PREAMBLE + inspect.getsource(self.solution)

    def starter_code(self) -> str:
        """The solution down to the end of its docstring, and then the starter."""
        solution = self.solution_code()
        docstring = ast.parse(solution).body[-1].body[0]  # type: ignore[attr-defined]
        head = "".join(solution.splitlines(keepends=True)[: docstring.end_lineno])
        return f"{head}{textwrap.indent(textwrap.dedent(self.starter).strip(), '    ')}\n"

    def mistaken_code(self, mistake: Mistake) -> str:
        return self.solution_code().replace(mistake.right, mistake.wrong)


@dataclass(frozen=True)
class Mark:
    """Whether an answer passed. If not, the failing call and the likely ``mistake``, if known."""

    passed: bool
    message: str
    mistake: str = ""
    output: str = ""
    """What the student's code printed, as it was defined and in the failing call."""

    def __repr__(self) -> str:
        likely = f"Likely mistake: {self.mistake}" if self.mistake else ""
        return "\n".join(filter(None, [self.output.rstrip(), self.message, likely]))


@dataclass(frozen=True)
class _Outcome:
    value: Any
    error: BaseException | None
    output: str


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> _Outcome:
    output = BoundedOutput()
    with redirect_stdout(output), redirect_stderr(output), np.errstate(all="ignore"):
        try:
            return _Outcome(function(*copy.deepcopy(arguments)), None, output.getvalue())
        except (Exception, SystemExit) as error:
            return _Outcome(None, error, output.getvalue())


def _same(found: Any, expected: Any) -> bool:
    """Equal but for rounding. A list, a tuple and an array of the same numbers are alike."""
    if isinstance(expected, Mapping):
        same_keys = isinstance(found, Mapping) and found.keys() == expected.keys()
        return same_keys and all(_same(found[key], expected[key]) for key in expected)
    if isinstance(expected, list | tuple) or np.ndim(expected):
        is_sequence = isinstance(found, list | tuple) or getattr(found, "ndim", 0) > 0
        return is_sequence and len(found) == len(expected) and all(map(_same, found, expected))
    if expected is None or isinstance(expected, str):
        return isinstance(found, type(expected)) and found == expected
    if isinstance(found, np.ndarray) and not found.ndim:
        found = found.item()
    if not isinstance(found, int | float | np.number | np.bool_):
        return False
    if isinstance(found, int) and abs(found) > sys.float_info.max:
        return False
    if isinstance(found, int):  # numpy cannot compare one of over 64 bits.
        found = float(found)
    return bool(np.isclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE, equal_nan=True))


def _same_outcome(first: _Outcome, second: _Outcome) -> bool:
    if first.error or second.error:
        return type(first.error) is type(second.error)
    return _same(first.value, second.value)


@reprlib.recursive_repr()
def _shown(value: Any) -> str:
    """As a student would write it, without numpy's wrappers."""
    if isinstance(value, np.ndarray | np.generic):
        return _shown(value.tolist())
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list | tuple):
        opening, closing = "[]" if isinstance(value, list) else "()"
        return f"{opening}{', '.join(map(_shown, value))}{closing}"[:_MOST_SHOWN]
    if inspect.isfunction(value):
        return f"the function {value.__name__}: {inspect.getdoc(value) or ''}".removesuffix(": ")
    return repr(value)[:_MOST_SHOWN]


def _likely_mistake(exercise: Exercise, outcomes: Sequence[_Outcome]) -> str:
    for mistake in exercise.mistakes:
        names: dict[str, Any] = {}
        execute(exercise.mistaken_code(mistake), names)
        mistaken = [_call(names[exercise.name], case) for case in exercise.cases]
        if all(map(_same_outcome, outcomes, mistaken)):
            return mistake.message
    return ""


def _failure(exercise: Exercise, case: tuple[Any, ...], outcome: _Outcome, expected: Any) -> str:
    parameters = inspect.signature(exercise.solution).parameters
    given = [f"  {name} = {_shown(value)}" for name, value in zip(parameters, case, strict=False)]
    if outcome.error:
        found = f"it stopped. {describe_error(outcome.error)}"
    elif outcome.value is None or outcome.value is ...:
        found = "it returned no result."
    else:
        found = f"it returned {_shown(outcome.value)}"
    return "\n".join(["Not yet. Given", *given, found, f"It should return {_shown(expected)}"])


def mark_function(exercise: Exercise, function: Callable[..., Any], printed: str = "") -> Mark:
    """Call a student's function on each case, and report the first on which it is wrong."""
    outcomes = [_call(function, case) for case in exercise.cases]
    for case, outcome in zip(exercise.cases, outcomes, strict=True):
        expected = _call(exercise.solution, case)
        if not _same_outcome(outcome, expected):
            message = _failure(exercise, case, outcome, expected.value)
            mistake = _likely_mistake(exercise, outcomes)
            return Mark(False, message, mistake, printed + outcome.output)
    return Mark(True, f"Right, on all {len(exercise.cases)} cases.", output=printed)


def mark_code(exercise: Exercise, code: str, before: Sequence[str] = ()) -> Mark:
    """Run a student's code, and mark the function that it defines.

    ``before`` is their other code, which it may use. A piece of that which fails is passed over,
    since it may belong to another exercise.
    """
    names: dict[str, Any] = {}
    for piece in before:
        execute(piece, names)
    printed, error = execute(code, names)
    if error:
        return Mark(False, error, output=printed)
    if not callable(names.get(exercise.name)):
        return Mark(False, f"There is no function {exercise.name}. Keep its name.", output=printed)
    return mark_function(exercise, names[exercise.name], printed)
