"""A table's task, and the yes-or-no questions that it asks of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

NO_ANSWER = "no answer"


@dataclass(frozen=True, eq=False, kw_only=True)
class Question:
    """Something that happens to some rows. Each array has a value for each row of the table."""

    name: str
    events: np.ndarray
    """1 where it happens, 0 where it does not, and NaN in a row that is not asked. A fuzzy word
    gives degrees between."""
    verb: str
    """What a sentence says of such rows, as in "are missed"."""
    among: str = ""
    """Which rows are asked, as in "whose label is 1"."""
    lean: np.ndarray | None = None
    """An amount whose mean must be above 0 in a finding. So a slice that is too low only beside
    rows that are too high is none."""
    change: np.ndarray | None = None
    """For two models: 1 where a row changed in the way asked, −1 in the other way, or else 0."""
    old_events: np.ndarray | None = None
    is_improvement: bool = False

    @cached_property
    def rows(self) -> np.ndarray:
        """The places of the rows that are asked."""
        return np.flatnonzero(~np.isnan(self.events))

    @cached_property
    def outcomes(self) -> np.ndarray:
        """What a search looks for high values of. For two models, no change is a half."""
        if self.change is None:
            return self.events
        return np.where(np.isnan(self.events), np.nan, (1 + self.change) / 2)


class Measure(NamedTuple):
    """What an audit averages in each group: a value for each row, or NaN."""

    name: str
    values: np.ndarray
    is_rate: bool = True


@dataclass(frozen=True, eq=False)
class Amounts:
    """How well each row went, in the column's own unit."""

    name: str
    values: np.ndarray
    old_values: np.ndarray | None = None
    signed: np.ndarray | None = None
    """The errors with their signs. Their mean is the bias."""


@dataclass(frozen=True, eq=False)
class Classes:
    """Each row's place in ``labels``, or −1: for the truth, and each model, the new first."""

    labels: Sequence[str]
    true: np.ndarray
    predicted: Sequence[np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """How a table was read."""

    kind: str
    """One of "score", "two classes", "classes", "sets" and "amounts"."""
    models: Sequence[str]
    """The column of the score or the prediction, and then any of the old model."""
    truth: str | None = None
    failure: str
    """What counts as one, in words."""
    opening: Sequence[str]
    """Sentences that say how the columns were read, and account for every row."""
    overall: Question
    """All failures together, or the widest of the questions."""
    questions: Sequence[Question]
    measures: Sequence[Measure]
    amounts: Amounts | None = None
    classes: Classes | None = None
    gaps: Mapping[str, int] = field(default_factory=dict)
    """How many values each of its columns lacks."""

    @property
    def columns(self) -> list[str]:
        """The truth's, if there is one, and the models'."""
        return [*filter(None, [self.truth]), *self.models]
