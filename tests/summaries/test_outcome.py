"""The table that people have: which rows fail, what only restates that, and two models."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from xaibook import InputError
from xaibook.summaries import summarize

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
    assert all(reason.startswith(("restating", "another")) for reason in summary.skipped.values())


@pytest.mark.parametrize(
    ("name", "values", "reading"),
    [
        ("val_loss", ERROR**2, "val loss is high"),
        ("absErrors", np.abs(ERROR), "absErrors is high"),
        ("brier_score", WRONG * 0.8, "brier score is 0.8"),
        ("is_wrong", WRONG, "is wrong is 1"),
        ("neg_log_loss", -(ERROR**2), "neg log loss is low"),
        ("no_error", ~WRONG, "no error is 0"),
        ("fail_status", np.where(WRONG, "FAIL", "pass"), "fail status is fail"),
        ("residual", ERROR, "the size of residual is high"),
        ("error", ERROR, "the size of error is high"),
        ("reward", 2 - np.abs(ERROR), "reward is low"),
        ("quality", 20 - np.abs(ERROR), "quality is low"),
    ],
)
def test_the_name_says_which_end_is_bad_and_so_does_the_first_line(name, values, reading):
    summary = summarize(BASE.assign(**{name: values}), name)
    only_night(summary)
    assert str(summary).startswith(f"Failure means that {reading}")


def test_where_the_name_does_not_say_the_user_is_asked(xaibook, tmp_path):
    BASE.assign(delta=ERROR, pass_fail=WRONG, loss=-(ERROR**2)).to_csv(
        tmp_path / "t.csv", index=False
    )

    def run(score, *flags):
        others = {"delta", "pass_fail", "loss"} - {score}
        return xaibook(
            "summarize", tmp_path / "t.csv", "--score", score, "--ignore", ",".join(others), *flags
        )

    for score in ("delta", "pass_fail"):
        assert (run(score).returncode, "Which values of" in run(score).stderr) == (2, True)
    for answer in (
        ["delta", "--by-size"],
        ["pass_fail", "--high-is-bad"],
        ["loss", "--low-is-bad"],
    ):
        assert " 1. Where light is night" in run(*answer).stdout


@pytest.mark.parametrize(
    ("truth", "prediction", "reading"),
    [
        (PETS[CLASS], np.char.upper(PETS[GUESS]), "b differs from a"),
        (CLASS, GUESS.astype(float), "b differs from a"),
        (np.where(SICK, "yes", "no"), (SICK != WRONG).astype(int), "b differs from a"),
        (SICK, CHANCE, "b is on the wrong side of 0.5"),
        (np.where(SICK, "ill", "well"), CHANCE, "b is on the wrong side of 0.5"),
        (SICK + 1, CHANCE, "b is on the wrong side of 0.5"),
        (PRICE, PRICE + ERROR, "b is off from a by"),
        ((10 * PRICE).round(), (10 * (PRICE + ERROR)).round(), "b is off from a by"),
    ],
)
def test_a_truth_and_a_prediction(truth, prediction, reading):
    summary = summarize(BASE.assign(a=truth, b=prediction), truth="a", prediction="b")
    only_night(summary, ["a"] * ("off" in reading))
    assert summary.failure.startswith(reading)
    assert summary.rate == pytest.approx(0.25 if "off" in reading else WRONG.mean(), abs=0.02)


@pytest.mark.parametrize(
    ("truth", "prediction", "message"),
    [
        (PETS[CLASS], GUESS, "never equals"),
        (PETS[CLASS], CHANCE, "What does it predict"),
        (SICK, 100 * CHANCE, "What does it predict"),
        (SICK, np.nan, "b is empty"),
    ],
)
def test_a_prediction_that_cannot_be_held_against_the_truth(truth, prediction, message):
    with pytest.raises(InputError, match=message):
        summarize(BASE.assign(a=truth, b=prediction), truth="a", prediction="b")


def test_the_true_class_stays():
    wrong = RANDOM.random(1500) < np.where(CLASS == 1, 0.5, 0.1)
    table = BASE.assign(predicted=PETS[(CLASS + wrong) % 3], label=PETS[CLASS])
    by_score = summarize(table.assign(correct=~wrong), "correct")
    for summary in (by_score, summarize(table, truth="label", prediction="predicted")):
        assert [found.conditions for found in summary.statements] == [{"label": "dog"}]


SCORES = {
    f"p_{pet}": np.where(n == GUESS, 0.4 + SURE / 2, 0.3 - SURE / 4) for n, pet in enumerate(PETS)
}


@pytest.mark.parametrize(
    ("score", "columns", "kept"),
    [
        (~WRONG, {"flag": WRONG, "q": WRONG + SURE}, []),
        (~WRONG, {"kind": np.where(WRONG, np.where(SICK, "FN", "FP"), None)}, []),
        (~WRONG, {"loss": 3.5 * WRONG + RANDOM.normal(size=1500)}, []),
        (~WRONG, {"a": PETS[CLASS], "b": PETS[GUESS], "b_id": GUESS, **SCORES}, ["a"]),
        (~WRONG, {"q": CHANCE, "a": np.where(SICK, "ill", "well")}, ["a"]),
        (~WRONG, {"a": SICK, "q": CHANCE**2, "r": 1 - CHANCE}, ["a"]),
        (
            2 - WRONG * (SURE < 0.5) - ERROR**2 / 999,
            {"a": SICK, "yhat": WRONG * (SURE < 0.5) != SICK},
            ["a"],
        ),
        (1 - (CHANCE - SICK) ** 2, {"a": SICK, "q": CHANCE}, ["a"]),
        (20 - np.abs(ERROR), {"a": PRICE, "b": PRICE + ERROR, "e": ERROR}, []),
        (np.abs(ERROR / PRICE) < 0.04, {"a": PRICE, "b": PRICE + ERROR}, []),
        (-np.abs(ERROR) + 50, {"a": PRICE, "b": PRICE + ERROR, "q": np.abs(ERROR / PRICE)}, []),
        (-np.abs(ERROR) + 50, {"a": PRICE, "b": PRICE + ERROR, "q": 1 + ERROR / PRICE}, []),
        (-np.abs(ERROR) + 50, {"a": PRICE, "b": PRICE + ERROR, "q": abs(ERROR) < PRICE / 10}, []),
        (-np.abs(ERROR) + 50, {"ape": np.abs(ERROR / PRICE)}, []),
        (-np.abs(ERROR) + 50, {"ok": np.abs(ERROR) < np.quantile(np.abs(ERROR), 0.92)}, []),
    ],
)
def test_columns_that_restate_the_score_are_left_out_and_named(score, columns, kept):
    only_night(summarize(BASE.assign(**columns, score=score), "score"), {*columns} - {*kept})


def test_a_perfect_cause_is_still_a_finding():
    only_night(summarize(BASE.assign(correct=~NIGHT), "correct"))
    table = BASE.assign(correct=~(NIGHT & (BASE["x"] >= 0.5)))
    assert summarize(table, "correct").statements[0].conditions == {
        "light": "night",
        "x": "0.5 or more",
    }


def two_models(worse, better):
    """The new model is ``a``. Each row has a chance of being broken, or mended."""
    random = np.random.default_rng(1)
    broken, mended = random.random(1500) < worse, random.random(1500) < better
    return BASE.assign(a=np.where(WRONG, mended, ~broken), b=~WRONG)


DUSK = (BASE["light"] == "dusk").to_numpy()


def changes(summary):
    return [
        [one.conditions for one in findings]
        for findings in (summary.statements, summary.improvements)
    ]


def test_where_the_new_model_is_worse_and_where_better():
    table = two_models(np.where(DUSK, 0.25, 0.02), np.where(NIGHT, 0.7, 0.15))
    summary = summarize(table, "a", compare="b")
    assert changes(summary) == [[{"light": "dusk"}], [{"light": "night"}]]
    [found] = summary.statements
    assert (found.rate, found.old_rate) == pytest.approx(
        1 - table[DUSK][["a", "b"]].mean(), abs=1e-6
    )
    assert summary.rate < summary.old_rate
    broken = (DUSK & table["b"] & ~table["a"]).sum()
    assert f"Of them, {broken} fail only now" in " ".join(str(summary).split())


@pytest.mark.parametrize(
    ("worse", "better", "expected"),
    [
        (0, 0, [[], []]),
        (0.2 * DUSK, 0, [[{"light": "dusk"}], []]),
        (0.15, 0, [[{}], []]),
    ],
)
def test_no_change_a_local_one_and_a_general_one(worse, better, expected):
    assert changes(summarize(two_models(worse, better), "a", compare="b")) == expected


@pytest.mark.full
def test_models_that_differ_only_by_luck_seldom_give_a_finding():
    found = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        clip = np.arange(1500) // 30
        table = BASE.assign(clip=clip, height=random.random(50)[clip])
        for model in "ab":  # Each has clips that suit it. Both are poor at night.
            luck = random.normal(size=50)[clip] * (seed % 2)
            table[model] = random.random(1500) > expit(-2 + 2 * NIGHT + luck)
        summary = summarize(table, "a", compare="b")
        found.append(any({*one} != {"clip"} for findings in changes(summary) for one in findings))
    assert np.mean(found) <= 0.06


def test_a_comparison_as_a_check_in_ci(xaibook, tmp_path):
    table = two_models(0.2 * DUSK, 0)
    table = BASE.assign(
        y=CLASS, v2=np.where(table["a"], CLASS, 3), v1=np.where(table["b"], CLASS, 3)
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

    assert run("v2", "v1") == run("v1", "v2") == (1, "v2", 1, 0)
    assert run("ours", "theirs") == (0, "ours", 0, 1)
