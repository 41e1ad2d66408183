"""A page's named results, kept in the executed notebook for a program to read."""

from typing import Any

from IPython.display import display

from helpers.labs.running import plain
from xaibook.book.results import scrap


def record(**results: Any) -> None:
    """Record numbers, texts or lists of them. Nothing shows on the page.

    ``xaibook sweep`` tabulates them, and ``scrapbook.read_notebook(path).scraps`` reads them.
    """
    for name, value in results.items():
        data = plain(value)
        if data is not None:  # scrapbook has no null, so a result that is NaN is left out.
            # With no type that it can show, Jupyter Book would warn.
            display({**scrap(name, data), "text/html": ""}, raw=True)
