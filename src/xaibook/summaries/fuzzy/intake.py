"""From a user's table to memberships: how well each word fits each row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.core.table import Column, Table
from xaibook.summaries.fuzzy.discretize import discretize, discretize_score
from xaibook.summaries.fuzzy.lattice import require_feasible
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Numeric
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.table.names import named_columns
from xaibook.summaries.table.scores import require_varied
from xaibook.summaries.table.variables import Unusable, read_values, read_variable, stand_in_note

VocabularyLike = Vocabulary | str | PathLike[str] | None
_CHECK_EVERY = 100


@dataclass(frozen=True)
class Rows:
    """The rows that have a score, in words."""

    vocabulary: Vocabulary
    memberships: np.ndarray
    """A row for each of :attr:`words`, and a column for each row of the table."""
    outcomes: np.ndarray
    """The same for the score's words, from the lowest to the highest."""
    notes: Sequence[str]

    @cached_property
    def words(self) -> list[tuple[str, str]]:
        """Every column and word, in order."""
        return [(c, word) for c, known in self.vocabulary.columns.items() for word in known.words]

    @property
    def sizes(self) -> list[int]:
        """The number of words for each column."""
        return [len(attribute.words) for attribute in self.vocabulary.columns.values()]

    @property
    def score(self) -> Attribute:
        """The score's words."""
        return next(iter(self.vocabulary.score.values()))

    def conditions(self, cell: Sequence[int]) -> dict[str, str]:
        """A cell of the lattice, as a word for each of its columns."""
        return dict(self.words[word] for word in cell if word >= 0)

    def degrees(self, cell: Sequence[int]) -> np.ndarray:
        """Eq. 1: how far each row meets all of a cell's conditions."""
        chosen = self.memberships[[word for word in cell if word >= 0]]
        degrees: np.ndarray = chosen.min(axis=0, initial=1)
        return degrees


def read_rows(
    table: Table, score: str, vocabulary: VocabularyLike, depth: int | None, ignore: Sequence[str]
) -> Rows:
    """Infer what ``vocabulary`` does not give, and measure the memberships."""
    score = table[score].name
    vocabulary = as_vocabulary(vocabulary)
    words = score_words(table, score, vocabulary)
    scores = table[score].numbers()
    scores = words.known(scores) if words else scores
    scored = ~np.isnan(scores)
    require_varied(table[score], scores)
    words = words or discretize_score(score, scores[scored])
    notes = list(table.notes)
    table = table if scored.all() else table.take(np.flatnonzero(scored))
    columns = _columns(table, vocabulary, {score, *named_columns(table, ignore)}, depth)
    require_feasible([len(known.words) for known, _ in columns.values()], depth, len(table))

    memberships = []
    for column, (attribute, values) in columns.items():
        memberships.append(attribute.memberships(values))
        notes += remarks(table, column, attribute, values, memberships[-1])
    return Rows(
        Vocabulary({column: known for column, (known, _) in columns.items()}, {score: words}),
        np.concatenate(memberships),
        words.memberships(scores[scored]),
        notes,
    )


def as_vocabulary(given: VocabularyLike) -> Vocabulary | None:
    """A vocabulary, from its file if need be."""
    return given if given is None or isinstance(given, Vocabulary) else Vocabulary.load(given)


def score_words(table: Table, score: str, vocabulary: Vocabulary | None) -> Numeric | None:
    """The user's words for the score, if any, from the lowest to the highest."""
    given = {table[c].name: words for c, words in (vocabulary.score if vocabulary else {}).items()}
    words = given.get(score)
    if isinstance(words, Categorical):
        raise InputError(f"The vocabulary must give the score {score} `words`, not `categories`.")
    if words is None:
        return None
    return replace(
        words,
        words={
            word: words.words[word] for word in sorted(words.words, key=words.words.__getitem__)
        },
    )


def _columns(
    table: Table, vocabulary: Vocabulary | None, unused: set[str], depth: int | None
) -> dict[str, tuple[Attribute, pd.Series]]:
    """Each usable column's words and values."""
    given = {table[c].name: w for c, w in (vocabulary.columns if vocabulary else {}).items()}
    columns: dict[str, tuple[Attribute, pd.Series]] = {}
    skipped = {}
    listed = [*given, *(column for column in table if column not in given)]
    for column in track([column for column in listed if column not in unused], "Reading columns"):
        if vocabulary and column not in given:
            skipped[column] = "not in the vocabulary"
            continue
        try:
            attribute = given.get(column) or discretize(read_variable(table[column]))
            columns[column] = attribute, values_for(table[column], attribute)
        except Unusable as reason:
            skipped[column] = str(reason)
        if len(columns) % _CHECK_EVERY == _CHECK_EVERY - 1:  # Refuse a vast table early.
            require_feasible(
                [len(attribute.words) for attribute, _ in columns.values()], depth, len(table)
            )
    names = Counter(attribute.name for attribute, _ in columns.values())
    for column, (attribute, values) in columns.items():
        if names[attribute.name] > 1 and column not in given:  # As size_px and size_m would be.
            columns[column] = replace(attribute, name=column), values
    if not columns:
        reasons = "; ".join(f"{column} is {reason}" for column, reason in skipped.items())
        raise InputError(
            f"{table.name} has no column to describe the rows by. {reasons or 'Add one'}."
        )
    return columns


def values_for(column: Column, attribute: Attribute) -> pd.Series:
    """A column's values as its words take them: numbers, or texts."""
    if isinstance(attribute, Numeric):
        return pd.Series(column.numbers())
    values = read_values(column, lenient=True)
    return values.map("{:.15g}".format, na_action="ignore") if values.dtype == float else values


def unknown_values(attribute: Attribute, values: pd.Series) -> np.ndarray:
    """Which values are missing."""
    return np.asarray(
        pd.isna(attribute.known(values) if isinstance(attribute, Numeric) else values)
    )


def remarks(
    table: Table, column: str, attribute: Attribute, values: pd.Series, memberships: np.ndarray
) -> list[str]:
    """What the reader should know of how one column's values met its words."""
    notes = []
    unmatched = ~unknown_values(attribute, values) & ~memberships.any(axis=0)
    if unmatched.any():
        example = values[unmatched].iloc[0]
        shown = repr(example) if isinstance(example, str) else f"{example:g}"
        if unmatched.sum() == values.notna().sum():
            raise InputError(
                f"{table.name}: no word of the vocabulary fits any value of {column}, such as "
                f"{shown}. Check its units and its spelling."
            )
        notes.append(f"No word fits {unmatched.sum():,} values of {column}, such as {shown}.")
    if isinstance(attribute, Numeric) and values.isin(attribute.missing).any():
        notes.append(stand_in_note(column, attribute.missing))
    return notes
