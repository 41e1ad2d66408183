"""The study of the RL Zoo's agents: a unit computed again, and every stored program run again."""

import io

import gymnasium
import pandas as pd
import pytest

from helpers import read_study
from xaibook import InputError
from xaibook.core.results import stored_file
from xaibook.core.rollouts import play
from xaibook.studies.trees import baselines, zoo


@pytest.mark.full
def test_the_stored_rules_earn_their_stored_return():
    """Box2D's tasks are left out: their rounding differs between processors, and it grows."""
    scores = read_study("zoo-rules", "scores.csv").query("method == 'explain'")
    classic = scores[~scores["agent"].str.contains("Lander|Walker")]
    assert len(classic) == 8
    for _, row in classic.iterrows():
        rules = zoo.program(stored_file("zoo-rules", row["unit"], "rules.txt").read_text("utf-8"))
        episode = play(
            gymnasium.make(zoo.environment_of(row["agent"])), rules, baselines.FRESH[0], 999
        )
        assert episode.total == pytest.approx(row["first return"], rel=1e-3)


def test_a_unit_is_as_stored(real_data):
    unit = "sac-MountainCarContinuous-v0-seed-0"
    files = zoo.compute(**zoo.STUDY.settings, **zoo.STUDY.units[unit])
    stored = stored_file("zoo-rules", unit, "scores.csv")
    now, then = (pd.read_csv(file).head(1) for file in (io.BytesIO(files["scores.csv"]), stored))
    pd.testing.assert_frame_equal(
        now.drop(columns="seconds"), then.drop(columns="seconds"), atol=0.01
    )


def test_without_the_agents_the_study_says_where_they_are():
    with pytest.raises(InputError, match="rl-trained-agents"):
        zoo.agent_file(zoo.AGENTS[0])
