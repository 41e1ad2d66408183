"""The findings for one table, and the forms in which they can be shown."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section
from xaibook.core.text import listing
from xaibook.summaries.faithfulness import Rewrite, check
from xaibook.summaries.graph import save_gexf, with_ancestors
from xaibook.summaries.lattice import key
from xaibook.summaries.llm import reword
from xaibook.summaries.search import Search
from xaibook.summaries.sentences import everywhere, percent, where
from xaibook.summaries.summary import Finding
from xaibook.summaries.vocabulary import Vocabulary

if TYPE_CHECKING:
    from xaibook.summaries.widgets import StatementGraph

_GRAPH_NODES = 2_500


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Report):
    """What :func:`xaibook.summaries.summarize` found. Print it to read the findings.

    Attributes:
        statements: The findings, best first. There may be none.
        failure: What counted as a failure, in words.
        rate: The share of all rows that fail.
        tested: How many statements had enough support to be tested.
        depth: The most conditions that one could have.
        group: The column of groups, or None for independent rows.
        groups: How many there are.
        skipped: The reason why each column that got no words did not.
        missing: How many values each column lacks.
        notes: Whatever a reader should know before trusting the findings.
        vocabulary: The words that were used. Save them, edit them, and pass them back.
    """

    statements: Sequence[Finding]
    score: str
    failure: str
    rows: int
    rate: float
    tested: int
    depth: int
    level: float
    group: str | None
    groups: int | None
    skipped: Mapping[str, str]
    missing: Mapping[str, int]
    notes: Sequence[str]
    vocabulary: Vocabulary
    _search: Search
    _outcome: str
    _noun: str
    _source: str
    _rewrite: tuple[str, Rewrite] | None = None

    def table(self) -> pd.DataFrame:
        """A row for each finding, best first, with the attributes of :class:`Finding`."""
        return pd.DataFrame(
            [asdict(finding) for finding in self.statements],
            pd.RangeIndex(1, len(self.statements) + 1, name="rank"),
            [field.name for field in fields(Finding)],
        )

    def document(self) -> dict[str, Any]:
        """What ``xaibook summarize --json`` prints."""
        facts = {k: v for k, v in vars(self).items() if not k.startswith(("_", "vocabulary"))}
        statements = [asdict(finding) for finding in self.statements]
        if self._rewrite:
            model, rewrite = self._rewrite
            facts["rewrite"] = {"model": model, "passed": rewrite.passed, **vars(rewrite)}
        return copy.deepcopy(facts) | {"statements": statements, "paragraph": self.paragraph()}

    def _overall(self) -> str:
        return f"Overall, {self.failure} in {percent(self.rate)} of {self.rows:,} {self._noun}."

    def paragraph(self) -> str:
        """The findings in one paragraph, merged by rule."""
        if not self.statements:
            return f"{self._overall()} Nowhere is that more common than chance would allow."
        places = everywhere(self.vocabulary, [finding.conditions for finding in self.statements])
        worst = max(self.statements, key=lambda finding: finding.rate)
        peak = f" where {where(self.vocabulary, worst.conditions)}" * (len(self.statements) > 1)
        return (
            f"{self._overall()} That is more common {places}. "
            f"It reaches {percent(worst.rate)}{peak or ' there'}."
        )

    def rewrite(self, model: str) -> Rewrite:
        """Have a Hugging Face language model merge the findings, and check its text."""
        if not self.statements:
            raise InputError("There are no findings for a language model to merge.")
        source = "\n".join(finding.text for finding in self.statements)
        statements = [finding.conditions for finding in self.statements]
        with progress(f"Asking {model}"):
            text = reword(source, model)
        return check(text, source, statements, [self._outcome], self.vocabulary)

    def with_rewrite(self, model: str) -> Self:
        """The same report, which also shows :meth:`rewrite`'s text under its verdict."""
        return replace(self, _rewrite=(model, self.rewrite(model))) if self.statements else self

    def _graph(self) -> tuple[list[tuple[int, ...]], list[int], list[int]]:
        """The cells to draw, their places in the search, and their ranks as findings, or 0."""
        search, words = self._search, self._search.rows.words
        ranks = {
            tuple(map(words.index, finding.conditions.items())): rank
            for rank, finding in enumerate(self.statements, start=1)
        }
        order = np.lexsort((-search.z_score, search.lengths))
        others = (key(search.cells[place]) for place in order[search.tested[order]][:_GRAPH_NODES])
        cells = with_ancestors([*ranks, *others], _GRAPH_NODES)
        places = {key(cell): place for place, cell in enumerate(search.cells.tolist())}
        return cells, [places[cell] for cell in cells], [ranks.get(cell, 0) for cell in cells]

    def save_gexf(self, path: str | PathLike[str]) -> None:
        """Write the statement graph for Gephi."""
        (cells, places, ranks), search = self._graph(), self._search
        texts = (where(self.vocabulary, search.rows.conditions(cell)) for cell in cells)
        labels = (f"Where {text}" if text else "Everywhere" for text in texts)
        numbers = {
            "finding": ranks,
            "support": search.support[places],
            "rate": search.rates[places],
        }
        save_gexf(path, dict(zip(cells, labels, strict=True)), numbers)

    def widget(self) -> "StatementGraph":
        """The statement graph, to explore by adding and dropping conditions."""
        from xaibook.summaries.widgets import StatementGraph

        (cells, places, ranks), search = self._graph(), self._search
        return StatementGraph(
            search.rows,
            cells,
            search.support[places],
            search.rates[places],
            ranks,
            where(self.vocabulary, {self.score: self._outcome}),
            self._noun,
        )

    def _title(self) -> str:
        return f"Where {self._source} shows failures"

    def _findings(self) -> list[Section]:
        count, more = len(self.statements), self._search.unlisted > 0
        heading = (
            f"{self._overall()} Of {self.tested:,} statements with up to {self.depth} "
            f"condition{'s' * (self.depth > 1)}, {'more than ' * more}{count or 'none'} "
            f"{'stands' if count < 2 else 'stand'} out at the {self.level * 100:g}% level"
            f"{f', allowing for {self.groups:,} groups by {self.group}' if self.groups else ''}."
        )
        findings = []
        for finding in self.statements:
            twins = [where(self.vocabulary, twin) for twin in finding.same_rows[:3]]
            also = f" The same {self._noun}: {'; '.join(twins)}." if twins else ""
            findings.append(finding.text + also)
        return [Section(heading), Section(items=findings, numbered=True)]

    def _details(self) -> list[Section]:
        texts = [f"In short: {self.paragraph()}"] if len(self.statements) > 1 else []
        if self._rewrite:
            model, rewrite = self._rewrite
            texts += [f"The text below, by {model}, {rewrite.verdict}", rewrite.text]
        for reason in sorted(set(self.skipped.values())):
            columns = [column for column, own in self.skipped.items() if own == reason]
            texts.append(f"Skipped as {reason}: {listing(columns)}.")
        if self.missing:
            counts = [f"{column} {count:,}" for column, count in self.missing.items()]
            texts.append(f"Missing values: {', '.join(counts)}.")
        return list(map(Section, texts))
