"""The studies of planted reasons and of agents that see: samples of each, computed again."""

import io

import pandas as pd
import pytest

from helpers import read_study
from xaibook.core.environments import open_environment
from xaibook.core.results import stored_file
from xaibook.core.rollouts import play
from xaibook.studies.trees import planted, visual_agents, visual_rules, zoo


def assert_as_stored(study, unit):
    files = study.compute(**study.settings, **study.units[unit])
    stored = stored_file(study.name, unit, "scores.csv")
    now, then = (pd.read_csv(file) for file in (io.BytesIO(files["scores.csv"]), stored))
    pd.testing.assert_frame_equal(
        now.drop(columns="seconds"), then.drop(columns="seconds"), atol=0.02
    )


@pytest.mark.parametrize("task", planted.PLANTS)
def test_a_planted_agent_never_reads_its_decoy(task):
    environment = planted.Planted(planted.PLANTS[task], "near copy", seed=0)
    episode = play(environment, lambda seen, info: environment.act(seen), 0, 200)
    for seen in episode.observations:
        seen[environment.place] = float("nan")
    assert list(map(environment.act, episode.observations)) == episode.actions
    assert len(set(episode.actions)) > 1


def test_no_rules_that_use_a_decoy_are_called_faithful():
    scores = read_study("planted-reasons", "scores.csv")
    assert set(scores["unit"]) == set(planted.STUDY.units)
    misled = scores[scores["uses decoy"] & (scores["method"] != "viper")]
    assert len(misled)
    assert "faithful" not in set(misled["verdict"])


@pytest.mark.full
def test_a_planted_unit_is_as_stored():
    assert_as_stored(planted.STUDY, "mountaincar-near-copy-0")


@pytest.mark.full
def test_a_visual_unit_is_as_stored():
    assert_as_stored(visual_rules.STUDY, "frozen-lake")


@pytest.mark.full
@pytest.mark.parametrize("task", ["minigrid", "arena"])
def test_the_stored_visual_rules_drive(task):
    rules = zoo.program(stored_file("visual-rules", task, "rules.txt").read_text("utf-8"))
    environment = open_environment(visual_rules.environment_of(task))
    earned = [play(environment, rules, seed, 200).total for seed in range(5)]
    stored = read_study("visual-rules", "scores.csv", task)["rules return"].item()
    assert sum(earned) / 5 == pytest.approx(stored, abs=0.05)


@pytest.mark.full
def test_training_gives_a_file_like_the_stored_one():
    """Its weights differ between processors, so only their names and shapes are compared."""
    from stable_baselines3 import PPO

    files = visual_agents.compute("frozen-lake", steps=1, seed=0)
    stored = stored_file("visual-agents", "frozen-lake", visual_agents.AGENT)
    now, then = (PPO.load(file, device="cpu") for file in (io.BytesIO(files["agent.zip"]), stored))
    assert str(now.policy) == str(then.policy)
    assert (now.learning_rate, now.n_steps) == (then.learning_rate, then.n_steps)
