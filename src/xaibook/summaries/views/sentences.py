"""Conditions in English, and several statements merged by rule into few clauses."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from xaibook.core.text import listing, printable
from xaibook.summaries.fuzzy.vocabulary import Vocabulary

Conditions = Mapping[str, str]
Clause = dict[str, list[str]]
"""For each column, the words of which any one will do."""


def percent(share: float) -> str:
    """A share in whole per cent, but never rounded to none or all."""
    digits = next((d for d in range(6) if 0 < round(100 * share, d) < 100), 0)
    return f"{share:.{digits}%}"


def where(vocabulary: Vocabulary, conditions: Conditions | Clause, meanings: bool = False) -> str:
    """Such as "distance is far (over about 90 m) and weather is fog or rain"."""
    parts = []
    for column, words in conditions.items():
        attribute = {**vocabulary.score, **vocabulary.columns}[column]
        chosen = [w for w in attribute.words if w in ([words] if isinstance(words, str) else words)]
        meaning = attribute.meaning(chosen[0]) if meanings and len(chosen) == 1 else ""
        parts.append(f"{attribute.name} is {listing(chosen, 'or')}{meaning and f' ({meaning})'}")
    return printable(listing(parts))


def merge(statements: Iterable[Conditions]) -> list[Clause]:
    """Clauses that cover just the rows that the statements cover.

    A statement that only narrows another is dropped. Two that differ in one column become one.
    """
    distinct = [dict(items) for items in dict.fromkeys(tuple(s.items()) for s in statements)]
    clauses = [
        {column: [word] for column, word in statement.items()}
        for statement in distinct
        if not any(other.items() < statement.items() for other in distinct)
    ]
    while True:
        for first, second in combinations(clauses, 2):
            differing = [c for c in first if set(first[c]) != set(second.get(c, ()))]
            if first.keys() == second.keys() and len(differing) == 1:
                first[differing[0]] = list(
                    dict.fromkeys(first[differing[0]] + second[differing[0]])
                )
                clauses.remove(second)
                break
        else:
            return clauses


def everywhere(vocabulary: Vocabulary, statements: Iterable[Conditions]) -> str:
    """The merged statements, as "where …; where …; and where …"."""
    parts = [f"where {where(vocabulary, clause)}" for clause in merge(statements)]
    return "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 1 else parts[0]
