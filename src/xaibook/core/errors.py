"""The errors that the command line reports as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and how to mend it."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among ``choices``, with the nearest one suggested."""
    known = list(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"There is no {kind} {name!r}.{hint} Choices: {', '.join(known) or 'none'}.")


class RunError(RuntimeError):
    """A notebook, a page or a study's unit failed. The message says which, and with what."""
