"""What a summary says, in order. Its text and its page are both made of these parts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xaibook.core.formatting import counted
from xaibook.core.report import Section
from xaibook.core.text import listing
from xaibook.summaries.report.audits import audit_heading, audit_tables
from xaibook.summaries.report.vocabulary import places
from xaibook.summaries.slices.findings import Audit, Finding
from xaibook.summaries.table.questions import rate_text

if TYPE_CHECKING:
    from xaibook.summaries.report.summary import Summary

_MOST_MARGINALS = 12
_MOST_NAMED = 8


class Listed(NamedTuple):
    """Findings, which the text numbers and the page draws, with the summary that they are of."""

    findings: Sequence[Finding]
    summary: "Summary"


def parts(summary: "Summary") -> Iterator[Section | Listed | Audit]:
    """How the table was read, the findings, each column by itself, and any audits."""
    yield Section(" ".join([*summary.opening, *_left_out(summary.skipped)]))
    for note in summary.notes:
        yield Section(f"Note: {note}")
    if telling := [finding for finding in summary.statements if finding.tells_the_outcome]:
        columns = listing(list(dict.fromkeys(c for finding in telling for c in finding.conditions)))
        yield Section(
            f"The outcome can be told from {columns} alone. That is either the answer, or a leak: "
            "a column known only after the prediction. If it is a leak, pass it to --ignore."
        )
    if summary.compare:
        yield from _changes(summary, "worse", summary.statements)
        yield from _changes(summary, "better", summary.improvements)
    elif summary.statements:
        count = counted(len(summary.statements), "weak spot stands", "weak spots stand")
        yield Section(f"{count} out from chance:")
        yield Listed(summary.statements, summary)
    elif summary.tested and 0 < summary.rate < 1:
        yield Section("No weak spot stands out from chance.")
    yield from _marginals(summary)
    if summary.dismissed:
        items = [
            f"{one.text} {one.reason[0].upper()}{one.reason[1:]}." for one in summary.dismissed
        ]
        yield Section("Looks bad, but is not a finding:", items=items)
    for audit in summary.audits:
        yield audit_heading(audit)
        yield audit
        yield from audit_tables(audit)
    if summary.false_alarms:
        yield from parts(summary.false_alarms)


def _some(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return listing(names)
    return listing([*names[: _MOST_NAMED - 2], f"{len(names) - _MOST_NAMED + 2:,} more columns"])


def _left_out(skipped: Mapping[str, str]) -> Iterator[str]:
    for reason in sorted(set(skipped.values())):
        columns = [column for column in skipped if skipped[column] == reason]
        yield f"Left out as {reason}: {_some(columns)}."


def _changes(
    summary: "Summary", way: str, findings: Sequence[Finding]
) -> Iterator[Section | Listed]:
    where = f"in {counted(len(findings), 'place')}:" if findings else "nowhere."
    yield Section(f"Beyond chance, the new model is {way} {where}")
    if findings:
        yield Listed(findings, summary)


def _marginals(summary: "Summary") -> Iterator[Section]:
    """Those that are not findings already."""
    said = [(f.question, f.conditions) for f in (*summary.statements, *summary.improvements)]
    marginals = [m for m in summary.marginals if (m.question, m.conditions) not in said]
    items = []
    for marginal in marginals[:_MOST_MARGINALS]:
        kind = "improvement" if marginal.question.endswith("better") else "finding"
        overlap = f" It overlaps {kind} {marginal.overlaps}." if marginal.overlaps else ""
        items.append(marginal.text + overlap)
    if rest := marginals[_MOST_MARGINALS:]:
        columns = list(dict.fromkeys(column for marginal in rest for column in marginal.conditions))
        items.append(f"Also {_some(columns)}: --json has them all.")
    if items:
        yield Section(
            "Each of these columns is significant by itself. Where one overlaps a finding, the "
            "table cannot tell which is the cause:",
            items=items,
        )


def how_tested(summary: "Summary") -> list[Section]:
    """The search and its level, and the gaps in the columns."""
    questions = [asked.question for asked in summary.questions]
    if summary.false_alarms:
        questions += [asked.question for asked in summary.false_alarms.questions]
    odds = math.floor(1 / summary.level + 1e-9)
    texts = [
        f"How this was tested: slices with up to {counted(summary.depth, 'condition')} were "
        f"searched, for {counted(len(questions), 'question')} ({', '.join(questions)}). With no "
        f"real effect, at most about 1 table in {odds:,} would give any finding. "
        + summary.dependence
    ]
    if summary.false_alarms:
        texts.append(summary.false_alarms.dependence)
    if summary.missing:
        counts = [f"{column} {count:,}" for column, count in summary.missing.items()]
        texts.append(f"Missing values: {_some(counts)}.")
    return list(map(Section, texts))


def paragraph(summary: "Summary", overall: str) -> str:
    """The findings of each question, merged by rule, after the ``overall`` rate."""
    findings = summary.statements
    if summary.compare:
        if not findings:
            return f"{overall} It got worse nowhere."
        is_local = all(finding.conditions for finding in findings)
        return f"{overall} It got worse {places(findings) if is_local else 'overall'}."
    if not findings:
        return f"{overall} Nowhere is that more common than chance would allow."
    sentences = [overall]
    for question in dict.fromkeys(finding.question for finding in findings):
        alike = [finding for finding in findings if finding.question == question]
        worst = max(alike, key=lambda finding: finding.rate)
        peak = f"where {worst.details.place}" if len(alike) > 1 else "there"
        subject = (
            "That" if question == "errors" and len(sentences) == 1 else f"The rate of “{question}”"
        )
        verb = "is more common" if subject == "That" else "is higher"
        sentences.append(f"{subject} {verb} {places(alike)}.")
        sentences.append(f"It reaches {rate_text(worst.rate)} {peak}.")
    return " ".join(sentences)
