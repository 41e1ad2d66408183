"""Chapter 1's stored results are what today's code computes."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from xaibook.core.results import stored_file
from xaibook.core.tree import count_leaves
from xaibook.core.tree.cart import cart
from xaibook.core.tree.storage import from_document, to_document
from xaibook.studies.trees import ablation, agents, distillation, fidelity, mlagents_seeds
from xaibook.studies.trees.features import ArenaFeatures
from xaibook.studies.trees.policies import SCORING_SEED, load_agent, stored_policy
from xaibook.subjects.arena.play import play, record_trajectory, visit
from xaibook.subjects.arena.ppo import Trainer
from xaibook.subjects.arena.recipe import Recipe
from xaibook.trees.leave_one_out import leave_one_out

pytestmark = pytest.mark.full
MAIN = "simple-64"


def stored(study, name, unit=MAIN):
    return pd.read_csv(stored_file(f"arena-{study}", unit, name))


@pytest.fixture(scope="module")
def extractor():
    return ArenaFeatures(stored_policy(MAIN))


@pytest.fixture(scope="module")
def recording(extractor):
    return extractor.extract(record_trajectory(extractor.agent, 1000, seed=0).states)


@pytest.mark.parametrize("name", agents.GRID)
def test_each_of_the_twelve_collects_the_coin(name):
    scores = stored("agents", "scores.csv", name).set_index("actions").loc["sampled"]
    assert scores["collected"] >= 0.98 * scores["episodes"] >= 490
    games = play(load_agent(stored_policy(name)), 20, seed=7)
    assert (games["outcome"] == "collected").sum() >= 19


@pytest.mark.parametrize(("study", "name"), [("agents", MAIN), ("mlagents", "mlagents-simple-48")])
def test_a_stored_policy_gives_its_stored_score(study, name):
    games = play(load_agent(stored_policy(name)), 500, SCORING_SEED)
    scores = stored(study, "scores.csv", name.removeprefix("mlagents-")).iloc[0]
    assert (games["outcome"] == "collected").sum() == pytest.approx(scores["collected"], abs=8)
    assert games["decisions"].mean() == pytest.approx(scores["mean_decisions"], rel=0.1)


@pytest.mark.parametrize("unit", mlagents_seeds.STUDY.units)
def test_each_seed_of_the_shipped_ml_agents_settings_wins_95_in_100(unit):
    scores = stored("mlagents-seeds", "scores.csv", unit).set_index("actions").loc["sampled"]
    assert scores["collected"] >= 0.95 * scores["episodes"] >= 475
    games = play(load_agent(stored_policy(f"mlagents-{unit}")), 500, SCORING_SEED)
    assert (games["outcome"] == "collected").sum() == pytest.approx(scores["collected"], abs=8)


def test_a_sample_of_the_ablation():
    settings = ablation.STUDY.settings | ablation.STUDY.units["raw-pixels-0"]
    now = pd.read_csv(io.BytesIO(ablation.compute(**settings | {"steps": 2048})["curve.csv"]))
    then = stored("ablation", "curve.csv", "raw-pixels-0")
    np.testing.assert_array_equal(now.iloc[0], then.iloc[0])


def test_training_still_learns_at_the_stored_pace():
    settings = agents.STUDY.settings
    shared = {name: settings[name] for name in ("steps", "seed", "learning_rate", "discount")}
    assert Recipe(**shared) == Recipe()
    trainer = Trainer(Recipe(resolution=48))
    for _ in range(14):
        trainer.iterate()
    # Another CPU's rounding sends single episodes elsewhere, so compare the pace of learning.
    now, then = np.array(trainer.history), stored("agents", "curve.csv", "simple-48")[:14]
    np.testing.assert_array_equal(now[0], then.iloc[0])
    assert now[:, 2].sum() == pytest.approx(then["collected"].sum(), rel=0.25)


def test_a_sample_of_the_tables(recording):
    then = stored("trees", "leave_one_out.csv").query("recording == 0")
    now = fidelity.paper_protocol(recording)
    assert now["variant"].tolist() == then["variant"].tolist()
    assert (now["accuracy"] - then["accuracy"]).abs().mean() < 0.002


def test_a_sample_of_the_test_on_fresh_episodes(extractor, recording):
    fresh = extractor.extract(visit(extractor.agent, 100, fidelity.FRESH_SEED)[0])
    rows = stored("trees", "held_out.csv").query("recording == 0 and condition == 'paper'")
    assert len(rows) == 2
    for row in rows.to_dict("records"):
        setting = {name: row[name] for name in ("variant", "alpha", "threshold")}
        now = fidelity.held_out(recording, fresh, **setting).mean()
        assert now == pytest.approx(row["accuracy"], abs=0.01)


def test_the_kernel_is_within_a_point_of_scikit_learn_on_a_recording(recording):
    rows, turns = recording.features(1), recording.labels[:, 1]  # The branch with most errors.
    theirs = cross_val_predict(cart(), rows, turns, cv=LeaveOneOut())
    assert abs((leave_one_out(rows, turns) == turns).mean() - (theirs == turns).mean()) <= 0.01


def test_the_main_agents_eight_leaves_drive_on_new_episodes():
    documents = json.loads(stored_file("arena-drivers", MAIN, "trees.json").read_bytes())["8"]
    trees = [from_document(document) for document in documents]
    assert [to_document(tree) for tree in trees] == documents
    assert max(count_leaves(tree) for tree in trees) <= 8
    games = play(distillation.driver(trees), 500, seed=31_415)
    assert (games["outcome"] == "collected").mean() >= 0.95


def test_a_sample_of_the_drivers():
    files = distillation.compute(MAIN, **distillation.STUDY.settings | {"leaves": [4]})
    now = pd.read_csv(io.BytesIO(files["scores.csv"]))
    then = stored("drivers", "scores.csv").query("leaves == 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(now, then, rtol=0.02, atol=0.01)
