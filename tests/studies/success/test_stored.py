"""Samples of chapter 2's studies, computed again, and their findings on fresh seeds."""

import io

import numpy as np
import pandas as pd
import pytest

from helpers import read_study
from xaibook import InputError
from xaibook.core.results import stored_file
from xaibook.studies.success import accuracy, agents, merging, replication
from xaibook.studies.success.estimators import Estimators
from xaibook.subjects.escape_room import Room, train

pytestmark = pytest.mark.full


def assert_first_seed_is_stored(study, unit):
    files = study.compute(**{**study.settings, **study.units[unit], "seeds": 1})
    for name, content in files.items():
        then = pd.read_csv(stored_file(study.name, unit, name)).query("seed == 0")
        now = pd.read_csv(io.BytesIO(content))
        pd.testing.assert_frame_equal(now, then, check_dtype=False, atol=2e-4)


def test_the_estimates():
    assert_first_seed_is_stored(accuracy.STUDY, "slippery")


def test_the_global_mean():
    assert_first_seed_is_stored(merging.STUDY, "firm")


def test_the_agents():
    assert_first_seed_is_stored(agents.STUDY, "all-rewards")


def test_the_authors_preset_is_near_their_matrices(real_data):
    assert_first_seed_is_stored(replication.STUDY, "authors")
    errors = read_study("escape-authors", "errors.csv", "authors")
    assert errors.groupby("task")["error"].mean().max() < 0.08


def test_without_the_authors_matrices_the_study_says_where_they_are():
    with pytest.raises(InputError, match="hugo12xx/memoria"):
        replication.compute("authors", 1)


@pytest.fixture(scope="module", params=[0.0, 0.2], ids=["firm", "slippery"])
def fresh(request):
    """Agents with seeds that the study never used."""
    room = Room(slip=request.param)
    return [Estimators(train(room, seed=seed), 20_000, seed) for seed in range(100, 103)]


def judged(fresh, test, *arguments):
    return pd.DataFrame([row for estimators in fresh for row in test(estimators, *arguments)])


def test_frozen_counts_are_near_the_truth_and_the_papers_are_not(fresh):
    errors = judged(fresh, accuracy.errors)
    matched = errors[errors["estimator"] == "frozen " + errors["agent"]]
    assert matched.groupby(["agent", "task"])["all"].mean().max() < 0.03
    assert errors.query("estimator == 'memory'").groupby("agent")["error"].mean().min() > 0.06


def test_their_intervals_cover_it(fresh):
    coverage = judged(fresh, accuracy.coverage).query("counts == 'first visits'")
    assert 0.92 <= coverage["covered"].sum() / coverage["intervals"].sum() <= 0.98


def test_the_chain_matches_whole_escapes(fresh):
    for _, rows in judged(fresh, accuracy.escapes, 2000).groupby("agent"):
        rate, runs = rows["escaped"].sum() / rows["runs"].sum(), rows["runs"].sum()
        assert abs(rows["chained"].mean() - rate) <= 3 * np.sqrt(rate * (1 - rate) / runs)
