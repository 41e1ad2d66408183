"""From a table to its findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.table import Table, TableLike, as_table
from xaibook.summaries.columns import Columns, read_columns
from xaibook.summaries.fuzzy.intake import VocabularyLike, as_vocabulary, named, nothing_to_describe
from xaibook.summaries.fuzzy.vocabulary import Vocabulary
from xaibook.summaries.outcome import Outcome, from_prediction, from_score
from xaibook.summaries.report import Summary
from xaibook.summaries.restating import restating
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.features import Feature, Labels
from xaibook.summaries.slices.groups import Groups, find_groups
from xaibook.summaries.slices.search import Search

_IF_COMPUTED = "If it is computed from the score, ignore it."


@progress("Looking for failures")
def summarize(
    table: TableLike,
    score: str | None = None,
    vocabulary: VocabularyLike = None,
    *,
    truth: str | None = None,
    prediction: str | None = None,
    compare: str | None = None,
    high_is_bad: bool | None = None,
    by_size: bool = False,
    group: str | Literal[False] | None = None,
    ignore: Sequence[str] = (),
    depth: int | None = None,
    min_support: float | None = None,
    level: float = 0.05,
    top: int = 10,
    noun: str = "rows",
    sheet: str | None = None,
) -> Summary:
    """Find where a model fails more often than chance allows, and say so in sentences.

    Args:
        table: A row for each prediction: a data frame, or its file.
        score: The column that says how well it went. Numbers, or such as pass and fail.
        vocabulary: Words for the columns, or their YAML file. By default the data choose the cuts.
        truth: With ``prediction``, in place of a score: the true class or number.
        prediction: The predicted class or number, or for two classes a probability.
        compare: The old model's score or prediction. The findings are then where it got worse.
        high_is_bad: By default it is so for a score that is named as a loss or an error.
        by_size: For a signed score, of which 0 is best. A residual is read so by default.
        group: A column whose rows are not independent, such as a video or a patient. By default
            it is seen from the data. False takes every row as independent.
        ignore: Columns to leave out.
        depth: The most conditions in a statement, 3 by default.
        min_support: The fewest rows behind a statement: 20, or fewer in a table of under 400.
        level: With no real effect, the chance of any finding at all is at most about this.
        top: The most findings to give.
        noun: What to call the rows in a sentence.
        sheet: Which sheet of a workbook.

    Example:
        >>> results = pd.DataFrame({"weather": ["fog", "sun"] * 100})
        >>> results["correct"] = [0, 1, 0, 1, 1, 1, 0, 1] * 25
        >>> print(summarize(results, "correct").statements[0].text)
        Where weather is fog, 75% of 100 rows fail, against 38% overall.
    """
    options = Options(as_vocabulary(vocabulary), group, ignore, depth, min_support, level, top)
    if score is not None and truth is None and prediction is None:
        source = as_table(table, [score], sheet)
        outcome = from_score(source, score, compare, options.vocabulary, high_is_bad, by_size)
    elif score is None and truth is not None and prediction is not None:
        if high_is_bad is not None or by_size:
            raise InputError("A prediction is judged by the truth. Only a score has a bad end.")
        source = as_table(table, [truth, prediction], sheet)
        outcome = from_prediction(source, truth, prediction, compare)
    else:
        raise InputError("Name either the score's column, or the truth's and the prediction's.")
    return summarize_outcome(source, outcome, options, noun)


@dataclass(frozen=True)
class Options:
    """Those arguments of :func:`summarize` that steer the search."""

    vocabulary: Vocabulary | None = None
    group: str | Literal[False] | None = None
    ignore: Sequence[str] = ()
    depth: int | None = None
    min_support: float | None = None
    level: float = 0.05
    top: int = 10

    def __post_init__(self) -> None:
        require_within(1e-9, 0.5, level=self.level)
        require_within(1, 10**9, min_support=1 if self.min_support is None else self.min_support)
        require_within(1, 100, top=self.top)
        require_within(1, 100, depth=3 if self.depth is None else self.depth)


def summarize_outcome(
    source: Table, outcome: Outcome, options: Options, noun: str, verb: str = "fail"
) -> Summary:
    """:func:`summarize`, once it is known which rows fail."""
    scored = ~np.isnan(sum(outcome.failing.values(), np.zeros(len(source))))
    if not len(places := np.flatnonzero(scored)):
        raise InputError(f"{source.name}: no row has all that it takes to score it.")
    table = source if scored.all() else source.take(places)
    outcome = replace(outcome, failing={c: entry[scored] for c, entry in outcome.failing.items()})
    group = table[options.group].name if options.group else None
    if group in outcome.failing:
        raise InputError(f"{group} cannot be both the score and the group.")
    min_support = options.min_support or float(np.clip(len(table) // 20, 5, 20))
    unused = {*outcome.failing, group, *named(table, options.ignore)}
    classes = outcome.truth if outcome.has_classes else None
    columns = read_columns(table, options.vocabulary, unused, min_support, classes)
    if not columns.features and outcome.needs_columns:
        raise nothing_to_describe(table, columns.skipped)

    (failing, *old), paired = outcome.failing.values(), len(outcome.failing) > 1
    outcomes = (1 + failing.round() - old[0].round()) / 2 if paired else failing
    left_out, doubtful = restating(table, [] if options.vocabulary else columns.features, outcome)
    features = [entry for entry in columns.features if entry.column not in left_out]
    possible = [
        entry for entry in columns.groupings if entry.column not in {*left_out, outcome.truth}
    ]
    if group is not None:
        groupings = [_named_groups(table, group, columns)]
    else:
        groupings = [] if options.group is False else find_groups(possible, features, outcomes)
    groups, depth = groupings[0] if groupings else None, options.depth or 3
    features, own_labels = _set_apart(features, groups)

    search = Search(
        features, outcomes, groupings, own_labels, depth, min_support, options.level, paired
    )
    found, notes = search.run(options.top + 1), [*table.notes, *columns.notes]
    if doubtful and not found and not paired:  # With nothing else to say, it may be the cause.
        back = [entry for entry in columns.features if entry.column in doubtful]
        found = (search := replace(search, features=[*features, *back])).run(options.top + 1)
        left_out = {column: why for column, why in left_out.items() if column not in doubtful}
        notes += [f"{column} decides the outcome. {_IF_COMPUTED}" for column in doubtful]
    notes += _cautions(search, len(found), options.top)

    analysis = Analysis(
        search, found[: options.top], failing, old[0] if paired else None, places, noun, verb
    )
    better = None
    if paired:
        reverse = replace(search, outcomes=1 - outcomes)
        better = replace(analysis, search=reverse, found=reverse.run(options.top))
    skipped = {
        c: why
        for c, why in (columns.skipped | left_out).items()
        if all(c != entry.column for entry in groupings)
    }
    missing: Mapping[str, int] = {outcome.score: len(source) - len(table)} | columns.missing
    return Summary(
        statements=analysis.findings(),
        improvements=better.findings() if better else [],
        dismissed=analysis.dismissed(),
        score=outcome.score,
        compare=list(outcome.failing)[1] if paired else None,
        failure=outcome.failure,
        rows=len(table),
        rate=round(analysis.whole.rate, 6),
        old_rate=round(float(old[0].mean()), 6) if paired else None,
        depth=search.depth,
        level=options.level,
        group=groups.column if groups else None,
        groups=len(groups.sizes) if groups else None,
        skipped=skipped,
        missing={c: count for c, count in missing.items() if count and c not in skipped},
        notes=notes,
        _analysis=analysis,
        _better=better,
        _outcome=outcome,
        _table=source,
        _given=options.vocabulary,
        _group_was_named=group is not None,
    )


def _cautions(search: Search, found: int, top: int) -> list[str]:
    notes = ["There are more findings than these. Raise top to see them."] * (found > top)
    scarce = {"groups": len(search.groupings[0].sizes)} if search.groupings else {}
    scarce |= {} if found or search.paired else {"failures": round(search.outcomes.sum())}
    return notes + [
        f"With only {count} {what}, a real effect may well go unfound."
        for what, count in scarce.items()
        if 1 < count < 20
    ]


def _named_groups(table: Table, group: str, columns: Columns) -> Groups:
    labels = table[group].labels()
    groups = Groups(group, pd.factorize(labels.str.lower().fillna(""))[0])
    if len(groups.sizes) < 3:
        raise InputError(
            f"{group} has {len(groups.sizes)} values, and it takes at least 3 groups to compare."
        )
    columns.missing[group] = int(labels.isna().sum())
    return groups


def _set_apart(
    features: list[Feature], groups: Groups | None
) -> tuple[list[Feature], Labels | None]:
    """The other features, and that which has a label for each group."""
    labels = [f for f in features if isinstance(f, Labels) and groups and f.column == groups.column]
    if labels and groups and np.array_equal(labels[0].codes, groups.codes):
        return [feature for feature in features if feature is not labels[0]], labels[0]
    return features, None
