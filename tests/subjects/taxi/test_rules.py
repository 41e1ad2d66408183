"""Our Taxi, against Gymnasium's."""

from dataclasses import fields

import numpy as np

from xaibook.core.mdp import MDP
from xaibook.subjects.taxi import rules, task


def test_the_table_is_gymnasiums():
    theirs = MDP.from_gymnasium(task.make())
    for field in fields(MDP):
        ours = getattr(rules.table(), field.name)
        np.testing.assert_array_equal(ours, getattr(theirs, field.name), strict=True)


def test_states_are_numbered_as_gymnasium_numbers_them():
    taxi = task.make().unwrapped
    for number in range(taxi.observation_space.n):
        assert rules.decode(number) == tuple(taxi.decode(number))
        assert rules.encode(rules.decode(number)) == number
