"""Groups are seen from the data, whatever their column is called."""

import numpy as np
import pandas as pd
import pytest

from xaibook.summaries import summarize


def visits(seed=0, fixed=1.0, effect=0.0):
    """80 people of unequal difficulty, with unequal numbers of rows. ``effect`` is the old's."""
    random = np.random.default_rng(seed)
    sizes = random.lognormal(0, 0.7, 80)
    who = random.choice(80, 3000, p=sizes / sizes.sum())
    age = random.uniform(20, 90, 80)[who] + (1 - fixed) * random.normal(0, 10, 3000)
    table = pd.DataFrame({"age": age.round(), "who": who, "hour": random.integers(24, size=3000)})
    risk = random.beta(1.5, 5, 80)[who] + effect * (table["age"] >= 70)
    return table.assign(correct=random.random(3000) > risk)


@pytest.mark.parametrize("fixed", [1, 0])
@pytest.mark.parametrize(
    "ids", [lambda n: n, lambda n: n * 7919 % 10_007, "P{}".format, "{}.wav".format]
)
def test_people_are_found_and_their_luck_makes_no_finding(fixed, ids):
    table = visits(fixed=fixed)
    summary = summarize(table.assign(who=table["who"].map(ids)), "correct")
    assert (summary.group, summary.groups) == ("who", table["who"].nunique())
    assert not any({*found.conditions} - {"who"} for found in summary.statements)
    assert "groups by who, as the data show" in " ".join(str(summary).split())


def test_the_user_may_name_the_groups_or_deny_them(xaibook, tmp_path):
    visits().to_csv(tmp_path / "t.csv", index=False)
    command = ["summarize", tmp_path / "t.csv", "--score", "correct", "--ignore", "who"]
    assert "Where age is" in xaibook(*command, "--no-group").stdout.partition("Looks bad")[0]
    assert "24 groups by hour." in " ".join(xaibook(*command, "--group", "hour").stdout.split())


def test_a_real_effect_between_people_is_found_with_a_wider_interval():
    table = visits(effect=0.5)
    [grouped] = summarize(table, "correct").statements
    alone = summarize(table.assign(age=table["age"] >= 70), "correct", group=False, ignore=["who"])
    assert grouped.conditions["age"] in [f"{age} or more" for age in range(67, 74)]
    assert np.ptp(grouped.interval) > 1.5 * np.ptp(alone.statements[0].interval)


def test_one_outlier_among_the_groups_is_named_and_not_what_it_happens_to_have():
    random = np.random.default_rng(0)
    shop = random.integers(100, size=4000)
    table = pd.DataFrame({"floor": random.uniform(50, 900, 100)[shop], "shop": shop})
    table["correct"] = random.random(4000) > np.where(shop == 37, 0.9, 0.08)
    assert [found.conditions for found in summarize(table, "correct").statements] == [
        {"shop": "37"}
    ]


def test_a_measurement_that_others_follow_is_no_group():
    random = np.random.default_rng(0)
    age = random.integers(18, 90, 5000)
    table = pd.DataFrame(
        {
            "age": age,
            "born": 2024 - age,
            "decade": age // 10,
            "pay": age * random.lognormal(0, 0.2, 5000),
        }
    )
    summary = summarize(table.assign(correct=random.random(5000) > (age / 100) ** 3), "correct")
    assert summary.group is None


def test_speakers_and_sentences_both_count():
    random = np.random.default_rng(0)
    speaker, sentence = np.divmod(np.arange(3000), 50)
    table = pd.DataFrame({"speaker": speaker, "pitch": random.random(60)[speaker]})
    table = table.assign(sentence=sentence, length=random.random(50)[sentence])
    risk = random.beta(1, 5, 60)[speaker] + random.beta(1, 5, 50)[sentence]
    summary = summarize(table.assign(correct=random.random(3000) > risk), "correct")
    text = " ".join(str(summary).split())
    assert "60 groups by speaker" in text
    assert "50 groups by sentence" in text
    assert not any({"pitch", "length"} & {*found.conditions} for found in summary.statements)


@pytest.mark.parametrize("ids", [lambda n: n, "P{:03}".format])
def test_people_who_are_numbered_ward_by_ward(ids):
    random, who = np.random.default_rng(0), np.arange(1500) // 30
    table = pd.DataFrame({"who": list(map(ids, who)), "ward": np.array([*"abc"])[who // 17]})
    summary = summarize(
        table.assign(correct=random.random(1500) > random.beta(2, 12, 50)[who]), "correct"
    )
    assert summary.group == "who"
