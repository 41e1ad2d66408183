"""Checks of what a page says. They stop the book's own build, and only tell a reader."""

from html import escape

import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike

from xaibook.book.strict import is_strict


def _object(kind: str, message: str) -> None:
    if is_strict():
        raise AssertionError(message)
    style = "padding:.4em .7em;border-left:4px solid #D55E00;background:#D55E0022"
    display(HTML(f'<p class="{kind}" style="{style}">{escape(message)}</p>'))


def agree(what: str, ours: ArrayLike, theirs: ArrayLike, within: float = 0) -> None:
    """Check a cell's plain code against another way to the same numbers, and say so."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    if ours.shape != theirs.shape:
        _object("mismatch", f"✗ Not so: {what}. The shapes are {ours.shape} and {theirs.shape}.")
        return
    apart = ~np.isclose(ours, theirs, rtol=0, atol=within)
    if apart.any():
        gap = np.abs(ours[apart] - theirs[apart]).max()
        _object("mismatch", f"✗ Not so: {what}. The two differ by up to {gap:.3g}.")
    else:
        display(HTML(f'<p class="check">✓ Checked: {escape(what)}.</p>'))


def holds(statement: str, condition: object) -> None:
    """Check something that the prose nearby says in words. While it is so, nothing shows."""
    if not condition:
        _object(
            "changed",
            f"This run differs from the book's. The page says that {statement}, "
            "but these results do not.",
        )
