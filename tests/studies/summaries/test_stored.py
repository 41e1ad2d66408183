"""Samples of chapter 5's studies, computed again."""

import io

import pandas as pd
import pytest

from helpers.stored import read_study
from xaibook.core.results import stored_file
from xaibook.studies.summaries import (
    drone_loop,
    drone_planted,
    drone_readers,
    drone_rewrites,
    drone_samples,
    drone_sweep,
    sea_summaries,
    summary_nulls,
    summary_peers,
    summary_trials,
)

pytestmark = pytest.mark.full


def both(study, unit, name, **changes):
    files = study.compute(**{**study.settings, **study.units[unit], **changes})
    return pd.read_csv(io.BytesIO(files[name])), pd.read_csv(stored_file(study.name, unit, name))


def assert_same_frames(now, then):
    then = then.set_index("patch").loc[now["patch"]].reset_index()[now.columns]
    pd.testing.assert_frame_equal(now.loc[:, :"patch"], then.loc[:, :"patch"])
    scores = ["confidence", "false_alarm"]
    pd.testing.assert_frame_equal(now[scores], then[scores], rtol=0, atol=0.02, check_dtype=False)


def test_the_detector_gives_the_stored_scores(hub):
    now, then = both(drone_sweep.STUDY, "dark-woman-131", "frames.csv", every=31)
    assert now["confidence"].min() < 0.1 < 0.9 < now["confidence"].max()
    assert_same_frames(now, then)


@pytest.mark.parametrize("unit", ["ours-outside", "paper-inside"])
def test_the_loop_draws_the_stored_frames(hub, unit):
    assert_same_frames(*both(drone_loop.STUDY, unit, "frames.csv", frames=3))


def test_the_smallest_language_model_writes_the_stored_texts(hub):
    pd.testing.assert_frame_equal(*both(drone_rewrites.STUDY, "flan-t5-small", "texts.csv"))


def test_the_two_readers_lists():
    pd.testing.assert_frame_equal(*both(drone_readers.STUDY, "grid", "lists.csv"), rtol=1e-4)


def test_the_first_samples_of_the_grid():
    now, then = both(drone_samples.STUDY, "frames-00300", "lists.csv", samples=2)
    pd.testing.assert_frame_equal(now, then[:6])


def test_the_first_planted_weak_spots():
    now, then = both(drone_planted.STUDY, "frames-01000", "tables.csv", tables=2)
    pd.testing.assert_frame_equal(now, then[:30], rtol=1e-4)


def test_the_sea_study(real_data):
    study = sea_summaries.STUDY
    for name, content in study.compute(shuffles=1, seed=0).items():
        now = pd.read_csv(io.BytesIO(content))
        then = pd.read_csv(stored_file(study.name, "seed-0", name))
        pd.testing.assert_frame_equal(now, then[:2] if name == "chance.csv" else then, rtol=1e-4)


def test_one_kind_of_trial():
    now, then = both(summary_trials.STUDY, "rare-failures-independent", "counts.csv", effects=[1.0])
    pd.testing.assert_frame_equal(now, then[then["effect"] < 2], check_dtype=False)


@pytest.mark.parametrize("unit", ["ours-clear-0", "ours-none-0", "tree-clear-0", "tree-none-0"])
def test_the_first_tables_of_the_comparison(unit):
    now, then = both(summary_peers.STUDY, unit, "tables.csv", tables=24)
    pd.testing.assert_frame_equal(now, then[:24])


@pytest.mark.parametrize("unit", summary_nulls.STUDY.units)
def test_the_first_tables_with_no_effect_and_one_that_gave_a_finding(unit):
    now, then = both(summary_nulls.STUDY, unit, "tables.csv", tables=6)
    pd.testing.assert_frame_equal(now, then[:6])
    fooled = then.query("finding == 1").iloc[0]
    seed = summary_nulls.STUDY.settings["seed"]
    assert summary_nulls.trial(fooled["task"], fooled["table"], seed) == fooled.to_dict()


def test_at_most_6_per_cent_of_each_tasks_tables_with_no_effect_give_a_finding():
    tables = read_study("summary-nulls", "tables.csv").groupby("task")
    assert tables.size().to_dict() == dict.fromkeys(summary_nulls.TASKS, 400)
    assert tables["dependence"].agg(lambda kinds: (kinds == "independent").sum()).max() == 200
    assert tables["finding"].mean().max() <= 0.06


def test_the_stored_comparison_meets_its_targets():
    tables = read_study("summary-peers", "tables.csv").groupby(["kind", "method"])["yes"]
    assert min(tables.size()[kind, "ours"] for kind in ("clear", "none")) >= 400
    recovered = tables.mean()["clear"]
    assert recovered["ours"] >= 0.95
    assert recovered["ours"] > recovered.drop("ours").max()
    assert tables.mean()["none", "ours"] <= 0.06
