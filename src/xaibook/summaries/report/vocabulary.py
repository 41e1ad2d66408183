"""The findings in a vocabulary's terms: as a start for the user's own, and to merge sentences."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from xaibook.core.table import Table
from xaibook.core.text import listing, printable
from xaibook.summaries.fuzzy.discretize import discretize
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Numeric
from xaibook.summaries.fuzzy.sentences import joined, merge
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.slices.findings import Finding, Word
from xaibook.summaries.table.variables import Unusable, read_variable


def starting_vocabulary(
    table: Table, names: Mapping[str, str], findings: Sequence[Finding]
) -> Vocabulary:
    """The words that :func:`protoforms` would infer, and one for each cut that a finding makes.

    ``names`` has what a sentence calls each column that was searched.
    """
    columns: dict[str, Attribute] = {}
    readable = []
    for column in [column for column in table if column in names]:
        with suppress(Unusable):
            variable = read_variable(table[column])
            if variable.kind not in ("date", "clock"):
                readable.append(column)
            columns[column] = replace(discretize(variable), name=names[column])
    for finding in findings:
        for word in finding.details.words:
            if word.column in readable and (word.ranges or word.labels):
                columns[word.column] = _with_word(columns.get(word.column), word)
    return Vocabulary(columns)


def _with_word(attribute: Attribute | None, word: Word) -> Attribute:
    if word.labels:
        known = attribute.words if isinstance(attribute, Categorical) else {}
        return Categorical(word.name, {**known, word.word: tuple(word.labels)})
    if not isinstance(attribute, Numeric) or attribute.period:
        attribute = Numeric(word.name, {})
    crisp = {text: (low, low, high, high) for text, (low, high) in word.ranges.items()}
    return replace(attribute, words={**attribute.words, **crisp})


def said_words(findings: Sequence[Finding], given: Vocabulary | None) -> Vocabulary:
    """The words of the findings, in the form that the check of a text takes."""
    columns = dict(given.columns) if given else {}
    for finding in findings:
        for word in finding.details.words:
            known = columns[word.column].words if word.column in columns else {}
            columns[word.column] = Categorical(word.name, dict.fromkeys([*known, word.word], ()))
    return Vocabulary(columns)


def places(findings: Sequence[Finding]) -> str:
    """The findings' conditions, merged by rule, as "where …; where …; and where …"."""
    subjects = {word.column: word.subject for finding in findings for word in finding.details.words}
    clauses = [
        listing([f"{subjects[column]} {listing(words, 'or')}" for column, words in clause.items()])
        for clause in merge(finding.conditions for finding in findings)
    ]
    return printable(joined(clauses))
