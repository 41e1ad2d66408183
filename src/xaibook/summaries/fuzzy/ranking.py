"""The paper's method: measure every statement, and rank them for one reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError, unknown
from xaibook.core.outputs import files_among, require_outputs
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.report import Report, Section, records
from xaibook.core.table import TableLike, as_table
from xaibook.core.text import printable
from xaibook.summaries.fuzzy import measures
from xaibook.summaries.fuzzy.faithfulness import Rewrite, check
from xaibook.summaries.fuzzy.intake import Rows, VocabularyLike, read_rows
from xaibook.summaries.fuzzy.lattice import all_cells, key
from xaibook.summaries.fuzzy.llm import reword
from xaibook.summaries.fuzzy.measures import QUANTIFIERS
from xaibook.summaries.fuzzy.sentences import everywhere, where
from xaibook.summaries.fuzzy.sigma_count import sigma_counts
from xaibook.summaries.graph import save_gexf, with_ancestors

if TYPE_CHECKING:
    from xaibook.summaries.fuzzy.ranker import Ranker

Weights = Mapping[str, float]


@progress("Measuring the statements")
def protoforms(
    table: TableLike,
    score: str,
    vocabulary: VocabularyLike = None,
    *,
    depth: int | None = None,
    ignore: Sequence[str] = (),
    focus: str = "coverage",
    noun: str = "rows",
) -> "Protoforms":
    """Measure every statement "Q of the rows where P have a score that is R", as the paper does.

    Nothing here guards against chance. For that, use :func:`summarize`, whose arguments these are.

    Args:
        depth: The most conditions in a statement. By default there is no limit.
        focus: ``"coverage"`` is truth times the share of rows that meet P, as in the authors'
            package. ``"equation"`` is Eq. 3 as printed, and is far slower.

    Example:
        >>> results = pd.DataFrame({"weather": ["fog", "sun"] * 4, "confidence": [0.1, 0.9] * 4})
        >>> results.loc[7, "confidence"] = 0.8
        >>> print(protoforms(results, "confidence").rank("many", "low")["text"][1])
        Many rows have low confidence where weather is fog.
    """
    if focus not in ("coverage", "equation"):
        raise unknown("focus", focus, ("coverage", "equation"))
    rows = read_rows(as_table(table, [score]), score, vocabulary, depth, ignore)
    cells = all_cells(rows.sizes, depth)
    support, both = sigma_counts(rows.memberships, rows.outcomes, rows.sizes, depth)
    ratio = measures.ratio(both, support)
    truth = measures.truth(ratio)
    if focus == "coverage":
        focuses = truth * support / support[0]
    else:
        met = (np.minimum(rows.degrees(cell), rows.outcomes) for cell in cells)
        focuses = np.stack([measures.truth(degrees).mean(axis=-1) for degrees in met], axis=-1)
    simplicity = 1 - (cells >= 0).sum(axis=1) / len(rows.sizes)
    notes = (*rows.notes, "These statements are not tested against chance.")
    files = files_among(table, vocabulary)
    return Protoforms(rows, cells, noun, support, ratio, truth, focuses, simplicity, files, notes)


def _weights(kind: str, words: Sequence[str], given: Weights | str | None) -> np.ndarray:
    """A weight for each word. One word by itself means that only it is relevant."""
    if isinstance(given, str):
        given = dict.fromkeys(words, 0.0) | {given: 1.0}
    given = given or {}
    for word in given:
        if word not in words:
            raise unknown(kind, word, words)
    require_within(0, 1, **given)
    return np.array([given.get(word, 1.0) for word in words])


@dataclass(frozen=True, repr=False, eq=False)
class Protoforms(Report):
    """Every statement's measures. ``len`` counts the statements."""

    _rows: Rows
    _cells: np.ndarray
    _noun: str
    _support: np.ndarray
    _ratio: np.ndarray
    _truth: np.ndarray
    _focus: np.ndarray
    _simplicity: np.ndarray
    _files: Sequence[Path]
    notes: Sequence[str]

    def __len__(self) -> int:
        return self._truth.size

    def table(self) -> pd.DataFrame:
        """The ten best statements, for a reader to whom every word is relevant."""
        return self.rank()

    def document(self) -> dict[str, Any]:
        """The number of statements, and :meth:`table`'s rows."""
        return {"count": len(self), "statements": records(self.table()), "notes": list(self.notes)}

    def _title(self) -> str:
        return f"{len(self):,} statements about {self._support[0]:,.0f} {self._noun}"

    def _findings(self) -> list[Section]:
        best = self.table()["text"].tolist()
        return [Section(f"The best of {self._title()}:", items=best, numbered=True)]

    def rank(
        self,
        quantifier: Weights | str | None = None,
        qualifier: Weights | str | None = None,
        relevancy: Mapping[str, Weights | str] | None = None,
        *,
        focus_weight: float = 1,
        simplicity_weight: float = 1,
        top: int | None = 10,
    ) -> pd.DataFrame:
        """The relevant statements by Eq. 7. Ties go to more support, then to fewer conditions.

        Args:
            quantifier: The one of few, some and many that matters, or a weight for each.
            qualifier: The same for the score's words.
            relevancy: The same for any column's words. A weight that is not given is 1.
            focus_weight: The paper's w_F, which favours statements about many rows.
            simplicity_weight: The paper's w_C, which favours short ones.
            top: How many to return, or None for all.
        """
        require_within(0, 1000, focus_weight=focus_weight, simplicity_weight=simplicity_weight)
        relevant = self._relevancy(quantifier, qualifier, relevancy or {})
        values = measures.value(
            relevant, self._truth, self._focus, self._simplicity, focus_weight, simplicity_weight
        )
        # As in the paper: q is the quantifier, r the qualifier, and p the summarizer.
        q, r, p = np.nonzero(relevant)
        keys = (-self._simplicity[p], -self._support[p].round(3), -values[q, r, p].round(6))
        best = np.lexsort(keys)[:top]
        q, r, p = q[best], r[best], p[best]
        quantifiers = np.take(list(QUANTIFIERS), q).tolist()
        qualifiers = np.take(list(self._rows.score.words), r).tolist()
        conditions = [self._rows.conditions(cell) for cell in self._cells[p].tolist()]
        return pd.DataFrame(
            {
                "text": list(map(self._statement, quantifiers, qualifiers, conditions)),
                "value": values[q, r, p],
                "relevancy": relevant[q, r, p],
                "truth": self._truth[q, r, p],
                "focus": self._focus[q, r, p],
                "simplicity": self._simplicity[p],
                "support": self._support[p],
                "rate": self._ratio[r, p],
                "quantifier": quantifiers,
                "qualifier": qualifiers,
                "conditions": conditions,
            },
            pd.RangeIndex(1, len(p) + 1, name="rank"),
        )

    def _relevancy(
        self,
        quantifier: Weights | str | None,
        qualifier: Weights | str | None,
        by_column: Mapping[str, Weights | str],
    ) -> np.ndarray:
        """Each statement's least weight, by its quantifier, qualifier and cell."""
        columns = self._rows.vocabulary.columns
        for column in by_column:
            if column not in columns:
                raise unknown("column", column, columns)
        of_words = [
            _weights(f"word of {column} called", list(attribute.words), by_column.get(column))
            for column, attribute in columns.items()
        ]
        of_padding = [1]
        of_cells = np.concatenate([*of_words, of_padding])[self._cells].min(axis=1)
        of_quantifiers = _weights("quantifier", list(QUANTIFIERS), quantifier)
        outcomes = list(self._rows.score.words)
        of_qualifiers = _weights("word of the score called", outcomes, qualifier)
        least: np.ndarray = np.minimum.outer(of_quantifiers, of_qualifiers)
        return np.asarray(np.minimum.outer(least, of_cells))

    def _statement(self, quantifier: str, qualifier: str, conditions: Mapping[str, str]) -> str:
        places = f"where {where(self._rows.vocabulary, conditions)}" if conditions else ""
        return self._sentence(quantifier, qualifier, places)

    def _sentence(self, quantifier: str, qualifier: str, places: str) -> str:
        subject = f"{quantifier.capitalize()} {self._noun} have {qualifier} {self._rows.score.name}"
        return printable(f"{subject} {places}".strip()) + "."

    def paragraph(self, ranked: pd.DataFrame) -> str:
        """Rows from :meth:`rank`, merged by rule."""
        sentences = []
        for (quantifier, qualifier), alike in ranked.groupby(
            ["quantifier", "qualifier"], sort=False
        ):
            statements = alike["conditions"].tolist()
            places = everywhere(self._rows.vocabulary, statements) if all(statements) else ""
            sentences.append(self._sentence(quantifier, qualifier, places))
        return " ".join(sentences)

    def check(self, ranked: pd.DataFrame, text: str) -> Rewrite:
        """Hold any text against rows from :meth:`rank`."""
        statements = ranked["conditions"].tolist()
        outcomes = ranked["qualifier"].tolist()
        return check(text, "\n".join(ranked["text"]), statements, outcomes, self._rows.vocabulary)

    def rewrite(self, ranked: pd.DataFrame, model: str) -> Rewrite:
        """Have a Hugging Face language model merge rows from :meth:`rank`, and check its text."""
        return self.check(ranked, reword("\n".join(ranked["text"]), model))

    def save_gexf(self, ranked: pd.DataFrame, path: str | PathLike[str]) -> None:
        """Write the graph of rows from :meth:`rank`, and of the simpler statements above them."""
        require_outputs([Path(path)], self._files)
        pairs = set(zip(ranked["quantifier"], ranked["qualifier"], strict=True))
        if len(pairs) != 1:
            raise InputError(
                "A graph is of one quantifier and one qualifier. Rank for one of each."
            )
        [(quantifier, qualifier)] = pairs
        rows = self._rows
        values = {
            tuple(map(rows.words.index, conditions.items())): value
            for conditions, value in zip(ranked["conditions"], ranked["value"], strict=True)
        }
        cells = with_ancestors(values)
        places = {key(cell): place for place, cell in enumerate(self._cells.tolist())}
        q = list(QUANTIFIERS).index(quantifier)
        r = list(rows.score.words).index(qualifier)
        p = [places[cell] for cell in cells]
        labels = (self._statement(quantifier, qualifier, rows.conditions(cell)) for cell in cells)
        numbers: dict[str, Any] = {
            "value": [values.get(cell, 0) for cell in cells],
            "truth": self._truth[q, r, p],
            "focus": self._focus[q, r, p],
            "simplicity": self._simplicity[p],
            "support": self._support[p],
        }
        save_gexf(path, [(dict(zip(cells, labels, strict=True)), numbers)])

    def widget(self, **readers: Mapping[str, Any]) -> "Ranker":
        """Sliders that rank anew. Each keyword is a button, with arguments for :meth:`rank`."""
        from xaibook.summaries.fuzzy.ranker import Ranker

        for reader in readers.values():
            self.rank(**{**reader, "top": 0})  # Refuses a misspelt word.
        if not np.allclose(self._focus, self._truth * self._support / self._support[0]):
            raise InputError('The widget computes focus as coverage. Leave out focus="equation".')
        return Ranker(self._rows, self._cells, self._support, self._ratio, self._noun, readers)
