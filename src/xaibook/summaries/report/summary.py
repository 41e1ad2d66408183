"""The findings for one table, and the forms in which they can be shown."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs, require_page, write_text
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section
from xaibook.core.report.sections import as_html, as_page
from xaibook.summaries.fuzzy.faithfulness import Rewrite, check
from xaibook.summaries.fuzzy.llm import reword
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.graph import Labelled, save_gexf
from xaibook.summaries.report import text
from xaibook.summaries.report.audits import audit_document, audit_frame, audit_plots
from xaibook.summaries.report.cards import Examples, cards
from xaibook.summaries.report.rows import rows_as_csv
from xaibook.summaries.report.vocabulary import said_words, starting_vocabulary
from xaibook.summaries.slices.findings import Asked, Audit, Dismissed, Finding, Graph

if TYPE_CHECKING:
    from xaibook.summaries.report.graph import StatementGraph

_COLUMNS = [field.name for field in fields(Finding) if field.name not in ("rows", "details")]


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Report):
    """What :func:`xaibook.summaries.summarize` found. Print it to read the findings.

    Attributes:
        statements: The findings, best first. In a comparison, where the new model is worse.
        improvements: In a comparison, where it is better.
        marginals: The worst slice of each column that is significant alone.
        dismissed: Up to three slices that look bad and are not significant, with the ``reason``.
        audits: For each column of ``by``, its groups' figures. See :meth:`audit`.
        task: "score", "two classes", "classes", "sets" or "amounts".
        opening: Sentences that say how the table was read, and account for every row.
        questions: What was asked, of how many rows, and the rate among them.
        compare: The old model's column. ``score`` is then the new one's.
        failure: What counted as a failure, in words.
        rows: How many rows ``rate`` is of.
        rate: The share of them that fail, and ``old_rate`` the old model's. For amounts it is the
            first question's, so judge those by their ``mean``.
        tested: How many slices the search could have chosen for each question, and so paid for.
        depth: The most conditions that a statement could have.
        group: The column of groups, if there is one.
        groups: How many there are.
        dependence: Which rows were taken to be alike, in words.
        skipped: The reason why each unused column was left out.
        missing: How many values each column lacks.
        notes: Whatever a reader should know before trusting the findings.
        false_alarms: For a detector, a second summary, with a row for each detection.
    """

    statements: Sequence[Finding]
    improvements: Sequence[Finding]
    marginals: Sequence[Finding]
    dismissed: Sequence[Dismissed]
    audits: Sequence[Audit]
    task: str
    opening: Sequence[str]
    questions: Sequence[Asked]
    score: str
    compare: str | None
    failure: str
    rows: int
    rate: float
    old_rate: float | None
    mean: float | None
    tested: int
    depth: int
    level: float
    min_support: float
    group: str | None
    groups: int | None
    dependence: str
    skipped: Mapping[str, str]
    missing: Mapping[str, int]
    notes: Sequence[str]
    _noun: str
    _overall: str
    _graphs: Sequence[Graph]
    _examples: Examples
    _searched: Mapping[str, str]
    _given: Vocabulary | None
    _files: Sequence[Path] = ()
    """The inputs, which no output may replace."""
    _rewrite: tuple[str, Rewrite] | None = None
    false_alarms: "Summary | None" = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that were given, or else some to start from. Save, edit and pass them back."""
        if self._given:
            return self._given
        return starting_vocabulary(self._examples.table, self._searched, self.statements)

    def table(self) -> pd.DataFrame:
        """A row for each finding, best first, with the attributes of :class:`Finding`."""
        ranks = pd.RangeIndex(1, len(self.statements) + 1, name="rank")
        return pd.DataFrame(_records(self.statements), ranks, _COLUMNS)

    def audit(self) -> pd.DataFrame:
        """For each group of the ``by`` columns and each measure: its value, interval and ratio."""
        if not self.audits:
            raise InputError("Name the column to audit, as in summarize(..., by='sex').")
        return audit_frame(self.audits)

    def document(self) -> dict[str, Any]:
        """What ``xaibook summarize --json`` prints."""
        facts = {f.name: getattr(self, f.name) for f in fields(self) if not f.name.startswith("_")}
        facts |= {
            "statements": _records(self.statements),
            "improvements": _records(self.improvements),
            "marginals": _records(self.marginals),
            "dismissed": list(map(asdict, self.dismissed)),
            "audits": list(map(audit_document, self.audits)),
            "questions": list(map(asdict, self.questions)),
            "false_alarms": self.false_alarms and self.false_alarms.document(),
            "paragraph": self.paragraph(),
        }
        if self._rewrite:
            model, rewrite = self._rewrite
            facts["rewrite"] = {"model": model, "passed": rewrite.passed, **vars(rewrite)}
        return copy.deepcopy(facts)

    def paragraph(self) -> str:
        """The findings in one paragraph, merged by rule."""
        return text.paragraph(self, self._overall)

    def rewrite(self, model: str) -> Rewrite:
        """Have a Hugging Face language model merge the findings, and check its text."""
        if not self.statements:
            raise InputError("There are no findings for a language model to merge.")
        source = "\n".join(finding.text for finding in self.statements)
        statements = [finding.conditions for finding in self.statements]
        with progress(f"Asking {model}"):
            reworded = reword(source, model)
        return check(reworded, source, statements, [], said_words(self.statements, self._given))

    def with_rewrite(self, model: str) -> Self:
        """The same report, which also shows :meth:`rewrite`'s text under its verdict."""
        return replace(self, _rewrite=(model, self.rewrite(model))) if self.statements else self

    def save_rows(self, path: str | PathLike[str]) -> None:
        """Write each finding's rows as CSV, after its number and whether the row fails."""
        require_outputs([Path(path)], self._files)
        table = self._examples.table
        parts = [("", table, self.statements), ("better ", table, self.improvements)]
        if alarms := self.false_alarms:
            parts.append(("false alarms ", alarms._examples.table, alarms.statements))
        write_text(Path(path), rows_as_csv(parts))

    def save_gexf(self, path: str | PathLike[str]) -> None:
        """Write the statement graph for Gephi. Each question with a finding has a part."""
        require_outputs([Path(path)], self._files)
        save_gexf(path, [_labelled(graph, len(self._graphs) > 1) for graph in self._graphs])

    def widget(self) -> "StatementGraph":
        """The statement graph, to explore by adding and dropping conditions."""
        from xaibook.summaries.report.graph import StatementGraph

        return StatementGraph(self._graphs)

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write one self-contained page: the findings with their plots, and then the graph."""
        require_page(Path(path))
        caption = (
            f"Each dot is a slice of the {self._noun}. Add or drop a condition to see how its rate "
            "moves, and why it is or is not a finding."
        )
        with progress("Making the page"):
            graph = as_html([Section(caption, "Explore other slices")]), self.widget().html()
        write_text(Path(path), as_page(self._title(), [self._repr_html_(), *graph]))

    def _repr_html_(self) -> str:
        pieces = []
        for part in text.parts(self):
            if isinstance(part, text.Listed):
                pieces.append(cards(part.findings, part.summary._examples, part.summary._noun))
            elif isinstance(part, Audit):
                pieces.append(audit_plots(part))
            else:
                pieces.append(as_html([part]))
        return "".join([*pieces, as_html(self._afterword())])

    def _title(self) -> str:
        name = self._examples.table.name
        name = "the table" if name == "The table" else Path(name).name
        return f"Where the model {'changed' if self.compare else 'fails'}, in {name}"

    def _findings(self) -> list[Section]:
        sections = []
        for part in text.parts(self):
            if isinstance(part, text.Listed):
                items = [f"{finding.text} {finding.details.remark}" for finding in part.findings]
                sections.append(Section(items=items, numbered=True))
            elif isinstance(part, Section):
                sections.append(part)
        return sections

    def _afterword(self) -> list[Section]:
        """Without the notes, which stand near the top."""
        texts = []
        if len(self.statements) > 1 and self._given:
            texts.append(f"In short: {self.paragraph()}")
        if self._rewrite:
            model, rewrite = self._rewrite
            texts += [f"The text below, by {model}, {rewrite.verdict}", rewrite.text]
        return [*map(Section, texts), *text.how_tested(self)]


def _records(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [{name: copy.deepcopy(getattr(f, name)) for name in _COLUMNS} for f in findings]


def _labelled(graph: Graph, names_its_question: bool) -> Labelled:
    """In ``finding``, an improvement's number is negative."""
    labels = {}
    for cell in graph.cells:
        conditions = " and ".join(graph.conditions[place] for place in cell)
        label = f"Where {conditions}" if cell else "Everywhere"
        labels[cell] = f"{label} ({graph.question})" if names_its_question else label
    sign = -1 if graph.is_of_improvements else 1
    numbers = [sign * number for number in graph.numbers]
    return labels, {"finding": numbers, "support": graph.support, "rate": graph.rates}
