"""A finding as HTML: its sentence, a small plot, and example rows. It needs no script."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from xaibook.core.formatting import percent
from xaibook.core.table import Table
from xaibook.core.text import printable
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.conditions import Slice, narrowed, without

_EXAMPLES, _COLUMNS, _LETTERS = 4, 8, 40
Bar = tuple[str, float, float, bool]
"""A label, a rate, a support, and whether it is the finding's."""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _plot(caption: str, bars: Sequence[Bar], longest: float) -> str:
    cells = "".join(
        f'<span>{_text(label)}</span><i class="{"xs-chosen" * chosen}" '
        f'style="width:{100 * rate / longest:.1f}%"></i>'
        f"<b>{percent(rate)}</b><small>of {support:,.0f}</small>"
        for label, rate, support, chosen in bars
    )
    heading = f'<p class="xs-note">{_text(caption)}</p>'
    return f'<div class="xs-plot">{heading}<div class="xs-bars">{cells}</div></div>'


def _plots(analysis: Analysis, conditions: Slice) -> dict[str, list[Bar]]:
    """For each condition, the rates across its column, among the rows that meet the others."""
    what, part = (
        f"{analysis.noun.capitalize()} that {analysis.verb}",
        narrowed(analysis.whole, conditions),
    )
    if (old := analysis.old_rate(part)) is not None:
        support = part.counts[0]
        return {
            f"{what} here": [("before", old, support, False), ("now", part.rate, support, True)]
        }
    plots, conditions = {}, analysis.ordered(conditions)
    for place, (feature, bins) in enumerate(conditions):
        others = without(conditions, place)
        sums = feature.sums(narrowed(analysis.whole, others))
        caption = f"{what}, by {feature.name}"
        caption += f", where {analysis.where(others, False)}" if others else ""
        plots[caption] = [
            (feature.words(piece), failed / support, support, piece[0] in bins)
            for piece in feature.pieces(sums, bins, 6)
            for support, failed in [sums[list(piece)].sum(axis=0)]
            if support >= 0.5
        ]
    return plots


def _examples(analysis: Analysis, conditions: Slice, table: Table, first: Iterable[str]) -> str:
    """Rows that fail, or that changed, from all through the finding."""
    part = narrowed(analysis.search.whole, conditions)
    strength = np.minimum(part.weights, part.outcomes)
    rows = part.rows[strength == strength.max()]
    rows = np.unique(rows[np.linspace(0, len(rows) - 1, _EXAMPLES).astype(int)])
    shown = table.take(analysis.places[rows])
    names = list(dict.fromkeys([*analysis.words(conditions), *first, *shown]))[:_COLUMNS]
    columns = [[str(shown.source.places.names[0]), *map(str, shown.source.places)]]
    columns += [[name, *map(_short, shown[name].texts())] for name in names]
    lines = (
        "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells)
        for tag, cells in zip(["th", *["td"] * len(rows)], zip(*columns, strict=True), strict=True)
    )
    return (
        f'<div class="xs-rows"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def _short(text: str) -> str:
    if len(text) > 10 and text.count(".") == 1 and text.lstrip("-").replace(".", "").isdecimal():
        return f"{float(text):.6g}"
    return text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…"


def cards(
    analysis: Analysis, texts: Sequence[tuple[str, str]], table: Table, first: Sequence[str]
) -> str:
    """A card for each finding, given its sentence and remark. ``first`` are columns to show."""
    parts = []
    for rank, (found, (text, remark)) in enumerate(zip(analysis.found, texts, strict=True), 1):
        plots = _plots(analysis, found.conditions)
        longest = max(rate for bars in plots.values() for _, rate, _, _ in bars)
        drawn = "".join(_plot(*plot, longest) for plot in plots.items())
        parts.append(
            f'<div class="xs-card"><p><b>{rank}. {_text(text)}</b></p><p>{_text(remark)}</p>'
            f'<div class="xs-plots">{drawn}</div>'
            f"<details{' open' * (rank == 1)}><summary>Example {_text(analysis.noun)}</summary>"
            f"{_examples(analysis, found.conditions, table, first)}</details></div>"
        )
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    body = f'<div class="xr tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
    return f"<style>{style}</style>{body}"
