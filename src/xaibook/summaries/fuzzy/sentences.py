"""Conditions in English, and several statements merged by rule into few clauses."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from xaibook.core.text import listing, printable
from xaibook.summaries.fuzzy.vocabulary import Vocabulary

Conditions = Mapping[str, str]
Clause = dict[str, list[str]]
"""For each column, the words of which any one will do."""


def where(vocabulary: Vocabulary, conditions: Conditions | Clause, meanings: bool = False) -> str:
    """Such as "distance is far (over about 90 m) and weather is fog or rain"."""
    parts = []
    for column, words in conditions.items():
        attribute = {**vocabulary.score, **vocabulary.columns}[column]
        wanted = [words] if isinstance(words, str) else words
        chosen = [word for word in attribute.words if word in wanted]
        part = f"{attribute.name} is {listing(chosen, 'or')}"
        meaning = attribute.meaning(chosen[0]) if meanings and len(chosen) == 1 else ""
        parts.append(f"{part} ({meaning})" if meaning else part)
    return printable(listing(parts))


def merge(statements: Iterable[Conditions]) -> list[Clause]:
    """Clauses that cover just the rows that the statements cover.

    A statement that only narrows another is dropped. Two that differ in one column become one.
    """
    distinct = [
        dict(items) for items in dict.fromkeys(tuple(statement.items()) for statement in statements)
    ]
    clauses = [
        {column: [word] for column, word in statement.items()}
        for statement in distinct
        if not any(other.items() < statement.items() for other in distinct)
    ]
    while _join_two(clauses):
        pass
    return clauses


def _join_two(clauses: list[Clause]) -> bool:
    """Make one clause of the first two that differ in just one column. False if none do."""
    for first, second in combinations(clauses, 2):
        if first.keys() != second.keys():
            continue
        differing = [column for column in first if set(first[column]) != set(second[column])]
        if len(differing) == 1:
            [column] = differing
            first[column] = list(dict.fromkeys(first[column] + second[column]))
            clauses.remove(second)
            return True
    return False


def everywhere(vocabulary: Vocabulary, statements: Iterable[Conditions]) -> str:
    """The merged statements, as "where …; where …; and where …"."""
    return joined([where(vocabulary, clause) for clause in merge(statements)])


def joined(clauses: Sequence[str]) -> str:
    """As "where …; where …; and where …"."""
    parts = [f"where {clause}" for clause in clauses]
    return "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 1 else parts[0]
