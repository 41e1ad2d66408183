"""The parts of a report, set as plain text or as HTML. Users' text stays text in both."""

import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from xaibook.core.text import printable

_WIDTH = 76


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, a table and a list, in that order. Any may be left out."""

    text: str = ""
    heading: str = ""
    rows: Sequence[Sequence[str]] = ()
    """The table, header first."""
    items: Sequence[str] = ()
    numbered: bool = False


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[bool]:
    """These are set to the right."""
    columns = zip(*rows, strict=True)
    return [
        place > 0 and all(re.fullmatch(r"[-+\d.,%]*", cell) for cell in column[1:])
        for place, column in enumerate(columns)
    ]


def _wrap(text: str, bullet: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, bullet, " " * len(bullet), break_on_hyphens=False)
    return wrapper.wrap(printable(text))


def _lines(section: Section) -> list[str]:
    lines = _wrap(section.heading) + _wrap(section.text)
    rows = [[printable(cell) for cell in row] for row in section.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    justify = [str.rjust if right else str.ljust for right in _numeric_columns(rows)]
    for row in rows:
        cells = (pad(cell, width) for pad, cell, width in zip(justify, row, widths, strict=True))
        lines.append(f"  {'  '.join(cells)}".rstrip())
    for number, item in enumerate(section.items, start=1):
        lines += _wrap(item, f"{number:2}. " if section.numbered else "  - ")
    return lines


def as_plain_text(sections: Iterable[Section]) -> str:
    """For a terminal."""
    blocks = ["\n".join(_lines(section)) for section in sections]
    return "\n\n".join(block for block in blocks if block)


def _element(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(printable(text))}</{name}>"


def _table(rows: Sequence[Sequence[str]]) -> str:
    classes = [' class="xr-number"' if numeric else "" for numeric in _numeric_columns(rows)]
    lines = []
    for place, row in enumerate(rows):
        tag = "th" if place == 0 else "td"
        cells = (_element(tag, cell, style) for cell, style in zip(row, classes, strict=True))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<div><table>{''.join(lines)}</table></div>"


def _markup(section: Section) -> str:
    parts = []
    if section.heading:
        parts.append(_element("p", section.heading, ' class="xr-heading"'))
    if section.text:
        parts.append(_element("p", section.text))
    if section.rows:
        parts.append(_table(section.rows))
    if section.items:
        kind = "ol" if section.numbered else "ul"
        parts.append(f"<{kind}>{''.join(_element('li', item) for item in section.items)}</{kind}>")
    return "".join(parts)


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def as_html(sections: Iterable[Section]) -> str:
    """For a notebook or a page. Its classes keep MathJax away from users' dollar signs."""
    body = "".join(map(_markup, sections))
    style = f"<style>{_source('report.css')}</style>"
    return f'{style}<div class="xr tex2jax_ignore mathjax_ignore">{body}</div>'


def as_page(title: str, parts: Iterable[str]) -> str:
    """A whole page, from pieces of HTML."""
    page = Template(_source("page.html"))
    return page.substitute(
        title=html.escape(printable(title)),
        tables_style=_source("tables.css"),
        tables_script=_source("tables.js"),
        body="\n".join(parts),
    )
