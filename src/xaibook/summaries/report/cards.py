"""A finding as HTML: its sentence, a small plot, and example rows. It needs no script."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xaibook.core.table import Table
from xaibook.core.text import printable
from xaibook.summaries.slices.findings import Bar, Finding
from xaibook.summaries.table.questions import rate_text

_MOST_COLUMNS = 8
_MOST_LETTERS = 40


@dataclass(frozen=True, eq=False)
class Examples:
    """The user's table, and what to show of its rows."""

    table: Table
    outcomes: Sequence[str]
    """The columns of the truth and the predictions, or of the scores."""
    texts: Sequence[str]
    """The columns that are shown whole."""
    thumbnails: Mapping[int, str]
    """By the row's place, as ``data:`` addresses."""


def escaped(text: str) -> str:
    """A user's text, which stays text."""
    return html.escape(printable(text))


def styled(body: str) -> str:
    """With the cards' style sheet. The classes keep MathJax away from users' dollar signs."""
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    return f'<style>{style}</style><div class="xr tex2jax_ignore mathjax_ignore">{body}</div>'


def cards(findings: Sequence[Finding], examples: Examples, noun: str) -> str:
    """A card for each finding."""
    parts = []
    for rank, finding in enumerate(findings, start=1):
        plots = finding.details.plots
        longest = max((bar.rate for bars in plots.values() for bar in bars), default=0) or 1
        drawn = "".join(_plot(caption, bars, longest) for caption, bars in plots.items())
        parts.append(
            f'<div class="xs-card"><p><b>{rank}. {escaped(finding.text)}</b></p>'
            f'<p>{escaped(finding.details.remark)}</p><div class="xs-plots">{drawn}</div>'
            f"<details{' open' if rank == 1 else ''}><summary>Example {escaped(noun)}</summary>"
            f"{_example_rows(finding, examples)}</details></div>"
        )
    return styled("".join(parts))


def _plot(caption: str, bars: Sequence[Bar], longest: float) -> str:
    cells = "".join(
        f'<span>{escaped(bar.label)}</span><i class="{"xs-chosen" if bar.is_chosen else ""}" '
        f'style="width:{100 * bar.rate / longest:.1f}%"></i>'
        f"<b>{rate_text(bar.rate)}</b><small>of {bar.support:,.0f}</small>"
        for bar in bars
    )
    heading = f'<p class="xs-note">{escaped(caption)}</p>'
    return f'<div class="xs-plot">{heading}<div class="xs-bars">{cells}</div></div>'


def _example_rows(finding: Finding, examples: Examples) -> str:
    rows = finding.details.examples
    shown = examples.table.take(np.array(rows))
    conditions = [column for column in finding.conditions if column in set(shown)]
    names = dict.fromkeys([*examples.texts, *conditions, *examples.outcomes, *shown])
    places = shown.source.places
    columns = [(str(places.names[0]), [f"<td>{escaped(str(place))}</td>" for place in places])]
    if examples.thumbnails:
        columns.append(("picture", [_picture(examples.thumbnails.get(row)) for row in rows]))
    for name in list(names)[:_MOST_COLUMNS]:
        if name in examples.texts:
            cells = [f'<td class="xs-text">{escaped(text)}</td>' for text in shown[name].texts()]
        else:
            cells = [f"<td>{escaped(_short(text))}</td>" for text in shown[name].texts()]
        columns.append((name, cells))
    lines = ["".join(f"<th>{escaped(name)}</th>" for name, _ in columns)]
    lines += map("".join, zip(*(cells for _, cells in columns), strict=True))
    return f'<div class="xs-rows"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def _picture(address: str | None) -> str:
    return f'<td><img alt="This row\'s picture" src="{address}"></td>' if address else "<td></td>"


def _short(text: str) -> str:
    is_a_fraction = text.count(".") == 1 and text.lstrip("-").replace(".", "").isdecimal()
    if is_a_fraction and len(text) > 10:
        return f"{float(text):.6g}"
    return text if len(text) <= _MOST_LETTERS else f"{text[: _MOST_LETTERS - 1]}…"
