"""Turning the searches' answers into plain data, so that a report has no test left to run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xaibook.summaries.settings import Settings
from xaibook.summaries.slices.answers import Answer, Answers
from xaibook.summaries.slices.conditions import Slice, narrowed
from xaibook.summaries.slices.features import Part
from xaibook.summaries.slices.findings import Dismissed, Finding, Graph
from xaibook.summaries.slices.graph import slice_graph
from xaibook.summaries.slices.measuring import Measurer
from xaibook.summaries.slices.reasons import Reasons
from xaibook.summaries.slices.search import Search
from xaibook.summaries.slices.wording import Wording
from xaibook.summaries.table.task import Task

_MOST_DISMISSED = 3
_SHOWN_IN_THE_GRAPH = 3


@dataclass(frozen=True)
class Results:
    """What :class:`Summary` gives under the same names."""

    statements: list[Finding]
    improvements: list[Finding]
    marginals: list[Finding]
    dismissed: list[Dismissed]
    graphs: list[Graph]
    has_more: bool
    """Whether there are more findings than ``top``."""


def gather_results(task: Task, answers: Answers, settings: Settings) -> Results:
    """Number the findings, measure them, and say of other slices why they are none."""
    wording = Wording(answers.overall.features, settings.noun)
    measurer = Measurer(task, answers.overall, wording)
    worse = [answer for answer in answers.findings if not answer.search.question.is_improvement]
    better = [answer for answer in answers.findings if answer.search.question.is_improvement]
    numbers = {
        answer: number
        for side in (worse, better)
        for number, answer in enumerate(side[: settings.top], start=1)
    }
    reasons = {}
    for search in dict.fromkeys([*answers.searches, answers.overall]):
        answering = {
            number: answer.conditions
            for answer, number in numbers.items()
            if search in (answer.search, *answer.also, measurer.headline(answer))
        }
        reasons[search] = Reasons(search, answering, wording)

    overlaps = {a: reasons[a.search].overlapped(a.conditions) for a in answers.marginals}
    marginals = [
        measurer.finding(a, in_full=False, overlaps=overlaps[a]) for a in answers.marginals
    ]
    findings = {}
    for answer, number in numbers.items():
        folded = Counter(
            overlaps[other]
            for other in answers.marginals
            if _is_same_way(other, answer) and not _columns(other) & _columns(answer)
        )
        findings[answer] = replace(measurer.finding(answer), folded=folded[number])

    used = {column for finding in [*findings.values(), *marginals] for column in finding.conditions}
    used |= {
        column for finding in findings.values() for twin in finding.same_rows for column in twin
    }
    suspects = _suspects([reasons[search] for search in answers.searches], used)
    shown = [(answer.search, answer.conditions) for answer in answers.marginals]
    shown = shown[:_SHOWN_IN_THE_GRAPH] + [(search, slice_) for search, slice_, _ in suspects]
    size = settings.graph_slices(len(task.overall.events))
    return Results(
        statements=[findings[answer] for answer in worse[: settings.top]],
        improvements=[findings[answer] for answer in better[: settings.top]],
        marginals=marginals,
        dismissed=[_dismissed(wording, *suspect) for suspect in suspects],
        graphs=_graphs(measurer, reasons, numbers, shown, size),
        has_more=max(len(worse), len(better)) > settings.top,
    )


def _columns(answer: Answer) -> set[str]:
    return {feature.column for feature, _ in answer.conditions}


def _is_same_way(first: Answer, second: Answer) -> bool:
    return first.search.question.is_improvement == second.search.question.is_improvement


def _suspects(reasons: Sequence[Reasons], used: set[str]) -> list[tuple[Search, Slice, str]]:
    """The few slices that a reader would most likely ask about, each of another column."""
    suspects = [
        (z, of_question.search, conditions, reason)
        for of_question in reasons
        if not of_question.search.question.is_improvement
        for z, conditions, reason in of_question.suspects(used)
    ]
    by_column: dict[str, tuple[Search, Slice, str]] = {}
    for _, search, conditions, reason in sorted(
        suspects, key=lambda suspect: -round(suspect[0], 6)
    ):
        by_column.setdefault(conditions[0].feature.column, (search, conditions, reason))
    return list(by_column.values())[:_MOST_DISMISSED]


def _dismissed(wording: Wording, search: Search, conditions: Slice, reason: str) -> Dismissed:
    whole = Part.of(search.question.events)
    part = narrowed(whole, conditions)
    return Dismissed(
        text=wording.sentence(search.question, conditions, part, whole),
        question=search.question.name,
        conditions=wording.words(conditions),
        support=round(part.counts[0], 2),
        rate=round(part.rate, 6),
        reason=reason,
    )


def _graphs(
    measurer: Measurer,
    reasons: dict[Search, Reasons],
    numbers: dict[Answer, int],
    shown: Sequence[tuple[Search, Slice]],
    size: int,
) -> list[Graph]:
    """A graph for each question that has a finding, or else one for the first question."""
    by_question: dict[Search, dict[Slice, int]] = {}
    titles = {}
    for answer, number in numbers.items():
        search = measurer.headline(answer)
        is_improvement = search.question.is_improvement
        by_question.setdefault(search, {})[answer.conditions] = number
        titles[answer] = f"{'Improvement' if is_improvement else 'Finding'} {number}"
    graphs = []
    for search, of_question in (by_question or {next(iter(reasons)): {}}).items():
        statuses = {}
        for answer, title in titles.items():
            headline = measurer.headline(answer)
            if headline is search:
                statuses[frozenset(answer.conditions)] = f"{title}."
            else:
                statuses.setdefault(
                    frozenset(answer.conditions), f"{title}, for “{headline.question.name}”."
                )
        slices = [conditions for other, conditions in shown if other is search]
        share = size // max(len(by_question), 1)
        graphs.append(slice_graph(reasons[search], of_question, statuses, slices, share))
    return graphs
