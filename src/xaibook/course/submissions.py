"""Finding a student's answers in their notebook. Nothing here runs their code."""

import ast
import json
import re
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.course.exercise import Exercise

MOST_BYTES = 50 * 2**20
_MAGIC = re.compile(r"^[ \t]*(%{1,2}[a-z]+\b|![a-z]).*$", re.MULTILINE)
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def code_cells(path: Path) -> list[str]:
    """The source of each code cell, without IPython's magic lines."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"It is over {MOST_BYTES // 2**20} MiB.")
    try:
        cells = json.loads(path.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("It is not a Jupyter notebook, or is damaged.") from error
    return [_MAGIC.sub("", source) for source in sources]


def _definitions(cell: str) -> list[str]:
    """A cell's imports, functions, classes and constants, without the lines that try them out."""
    try:
        statements = ast.parse(cell).body
    except (SyntaxError, ValueError):
        return []
    kept = []
    for statement in statements:
        is_constant = isinstance(statement, ast.Assign | ast.AnnAssign) and not any(
            isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            for node in ast.walk(statement)
        )
        if is_constant or isinstance(statement, _DEFINITIONS):
            kept.append(ast.unparse(statement))
    return kept


def answer_in(cells: list[str], exercise: Exercise) -> list[str] | None:
    """The statements that define a student's function and all that it may use, in order.

    The last cell that defines the function counts. It is None if the starter was left as it was.
    """
    defines_it = re.compile(rf"^def {exercise.name}\b", re.MULTILINE)
    attempts = [cell for cell in cells if defines_it.search(cell)]
    attempts = [cell for cell in attempts if cell.strip() != exercise.starter_code().strip()]
    if not attempts:
        return None
    others = [statement for cell in cells for statement in _definitions(cell)]
    return [*others, "\n".join(_definitions(attempts[-1])) or attempts[-1]]
