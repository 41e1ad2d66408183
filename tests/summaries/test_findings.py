"""The findings are real, come in the right order, and say each thing once."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from xaibook import InputError
from xaibook.subjects.trial_tables import GROUPINGS, SCORES, trial_table
from xaibook.summaries import summarize
from xaibook.summaries.significance import ResidualTest, z_score


def summary_of(seed, score, grouping, effect=0):
    table, planted = trial_table(seed, score, grouping, effect)
    group = None if grouping == "independent" else "clip"
    return summarize(table, "score", group=group, ignore=["clip"]).statements, planted


def test_at_most_8_percent_of_200_tables_without_an_effect_yield_a_finding():
    found = [summary_of(n, SCORES[n % 3], GROUPINGS[n % 4])[0] for n in range(200)]
    assert np.mean([bool(statements) for statements in found]) <= 0.08


def test_the_same_tables_do_mislead_when_their_groups_are_not_given():
    tables = (trial_table(n, "continuous", "40 even groups")[0] for n in range(10))
    assert sum(bool(summarize(t, "score", ignore=["clip"]).statements) for t in tables) >= 7


def test_a_planted_failure_comes_first_in_95_percent_of_tables():
    """Not a weak one in grouped rows, nor where failure is the rule: see ``summary-trials``."""
    trials = [summary_of(n, SCORES[n % 2], GROUPINGS[n % 4], effect=2) for n in range(50)]
    trials += [summary_of(n, SCORES[n % 3], "independent", effect=1) for n in range(50)]
    assert np.mean([bool(found) and found[0].conditions == true for found, true in trials]) >= 0.95


def test_surprise_is_scipys_g_test():
    counts = np.array([[30 - 0.5, 20 + 0.5], [170 + 0.5, 780 - 0.5]])
    g = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    assert z_score(np.array([30, 5]), np.array([50, 50]), 0.2, 1000) == pytest.approx(
        [g**0.5, 0], abs=1e-6
    )


def test_with_even_groups_of_one_kind_each_the_test_is_students_on_their_means():
    random, groups = np.random.default_rng(0), np.arange(400) // 20
    inside = (groups < 10).astype(float)
    failing = random.random(400) < random.uniform(0.1, 0.6, 20)[groups] + 0.2 * inside
    means = np.bincount(groups, failing) / 20
    expected = stats.ttest_ind(means[:10], means[10:], alternative="greater").pvalue
    assert ResidualTest.of(failing, groups).p_value(inside) == pytest.approx(expected)


def test_a_finding_gives_its_rate_the_overall_rate_and_its_support():
    table = pd.DataFrame({"weather": ["fog"] * 50 + ["sun"] * 150, "correct": np.arange(200) >= 40})
    table.loc[190:, "correct"] = False
    [finding] = summarize(table, "correct").statements
    assert finding.text == (
        "Where weather is fog, correct is 0 in 80% of 50 rows, against 25% overall."
    )
    assert (finding.support, finding.rate, finding.quantifier) == (50, 0.8, "many")
    assert (finding.truth, finding.focus) == pytest.approx((0.6, 0.15))
    [opposite] = summarize(table, "correct", high_is_bad=True).statements
    assert opposite.conditions == {"weather": "sun"}
    assert not summarize(table, "correct", min_support=51).statements


def test_parents_refinements_and_aliases_fold_into_one_finding(drives):
    drives["visibility"] = drives["weather"].map({"fog": "poor"}).fillna("good")
    drives["score"] = np.where(
        drives["night"] & (drives["weather"] == "fog"), 0.1, drives["range_m"] / 700
    )
    drives["score"] = np.random.default_rng(0).random(600) > np.where(
        drives["score"] == 0.1, 0.8, 0.1
    )
    [finding] = summarize(drives, "score").statements
    assert finding.conditions == {"night": "True", "visibility": "poor"}
    assert finding.same_rows == [{"weather": "fog", "night": "True"}]
    assert finding.folded > 5


def test_a_refinement_that_is_much_worse_stays():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice([*"pqrs"], 8000) for name in ("first", "second")})
    risk = 0.05 + (table["first"] == "p") * (0.4 + 0.3 * (table["second"] == "q"))
    summary = summarize(table.assign(error=random.random(8000) < risk), "error", high_is_bad=True)
    assert [found.conditions for found in summary.statements] == [
        {"first": "p"},
        {"first": "p", "second": "q"},
    ]


def test_a_column_computed_from_the_score_is_pointed_out_and_hides_nothing(drives):
    summary = summarize(drives.assign(verdict=drives["score"] > 0.5), "score")
    assert [[*found.conditions] for found in summary.statements] == [
        ["verdict"],
        ["weather", "speed"],
    ]
    assert "verdict nearly decides" in summary.notes[-1]


def test_a_missing_value_matches_no_word_and_is_counted(drives):
    whole = summarize(drives, "score").statements[0]
    drives.loc[drives["weather"] != "fog", "speed"] = np.nan
    drives.loc[:4, "score"] = np.nan
    summary = summarize(drives, "score")
    assert summary.rows == 595
    assert summary.missing == {"score": 5, "speed": drives["speed"][5:].isna().sum()}
    assert summary.statements[0].conditions == {"speed": "high"}
    assert summary.statements[0].support == pytest.approx(whole.support, rel=0.2)


def test_the_order_of_the_rows_does_not_matter(drives):
    shuffled = summarize(drives.sample(frac=1, random_state=0), "score")
    assert str(shuffled) == str(summarize(drives, "score"))


def test_non_native_writers_are_found(real_data):
    table = pd.read_csv(real_data / "tables" / "gpt_detectors.csv").query("kind == 'Human'")
    as_it_is = summarize(table, "p_ai", high_is_bad=True)
    assert {"native": "No"} in [finding.conditions for finding in as_it_is.statements]
    first = summarize(
        table, "p_ai", high_is_bad=True, group="document_id", ignore=["pred_class"]
    ).statements[0]
    assert first.conditions == {"native": "No"}
    assert first.rate == pytest.approx(0.61, abs=0.01)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"score": 1}, {}, "is 1 in every row"),
        ({"score": np.nan}, {}, "score is empty"),
        ({"score": "good"}, {}, "row 0: score is 'good'"),
        ({}, {"group": "wether"}, "Did you mean 'weather'"),
        ({}, {"group": "night"}, "at least 3 groups"),
        ({}, {"ignore": ["weather", "speed", "range_m", "night"]}, "frame_id is id-like"),
        ({}, {"depth": 0}, "depth is 0"),
        ({}, {"level": 5}, "level is 5"),
        ({f"c{n}": np.arange(600) % 9 for n in range(40)}, {"depth": 6}, "Use --depth 3"),
    ],
)
def test_what_cannot_be_summarised_is_refused(drives, change, options, message):
    with pytest.raises(InputError, match=message):
        summarize(drives.assign(**change), "score", **options)
