"""Holding a free text against the statements that it claims to sum up.

The check reads words, not meaning. It pairs each word of the vocabulary with the column named next
to it. So it fails a sound text that uses other words, and it cannot tell which conditions a text
joins with "and" and which with "or".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xaibook.core.text import printable
from xaibook.summaries.fuzzy.discretize import tokens
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.views.sentences import Conditions, merge, where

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


def _mentions(sentence: str, vocabulary: Vocabulary) -> set[tuple[str, str]]:
    """Each column and word that one sentence pairs."""
    attributes = {**vocabulary.score, **vocabulary.columns}
    said = [token.removesuffix("s") for token in tokens(sentence)]

    def spans(phrase: str) -> list[tuple[int, int]]:
        sought = [token.removesuffix("s") for token in tokens(phrase)]
        starts = (n for n in range(len(said)) if sought and said[n : n + len(sought)] == sought)
        return [(start, start + len(sought)) for start in starts]

    names = [(*span, column) for column, own in attributes.items() for span in spans(own.name)]
    words = {(*span, w) for own in attributes.values() for w in own.words for span in spans(w)}
    phrases = {(start, end) for start, end, _ in [*names, *words]}
    words = {  # "far" inside "very far" is no mention of its own.
        (start, end, word)
        for start, end, word in words
        if not any(a <= start and end <= b and b - a > end - start for a, b in phrases)
    }
    listed = {n for start, end, _ in words for n in range(start, end)}
    listed |= {n for n, token in enumerate(said) if token in ("and", "or", "to")}

    pairs = set()
    for start, end, word in words:
        owners = [name for name in names if word in attributes[name[2]].words]
        first = next((n for n in range(start - 1, -1, -1) if n not in listed), -1)
        last = next((n for n in range(end, len(said)) if n not in listed), len(said))
        before = [column for _, stop, column in sorted(owners) if stop <= start]
        after = [column for begin, _, column in sorted(owners) if last <= begin <= last + 1]
        linked = first >= 0 and tokens(sentence)[first] in _LINKS
        only = [column for column, own in attributes.items() if word in own.words]
        choices = before[-1:] + after if linked else after + before[-1:]
        pairs |= {(column, word) for column in (choices or only[: len(only) == 1])[:1]}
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
    merged = [(c, word) for clause in merge(statements) for c in clause for word in clause[c]]

    def english(pairs: Sequence[tuple[str, str]]) -> list[str]:
        return [where(vocabulary, {column: word}) for column, word in dict.fromkeys(pairs)]

    numbers = set(re.findall(_NUMBER, text)) - set(re.findall(_NUMBER, source))
    reversals = _REVERSALS.intersection(tokens(text)).difference(tokens(source))
    return Rewrite(
        printable(" ".join(text.split())),
        english(sorted(said - allowed))
        + [f"the number {number}" for number in sorted(numbers)]
        + ["a negation, or a word such as 'few'"] * bool(reversals),
        english([pair for pair in [*claims, *merged] if pair not in said]),
    )
