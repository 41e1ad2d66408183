"""Prose, tables and figures made by a cell, that look the same in the book and in JupyterLab."""

import re
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display

from helpers.diagrams import Diagram
from helpers.plots import inline_svg
from xaibook.book.strict import is_strict

_LONG_LABEL = 32
"""In characters. A column of longer row labels keeps some width on a phone."""
_ROW = "display:flex;flex-wrap:wrap;justify-content:center;align-items:start;gap:.75rem"


def say(text: str, when: object = True, otherwise: str = "") -> None:
    """Show Markdown as part of the page, so that its numbers can be computed.

    Words that are true only ``when`` the results allow are replaced by ``otherwise`` if they do
    not. In the book's own build that is an error, since the rest of the page follows from them.
    """
    if not when:
        if is_strict():
            raise AssertionError(f"These results do not support: {' '.join(text.split())}")
        text = otherwise
    display(Markdown("\n".join(line.strip() for line in text.strip().splitlines())))


def _code(escaped: str) -> str:
    """Each word with a hyphen is marked, so that the book can keep it on one line."""
    words = [f"<span>{word}</span>" if "-" in word else word for word in escaped.split(" ")]
    return f"<code>{' '.join(words)}</code>"


def aside(label: str, text: str) -> None:
    """A small remark on where something came from. Backticks mark code."""
    parts = escape(" ".join(text.split())).split("`")
    parts[1::2] = map(_code, parts[1::2])
    body = "".join(parts)
    display(HTML(f'<p class="aside"><b>{escape(label)}.</b> {body}</p>'))


def table(frame: pd.DataFrame, caption: str, cells: str = "{}") -> None:
    """Show a table. ``cells`` formats its fractional numbers, as in ``"{:.1%}"``."""
    flat = frame.rename_axis(columns=None).reset_index()
    grid = flat.to_html(index=False, border=0, na_rep="–", float_format=cells.format)
    grid = re.sub(r"(?<=<td>)-(?=\d)", "−", grid)
    wordy = " wordy" if any(len(str(name)) > _LONG_LABEL for name in flat.iloc[:, 0]) else ""
    display(HTML(f'<figure class="table{wordy}">{_caption(caption)}<div>{grid}</div></figure>'))


def _caption(text: str) -> str:
    return f"<figcaption>{escape(' '.join(text.split()))}</figcaption>"


def _panel(panel: Diagram | tuple[Any, str], alone: bool) -> str:
    if isinstance(panel, Diagram):
        return panel.html(1.25 if alone else 1)
    axes, alt = panel
    return inline_svg(np.ravel(axes)[0].figure, alt, 1.12 if alone else 1)


def show(*panels: Diagram | tuple[Any, str], caption: str) -> None:
    """Show a figure. A panel is a diagram, or axes from :func:`helpers.figure` and alt text.

    Panels stand side by side on a wide page, and one above the other on a phone.
    """
    drawn = "".join(_panel(panel, len(panels) == 1) for panel in panels)
    row = f'<div style="{_ROW}">{drawn}</div>'
    display(HTML(f'<figure class="panels">{row}{_caption(caption)}</figure>'))
