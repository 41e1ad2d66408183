"""Which rows are not independent of each other: those of one group, copies, and neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.table import Column
from xaibook.summaries.slices.copies import are_copies, descriptions, whole_table_repeated
from xaibook.summaries.slices.features import Contents, Feature
from xaibook.summaries.slices.groups import Groups, find_groups, possible_groups
from xaibook.summaries.slices.serial import find_neighbours, possible_orders
from xaibook.summaries.table.task import Question, Task
from xaibook.summaries.table.variables import Categories, Variable


def named_groups(column: Column) -> Groups:
    """The groups that a user names. The rows without a value are one more."""
    groups = Groups(column.name, pd.factorize(column.labels().str.lower().fillna(""))[0])
    if groups.count < 3:
        raise InputError(
            f"{column.name} has {groups.count} values, and it takes at least 3 groups to compare."
        )
    return groups


@dataclass(frozen=True, eq=False)
class Dependence:
    """Finds each question's groupings. With no variables and no named groups, there are none."""

    task: Task
    variables: Sequence[Variable] = ()
    features: Sequence[Feature] = ()
    named: Groups | None = None

    def groups(self, question: Question) -> list[Groups]:
        """Those that columns name, the main one first."""
        if self.named:
            return [self.named]
        if question is self.task.overall:
            return self._of_all_failures
        # A patient may be hard in general, or only tend to give false alarms.
        return self._of_all_failures or self._find(question)

    def copies(self, findings: Mapping[Question, Sequence[np.ndarray]]) -> list[Groups]:
        """The sets of copies, if any question shows them, given the rows of its findings."""
        if self._descriptions is None:
            return []
        for question, rows in findings.items():
            if are_copies(self._descriptions, question.outcomes, rows):
                return [Groups("", self._descriptions, "copies")]
        return whole_table_repeated(self._descriptions, self.task.overall.outcomes)

    def groupings(
        self, question: Question, findings: Sequence[np.ndarray], copies: Sequence[Groups]
    ) -> list[Groups]:
        """:meth:`groups`, the copies, and any neighbours that these findings do not explain."""
        groups = self.groups(question)
        if not self.variables or not len(question.rows):
            return groups
        outcomes = question.outcomes
        for sets in copies:
            outcomes = _once_each(sets, question)
            groups = [found for found in groups if self.named or _outlast(found, outcomes)]
        runs = find_neighbours(self._orders, self.variables, outcomes, findings, groups)
        return [*groups, *copies, *runs]

    @cached_property
    def _of_all_failures(self) -> list[Groups]:
        return self._find(self.task.overall)

    def _find(self, question: Question) -> list[Groups]:
        if not self._possible or not len(question.rows):
            return []
        outcomes = np.nan_to_num(question.outcomes, nan=np.nanmean(question.outcomes))
        return find_groups(self._possible, self._bins, outcomes)

    @cached_property
    def _possible(self) -> list[Groups]:
        return possible_groups(v for v in self.variables if v.column != self.task.truth)

    @cached_property
    def _bins(self) -> dict[str, np.ndarray]:
        bins: dict[str, np.ndarray] = {}
        for feature in self.features:
            if not isinstance(feature, Contents):
                bins.setdefault(feature.column, feature.codes)
        return bins

    @cached_property
    def _descriptions(self) -> np.ndarray | None:
        """A copy may have an id of its own, so ids do not count."""

        def is_id(variable: Variable) -> bool:
            return (
                variable.kind == "id" if isinstance(variable, Categories) else variable.is_numbering
            )

        return descriptions([variable for variable in self.variables if not is_id(variable)])

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        return possible_orders(self.variables, len(self.task.overall.events))


def _once_each(copies: Groups, question: Question) -> np.ndarray:
    """The outcomes, with NaN for all but the first of each set of copies."""
    _, firsts = np.unique(copies.codes[question.rows], return_index=True)
    outcomes = np.full(len(copies.codes), np.nan)
    outcomes[question.rows[firsts]] = question.outcomes[question.rows[firsts]]
    return outcomes


def _outlast(groups: Groups, outcomes: np.ndarray) -> bool:
    """Copies make any column look like groups. Whether these differ with each copy counted once."""
    rows = np.flatnonzero(~np.isnan(outcomes))
    thinned = replace(groups, codes=pd.factorize(groups.codes[rows], sort=True)[0])
    if not 1 < thinned.count <= len(rows) / 1.5:
        return False
    return thinned.rough_correlation(outcomes[rows], sigmas=2) > 0
