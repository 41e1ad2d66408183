"""An audit as tables, as a plot, as a data frame and as JSON's values."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from xaibook.core.formatting import number
from xaibook.core.report import Section
from xaibook.summaries.report.cards import escaped, styled
from xaibook.summaries.slices.findings import Audit, Estimate

_MOST_GROUPS = 30
_COLUMNS = ["column", "group", "measure", "rows", "value", "low", "high", "ratio"]


def audit_frame(audits: Sequence[Audit]) -> pd.DataFrame:
    """A row for each group and measure."""
    records = [
        (audit.column, group, measure, rows, value, *(interval or (None, None)), ratio)
        for audit in audits
        for measure, estimates in audit.estimates.items()
        for group, (rows, value, interval, ratio) in zip(audit.groups, estimates, strict=True)
    ]
    return pd.DataFrame(records, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[4:], float))


def audit_document(audit: Audit) -> dict[str, Any]:
    """Each group with its measures, and each measure's disparity."""
    groups = []
    for place, (group, rows) in enumerate(audit.groups.items()):
        measures = {name: found[place]._asdict() for name, found in audit.estimates.items()}
        groups.append({"group": group, "rows": rows, "measures": measures})
    disparities = {
        measure: dict(zip(("difference", "ratio"), audit.disparity(measure), strict=True))
        for measure in audit.estimates
    }
    return {
        "column": audit.column,
        "reference": audit.reference,
        "groups": groups,
        "disparities": disparities,
    }


def _shown(audit: Audit, measure: str) -> dict[str, Estimate]:
    """The largest groups' estimates, in the groups' order."""
    largest = set(sorted(audit.groups, key=lambda group: -audit.groups[group])[:_MOST_GROUPS])
    estimates = zip(audit.groups, audit.estimates[measure], strict=True)
    return {group: estimate for group, estimate in estimates if group in largest}


def _figure(audit: Audit, measure: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1%}" if measure in audit.rates else number(value)


def audit_heading(audit: Audit) -> Section:
    """What the tables show."""
    text = (
        f"The figures for each value of {audit.column}, whether or not it is a finding. Each has "
        f"its 95% interval, and its ratio to that of the commonest value, “{audit.reference}”."
    )
    if "selection rate" in audit.estimates:
        text += " The selection rate is the share that is predicted to be positive."
    if len(audit.groups) > _MOST_GROUPS:
        text += f" These are the {_MOST_GROUPS} largest of {len(audit.groups):,}: --json has all."
    return Section(text, f"By {audit.column}")


def audit_tables(audit: Audit) -> list[Section]:
    """A narrow table for each measure."""
    sections = []
    for measure in audit.estimates:
        rows = [[audit.column, measure, "interval", "rows", "ratio"]]
        for group, estimate in _shown(audit, measure).items():
            ends = (_figure(audit, measure, end) for end in estimate.interval or ())
            ratio = "" if estimate.ratio is None else f"{estimate.ratio:.2f}"
            value = _figure(audit, measure, estimate.value)
            rows.append([group, value, " to ".join(ends), f"{estimate.rows:,}", ratio])
        sections.append(Section(rows=rows))
    return sections


def audit_plots(audit: Audit) -> str:
    """For each measure, a dot for each group on a line that spans its interval."""
    plots = "".join(_plot(audit, measure) for measure in audit.estimates)
    return styled(f'<div class="xs-card xs-audit"><div class="xs-plots">{plots}</div></div>')


def _plot(audit: Audit, measure: str) -> str:
    known = {
        group: (
            estimate.value,
            estimate.interval or (estimate.value, estimate.value),
            estimate.rows,
        )
        for group, estimate in _shown(audit, measure).items()
        if estimate.value is not None
    }
    ends = [0, *(end for _, interval, _ in known.values() for end in interval)]

    def across(value: float) -> float:
        return 100 * (value - min(ends)) / (max(ends) - min(ends) or 1)

    zero = f'<i class="xs-zero" style="left:{across(0):.1f}%"></i>'
    cells = "".join(
        f'<span>{escaped(group)}</span><div class="xs-track">{zero}'
        f'<i style="left:{across(low):.1f}%;width:{across(high) - across(low):.1f}%"></i>'
        f'<i class="xs-chosen" style="left:{across(value):.1f}%"></i></div>'
        f"<b>{_figure(audit, measure, value)}</b><small>of {rows:,}</small>"
        for group, (value, (low, high), rows) in known.items()
    )
    heading = (
        f'<p class="xs-note">{escaped(measure[0].upper() + measure[1:])}, with its interval</p>'
    )
    return f'<div class="xs-plot">{heading}<div class="xs-bars">{cells}</div></div>'
