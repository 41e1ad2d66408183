"""Samples of chapter 2's studies, computed again, and what the whole of each must show."""

import io

import numpy as np
import pandas as pd
import pytest

from helpers import read_study
from xaibook import InputError
from xaibook.core.results import stored_file
from xaibook.studies.success import accuracy, agents, replication


def assert_first_seed_is_stored(study, unit):
    files = study.compute(**{**study.settings, **study.units[unit], "seeds": 1})
    for name, content in files.items():
        then = pd.read_csv(stored_file(study.name, unit, name)).query("seed == 0")
        now = pd.read_csv(io.BytesIO(content))
        pd.testing.assert_frame_equal(now, then, check_dtype=False, atol=2e-4)


def test_the_estimates():
    assert_first_seed_is_stored(accuracy.STUDY, "slippery")


def test_the_agents():
    assert_first_seed_is_stored(agents.STUDY, "all-rewards")


def test_the_authors_preset_is_near_their_matrices(real_data):
    assert_first_seed_is_stored(replication.STUDY, "authors")
    errors = read_study("escape-authors", "errors.csv", "authors")
    assert errors.groupby("task")["error"].mean().max() < 0.08


def test_without_the_authors_matrices_the_study_says_where_they_are():
    with pytest.raises(InputError, match="hugo12xx/memoria"):
        replication.compute("authors", 1)


@pytest.mark.parametrize("room", ["firm", "slippery"])
def test_frozen_counts_are_near_the_truth_and_their_intervals_cover_it(room):
    errors = read_study("escape-estimates", "errors.csv", room)
    own = errors[errors["estimator"] == "frozen " + errors["agent"]]
    assert own.groupby(["agent", "task"])["all"].mean().max() < 0.03
    coverage = read_study("escape-estimates", "coverage.csv", room)
    sums = coverage.query("counts != 'every visit' and intervals > 0").groupby(["counts", "agent"])
    assert (sums["covered"].sum() / sums["intervals"].sum()).between(0.92, 0.98).all()


@pytest.mark.parametrize("room", ["firm", "slippery"])
def test_the_chain_matches_whole_escapes(room):
    for _, own in read_study("escape-estimates", "escapes.csv", room).groupby("agent"):
        rate, runs = own["escaped"].sum() / own["runs"].sum(), own["runs"].sum()
        assert abs(own["chained"].mean() - rate) <= 3 * np.sqrt(rate * (1 - rate) / runs)
