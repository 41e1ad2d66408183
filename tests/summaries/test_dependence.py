"""Copies and neighbours invent no findings, and a table that is merely sorted loses none."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from xaibook.summaries import summarize


def people(seed, rows=600):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"age": random.integers(18, 90, rows), "x": random.normal(size=rows)})
    table["site"] = random.choice([*"abcdefg"], rows)
    return table.assign(correct=random.random(rows) > 0.2)


def video(seed, rows=3000):
    random = np.random.default_rng(seed)
    light, speed, luck = lfilter([0.2], [1, -0.98], random.normal(size=(3, rows)))
    return pd.DataFrame(
        {"frame": range(rows), "light": light, "speed": speed, "correct": luck > -0.6}
    )


DEPENDENT = {
    "copies": lambda seed: pd.concat([people(seed)] * 4).sample(frac=1, random_state=seed),
    "copies with ids": lambda seed: pd.concat([people(seed)] * 4).assign(id=range(2400)),
    "a resample": lambda seed: people(seed, 200).sample(4000, replace=True, random_state=seed),
    "one row, many times": lambda seed: pd.concat(
        [people(seed), *[people(seed).query("~correct")[:1]] * 40]
    ),
    "only labels, repeated": lambda seed: pd.concat(
        [people(seed).assign(age=lambda table: table["age"] // 30).drop(columns="x")] * 8
    ),
    "frames": video,
    "shuffled frames": lambda seed: video(seed).sample(frac=1, random_state=seed),
}


@pytest.mark.parametrize("kind", DEPENDENT)
def test_what_fools_a_test_of_independent_rows_gives_no_finding(kind):
    def fooled(**options):
        summaries = (
            summarize(DEPENDENT[kind](seed), "correct", graph_size=0, **options)
            for seed in range(10)
        )
        return sum(bool(summary.statements) for summary in summaries)

    assert fooled(group=False) >= 8
    assert fooled() <= 1


def test_a_real_effect_is_found_among_copies_with_the_originals_interval():
    table = people(0)
    table["correct"] &= (table["site"] != "c") | (table.index % 3 == 0)
    [once], [thrice] = (summarize(pd.concat([table] * n), "correct").statements for n in (1, 3))
    assert once.conditions == thrice.conditions == {"site": "c"}
    assert thrice.interval == pytest.approx(once.interval, abs=0.005)


def test_a_real_effect_is_found_among_drifting_frames():
    table = video(0).assign(blur=np.random.default_rng(1).random(3000) < 0.2)
    table["correct"] &= ~table["blur"] | (table.index % 2 == 0)
    summary = summarize(table, "correct")
    assert [finding.conditions for finding in summary.statements] == [{"blur": "True"}]
    assert "runs of neighbours" in summary.dependence


@pytest.mark.parametrize("order", [["site"], ["age"], ["correct"], ["site", "correct"], ["x"]])
def test_sorting_a_table_changes_no_finding(order):
    table = people(0, 5000)
    risk = 0.05 + 0.3 * (table["site"] == "c") + 0.5 * (table["age"] / 90) ** 3
    table["correct"] = np.random.default_rng(1).random(5000) > risk
    unsorted, ordered = (summarize(rows, "correct") for rows in (table, table.sort_values(order)))
    assert len(unsorted.statements) >= 2
    assert [one.text for one in ordered.statements] == [one.text for one in unsorted.statements]
