"""Holding a free text against the statements that it claims to sum up.

The check reads words, not meaning. It pairs each word of the vocabulary with the column named next
to it. So it fails a sound text that uses other words, and it cannot tell which conditions a text
joins with "and" and which with "or".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xaibook.core.text import printable
from xaibook.summaries.fuzzy.sentences import Conditions, merge, where
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.table.names import tokens

_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
_REVERSALS = {
    *("no", "not", "never", "neither", "nor", "except", "unless", "without", "t", "cannot"),
    *("few", "fewer", "less", "least", "rare", "rarely", "seldom", "hardly", "unlikely"),
}
_LINKS = {"is", "are", "was", "were"}


@dataclass(frozen=True, repr=False)
class Rewrite:
    """A text with the verdict on it.

    Attributes:
        unsupported: What it says that the statements do not.
        omitted: What the merged statements say that it does not.
    """

    text: str
    unsupported: list[str]
    omitted: list[str]

    @property
    def passed(self) -> bool:
        """Whether the check found it both faithful and complete."""
        return not (self.unsupported or self.omitted)

    @property
    def verdict(self) -> str:
        """The check's result, in words."""
        if self.passed:
            return "PASSED the word check. It does not test how the conditions are combined."
        adds = f" It adds: {'; '.join(self.unsupported)}." if self.unsupported else ""
        omits = f" It leaves out: {'; '.join(self.omitted)}." if self.omitted else ""
        return f"FAILED the check against the statements.{adds}{omits}"

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.text}"


class _Span(NamedTuple):
    """Where a phrase stands among a sentence's tokens, and the column or word that it is."""

    start: int
    end: int
    meaning: str

    def is_inside(self, other: "_Span") -> bool:
        """As "far" is inside "very far"."""
        covered = other.start <= self.start and self.end <= other.end
        return covered and other.end - other.start > self.end - self.start


def _singular(text: str) -> list[str]:
    return [token.removesuffix("s") for token in tokens(text)]


def _spans(said: list[str], phrase: str, meaning: str) -> list[_Span]:
    sought = _singular(phrase)
    if not sought:
        return []
    starts = [start for start in range(len(said)) if said[start : start + len(sought)] == sought]
    return [_Span(start, start + len(sought), meaning) for start in starts]


def _mentions(sentence: str, vocabulary: Vocabulary) -> set[tuple[str, str]]:
    """Each column and word that one sentence pairs."""
    attributes = {**vocabulary.score, **vocabulary.columns}
    said = _singular(sentence)
    names: list[_Span] = []
    words: list[_Span] = []
    for column, attribute in attributes.items():
        names += _spans(said, attribute.name, column)
        for word in attribute.words:
            words += _spans(said, word, word)
    phrases = [*names, *words]
    words = [word for word in words if not any(map(word.is_inside, phrases))]
    # The tokens of a list of words, such as "low, medium or high".
    in_list = {place for word in words for place in range(word.start, word.end)}
    in_list |= {place for place, token in enumerate(said) if token in ("and", "or", "to")}
    others = [place for place in range(len(said)) if place not in in_list]

    pairs = set()
    for start, end, word in words:
        owners = [column for column, attribute in attributes.items() if word in attribute.words]
        named = sorted(name for name in names if name.meaning in owners)
        previous = max((place for place in others if place < start), default=None)
        following = min((place for place in others if place >= end), default=len(said))
        before = [name.meaning for name in named if name.end <= start][-1:]
        after = [name.meaning for name in named if following <= name.start <= following + 1]
        if previous is not None and tokens(sentence)[previous] in _LINKS:  # "distance is far"
            choices = before + after
        else:  # "far distances"
            choices = after + before
        if choices:
            pairs.add((choices[0], word))
        elif len(owners) == 1:
            pairs.add((owners[0], word))
    return pairs


def check(
    text: str,
    source: str,
    statements: Sequence[Conditions],
    outcomes: Sequence[str],
    vocabulary: Vocabulary,
) -> Rewrite:
    """Judge ``text``, a rewording of ``source``, which says ``outcomes`` of ``statements``."""
    said = set().union(*(_mentions(part, vocabulary) for part in re.split(r"[.;]\s|\n", text)))
    claims = [(score, word) for score in vocabulary.score for word in outcomes]
    allowed = {*claims, *(pair for statement in statements for pair in statement.items())}
    merged = [
        (column, word)
        for clause in merge(statements)
        for column, words in clause.items()
        for word in words
    ]

    def english(pairs: Sequence[tuple[str, str]]) -> list[str]:
        return [where(vocabulary, {column: word}) for column, word in dict.fromkeys(pairs)]

    numbers = set(re.findall(_NUMBER, text)) - set(re.findall(_NUMBER, source))
    reversals = _REVERSALS.intersection(tokens(text)).difference(tokens(source))
    unsupported = english(sorted(said - allowed))
    unsupported += [f"the number {number}" for number in sorted(numbers)]
    if reversals:
        unsupported.append("a negation, or a word such as 'few'")
    omitted = english([pair for pair in [*claims, *merged] if pair not in said])
    return Rewrite(printable(" ".join(text.split())), unsupported, omitted)
