"""What a summary is made of. These hold only data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xaibook.summaries.graph import Cell


class Bar(NamedTuple):
    """One bar of a plot. It is chosen if its rows are the finding's."""

    label: str
    rate: float
    support: float
    is_chosen: bool


class Word(NamedTuple):
    """A condition as a vocabulary's word: either ranges of numbers, or labels."""

    column: str
    name: str
    subject: str
    """What goes before the word in a sentence, as in "weather is"."""
    word: str
    ranges: Mapping[str, tuple[float, float]]
    labels: Sequence[str]


@dataclass(frozen=True, eq=False)
class Details:
    """What the page and the files show of a finding, besides its figures."""

    place: str
    """Its conditions in a sentence."""
    remark: str
    words: Sequence[Word]
    plots: Mapping[str, Sequence[Bar]]
    """By their captions."""
    examples: Sequence[int]
    """The places of a few rows that fail."""
    failing: np.ndarray
    """For each of the finding's rows, whether its question is true of it."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One place where the model fails more often than chance allows.

    Attributes:
        question: What is more common here: such as "errors", "misses", "false alarms",
            "worst 5%", "too low", "worse" or "no answer".
        conditions: Words for each column. There are none if a model changed everywhere.
        support: How many of the question's rows meet them. A row that partly does counts in part.
        rate: The share of those that fail in this way.
        baseline: The same share of the question's other rows. None if there are no others.
        interval: A 95% interval for the rate. It allows for groups, but not for the search.
        independent_interval: The same, if every row were independent.
        share: The share of all such failures that are here.
        old_rate: In a comparison of failures, the old model's rate on the same rows.
        p_value: The chance of such a rate with no real effect, corrected for all that was tried.
        also: The other questions that it answers: each one's ``question``, ``support``, ``rate``
            and ``baseline``.
        taken_for: Among many classes, the commonest mistake: ``truth``, ``prediction``, ``rows``.
        mean: The mean error, or score, in the column's own unit. ``baseline_mean`` is the other
            rows', ``bias`` the mean signed error, and ``change`` the rise from the old model's.
        tells_the_outcome: Whether its column alone parts the failures from the rest. Then that
            column is either a leak or the answer.
        overlaps: For a column's worst slice, the number of the finding without whose rows it
            would not be significant.
        folded: For a finding, how many other columns' worst slices overlap it in that way.
        same_rows: Conditions on other columns that pick out the same rows.
        rows: Their places in the table, from 0, as for ``frame.iloc[finding.rows]``. Where a
            word fits in part, they are those that it fits at least by half.
    """

    text: str
    question: str
    conditions: dict[str, str]
    support: float
    rate: float
    baseline: float | None
    interval: tuple[float, float]
    independent_interval: tuple[float, float]
    share: float
    old_rate: float | None
    p_value: float
    also: list[dict[str, object]]
    taken_for: dict[str, object] | None = None
    mean: float | None = None
    baseline_mean: float | None = None
    bias: float | None = None
    change: float | None = None
    tells_the_outcome: bool = False
    overlaps: int | None = None
    folded: int = 0
    same_rows: list[dict[str, str]]
    rows: np.ndarray = field(compare=False, repr=False)
    details: Details = field(compare=False, repr=False)


@dataclass(frozen=True)
class Dismissed:
    """A slice that looks bad and is not significant, with the reason."""

    text: str
    question: str
    conditions: dict[str, str]
    support: float
    rate: float
    reason: str


@dataclass(frozen=True)
class Asked:
    """A question, of how many rows it was asked, and the share of them of which it is true."""

    question: str
    rows: int
    rate: float | None
    text: str


@dataclass(frozen=True)
class Graph:
    """One question's slices. A cell holds places in ``conditions``.

    The lists from ``cells`` on have an item for each cell.
    """

    question: str
    is_of_improvements: bool
    noun: str
    verb: str
    conditions: list[str]
    spelt_out: list[str]
    """The same, with what a vocabulary's words mean."""
    cells: list[Cell]
    support: list[float]
    rates: list[float]
    numbers: list[int]
    """The number of the finding that it is, if it is one of this question's, or else 0."""
    statuses: list[str]
    """Which finding it is, or why it is none."""


class Estimate(NamedTuple):
    """One group's rate or mean, with its 95% interval and its ratio to the largest group's."""

    rows: int
    value: float | None
    interval: tuple[float, float] | None
    ratio: float | None


@dataclass(frozen=True)
class Audit:
    """Each group's figures, whether or not it is a finding.

    Attributes:
        groups: The rows of each group of ``column``.
        reference: The largest, which the ratios compare with.
        estimates: For each measure, such as "false alarm rate", each group's.
        rates: Which of the measures are rates. The others are means.
    """

    column: str
    groups: Mapping[str, int]
    reference: str
    estimates: Mapping[str, Sequence[Estimate]]
    rates: Sequence[str]

    def disparity(self, measure: str) -> tuple[float | None, float | None]:
        """The highest group's figure less the lowest's, and the lowest over the highest."""
        values = [found.value for found in self.estimates[measure] if found.value is not None]
        if not values:
            return None, None
        has_ratio = min(values) >= 0 and max(values) > 0
        return max(values) - min(values), min(values) / max(values) if has_ratio else None
