"""The rule for success that is inferred for a task which is not one of Gymnasium's own."""

import numpy as np
import pytest

from xaibook.core.outcomes import infer_rule
from xaibook.core.rollouts import Episode


def episode(wage, steps, last=None):
    """Without a ``last`` reward, it runs out of time."""
    rewards = np.array([wage] * steps + [wage if last is None else last], float)
    return Episode(0, [], [], rewards, None, last is not None, {})


@pytest.mark.parametrize(
    ("episodes", "rule"),
    [
        pytest.param([(1, 500), (1, 20, 1)], "survive", id="a pole"),
        pytest.param([(1, 30, 1), (1, 20, 1)], "survive", id="a pole that always falls"),
        pytest.param([(0, 500), (0, 20, -1)], "survive", id="a pole with only a penalty"),
        pytest.param([(-1, 200), (-1, 90, -1)], "finish", id="a race"),
        pytest.param([(0, 9, 1), (0, 4, 0), (0, 99)], "reward", id="a lake"),
        pytest.param([(0, 9, 0), (0, 4, 0)], "reward", id="a lake that is never crossed"),
        pytest.param([(0, 1, 1), (0, 0, -1)], "reward", id="cards"),
        pytest.param([(0.4, 300, 100), (-1, 90, -100)], "reward", id="a lander"),
        pytest.param([(-0.1, 999), (-1, 90, -100)], None, id="a lander that only hovers"),
        pytest.param([(0.3, 999, 0.3), (0, 60, -100), (-0.1, 1600)], "reward", id="a walker"),
        pytest.param([(-1, 200), (-5, 200)], None, id="a pendulum"),
        pytest.param([(2, 50, 2), (1, 50, 1)], None, id="a fixed horizon"),
    ],
)
def test_the_inferred_rule(episodes, rule):
    assert infer_rule([episode(*steps) for steps in episodes]) == rule
