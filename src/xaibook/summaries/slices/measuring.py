"""From a slice that passed to a finding: its figures, its sentences, its plots and its examples."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from xaibook.core.formatting import number, percent
from xaibook.core.text import printable
from xaibook.summaries.slices.answers import Answer
from xaibook.summaries.slices.conditions import Slice, narrowed, rate_outside, without
from xaibook.summaries.slices.features import Part
from xaibook.summaries.slices.findings import Bar, Details, Finding
from xaibook.summaries.slices.reasons import twins
from xaibook.summaries.slices.search import Search
from xaibook.summaries.slices.significance import rate_interval
from xaibook.summaries.slices.wording import Wording, as_word
from xaibook.summaries.table.questions import finite_mean, rate_text
from xaibook.summaries.table.task import NO_ANSWER, Question, Task

_EXAMPLES = 4
_BARS = 6
_MOST_TWINS = 3
_NOTABLE_MISTAKE = 0.25
"""The commonest mistake is mentioned if it is at least this share of a finding's."""


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.7g}")


def _parts(question: Question, conditions: Slice) -> tuple[Part, Part]:
    """A slice's rows and all of the question's, with its events for outcomes."""
    whole = Part.of(question.events)
    return narrowed(whole, conditions), whole


def _figures(question: Question, conditions: Slice) -> dict[str, Any]:
    part, whole = _parts(question, conditions)
    baseline = rate_outside(part, whole)
    return {
        "question": question.name,
        "support": round(part.counts[0], 2),
        "rate": round(part.rate, 6),
        "baseline": None if baseline is None else round(baseline, 6),
    }


def _log_odds_ratio(search: Search, conditions: Slice) -> float:
    """Against the other rows, with half a row added to each of the four counts."""
    rows, failures = search.whole.counts
    support, failed = narrowed(search.whole, conditions).counts
    inside = (failed + 0.5) / (support - failed + 0.5)
    outside = (failures - failed + 0.5) / (rows - support - failures + failed + 0.5)
    return math.log(inside / outside)


