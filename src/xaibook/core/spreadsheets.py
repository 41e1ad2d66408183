"""Users' text in a file that a spreadsheet will open."""

import re

FORMULA_START = r"^(?! *[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?%? *$|-$)(?=\s*[-=+@]|[\t\r])"
"""The start of a text that a spreadsheet would run as a formula. A signed number is not one."""


def as_cell_text(text: str) -> str:
    """With an apostrophe before it, if it would otherwise be taken for a formula.

    >>> as_cell_text("=1+1"), as_cell_text("-3")
    ("'=1+1", '-3')
    """
    return re.sub(FORMULA_START, "'", text)
