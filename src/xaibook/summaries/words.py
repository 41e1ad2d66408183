"""A user's vocabulary, as the slice finder needs it: a cut of the score, and features."""

import re

import numpy as np

from xaibook.core.table import Table
from xaibook.summaries.fuzzy import intake
from xaibook.summaries.fuzzy.membership import Attribute
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.settings import Settings
from xaibook.summaries.slices.cutting import Cuts
from xaibook.summaries.slices.features import Words
from xaibook.summaries.table.description import Description
from xaibook.summaries.table.names import named_columns
from xaibook.summaries.table.scores import Cut, GivenCut
from xaibook.summaries.table.task import Task


def score_cut(table: Table, score: str | None, vocabulary: Vocabulary | None) -> GivenCut | None:
    """If the vocabulary has words for the score, a row fails as far as the worst one fits it."""
    words = intake.score_words(table, table[score].name, vocabulary) if score else None
    if words is None:
        return None

    def cut(high_is_bad: bool) -> Cut:
        worst = -1 if high_is_bad else 0
        word = list(words.words)[worst]
        meaning = words.meaning(word)

        def failing(scores: np.ndarray) -> np.ndarray:
            degrees = words.memberships(scores)[worst].astype(float)
            return np.where(np.isnan(words.known(scores)), np.nan, degrees)

        return Cut(f"{word} ({meaning})" if meaning else word, failing)

    return cut


def worded_columns(table: Table, vocabulary: Vocabulary | None) -> list[str] | None:
    """The table's columns that the vocabulary lists."""
    return [table[column].name for column in vocabulary.columns] if vocabulary else None


def cut_by_vocabulary(
    table: Table, task: Task, settings: Settings, description: Description, vocabulary: Vocabulary
) -> Cuts:
    """Only the vocabulary's columns are searched, and only by its words."""
    unused = {*task.models, *named_columns(table, settings.ignore)}
    if settings.group:
        unused.add(table[settings.group].name)
    given = {table[column].name: attribute for column, attribute in vocabulary.columns.items()}
    cuts = Cuts()
    for column, attribute in given.items():
        if column in unused:
            continue
        values = intake.values_for(table[column], attribute)
        memberships = attribute.memberships(values)
        cuts.notes += intake.remarks(table, column, attribute, values, memberships)
        cuts.missing[column] = int(intake.unknown_values(attribute, values).sum())
        codes = np.where(memberships.any(axis=0), memberships.argmax(axis=0), len(memberships))
        meanings = {word: _meaning(attribute, word) for word in attribute.words}
        cuts.features.append(
            Words(column, attribute.name, codes.astype("i4"), meanings, memberships)
        )
    for variable in description.variables:
        if variable.column not in given:
            cuts.skipped[variable.column] = "not in the vocabulary"
    return cuts


def _meaning(attribute: Attribute, word: str) -> str:
    """Nothing for a word such as "20 or more", which says what it means."""
    meaning = attribute.meaning(word)
    is_spelt_out = word == meaning or (re.search(r"\d", word) and "about" not in meaning)
    return "" if is_spelt_out else meaning
