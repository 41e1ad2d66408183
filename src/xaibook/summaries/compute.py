"""From a table to its findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.table import TableLike, as_table, file_name
from xaibook.core.text import listing
from xaibook.summaries import measures
from xaibook.summaries.discretize import group_like
from xaibook.summaries.intake import Rows, VocabularyLike, read_rows
from xaibook.summaries.lattice import default_depth
from xaibook.summaries.report import Summary
from xaibook.summaries.search import Candidate, Search
from xaibook.summaries.sentences import percent, where
from xaibook.summaries.summary import Finding


@progress("Looking for failures")
def summarize(
    table: TableLike,
    score: str,
    vocabulary: VocabularyLike = None,
    *,
    high_is_bad: bool = False,
    group: str | None = None,
    ignore: Sequence[str] = (),
    depth: int | None = None,
    min_support: float = 20,
    level: float = 0.05,
    top: int = 10,
    noun: str = "rows",
    sheet: str | None = None,
) -> Summary:
    """Find where a model fails more often than chance allows, and say so in sentences.

    Args:
        table: A row for each prediction: a data frame, or its file.
        score: The column that says how well it went. Numbers, or such as pass and fail.
        vocabulary: Words for the columns, or their YAML file. By default they are inferred.
        high_is_bad: For an error or a loss. By default low scores are the failures.
        group: A column whose rows are not independent, such as a video or a patient.
        ignore: Columns to leave out, such as those that are computed from the score.
        depth: The most conditions in a statement. By default 3, or 2 for a very wide table.
        min_support: The fewest rows that a statement may rest on.
        level: With no real effect, the chance of any finding at all is at most about this.
        top: The most findings to give.
        noun: What to call the rows in a sentence.
        sheet: Which sheet of a workbook.

    Example:
        >>> import pandas as pd
        >>> results = pd.DataFrame({"weather": ["fog", "sun"] * 100})
        >>> results["correct"] = [0, 1, 0, 1, 1, 1, 0, 1] * 25
        >>> print(summarize(results, "correct").statements[0].text)
        Where weather is fog, correct is 0 in 75% of 100 rows, against 38% overall.
    """
    require_within(1e-9, 0.5, level=level)
    require_within(1, 10**9, min_support=min_support)
    require_within(1, 100, top=top)
    least = 2 if depth is None else depth
    source = as_table(table, [score], sheet)
    rows = read_rows(
        source, score, vocabulary, depth=least, high_is_bad=high_is_bad, group=group, ignore=ignore
    )
    [score], worst = rows.vocabulary.score, -1 if high_is_bad else 0
    outcome, failing = list(rows.score.words)[worst], rows.outcomes[worst]
    failure = where(rows.vocabulary, {score: outcome}, meanings=True)
    if failing.min() == failing.max():
        raise InputError(
            f"{failure} in {percent(failing[0])} of the {noun}, so there is nothing to tell apart. "
            "Mend the score's words in the vocabulary."
        )
    groups = None if rows.groups is None else int(rows.groups.max()) + 1
    if groups is not None and groups < 3:
        raise InputError(f"{group} has {groups} values, and it takes at least 3 groups to compare.")

    depth = depth or default_depth(rows.sizes, len(failing))
    search = Search(rows, failing, depth, min_support)
    candidates = search.run(level, top)
    claim = where(rows.vocabulary, {score: outcome})
    return Summary(
        statements=[_finding(search, candidate, claim, noun) for candidate in candidates],
        score=score,
        failure=failure,
        rows=len(failing),
        rate=round(float(search.rates[0]), 6),
        tested=int(search.tested.sum()),
        depth=depth,
        level=level,
        group=rows.group,
        groups=groups,
        skipped=rows.skipped,
        missing=rows.missing,
        notes=[*rows.notes, *_on_groups(rows, groups), *_on_search(search, candidates, noun)],
        vocabulary=rows.vocabulary,
        _search=search,
        _outcome=outcome,
        _noun=noun,
        _source=file_name(table, "the table"),
    )


def _finding(search: Search, candidate: Candidate, claim: str, noun: str) -> Finding:
    rows, at = search.rows, candidate.index
    conditions = rows.conditions(search.cells[at])
    support, rate = search.support[at], search.rates[at]
    truths = measures.truth(
        np.minimum(candidate.degrees, search.failing).sum(dtype=float) / support
    )
    truth, simplicity = truths.max(), 1 - len(conditions) / len(rows.sizes)
    focus = truth * support / search.support[0]
    numbers: dict[str, Any] = {
        "rate": rate,
        "truth": truth,
        "focus": focus,
        "simplicity": simplicity,
        "relevancy": 1,
        "value": measures.value(1, truth, focus, simplicity),
    }
    return Finding(
        text=f"Where {where(rows.vocabulary, conditions, meanings=True)}, {claim} in "
        f"{percent(round(rate, 6))} of {support:,.0f} {noun}, "
        f"against {percent(search.rates[0])} overall.",
        conditions=conditions,
        support=round(float(support), 2),
        p_value=float(f"{candidate.p_value:.3g}"),
        folded=len(candidate.folded),
        same_rows=[rows.conditions(search.cells[twin]) for twin in candidate.twins],
        quantifier=list(measures.QUANTIFIERS)[truths.argmax()],
        **{name: round(float(number), 6) for name, number in numbers.items()},
    )


def _on_groups(rows: Rows, groups: int | None) -> list[str]:
    notes = []
    if groups is not None and groups < 20:
        notes.append(f"With only {groups} groups, a real effect may well go unfound.")
    likely = [column for column in [*rows.vocabulary.columns, *rows.skipped] if group_like(column)]
    if likely and not group_like(rows.group or ""):
        notes.append(
            f"If rows that share their {listing(likely, 'or')} are alike, give that column as the "
            "group. Until then, a finding may be an accident of a few of them."
        )
    return notes


def _on_search(search: Search, candidates: Sequence[Candidate], noun: str) -> list[str]:
    notes = []
    if not search.tested.any():
        notes.append(f"No statement rests on enough {noun} to be tested.")
    if search.unlisted:
        notes.append("There are more findings than these. Raise top to see them.")
    if search.unexamined:
        notes.append(
            f"To save time, the {search.unexamined:,} weakest statements were passed over."
        )
    for candidate in candidates[:1]:
        if candidate.decisive:
            [column] = search.rows.conditions(search.cells[candidate.index])
            notes.append(
                f"{column} nearly decides the outcome. If it is computed from the score, "
                "ignore that column."
            )
    return notes
