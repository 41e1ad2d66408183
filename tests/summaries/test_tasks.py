"""The table that people have: its task, what only repeats its prediction, and two models."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from xaibook import InputError
from xaibook.summaries import Settings, summarize

RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame(
    {"light": RANDOM.choice(["day", "dusk", "night"], 1500), "x": RANDOM.random(1500)}
)
NIGHT = (BASE["light"] == "night").to_numpy()
WRONG = RANDOM.random(1500) < np.where(NIGHT, 0.5, 0.1)
ERROR = RANDOM.normal(size=1500) * np.where(NIGHT, 3, 1)
PETS, CLASS, SURE = (
    np.array(["cat", "dog", "fish"]),
    RANDOM.integers(3, size=1500),
    RANDOM.random(1500),
)
GUESS = (CLASS + WRONG * RANDOM.integers(1, 3, 1500)) % 3
SICK = CLASS == 1
CHANCE = expit(np.where(SICK != WRONG, 1, -1) * (0.1 + 3 * SURE))
PRICE = RANDOM.normal(50, 10, 1500)


def only_night(summary, left_out=()):
    assert [found.conditions for found in summary.statements] == [{"light": "night"}]
    assert set(summary.skipped) == set(left_out)


@pytest.mark.parametrize(
    ("name", "values", "reading"),
    [
        ("val_loss", ERROR**2, "By its name, high is bad"),
        ("absErrors", np.abs(ERROR), "By its name, high is bad"),
        ("brier_score", WRONG * 0.8, "brier score is 0.8"),
        ("is_wrong", WRONG, "is wrong is 1"),
        ("false_negative", WRONG, "false negative is 1"),
        ("neg_log_loss", -(ERROR**2), "By its name, low is bad"),
        ("no_error", ~WRONG, "no error is 0"),
        ("fail_status", np.where(WRONG, "FAIL", "pass"), "fail status is fail"),
        ("residual", ERROR, "It counts by its size"),
        ("error", ERROR, "It counts by its size"),
        ("reward", 2 - np.abs(ERROR), "By its name, low is bad"),
        ("score_v2", 20 - np.abs(ERROR), "By its name, low is bad"),
    ],
)
def test_the_name_says_which_end_is_bad_and_so_does_the_opening(name, values, reading):
    summary = summarize(BASE.assign(**{name: values}), name)
    only_night(summary)
    assert reading in " ".join(summary.opening)


@pytest.mark.parametrize(
    ("name", "values", "answer"),
    [
        ("delta", ERROR, "--by-size"),
        ("pass_fail", WRONG, "--high-is-bad"),
        ("risk_score", ERROR**2, "--high-is-bad"),
        ("quality", 20 - np.abs(ERROR), "--low-is-bad"),
    ],
)
def test_where_the_name_does_not_say_the_user_is_asked(xaibook, tmp_path, name, values, answer):
    BASE.assign(**{name: values}).to_csv(tmp_path / "t.csv", index=False)
    command = "summarize", tmp_path / "t.csv", "--score", name
    asked = xaibook(*command)
    assert (asked.returncode, answer in asked.stderr) == (2, True)
    assert " 1. Where light is night" in xaibook(*command, answer).stdout


def test_no_name_overrules_an_option():
    only_night(summarize(BASE.assign(loss=-(ERROR**2)), "loss", high_is_bad=False))
    [finding] = summarize(
        BASE.assign(error=ERROR / 3 + 3 * ~NIGHT), "error", high_is_bad=False
    ).statements[:1]
    assert finding.conditions == {"light": "night"}


def read(truth, prediction, **options):
    return summarize(BASE.assign(a=truth, b=prediction), truth="a", prediction="b", **options)


TAGS = [[pet, "tree"] for pet in PETS[CLASS].tolist()]
GUESSED_TAGS = [["tree", pet] for pet in PETS[GUESS].tolist()]
COUNT = RANDOM.poisson(np.exp(RANDOM.normal(1.5, 0.8, 1500)))


@pytest.mark.parametrize(
    ("truth", "prediction", "task"),
    [
        (PETS[CLASS], np.char.upper(PETS[GUESS]), "classes"),
        (CLASS, GUESS.astype(float), "classes"),
        (np.array(["1", "2", "none"])[CLASS], np.array(["1", "2", "none"])[GUESS], "classes"),
        (np.where(SICK, "yes", "no"), (SICK != WRONG).astype(int), "two classes"),
        (SICK, CHANCE, "two classes"),
        (np.where(SICK, "ill", "well"), CHANCE, "two classes"),
        (np.where(SICK, "ill", "well"), 1 - CHANCE, "two classes"),
        (SICK + 1, 1 - CHANCE, "two classes"),
        (TAGS, GUESSED_TAGS, "sets"),
        (list(map(np.array, TAGS)), list(map(np.array, GUESSED_TAGS)), "sets"),
        (np.eye(3, dtype=int)[CLASS].tolist(), np.eye(3, dtype=int)[GUESS].tolist(), "sets"),
        (PRICE, PRICE + ERROR, "amounts"),
        ((10 * PRICE).round(), (10 * (PRICE + ERROR)).round(), "amounts"),
    ],
)
def test_a_truth_and_a_prediction(truth, prediction, task):
    summary = read(truth, prediction)
    only_night(summary)
    assert summary.task == task
    assert summary.rate == pytest.approx(0.25 if task == "amounts" else WRONG.mean(), abs=0.02)


@pytest.mark.parametrize(
    ("truth", "prediction", "message", "answer"),
    [
        (SICK, 100 * CHANCE, "Pass --threshold", {"threshold": 50}),
        (SICK, CHANCE / 3, "Pass --threshold", {"threshold": 0.5 / 3}),
        (SICK * 1, 1 - CHANCE, "worse than chance. Pass --positive 0", {"positive": 0}),
        (SICK * 1, np.where(SICK != WRONG, 1, -1), "Pass --threshold", {"threshold": 0}),
        (
            list(map(";".join, TAGS)),
            list(map(";".join, GUESSED_TAGS)),
            "--task sets",
            {"task": "sets"},
        ),
        (COUNT, COUNT + ERROR.round(), "--task amounts", {"task": "amounts"}),
    ],
)
def test_where_two_readings_remain_the_user_is_asked(truth, prediction, message, answer):
    with pytest.raises(InputError, match=message):
        read(truth, prediction)
    only_night(read(truth, prediction, **answer))


@pytest.mark.parametrize(
    ("truth", "prediction", "options", "message"),
    [
        (PETS[CLASS], GUESS, {}, "never equals"),
        (CLASS, (GUESS + 1) % 3, {}, "less often than chance"),
        (PETS[CLASS], CHANCE, {}, "What does it predict"),
        (PRICE, np.log(PRICE), {}, "classes or amounts"),
        (np.where(SICK, "ill", "well"), SURE, {}, "Its values do not show"),
        (SICK, np.nan, {}, "b is empty"),
        (SICK, ["about 0.6", *map(str, CHANCE[1:])], {}, "row 0: b is 'about 0.6'"),
        (
            PETS[CLASS],
            np.array(["cat", "hound", "fish"])[GUESS],
            {},
            "'hound', mostly where a has 'dog'",
        ),
        (PETS[CLASS], PETS[GUESS], {"threshold": 1}, "cannot cut"),
        (PETS[CLASS], PETS[GUESS], {"positive": "cat"}, "needs two classes"),
        (SICK, CHANCE, {"positive": "ill"}, "no true class 'ill'"),
        (SICK, CHANCE, {"task": "regression"}, "no task 'regression'"),
    ],
)
def test_a_prediction_that_cannot_be_held_against_the_truth(truth, prediction, options, message):
    with pytest.raises(InputError, match=message):
        read(truth, prediction, **options)


def test_the_positive_class_names_the_questions():
    wrong = RANDOM.random(1500) < np.where(NIGHT & SICK, 0.6, 0.05)
    truth, prediction = (np.where(ill, "ill", "well") for ill in (SICK, wrong != SICK))
    for positive, question in {None: "misses", "well": "false alarms"}.items():
        [finding] = read(truth, prediction, positive=positive).statements
        assert (finding.question, finding.rows.tolist()) == (
            question,
            np.flatnonzero(NIGHT & SICK).tolist(),
        )


def test_a_threshold_is_the_one_cut():
    summary = read(PRICE, PRICE + ERROR, threshold=2)
    assert [asked.question for asked in summary.questions] == ["errors", "too low", "too high"]
    assert summary.statements[0].rate == pytest.approx(np.mean(np.abs(ERROR[NIGHT]) > 2), abs=1e-6)


def test_the_questions_share_one_level():
    table = BASE.assign(loss=np.abs(ERROR)).drop(columns="x")
    tails = summarize(table, "loss")
    is_large = table["loss"] >= float(tails.failure.split()[3])
    [alone] = summarize(table.assign(loss=is_large), "loss").statements
    assert tails.statements[0].p_value == pytest.approx(3 * alone.p_value, rel=0.01, abs=0)


def test_settings_and_options_are_the_same_choices():
    table = BASE.assign(a=SICK, b=100 * CHANCE)
    settings = Settings(truth="a", prediction="b", threshold=10)
    assert str(summarize(table, settings=settings, threshold=50)) == str(
        read(SICK, 100 * CHANCE, threshold=50)
    )


def test_an_amount_without_an_answer_is_a_finding_and_the_opening_counts_it():
    summary = read(PRICE, np.where(NIGHT & WRONG, np.nan, PRICE + SURE - 0.5))
    [finding] = summary.statements
    assert (finding.question, finding.conditions) == ("no answer", {"light": "night"})
    assert f"no b in {(NIGHT & WRONG).sum()} of the rows" in summary.opening[-1]
    assert summary.rows + summary.missing["b"] == 1500


def test_the_true_class_describes_a_row():
    wrong = RANDOM.random(1500) < np.where(CLASS == 1, 0.5, 0.1)
    table = BASE.assign(label=PETS[CLASS], predicted=PETS[(CLASS + wrong) % 3])
    by_score = summarize(table.assign(correct=~wrong), "correct")
    assert "try --truth and --prediction" in by_score.skipped["predicted"]
    for summary in (by_score, summarize(table, truth="label", prediction="predicted")):
        assert [found.conditions for found in summary.statements] == [{"label": "dog"}]


CHANCES = {f"q{n}": np.where(n == GUESS, 0.4 + SURE / 2, 0.3 - SURE / 4) for n in range(3)}
SOIL = dict(zip(["sand", "silt", "clay"], RANDOM.dirichlet([1, 1, 1], 1500).T, strict=True))


@pytest.mark.parametrize(
    ("truth", "prediction", "columns", "kept"),
    [
        (PETS[CLASS], PETS[GUESS], {"c": GUESS, **CHANCES, **SOIL}, SOIL),
        (SICK, SICK != WRONG, {"c": CHANCE, "d": np.log(CHANCE / (1 - CHANCE))}, []),
        (SICK, CHANCE, {"c": 1 - CHANCE, "d": np.where(CHANCE > 0.5, "ill", "well")}, []),
        (PRICE, PRICE + ERROR, {"c": PRICE + ERROR, "d": PRICE}, []),
    ],
)
def test_only_what_is_provably_the_prediction_again_is_left_out(truth, prediction, columns, kept):
    summary = summarize(BASE.assign(a=truth, b=prediction, **columns), truth="a", prediction="b")
    only_night(summary, {*columns} - {*kept})


def test_a_leak_is_named_first_and_the_cause_still_shows():
    summary = summarize(BASE.assign(loss=WRONG + SURE / 2, correct=~WRONG), "correct")
    assert ([*summary.statements[0].conditions], summary.statements[0].tells_the_outcome) == (
        ["loss"],
        True,
    )
    assert (summary.marginals[1].conditions, summary.marginals[1].overlaps) == (
        {"light": "night"},
        1,
    )


def test_a_perfect_cause_is_still_a_finding():
    only_night(summarize(BASE.assign(correct=~NIGHT), "correct"))
    table = BASE.assign(correct=~(NIGHT & (BASE["x"] >= 0.5)))
    assert summarize(table, "correct").statements[0].conditions == {
        "light": "night",
        "x": "0.5 or more",
    }


def two_models(worse, better):
    """The new model is ``correct``. Each row has a chance of being broken, or mended."""
    random = np.random.default_rng(1)
    broken, mended = random.random(1500) < worse, random.random(1500) < better
    return BASE.assign(correct=np.where(WRONG, mended, ~broken), b=~WRONG)


DUSK = (BASE["light"] == "dusk").to_numpy()


def changes(summary):
    return [
        [one.conditions for one in findings]
        for findings in (summary.statements, summary.improvements)
    ]


def test_where_the_new_model_is_worse_and_where_better():
    table = two_models(np.where(DUSK, 0.25, 0.02), np.where(NIGHT, 0.7, 0.15))
    summary = summarize(table, "correct", compare="b")
    assert changes(summary) == [[{"light": "dusk"}], [{"light": "night"}]]
    [found] = summary.statements
    assert (found.rate, found.old_rate) == pytest.approx(
        1 - table[DUSK][["correct", "b"]].mean(), abs=1e-6
    )
    assert summary.rate < summary.old_rate
    broken = (DUSK & table["b"] & ~table["correct"]).sum()
    assert f"Of them, {broken} got worse" in " ".join(str(summary).split())


@pytest.mark.parametrize(
    ("worse", "better", "expected"),
    [
        (0, 0, [[], []]),
        (0.2 * DUSK, 0, [[{"light": "dusk"}], []]),
        (0.15, 0, [[{}], []]),
    ],
)
def test_no_change_a_local_one_and_a_general_one(worse, better, expected):
    assert changes(summarize(two_models(worse, better), "correct", compare="b")) == expected


def test_a_few_great_losses_are_not_outvoted_by_slight_gains():
    change = np.where(NIGHT & (SURE < 0.2), 5 + SURE, ERROR / 100 - 0.01)
    summary = summarize(BASE.assign(old=PRICE, loss=PRICE + change), "loss", compare="old")
    [worse] = summary.statements
    assert (worse.question, worse.conditions) == ("much worse", {"light": "night"})
    assert worse.change == pytest.approx(change[NIGHT].mean())
    assert not any(
        "night" in better.conditions.get("light", "night") for better in summary.improvements
    )


def test_a_new_model_that_gives_no_score_is_worse():
    table = BASE.assign(old=SURE, iou=np.where(DUSK & WRONG, np.nan, SURE))
    [worse] = summarize(table, "iou", compare="old").statements
    assert (worse.question, worse.conditions) == ("no answer", {"light": "dusk"})


@pytest.mark.full
def test_models_that_differ_only_by_luck_seldom_give_a_finding():
    found = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        clip = np.arange(1500) // 30
        table = BASE.assign(clip=clip, height=random.random(50)[clip])
        for model in ("correct", "b"):  # Each has clips that suit it. Both are poor at night.
            luck = random.normal(size=50)[clip] * (seed % 2)
            table[model] = random.random(1500) > expit(-2 + 2 * NIGHT + luck)
        summary = summarize(table, "correct", compare="b")
        found.append(any({*one} != {"clip"} for findings in changes(summary) for one in findings))
    assert np.mean(found) <= 0.06


def test_a_comparison_as_a_check_in_ci(xaibook, tmp_path):
    table = two_models(0.2 * DUSK, 0)
    table = BASE.assign(
        y=CLASS, v2=np.where(table["correct"], CLASS, 3), v1=np.where(table["b"], CLASS, 3)
    )
    table.assign(ours=table["v1"], theirs=table["v2"]).to_csv(tmp_path / "t.csv", index=False)

    def run(prediction, compare):
        flags = ["--truth", "y", "--prediction", prediction, "--compare", compare]
        done = xaibook(
            "summarize",
            tmp_path / "t.csv",
            *flags,
            "--fail-on-finding",
            "--json",
            "--html",
            tmp_path / "t.html",
        )
        report = json.loads(done.stdout)
        return (
            done.returncode,
            report["score"],
            len(report["statements"]),
            len(report["improvements"]),
        )

    assert run("v2", "v1") == (1, "v2", 1, 0)
    assert run("v1", "v2") == (0, "v1", 0, 1)
    assert run("ours", "theirs") == (0, "ours", 0, 1)
