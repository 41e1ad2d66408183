"""One search serves all of a task's questions. A slice that answers several is one finding."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from xaibook.summaries.settings import Settings
from xaibook.summaries.slices.conditions import (
    Region,
    Slice,
    beyond,
    narrowed,
    odds_ratio,
    odds_ratio_to_the_rest,
)
from xaibook.summaries.slices.dependence import Dependence
from xaibook.summaries.slices.features import Feature
from xaibook.summaries.slices.search import INNER_ODDS, NEW_ODDS, Found, Search
from xaibook.summaries.slices.significance import minus_log_p
from xaibook.summaries.table.task import NO_ANSWER, Question, Task

_FEWEST_EVENTS = 3
"""With fewer, no slice could pass. So the question is not searched, and takes none of the level."""
_SLIPS = 0.1
"""A slice tells the outcome if it misplaces no more rows than this share of the rarer kind."""


@dataclass(frozen=True, eq=False)
class Answer:
    """A slice, the search that found it, and the other searches whose question it answers too."""

    search: Search
    found: Found
    also: Sequence[Search] = ()

    @property
    def conditions(self) -> Slice:
        """The slice."""
        return self.found.conditions

    @property
    def tells_the_outcome(self) -> bool:
        """Whether its one column parts the failures from the rest, with hardly a slip."""
        if len(self.conditions) != 1 or self.search.paired:
            return False
        rows, failures = self.search.whole.counts
        support, failed = narrowed(self.search.whole, self.conditions).counts
        slips = (support - failed) + (failures - failed)
        return slips <= _SLIPS * min(failures, rows - failures)


@dataclass(frozen=True, eq=False)
class Answers:
    """All that the searches found."""

    searches: Sequence[Search]
    overall: Search
    """For measuring all failures together. It need not have been run."""
    findings: Sequence[Answer]
    marginals: Sequence[Answer]
    """Each column's worst slice, if that is significant alone."""


def answer_questions(
    task: Task,
    features: Sequence[Feature],
    dependence: Dependence,
    settings: Settings,
) -> Answers:
    """Search for each question, at its share of the level, and merge what is found."""
    questions = list(filter(_can_be_answered, task.questions))

    def search_for(question: Question) -> Search:
        return Search(
            question,
            features,
            dependence.groups(question),
            settings.depth,
            settings.fewest_rows(len(task.overall.rows)),
            settings.level,
            questions=max(len(questions), 1),
            paired=question.change is not None,
        )

    most = settings.top + 1  # One more shows that there are more.
    first_look = {search: search.run(most) for search in map(search_for, questions)}
    copies = dependence.copies({s.question: _rows(s, slices) for s, slices in first_look.items()})
    found = {}
    for search, slices in first_look.items():
        # If copies or neighbours are alike even given the findings, search again and allow for it.
        groupings = dependence.groupings(search.question, _rows(search, slices), copies)
        if groupings != search.groupings:
            search = replace(search, groupings=groupings)
            slices = search.run(most) if slices else []
        found[search] = slices
    found |= _without_the_stronger_change(found, most)
    searches = list(found)
    candidates = [Answer(search, slice_) for search in searches for slice_ in found[search]]
    findings = _merged(candidates, searches)
    findings.sort(key=lambda answer: not answer.tells_the_outcome)
    overall = next((search for search in searches if search.question is task.overall), None)
    if overall is None:
        overall = search_for(task.overall)
        rows = _rows(overall, [answer.found for answer in findings])
        overall = replace(overall, groupings=dependence.groupings(task.overall, rows, copies))
    return Answers(searches, overall, findings, _marginals(searches))


def _can_be_answered(question: Question) -> bool:
    outcomes = question.outcomes[question.rows]
    if question.change is not None:
        return bool(np.count_nonzero(outcomes != 0.5) >= _FEWEST_EVENTS)
    return bool(outcomes.sum() >= _FEWEST_EVENTS and outcomes.min() < outcomes.max())


def _rows(search: Search, findings: Sequence[Found]) -> list[np.ndarray]:
    return [narrowed(search.whole, found.conditions).rows for found in findings]


