"""The findings for one table, and the forms in which they can be shown."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.formatting import percent
from xaibook.core.outputs import write_text
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section
from xaibook.core.report.sections import as_html, as_page
from xaibook.core.table import Table
from xaibook.core.text import listing
from xaibook.summaries.fuzzy.faithfulness import Rewrite, check
from xaibook.summaries.fuzzy.graph import save_gexf
from xaibook.summaries.fuzzy.lattice import count_cells
from xaibook.summaries.fuzzy.llm import reword
from xaibook.summaries.fuzzy.membership import Categorical
from xaibook.summaries.fuzzy.sentences import everywhere
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.outcome import Outcome
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.neighbours import neighbours
from xaibook.summaries.summary import Dismissed, Finding
from xaibook.summaries.views.cards import cards
from xaibook.summaries.views.rows import rows_as_csv
from xaibook.summaries.views.wording import inferred_vocabulary

if TYPE_CHECKING:
    from xaibook.summaries.widgets import StatementGraph

_COLUMNS = [field.name for field in fields(Finding) if field.name != "rows"]


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Report):
    """What :func:`xaibook.summaries.summarize` found. Print it to read the findings.

    Attributes:
        statements: The findings, best first. In a comparison, where the new model is worse.
        improvements: In a comparison, where it is better.
        dismissed: Up to three slices that look bad and are not findings, each with its ``reason``.
        compare: The old model's column. ``score`` is then the new one's.
        failure: What counted as a failure, in words.
        rate: The share of all rows that fail, and ``old_rate`` the old model's.
        depth: The most conditions that a statement could have.
        group: The column of groups, or None for independent rows.
        groups: How many there are.
        skipped: The reason why each unused column was left out.
        missing: How many values each column lacks.
        notes: Whatever a reader should know before trusting the findings.
        false_alarms: For a detector, a second summary, with a row for each detection.
    """

    statements: Sequence[Finding]
    improvements: Sequence[Finding]
    dismissed: Sequence[Dismissed]
    score: str
    compare: str | None
    failure: str
    rows: int
    rate: float
    old_rate: float | None
    depth: int
    level: float
    group: str | None
    groups: int | None
    skipped: Mapping[str, str]
    missing: Mapping[str, int]
    notes: Sequence[str]
    _analysis: Analysis
    _better: Analysis | None
    _outcome: Outcome
    _table: Table
    _given: Vocabulary | None
    _group_was_named: bool
    _rewrite: tuple[str, Rewrite] | None = None
    false_alarms: "Summary | None" = None

    @property
    def tested(self) -> int:
        """How many slices the search could have chosen, and so paid for."""
        sizes = [feature.choices for feature in self._analysis.search.features]
        return count_cells(sizes, self.depth) - 1

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that were given, or else some to start from. Save, edit and pass them back."""
        if self._given is None:
            return inferred_vocabulary(self._table, self._analysis, self._outcome.words)
        return replace(self._given, score=self._outcome.words)

    def table(self) -> pd.DataFrame:
        """A row for each finding, best first, with the attributes of :class:`Finding`."""
        ranks = pd.RangeIndex(1, len(self.statements) + 1, name="rank")
        return pd.DataFrame(_records(self.statements), ranks, _COLUMNS)

    def document(self) -> dict[str, Any]:
        """What ``xaibook summarize --json`` prints."""
        facts = {f.name: getattr(self, f.name) for f in fields(self) if not f.name.startswith("_")}
        facts |= {
            "statements": _records(self.statements),
            "improvements": _records(self.improvements),
            "dismissed": [asdict(one) for one in self.dismissed],
            "false_alarms": self.false_alarms and self.false_alarms.document(),
            "tested": self.tested,
            "paragraph": self.paragraph(),
        }
        if self._rewrite:
            model, rewrite = self._rewrite
            facts["rewrite"] = {"model": model, "passed": rewrite.passed, **vars(rewrite)}
        return copy.deepcopy(facts)

    def _said(self) -> Vocabulary:
        """The words of the findings, in the form that the paper's tools take."""
        columns: dict[str, Any] = dict(self._given.columns if self._given else {})
        for found in self._analysis.found:
            for feature, bins in found.conditions:
                known = columns[feature.column].words if feature.column in columns else {}
                words = dict.fromkeys([*known, feature.words(bins)], ())
                columns[feature.column] = Categorical(feature.name, words)
        return Vocabulary(columns)

    def paragraph(self) -> str:
        """The findings in one paragraph, merged by rule."""
        analysis, statements = self._analysis, [finding.conditions for finding in self.statements]
        overall = analysis.sentence((), analysis.whole, against=False)
        if self.compare:
            places = everywhere(self._said(), statements) if statements and all(statements) else ""
            return f"{overall} It got worse {places or ('overall' if statements else 'nowhere')}."
        if not statements:
            return f"{overall} Nowhere is that more common than chance would allow."
        rate, place = max((finding.rate, place) for place, finding in enumerate(self.statements))
        peak = f"where {analysis.where(analysis.found[place].conditions, False)}"
        return (
            f"{overall} That is more common {everywhere(self._said(), statements)}. "
            f"It reaches {percent(rate)} {peak if len(statements) > 1 else 'there'}."
        )

    def rewrite(self, model: str) -> Rewrite:
        """Have a Hugging Face language model merge the findings, and check its text."""
        if not self.statements:
            raise InputError("There are no findings for a language model to merge.")
        source = "\n".join(finding.text for finding in self.statements)
        statements = [finding.conditions for finding in self.statements]
        with progress(f"Asking {model}"):
            text = reword(source, model)
        return check(text, source, statements, [], self._said())

    def with_rewrite(self, model: str) -> Self:
        """The same report, which also shows :meth:`rewrite`'s text under its verdict."""
        return replace(self, _rewrite=(model, self.rewrite(model))) if self.statements else self

    def save_rows(self, path: str | PathLike[str]) -> None:
        """Write each finding's rows as CSV, after its number and whether the row fails."""
        parts = [("", self._table, self._analysis)]
        parts += [("better ", self._table, self._better)] if self._better else []
        if alarms := self.false_alarms:
            parts.append(("false alarms ", alarms._table, alarms._analysis))
        write_text(Path(path), rows_as_csv(parts))

    def save_gexf(self, path: str | PathLike[str]) -> None:
        """Write the statement graph for Gephi."""
        graph = neighbours(self._analysis)
        slices = (tuple(graph.conditions[place] for place in cell) for cell in graph.cells)
        labels = (f"Where {self._analysis.where(s, False)}" if s else "Everywhere" for s in slices)
        numbers: dict[str, Any] = {
            "finding": graph.ranks,
            "support": graph.support,
            "rate": graph.rates,
        }
        save_gexf(path, dict(zip(graph.cells, labels, strict=True)), numbers)

    def widget(self) -> "StatementGraph":
        """The statement graph, to explore by adding and dropping conditions."""
        from xaibook.summaries.widgets import StatementGraph

        return StatementGraph(self._analysis)

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write one self-contained page: the findings with their plots, and then the graph."""
        caption = (
            f"Each dot is a slice of the {self._analysis.noun}. Add or drop a condition to see how "
            "its rate moves, and why it is or is not a finding."
        )
        with progress("Making the page"):
            graph = as_html([Section(caption, "Explore other slices")]), self.widget().html()
        write_text(Path(path), as_page(self._title(), [self._repr_html_(), *graph]))

    def _repr_html_(self) -> str:
        parts = (as_html([p]) if isinstance(p, Section) else cards(*p) for p in self._parts())
        return "".join([*parts, as_html(self._afterword())])

    def _title(self) -> str:
        name = "the table" if self._table.name == "The table" else Path(self._table.name).name
        return f"Where the model {'changed' if self.compare else 'fails'}, in {name}"

    def _findings(self) -> list[Section]:
        return [
            part
            if isinstance(part, Section)
            else Section(items=[" ".join(pair) for pair in part[1]], numbered=True)
            for part in self._parts()
        ]

    def _parts(
        self,
    ) -> Iterator[Section | tuple[Analysis, list[tuple[str, str]], Table, list[str]]]:
        """Paragraphs, and between them the arguments for :func:`cards`."""
        analysis, outcome = self._analysis, self._outcome
        reading = f"{outcome.label} means that {self.failure}. {outcome.reason}".strip()
        if self.compare:
            reading += f" The new model is {self.score}, and the old one {self.compare}."
        yield Section(f"{reading} {analysis.sentence((), analysis.whole, against=False)}")
        lists = [("worse", analysis, self.statements), ("better", self._better, self.improvements)]
        for change, searched, findings in lists:
            if searched is not None and (self.compare or 0 < self.rate < 1):
                yield Section(self._count(len(findings), change))
            if searched is not None and findings:
                texts = [(f.text, self._remark(searched, f, n)) for n, f in enumerate(findings)]
                yield (
                    searched,
                    texts,
                    self._table,
                    [*filter(None, [outcome.truth]), *outcome.failing],
                )
        if self.dismissed:
            items = [
                f"{one.text} {one.reason[0].upper()}{one.reason[1:]}." for one in self.dismissed
            ]
            yield Section("Looks bad, but is not a finding:", items=items)
        if self.false_alarms:
            yield from self.false_alarms._parts()

    def _count(self, count: int, change: str) -> str:
        if self.compare:
            places = f"in {count} place{'s' * (count > 1)}:" if count else "nowhere."
            return f"Beyond chance, the new model is {change} {places}"
        if not count:
            return "No weak spot stands out from chance."
        return f"{count} weak spot{'s stand' if count > 1 else ' stands'} out from chance:"

    def _remark(self, analysis: Analysis, finding: Finding, place: int) -> str:
        low, high = map(percent, finding.interval)
        twins = analysis.twins(analysis.found[place].conditions)[:3]
        also = "; ".join(analysis.where(twin, False) for twin in twins)
        remark = f"They hold {percent(finding.share)} of all failures. "
        if analysis.old is not None:
            change = analysis.failing.round() - analysis.old.round()
            change = change[analysis.places.searchsorted(finding.rows)]
            worse, better = (change > 0).sum(), (change < 0).sum()
            remark = f"Of them, {worse:,} fail only now, and {better:,} failed only before. "
        remark += f"The rate's 95% interval is {low} to {high}."
        return remark + (f" The same {analysis.noun}: {also}." if also else "")

    def _details(self) -> list[Section]:
        noun, texts = self._analysis.noun, []
        if len(self.statements) > 1 and self._given:
            texts.append(f"In short: {self.paragraph()}")
        if self._rewrite:
            model, rewrite = self._rewrite
            texts += [f"The text below, by {model}, {rewrite.verdict}", rewrite.text]
        footing = f"The {noun} are taken as independent."
        if self.group:
            seen = "" if self._group_was_named else ", as the data show"
            groupings = self._analysis.search.groupings
            counts = [f"{len(entry.sizes):,} groups by {entry.column}" for entry in groupings]
            footing = (
                f"The {noun} come in {listing(counts)}{seen}. The tests allow for that, so that a "
                "few unlucky groups do not make a finding."
            )
        odds = math.floor(1 / self.level + 1e-9)
        texts.append(
            f"How this was tested: slices with up to {self.depth} condition"
            f"{'s' * (self.depth > 1)} were searched. With no real effect, at most about "
            f"1 table in {odds:,} would give any finding. {footing}"
        )
        for reason in sorted(set(self.skipped.values())):
            columns = [column for column, entry in self.skipped.items() if entry == reason]
            texts.append(f"Left out as {reason}: {listing(columns)}.")
        if self.missing:
            counts = [f"{column} {count:,}" for column, count in self.missing.items()]
            more = f", and in {len(counts) - 6} more columns" * (len(counts) > 8)
            texts.append(f"Missing values: {', '.join(counts[: 6 if more else 8])}{more}.")
        return list(map(Section, texts))


def _records(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [{name: copy.deepcopy(getattr(one, name)) for name in _COLUMNS} for one in findings]
