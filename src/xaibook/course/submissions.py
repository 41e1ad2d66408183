"""Finding a student's answers in their notebook. Nothing here runs their code."""

import ast
import json
import re
import symtable
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.course.exercise import Exercise

MOST_BYTES = 50 * 2**20
_MAGIC = re.compile(r"^(?P<indent>[ \t]*)(%{1,2}[a-z]|!(?!=)).*$", re.MULTILINE)
"""A line for IPython, such as ``%time`` or ``!pip``."""


def code_cells(path: Path) -> list[str]:
    """The source of each code cell, without IPython's magic lines."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"It is over {MOST_BYTES // 2**20} MiB.")
    try:
        cells = json.loads(path.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("It is not a Jupyter notebook, or is damaged.") from error
    return [_without_magics(source) for source in sources]


def _without_magics(source: str) -> str:
    """Only a cell that is not Python is changed, since a line of a sum may begin with ``%`` too."""
    try:
        ast.parse(source)
    except (SyntaxError, ValueError):
        return _MAGIC.sub(r"\g<indent>pass", source)
    return source


def _statements(cell: str) -> list[ast.stmt]:
    try:
        return ast.parse(cell).body
    except (SyntaxError, ValueError):
        return []


def _names_defined(statement: ast.stmt) -> set[str]:
    """The name of a function or a class, or those on the left of an assignment."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=targets):
            left = ast.Tuple(targets)
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            left = ast.Tuple([target])
        case _:
            return set()
    return {node.id for node in ast.walk(left) if isinstance(node, ast.Name)}


def _globals_used(statement: ast.stmt) -> set[str]:
    try:
        scopes = [symtable.symtable(ast.unparse(statement), "<cell>", "exec")]
    except SyntaxError:  # Running it will tell the student why.
        return set()
    names = set()
    while scopes:
        scope = scopes.pop()
        names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
        scopes += scope.get_children()
    return names


def _names_needed(function: str, statements: list[ast.stmt]) -> set[str]:
    """The function's name, the names that it uses, those that they use, and so on."""
    needed = {function}
    waiting = [function]
    while waiting:
        name = waiting.pop()
        for statement in statements:
            if name in _names_defined(statement):
                new = _globals_used(statement) - needed
                needed |= new
                waiting += new
    return needed


def _definitions(statements: list[ast.stmt], needed: set[str]) -> list[str]:
    """The imports, and what defines a needed name. Lines that try a function out are left out."""
    return [
        ast.unparse(statement)
        for statement in statements
        if isinstance(statement, ast.Import | ast.ImportFrom) or _names_defined(statement) & needed
    ]


def answer_in(cells: list[str], exercise: Exercise) -> list[str] | None:
    """The statements that define a student's function and all that it may use, in order.

    The last cell that defines the function counts. It is None if the starter was left as it was.
    """
    defines_it = re.compile(rf"^def {exercise.name}\b", re.MULTILINE)
    attempts = [cell for cell in cells if defines_it.search(cell)]
    attempts = [cell for cell in attempts if cell.strip() != exercise.starter_code().strip()]
    if not attempts:
        return None
    statements = [statement for cell in cells for statement in _statements(cell)]
    needed = _names_needed(exercise.name, statements)
    attempt = "\n".join(_definitions(_statements(attempts[-1]), needed))
    if not attempt:  # It has a syntax error, which running it will report.
        attempt = attempts[-1]
    return [*_definitions(statements, needed), attempt]