def _without_the_stronger_change(
    found: dict[Search, list[Found]], most: int
) -> dict[Search, list[Found]]:
    """Where a model got worse in one slice and better in one that crosses it, they cancel in part.

    So the weaker of the two changes is searched for again, outside the stronger one's slices.
    """
    changes = [search for search in found if search.paired and found[search]]
    if not changes:
        return {}
    strongest = max(changes, key=lambda search: found[search][0].priority)
    aside = [slice_.conditions for slice_ in found[strongest] if slice_.conditions]
    again = {}
    for search in changes:
        if aside and search.question.is_improvement != strongest.question.is_improvement:
            slices = search.run(most, aside)
            # A slice is reported with all of its rows, so it must hold for all of them.
            if slices and all(one.conditions and _holds(search, one.conditions) for one in slices):
                again[search] = slices
    return again


def _holds(search: Search, conditions: Slice) -> bool:
    """Whether a given slice answers a question. It is one test, with no search to pay for."""
    part = narrowed(search.whole, conditions)
    z = search.z(part, search.whole, search.groupings_for(conditions))
    return search.passes(minus_log_p(z) - math.log(search.questions)) and search.leans(part)


def _merged(candidates: Sequence[Answer], searches: Sequence[Search]) -> list[Answer]:
    """Best first, less those that only repeat a finding of another question."""

    def rank(answer: Answer) -> tuple[bool, float]:
        # No answer is one kind of failure, so the failures speak for both.
        return answer.search.question.name == NO_ANSWER, -round(standing[answer], 6)

    # A search's later finding stays behind its earlier ones, whatever its priority.
    standing: dict[Answer, float] = {}
    ceilings: dict[Search, float] = defaultdict(lambda: math.inf)
    for answer in candidates:
        ceilings[answer.search] = min(ceilings[answer.search], answer.found.priority)
        standing[answer] = ceilings[answer.search]

    kept: dict[Answer, float] = {}
    for answer in sorted(candidates, key=rank):
        rivals = [earlier for earlier in kept if answer.search in earlier.also]
        if not rivals or _adds_to(answer, rivals):
            also = [search for search in searches if _confirms(search, answer)]
            kept[replace(answer, also=also)] = standing[answer]
    return sorted(kept, key=lambda answer: -round(kept[answer], 6))


def _confirms(search: Search, answer: Answer) -> bool:
    """Whether a finding answers another question too."""
    is_same_way = search.question.is_improvement == answer.search.question.is_improvement
    return search is not answer.search and is_same_way and _holds(search, answer.conditions)


def _adds_to(answer: Answer, rivals: Sequence[Answer]) -> bool:
    """Whether it holds outside the rivals, or names a much worse part of one by another column."""
    search = answer.search
    rest = Region(reduce(beyond, (rival.conditions for rival in rivals), search.whole))
    outside = rest.part(answer.conditions)
    if outside.counts[0] >= search.min_support and search.is_significant(rest, answer.conditions):
        return search.paired or odds_ratio_to_the_rest(outside, rest.whole) >= NEW_ODDS
    columns = {feature.column for feature, _ in answer.conditions}
    unpaired = replace(search, paired=False)
    for rival in rivals:
        inside = Region(narrowed(search.whole, rival.conditions))
        has_another_column = columns - {feature.column for feature, _ in rival.conditions}
        is_much_worse = odds_ratio(inside.part(answer.conditions), inside.whole) >= INNER_ODDS
        if not (has_another_column and is_much_worse):
            return False
        if not unpaired.is_significant(inside, answer.conditions):
            return False
    return True


def _marginals(searches: Sequence[Search]) -> list[Answer]:
    by_column: dict[str, list[Answer]] = defaultdict(list)
    for search in searches:
        slices: dict[str, list[Slice]] = defaultdict(list)
        for conditions in search.worst_conditions:
            slices[conditions[0].feature.column].append(conditions)
        region = Region(search.whole)
        for column, of_column in slices.items():
            if found := next(search.passing(region, of_column), None):
                by_column[column].append(Answer(search, found))
    marginals = [a for answers in by_column.values() for a in _merged(answers, searches)]
    return sorted(marginals, key=lambda answer: -round(answer.found.priority, 6))