@dataclass(frozen=True, eq=False)
class Measurer:
    """Measures answers on all of their rows. ``overall`` is the search for all failures."""

    task: Task
    overall: Search
    wording: Wording

    def headline(self, answer: Answer) -> Search:
        """The question that a finding is said of.

        One that raises both misses and false alarms, and about equally, is said of all errors.
        """
        kinds = [search for search in (answer.search, *answer.also) if search.question.among]
        if len(kinds) < 2:
            return answer.search
        effects = [_log_odds_ratio(search, answer.conditions) for search in (*kinds, self.overall)]
        return self.overall if min(effects) > max(effects) / 2 else answer.search

    def finding(self, answer: Answer, in_full: bool = True, **more: Any) -> Finding:
        """Without ``in_full``, it has no twins and no plots."""
        search = self.headline(answer)
        question = search.question
        conditions = self.wording.ordered(answer.conditions)
        part, whole = _parts(question, conditions)
        is_inside = part.weights >= 0.5
        rows = part.rows[is_inside]
        others = [s.question for s in (answer.search, *answer.also) if s is not search]
        same = list(twins(search, conditions)) if in_full else []
        old = None if question.old_events is None else part.with_outcomes(question.old_events)
        groupings = [groups.codes for groups in search.groupings_for(conditions)]
        figures: dict[str, Any] = {
            **_figures(question, conditions),
            "interval": rate_interval(part, groupings),
            "independent_interval": rate_interval(part),
            "share": round(part.counts[1] / max(whole.counts[1], 1e-9), 6),
            "old_rate": None if old is None else round(old.rate, 6),
            "also": [_figures(other, conditions) for other in others],
            "taken_for": self._commonest_mistake(question, rows),
            **self._means(question, rows),
        }
        remarks = [
            *self._remarks_on_amounts(figures),
            *self._remarks_on_rates(figures, question, rows),
        ]
        if same:
            places = (self.wording.where(twin, meanings=False) for twin in same[:_MOST_TWINS])
            remarks.append(f"The same rows: {'; '.join(places)}.")
        details = Details(
            place=self.wording.where(conditions, meanings=False),
            remark=printable(" ".join(remarks)),
            words=list(map(as_word, conditions)),
            plots=self._plots(question, conditions, whole) if in_full else {},
            examples=_examples(narrowed(search.whole, conditions)) if in_full else [],
            failing=part.outcomes[is_inside] >= 0.5,
        )
        return Finding(
            text=self.wording.sentence(question, conditions, part, whole),
            conditions=self.wording.words(conditions),
            p_value=float(f"{math.exp(-answer.found.minus_log_p):.3g}"),
            tells_the_outcome=answer.tells_the_outcome,
            same_rows=[self.wording.words(twin) for twin in same],
            rows=rows,
            details=details,
            **figures,
            **more,
        )

    def _commonest_mistake(self, question: Question, rows: np.ndarray) -> dict[str, Any] | None:
        classes = self.task.classes
        if classes is None or self.task.kind == "two classes" or question.is_improvement:
            return None
        true, predicted = classes.true[rows], classes.predicted[0][rows]
        is_wrong = (true != predicted) & (predicted >= 0)
        if not is_wrong.any():
            return None
        size = len(classes.labels)
        pairs, counts = np.unique((true * size + predicted)[is_wrong], return_counts=True)
        truth, prediction = divmod(int(pairs[counts.argmax()]), size)
        labels = classes.labels
        return {"truth": labels[truth], "prediction": labels[prediction], "rows": int(counts.max())}

    def _means(self, question: Question, rows: np.ndarray) -> dict[str, float | None]:
        amounts = self.task.amounts
        if amounts is None or question.name == NO_ANSWER:
            return {}
        others = np.setdiff1d(question.rows, rows, assume_unique=True)
        means = {
            "mean": finite_mean(amounts.values[rows]),
            "baseline_mean": finite_mean(amounts.values[others]),
        }
        if amounts.signed is not None:
            means["bias"] = finite_mean(amounts.signed[rows])
        if amounts.old_values is not None:
            with np.errstate(invalid="ignore"):
                means["change"] = finite_mean(amounts.values[rows] - amounts.old_values[rows])
        return {name: _rounded(mean) for name, mean in means.items()}

    def _remarks_on_amounts(self, figures: dict[str, Any]) -> list[str]:
        mean = figures.get("mean")
        if self.task.amounts is None or mean is None:
            return []
        remark = f"Their mean {self.task.amounts.name} is {number(mean)}"
        change, baseline, bias = map(figures.get, ("change", "baseline_mean", "bias"))
        if change is not None:
            way = "rise" if change > 0 else "fall"
            before = number(mean - change)
            return [f"{remark}, against {before} before: a {way} of {number(abs(change))}."]
        if baseline is not None:
            remark += f", against {number(baseline)}"
        if bias is None:
            return [f"{remark}."]
        if figures["question"] not in ("too low", "too high"):
            return [f"{remark}, and their bias {number(bias, mean)}."]
        return [f"On average they are {figures['question']} by {number(abs(bias))}.", f"{remark}."]

    def _remarks_on_rates(
        self, figures: dict[str, Any], question: Question, rows: np.ndarray
    ) -> list[str]:
        remarks = []
        mistake = figures["taken_for"]
        failures = int(np.count_nonzero(question.events[rows] >= 0.5))
        if mistake and mistake["rows"] >= _NOTABLE_MISTAKE * failures:
            remarks.append(
                f"In {mistake['rows']:,} of the {failures:,}, {mistake['truth']} is taken for "
                f"{mistake['prediction']}."
            )
        for other in figures["also"]:
            if other["baseline"] is not None and question.change is None:
                remarks.append(
                    f"{other['question'].capitalize()}: {rate_text(other['rate'])} of "
                    f"{other['support']:,.0f}, against {rate_text(other['baseline'])}."
                )
        if question.change is None:
            remarks.append(f"They hold {percent(figures['share'])} of all such failures.")
        else:
            worsening = -question.change[rows] if question.is_improvement else question.change[rows]
            worse, better = np.count_nonzero(worsening > 0), np.count_nonzero(worsening < 0)
            much = "much " if question.name.startswith("much") else ""
            remarks.append(f"Of them, {worse:,} got {much}worse and {better:,} {much}better.")
        interval, independent = (
            " to ".join(map(rate_text, figures[name]))
            for name in ("interval", "independent_interval")
        )
        if interval == independent:
            return [*remarks, f"The rate's 95% interval is {interval}."]
        return [
            *remarks,
            f"The rate's 95% interval is {interval} for new groups, and {independent} if the rows "
            "are independent.",
        ]

    def _plots(self, question: Question, conditions: Slice, whole: Part) -> dict[str, list[Bar]]:
        """For each condition, the rates across its column, among the rows that meet the others."""
        what = f"Share of {self.wording.noun(question)} that {question.verb}"
        if question.old_events is not None:
            part = narrowed(whole, conditions)
            before = Bar(
                "before", part.with_outcomes(question.old_events).rate, part.counts[0], False
            )
            return {f"{what} here": [before, Bar("now", part.rate, part.counts[0], True)]}
        plots = {}
        for place, (feature, bins) in enumerate(conditions):
            others = without(conditions, place)
            sums = feature.sums(narrowed(whole, others))
            caption = f"{what}, by {feature.name}"
            if others:
                caption += f", where {self.wording.where(others, meanings=False)}"
            bars = []
            for piece in feature.pieces(sums, bins, _BARS):
                support, failed = sums[list(piece)].sum(axis=0)
                if support >= 0.5:
                    bars.append(
                        Bar(feature.words(piece), failed / support, support, piece[0] in bins)
                    )
            plots[caption] = bars
        return plots


def _examples(part: Part) -> list[int]:
    """Rows that fail, or that changed, from all through a slice."""
    strength = np.minimum(part.weights, part.outcomes)
    rows = part.rows[strength == strength.max()]
    return sorted(set(rows[np.linspace(0, len(rows) - 1, _EXAMPLES).astype(int)].tolist()))
