"""Whether a page's failed check is an error, as in the book's build, or a note to its reader."""

import os

VARIABLE = "XAIBOOK_STRICT"


def is_strict() -> bool:
    """Whether a failed check stops the page."""
    return os.environ.get(VARIABLE) == "1"


def set_strict(strict: bool) -> None:
    """Decide it for this process, and for the kernels that it starts."""
    os.environ[VARIABLE] = "1" if strict else "0"
