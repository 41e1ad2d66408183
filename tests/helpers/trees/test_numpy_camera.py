"""The camera on whole arrays, against the library's."""

import numpy as np
import pytest

from helpers.trees.numpy_camera import SIZE, look
from xaibook.subjects.arena import Arena
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.scene import COLLECTIBLE, PLATFORM


@pytest.fixture(scope="module")
def states():
    """Agents round the platform, some in the air and some off the floor."""
    arena = Arena(600, seed=0)
    states = arena.states
    for axis in "xz":
        states[axis] = states[f"platform_{axis}"] + arena.random.normal(0, 3, len(states))
    states["y"][::2] = arena.random.uniform(0, 2.5, len(states) // 2)
    states["yaw"][:40] = np.radians(90 * np.arange(40))
    return states


def pictures(states, painted_out):
    return map(np.array, zip(*(look(state, painted_out) for state in states), strict=True))


def test_it_draws_what_the_library_does(states):
    frames, masks = pictures(states, "nothing")
    expected_frames, expected_masks = render(states, SIZE, SIZE)
    assert len(np.unique(expected_masks)) == 4
    np.testing.assert_array_equal(frames, expected_frames)
    np.testing.assert_array_equal(masks, expected_masks)


@pytest.mark.parametrize(("thing", "kind"), [("coin", COLLECTIBLE), ("platform", PLATFORM)])
def test_painting_out_changes_that_thing_alone(states, thing, kind):
    frames, masks = render(states, SIZE, SIZE)
    painted_frames, painted_masks = pictures(states, thing)
    np.testing.assert_array_equal((painted_frames != frames).any(axis=3), masks == kind)
    assert kind not in painted_masks
