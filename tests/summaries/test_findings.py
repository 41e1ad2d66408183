"""The findings are real, come in the right order, and say each thing once."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from xaibook import InputError
from xaibook.studies.summaries.summary_peers import draw, invents, recovers
from xaibook.summaries import summarize

SEED = 2 * 10**6
"""Neither the tables that the search was tuned on, nor those of the stored study."""


@pytest.mark.full
def test_the_planted_slice_comes_first_in_tables_of_every_shape():
    assert np.mean([recovers("ours", draw("clear", n, SEED)[0]) for n in range(144)]) >= 0.95


@pytest.mark.full
def test_tables_without_an_effect_seldom_give_a_finding():
    assert np.mean([invents("ours", draw("none", n, SEED)[0]) for n in range(150)]) <= 0.06


def first(table, inside, rate=0.7):
    """The first finding, once failure is likely in just these rows."""
    failing = np.random.default_rng(1).random(len(table)) < np.where(inside, rate, 0.01)
    return summarize(table.assign(correct=~failing), "correct").statements[0]


RANDOM = np.random.default_rng(0)
NUMBERS = pd.Series(RANDOM.uniform(0, 100, 3000))
DAYS = pd.Series(pd.Timestamp("2024-06-01") + pd.to_timedelta(RANDOM.integers(200, size=3000), "D"))
TIMES = DAYS + pd.to_timedelta(RANDOM.integers(86_400, size=3000), "s")
CODES = pd.Series(RANDOM.permutation(10**5)[RANDOM.integers(100, size=3000)])


@pytest.mark.parametrize(
    ("values", "inside", "words"),
    [
        (NUMBERS, NUMBERS < 2, "under 2"),
        (NUMBERS / 1000, NUMBERS.between(40, 45), "0.04 to 0.045"),
        (NUMBERS // 1, NUMBERS.between(30, 40), "30 to 39"),
        (NUMBERS * 3.6, ~NUMBERS.between(50 / 3.6, 300 / 3.6), "under 50 or 300 or more"),
        (NUMBERS.where(NUMBERS > 30, 0), NUMBERS <= 30, "0"),
        (NUMBERS.where(NUMBERS > 10), NUMBERS <= 10, "missing"),
        (NUMBERS.where(NUMBERS > 10, -999), NUMBERS <= 10, "missing"),
        (NUMBERS.where(NUMBERS < 10), NUMBERS < 10, "not missing"),
        (NUMBERS.where(NUMBERS < 90, np.inf), NUMBERS > 80, "80 or more"),
        (NUMBERS.map(lambda x: "checked" if x > 10 else None), NUMBERS <= 10, "missing"),
        (NUMBERS // 10, (NUMBERS // 10).isin([2, 7]), "2 or 7"),
        (CODES, CODES[0] == CODES, str(CODES[0])),
        (NUMBERS.map(lambda x: f"a remark on row {x}" if x > 2 else "none"), NUMBERS <= 2, "none"),
        (DAYS, DAYS >= "2024-10-15", "15 October 2024 or later"),
        (DAYS, DAYS.dt.month == 8, "1 August 2024 to 31 August 2024"),
        (
            DAYS + (TIMES - TIMES.dt.normalize()),
            DAYS.dt.month == 8,
            "1 August 2024 to 31 August 2024",
        ),
        (DAYS, DAYS.dt.day_of_week > 4, "on a Saturday or on a Sunday"),
        (TIMES, TIMES.dt.hour < 6, "before 06:00"),
        (TIMES.dt.strftime("%I:%M %p"), TIMES.dt.hour >= 18, "18:00 or later"),
    ],
)
def test_the_data_choose_the_cut(values, inside, words):
    finding = first(pd.DataFrame({"x": values, "other": NUMBERS[::-1].to_numpy()}), inside, 0.9)
    assert finding.conditions == {"x": words}
    assert finding.rows.tolist() == np.flatnonzero(inside).tolist()


@pytest.mark.parametrize(
    "spelt",
    [
        *(DAYS.dt.strftime(form) for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y")),
        *(DAYS.dt.strftime(form) for form in ("%Y/%m/%d", "%y-%m-%d", "%d-%b-%y", "%a, %B %d, %Y")),
        TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S+09:00"),
        TIMES.dt.strftime("%d/%m/%Y %H:%M"),
        DAYS.dt.strftime("%d/%m/%Y").where(NUMBERS < 50, DAYS.dt.strftime("%Y-%m-%d")),
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.dt.date,
        DAYS.dt.strftime("%Y%m%d").astype(int),
        TIMES.dt.strftime("%Y:%m:%d %H:%M:%S"),
        TIMES.dt.strftime("%m/%d/%Y %I:%M %p PST"),
    ],
    ids=lambda spelt: str(spelt[0]),
)
def test_a_date_in_any_spelling(spelt):
    finding = first(pd.DataFrame({"date": spelt}), DAYS >= "2024-10-01")
    assert finding.conditions == {"date": "1 October 2024 or later"}


def test_a_date_that_could_be_read_either_way_stays_a_label():
    table = pd.DataFrame(
        {"date": ["01/02/2024", "01/03/2024"] * 50, "correct": [0, 1] * 49 + [1, 0]}
    )
    summary = summarize(table, "correct")
    assert summary.statements[0].conditions == {"date": "01/02/2024"}
    assert "day and month cannot be told apart" in summary.notes[0]


def test_a_finding_gives_its_rate_interval_share_and_rows():
    table = pd.DataFrame({"weather": ["fog"] * 50 + ["sun"] * 150, "correct": np.arange(200) >= 40})
    table.loc[190:, "correct"] = False
    [finding] = summarize(table, "correct").statements
    assert (
        finding.text == "Where weather is fog, 80% of 50 rows fail, against 6.7% of the other 150."
    )
    assert (finding.support, finding.rate, finding.share) == (50, 0.8, 0.8)
    assert finding.interval == pytest.approx(
        stats.binomtest(40, 50).proportion_ci(method="wilson"), abs=1e-6
    )
    assert finding.rows.tolist() == list(range(50))
    [opposite] = summarize(table, "correct", high_is_bad=True).statements
    assert opposite.conditions == {"weather": "sun"}
    summary = summarize(table, "correct", min_support=51)
    assert (summary.statements, summary.dismissed[0].reason) == ([], "too few rows")


def test_a_tiny_table_can_have_a_finding():
    table = pd.DataFrame({"site": ["a"] * 10 + ["b", "c"] * 20, "correct": np.arange(50) % 25 >= 9})
    table.loc[26:, "correct"] = True
    assert summarize(table, "correct").statements[0].conditions == {"site": "a"}


def test_aliases_and_proxies_fold_into_one_finding(drives):
    random = np.random.default_rng(0)
    drives["visibility"] = drives["weather"].map({"fog": "poor"}).fillna("good")
    bad = drives["night"] & (drives["weather"] == "fog")
    drives["damp"] = random.random(600) < np.where(bad, 0.7, 0.2)
    drives["score"] = random.random(600) > np.where(bad, 0.8, 0.1)
    summary = summarize(drives, "score")
    [finding] = summary.statements
    assert finding.conditions == {"night": "True", "visibility": "poor"}
    assert finding.same_rows == [{"weather": "fog", "night": "True"}]
    assert finding.folded == 2
    [damp] = [marginal for marginal in summary.marginals if "damp" in marginal.conditions]
    assert (damp.conditions, damp.overlaps, summary.dismissed) == ({"damp": "True"}, 1, [])


def test_a_second_weak_spot_and_a_much_worse_part_stay():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice([*"pqrs"], 8000) for name in ("first", "second")})
    table["size"] = random.uniform(0, 10, 8000)
    risk = 0.05 + (table["first"] == "p") * (0.4 + 0.3 * (table["second"] == "q"))
    risk += 0.2 * (table["size"] > 9)
    summary = summarize(table.assign(error=random.random(8000) < risk), "error")
    assert [found.conditions for found in summary.statements] == [
        {"first": "p"},
        {"size": "9 or more"},
        {"first": "p", "second": "q"},
    ]
    assert (
        "more findings"
        in summarize(table.assign(error=random.random(8000) < risk), "error", top=1).notes[-1]
    )


def test_a_limit_between_two_bins_leaves_no_sliver_as_a_finding():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.random(200_000)})
    table["correct"] = random.random(200_000) > np.where(table["x"] > 0.81372, 0.8, 0.02)
    assert len(summarize(table, "correct").statements) == 1


def test_ids_are_named_and_rows_without_a_score_counted(drives):
    drives["file"] = [f"{n // 2}.png" for n in range(600)]
    drives.loc[:4, "score"] = np.nan
    summary = summarize(drives.assign(site="Oslo", nothing=np.nan), "score")
    assert (summary.rows, summary.missing) == (595, {"score": 5})
    assert summary.skipped == {
        "frame_id": "id-like",
        "file": "id-like",
        "site": "constant",
        "nothing": "empty",
    }


def test_the_order_of_the_rows_does_not_matter(drives):
    shuffled = summarize(drives.sample(frac=1, random_state=0), "score")
    assert str(shuffled) == str(summarize(drives, "score"))


def test_no_forecast_of_the_games_is_a_finding(real_data):
    file = real_data / "tables" / "fivethirtyeight_nba_games.csv"
    summary = summarize(file, truth="prob1_outcome", prediction="prob1")
    assert set(summary.skipped) == {"prob2"}
    assert not any("prob" in column for found in summary.statements for column in found.conditions)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"score": 1}, {}, "is 1 in every row"),
        ({"score": np.nan}, {}, "score is empty"),
        ({"score": "good"}, {}, "row 0: score is 'good'"),
        ({}, {"group": "wether"}, "Did you mean 'weather'"),
        ({}, {"group": "night"}, "at least 3 groups"),
        ({}, {"depth": None}, "depth is None"),
        ({}, {"by": "wether"}, "Did you mean 'weather'"),
        ({}, {"images": "nowhere"}, "no folder nowhere"),
        ({}, {"depth": 0}, "depth is 0"),
        ({}, {"level": 5}, "level is 5"),
        ({}, {"truth": "night"}, "either the score's column"),
        ({}, {"compare": "Score"}, "compared with itself"),
    ],
)
def test_what_cannot_be_summarised_is_refused(drives, change, options, message):
    with pytest.raises(InputError, match=message):
        summarize(drives.assign(**change), "score", **options)
