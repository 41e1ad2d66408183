"""The errors that the command line reports as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from xaibook.core.text import printable

_MAX_CHOICES = 40


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and how to mend it."""

    def __init__(self, message: str) -> None:
        super().__init__("\n".join(map(printable, message.split("\n"))))


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among ``choices``, with the nearest one suggested."""
    known = list(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(known[:_MAX_CHOICES]) or "none"
    if len(known) > _MAX_CHOICES:
        listed += f" and {len(known) - _MAX_CHOICES:,} more"
    return InputError(f"There is no {kind} {name!r}.{hint} Choices: {listed}.")


class RunError(RuntimeError):
    """A notebook, a page or a study's unit failed. The message says which, and with what."""
