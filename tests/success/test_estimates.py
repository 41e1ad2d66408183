import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from xaibook import InputError
from xaibook.core.formatting import percent
from xaibook.core.rates import chance, compare
from xaibook.core.statistics import wilson_interval
from xaibook.success import estimate
from xaibook.success.hierarchy import global_mean, product
from xaibook.success.memoryless import introspected, learned
from xaibook.success.sentences import Option, answer, sentence


def counts(found):
    return {(p.state, p.action): (p.successes, p.visits) for p in found.pairs.itertuples()}


def figures(wins, tries):
    return np.stack([np.divide(wins, tries), *wilson_interval(wins, tries)], axis=-1)


def test_counts_worked_by_hand(log):
    door = {("door", "go"): (2, 3), ("door", "wait"): (0, 1)}
    assert counts(estimate(log)) == door | {("hall", "go"): (2, 4), ("hall", "wait"): (1, 2)}
    every = estimate(log, every_visit=True)
    assert counts(every) == door | {("hall", "go"): (2, 5), ("hall", "wait"): (2, 3)}
    assert "too narrow" in every.notes[0]
    first = every.pairs.iloc[0]
    assert (first.low, first.high) == pytest.approx(binomtest(2, 3).proportion_ci(method="wilson"))


def test_counts_are_those_of_a_plain_groupby_whatever_the_order_of_rows():
    random = np.random.default_rng(0)
    log = pd.DataFrame(random.integers([3, 200, 9, 4], size=(5000, 4)))
    log.columns = keys = ["task", "episode", "state", "action"]
    log["success"] = random.random((3, 200))[log["task"], log["episode"]] < 0.4
    plain = log.drop_duplicates(keys).groupby(["task", "state", "action"])["success"]
    plain = plain.agg(visits="size", probability="mean").reset_index()
    pd.testing.assert_frame_equal(estimate(log).pairs[plain.columns], plain)


@pytest.mark.parametrize(
    ("wins", "why", "why_not"),
    [
        (8, "The next best that I have tried, “b”, has 10% (5–19%).", "I do not choose “b”"),
        (44, "But I cannot tell it from “b”, at 55% (44–66%).", "I cannot tell “b” from my choice"),
        (76, "But “b” does better, at 95% (87–99%).", "“b” does better than my choice, “a”"),
    ],
)
def test_sentences_take_a_side_only_on_evidence(tallied, wins, why, why_not):
    found = estimate(tallied({("t", 0, "a"): (50, 100), ("t", 0, "b"): (wins, 80)}))
    assert found.why(0) == f"I choose “a”: its chance of success is 50% (40–60%). {why}"
    assert found.why_not("0", "b").startswith(why_not)
    assert found.why_not(0, "a") == found.why(0)


def test_a_choice_is_not_called_best_while_any_rival_may_match_it(tallied):
    log = tallied({("t", 0, "a"): (500, 1000), ("t", 0, "b"): (200, 900), ("t", 0, "c"): (0, 1)})
    assert "cannot tell it from “c”" in estimate(log).why(0)


def test_never_tried_is_never_nought(log):
    found = estimate(log[log["action"] != "wait"])
    assert (
        found.why_not("door", "wait")
        == "I have never tried “wait” here, so I cannot give its chance."
    )
    assert "never acted in “attic”" in found.why("attic")
    assert found.why("door").endswith("I have tried nothing else here.")
    shown = [chance(share, np.nan, np.nan) for share in (np.nan, 0, 0.004, 0.005, 0.996, 1)]
    assert shown == ["never tried", "0%", "0.4%", "0.5%", "99.6%", "100%"]
    means = global_mean(np.array([[0.9, np.nan], [np.nan, np.nan], [0, np.nan]]))
    np.testing.assert_allclose(means, [0.3, np.nan])


def test_equal_actions_are_told_apart_one_time_in_twenty():
    first, second = figures(np.random.default_rng(0).binomial(60, 0.3, (2, 20_000)), 60)
    assert np.mean(compare(first.T, second.T) != 0) == pytest.approx(0.05, abs=0.01)


def test_among_twenty_equal_actions_none_stands_out_in_95_states_of_100():
    wins, sided = np.random.default_rng(0).binomial(20, 0.5, (400, 20)), []
    for state in figures(wins, 20).tolist():
        options = [Option(str(n), *figures, 20, usual=not n) for n, figures in enumerate(state)]
        sided.append(any(answer(other, options)[0] in ("better", "worse") for other in options[1:]))
    assert 0 < np.mean(sided) <= 0.05


@pytest.mark.parametrize(
    ("p", "q"), [(0.451, 0.454), (0.0036, 0.0044), (0.9956, 0.9964), (0.5, 0.5)]
)
@pytest.mark.parametrize(
    ("margin", "words"), [(0.0001, "cannot tell"), (np.nan, "is as good")], ids=["counted", "exact"]
)
def test_chances_that_print_the_same_are_level(p, q, margin, words):
    options = [Option(a, x, x - margin, x + margin, 9, a == "a") for a, x in [("a", p), ("b", q)]]
    assert all(words in sentence(option, options) for option in options)


