"""Checks that stop a page from being built if what it says is not so."""

from html import escape

import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike


def agree(what: str, ours: ArrayLike, theirs: ArrayLike, within: float = 0) -> None:
    """Check a cell's plain code against another way to the same numbers, and say so."""
    np.testing.assert_equal(np.shape(ours), np.shape(theirs), f"Not so: {what}")
    np.testing.assert_allclose(
        np.asarray(ours, float), np.asarray(theirs, float), 0, within, False, f"Not so: {what}"
    )
    display(HTML(f'<p class="check">✓ Checked: {escape(what)}.</p>'))


def holds(statement: str, condition: object) -> None:
    """Check something that the prose nearby says in words. It shows nothing."""
    if not condition:
        raise AssertionError(f"The page says that {statement}, but the results do not.")
