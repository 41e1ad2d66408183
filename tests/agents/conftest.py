import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from xaibook.agents import Settings
from xaibook.agents.loading.assembly import open_task


class Dial(gymnasium.Env):
    """One step. The agent sees two numbers, and is paid if it says whether the first is positive.

    The spaces can be swapped for any others, to be sampled from.
    """

    def __init__(self, observation_space=None, action_space=None, pay=None, steps=1):
        self.observation_space = observation_space or spaces.Box(-1, 1, (2,))
        self.action_space = action_space or spaces.Discrete(2)
        self.pay = pay or (lambda seen, action: float(action == (seen[0] > 0)))
        self.steps = steps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.seen, self.left = self.observation_space.sample(), self.steps
        return self.seen, {}

    def step(self, action):
        assert self.action_space.contains(action), action
        reward, self.left = self.pay(self.seen, action), self.left - 1
        if self.left:
            self.seen = self.observation_space.sample()
        return self.seen, reward, not self.left, False, {}


@pytest.fixture
def dial():
    return Dial


@pytest.fixture
def load_agent():
    """An agent as it is put together for an environment."""
    return lambda source, environment, **choices: (
        open_task(source, environment, Settings(**choices)).agent
    )


@pytest.fixture
def act():
    """The function in an explanation's saved rules."""

    def load(explanation):
        module = {}
        exec(explanation.source, module)
        return module["act"]

    return load


@pytest.fixture
def same_actions():
    """Check an agent against Stable-Baselines3's own ``predict``, in one batch and singly."""

    def check(agent, model, states, normalize=lambda state: state):
        theirs = [model.predict(normalize(state), deterministic=True)[0] for state in states]
        ours = [agent.actions.action(row) for row in agent.rows(states)]
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        np.testing.assert_allclose(agent(states[0]), theirs[0], atol=1e-4)
        assert len(np.unique(np.round(theirs, 3), axis=0)) > 1

    return check