def test_no_sentence_takes_a_side_between_figures_that_print_the_same():
    random, kinds = np.random.default_rng(0), set()
    for _ in range(500):
        chances = np.clip(random.choice([0, 0.21, 1]) + random.normal(0, 0.006, 4), 0, 1).tolist()
        margin = random.choice([np.nan, 0.0001])
        options = [
            Option(str(n), p, p - margin, p + margin, 9, not n) for n, p in enumerate(chances)
        ]
        for option in options:
            kind, other = answer(option, options)
            alike = percent(option.probability) == percent(other.probability)
            assert not alike or kind in ("level", "close", "tied", "equal")
            assert alike or kind not in ("tied", "equal")
            kinds.add(kind)
    assert len(kinds) == 8


def test_the_report_leads_with_the_states_where_another_action_does_better(tallied):
    wins = np.random.default_rng(0).binomial(40, 0.5, (100, 2))
    counts = {("t", s, a): (wins[s, n], 40) for s in range(100) for n, a in enumerate("ab")}
    assert "In no state does another action" in str(estimate(tallied(counts)))
    found = estimate(tallied(counts | {("t", 500, "a"): (3, 30), ("t", 500, "b"): (19, 20)}))
    assert " ".join(str(found).split()).startswith(
        "In 1 state, another action clearly beats the agent's choice. - In state 500, in task t: "
        "“b” succeeds in 95% of episodes, against 10% for the agent's choice, “a”."
    )
    assert [row["state"] for row in found.document()["improvements"]] == ["500"]
    assert (found.widget().state, found.focus(7).widget().state) == ("500", "7")


def test_the_report_says_what_it_counted(log):
    def text(log, **options):
        return " ".join(str(estimate(log, **options)).split())

    assert "visits are the episodes in which it was taken" in text(log)
    assert "visits are the times that it was taken" in text(log, every_visit=True)
    assert "overall" not in text(log)
    assert "Its overall chance is" in text(log.assign(task="a"), chain=["a"])
    assert "detour" not in text(log)
    forced = log.assign(detour=log["episode"] == log["episode"].iloc[0])
    assert "with a detour: 1. A detour is an action that was forced" in text(forced)


def test_the_page_has_the_state_asked_for_however_rare(tallied, monkeypatch):
    monkeypatch.setattr("xaibook.success.widgets.explorer.MAX_STATES", 1)
    widget = estimate(tallied({("t", 0, "a"): (5, 9), ("t", 1, "a"): (1, 1)})).focus(1).widget()
    assert widget.state == "1"
    assert "1" in dict(widget.data["views"][0]["states"])


def test_the_chain_multiplies_by_the_later_tasks(tallied):
    log = tallied({("z", 0, "a"): (5, 10), ("y", 0, "a"): (8, 10), ("x", 0, "a"): (1, 4)})
    found = estimate(log, chain=["z", "y", "x"])
    assert found.overall["probability"].tolist() == pytest.approx([0.1, 0.2, 0.25])
    assert found.overall["low"].iloc[-1] == pytest.approx(found.pairs["low"].iloc[0])
    assert "overall success is 10% (" in found.why(0, task="z", overall=True)


@pytest.mark.parametrize(("rates", "tries"), [((0.3, 0.6, 0.8), 200), ((0.05, 0.9), 40)])
def test_the_interval_of_a_product_covers_it(rates, tries):
    wins = np.random.default_rng(0).binomial(tries, rates, (20_000, len(rates))).T
    _, low, high = product(figures(wins, tries)).T
    assert 0.93 < np.mean((low <= np.prod(rates)) & (np.prod(rates) <= high)) < 0.98


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: estimate(log, chain=["x", "yy"]), "Did you mean 'y'"),
        (lambda log: estimate(log, chain=["x", "x"]), "twice"),
        (lambda log: estimate(log.drop(columns="task"), chain=["x"]), "needs a log with a task"),
        (lambda log: estimate(log).why(0), "Say which task: x, y"),
        (lambda log: estimate(log).why(0, task="w"), "no task 'w'"),
        (lambda log: estimate(log).why(0, task="x", overall=True), "without a chain"),
        (lambda log: estimate(log).widget(["..", "."]), "all of one length"),
        (lambda log: estimate(log.assign(state=4)).widget(["..", ".."]), "there is a state '4'"),
        (lambda log: estimate(log.to_numpy()), "Give a pandas DataFrame or a file"),
    ],
)
def test_a_bad_question_is_refused(tallied, call, message):
    with pytest.raises(InputError, match=message):
        call(tallied({("x", 0, "a"): (1, 2), ("y", 0, "a"): (1, 2)}))


def test_the_learning_kernel_is_the_plain_update():
    random, plain = np.random.default_rng(0), np.zeros((5, 2))
    moves, won = random.integers([4, 2], size=(50, 6, 2)), random.random(50) < 0.5
    for episode, outcome in zip(moves, won, strict=True):
        pairs = list(map(tuple, episode))
        for now, then in zip(pairs, [*pairs[1:], None], strict=True):
            plain[now] += 0.1 * ((plain[then] if then else outcome) - plain[now])
    plain[4] = np.nan
    states, actions = moves.reshape(-1, 2).T
    ours = learned(states, actions, np.arange(300) // 6, won.repeat(6), (5, 2), 0.1)
    np.testing.assert_allclose(ours, plain)


def test_introspection_loses_a_half_for_each_tenfold_fall_in_value():
    q = np.array([900, 200, 20, 2, -100])
    assert introspected(q, 200).tolist() == [1, 1, 0.5, 0, 0]
    assert introspected(q, 200, noise=0.2)[1:3].tolist() == [0.8, 0.4]
