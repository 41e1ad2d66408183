"""By any route, an agent acts as SB3's ``predict`` and earns what ``evaluate_policy`` says."""

import copy

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box, Dict, Discrete
from stable_baselines3.common import vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from torch import nn

from xaibook import InputError
from xaibook.agents import Settings, explain
from xaibook.agents.loading.assembly import open_task

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore")]

NUMBERS, PUSH = Box(100, 200, (3,)), Box(-2, 6, (1,))
TINY, LARGE = Box(0, 255, (5, 4, 3), np.uint8), Box(0, 255, (36, 40, 3), np.uint8)
GREY = Box(0, 255, (36, 36, 1), np.uint8)
SMALL_CNN = {"features_extractor_kwargs": {"features_dim": 8}}


class Exported(nn.Module):
    """As in Stable-Baselines3's own documentation."""

    def __init__(self, model):
        super().__init__()
        self.inner = model.policy.actor if isinstance(model, sb3.SAC) else model.policy

    def forward(self, observation):
        return self.inner(observation, deterministic=True)


class Trained:
    """A model behind some vector wrappers, with shaken weights, saved in the Zoo's layout."""

    def __init__(
        self, dial, folder, algorithm, seen, actions, wrappers="", policy="Mlp", **options
    ):
        self.folder, self.wrappers = folder, wrappers
        self.make = lambda: dial(
            copy.deepcopy(seen), actions, lambda _, action: float(np.sum(action)), steps=20
        )
        self.vector = self.wrapped(self.make)
        brief = {"n_steps": 8} if algorithm is sb3.A2C else {"buffer_size": 99}
        options.setdefault("policy_kwargs", {})["net_arch"] = [8]
        self.model = algorithm(f"{policy}Policy", self.vector, seed=0, **brief | options).learn(40)
        for name, weights in self.model.policy.named_parameters():
            weights.data = (
                torch.randn_like(weights) * weights[0].numel() ** -0.5 * ("weight" in name)
            )
            weights.data -= weights.data.mean() * (weights.ndim > 1)
        self.zip = folder / "Task.zip"
        self.model.save(self.zip)
        (folder / "Task").mkdir()
        self.statistics = folder / "Task" / "vecnormalize.pkl"
        self.normalizer = self.model.get_vec_normalize_env()
        if self.normalizer:
            self.normalizer.save(self.statistics)

    def wrapped(self, make):
        vector = vec_env.DummyVecEnv([make])
        for name in self.wrappers.split():
            vector = getattr(vec_env, f"Vec{name}")(vector, *([2] if name == "FrameStack" else []))
        return vector

    def onnx(self):
        example = torch.as_tensor(np.array([self.model.observation_space.sample()]))
        path = self.folder / "Task.onnx"
        example = example.float() if example.dtype == torch.uint8 else example
        torch.onnx.export(Exported(self.model), example, path, opset_version=17, dynamo=False)
        return path

    def evaluate(self, seed):
        """The return and the actions of one episode, by Stable-Baselines3 alone."""
        if self.normalizer:
            self.normalizer.training = self.normalizer.norm_reward = False
        actions = []
        vector = self.model.get_env()
        vector.seed(seed)
        [earned], _ = evaluate_policy(
            self.model,
            vector,
            n_eval_episodes=1,
            return_episode_rewards=True,
            callback=lambda scope, _: actions.append(scope["actions"][0]),
        )
        return earned, actions


def zoo_stack(trained):
    (trained.folder / "Task" / "config.yml").write_text(
        "!!python/object/apply:collections.OrderedDict\n- - - frame_stack\n    - 2\n"
    )
    return trained.zip, trained.make(), {}


def moved_file(trained):
    file = trained.statistics.rename(trained.folder / "Task" / "elsewhere")
    return trained.zip, trained.vector, {"normalization": file}


ROUTES = {
    "zip": lambda trained: (trained.zip, trained.make(), {}),
    "zip in its vector": lambda trained: (trained.zip, lambda: trained.vector, {}),
    "zip in a new vector": lambda trained: (trained.zip, trained.wrapped(trained.make), {}),
    "zip, vector and file": moved_file,
    "zip, stacked": lambda trained: (trained.zip, trained.make(), {"frame_stack": 2}),
    "zip and config": zoo_stack,
    "model": lambda trained: (trained.model, trained.make(), {}),
    "model in its vector": lambda trained: (trained.model, trained.model.get_env(), {}),
    "onnx": lambda trained: (trained.onnx(), trained.make(), {}),
    "onnx and file": lambda trained: (
        trained.onnx(),
        trained.make(),
        {"normalization": trained.statistics},
    ),
    "module": lambda trained: (Exported(trained.model), trained.make(), {}),
    "module, bytes": lambda trained: (Exported(trained.model), trained.make(), {"pixels": "0-255"}),
}
CENTRED = Box(-1, 1, (3,))
SQUASHED = {"use_sde": True, "policy_kwargs": {"squash_output": True}}
CNN = {"policy": "Cnn", "policy_kwargs": SMALL_CNN}


@pytest.mark.parametrize(
    ("route", "algorithm", "seen", "actions", "options"),
    [
        ("zip", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("zip", sb3.SAC, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("zip in its vector", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("zip in a new vector", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("zip in its vector", sb3.A2C, NUMBERS, PUSH, {"wrappers": "FrameStack Normalize"}),
        ("zip in its vector", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize FrameStack"}),
        ("zip, vector and file", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize FrameStack"}),
        ("zip and config", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Normalize FrameStack"}),
        ("model", sb3.SAC, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("model in its vector", sb3.A2C, NUMBERS, PUSH, {"wrappers": "Monitor Normalize CheckNan"}),
        ("onnx and file", sb3.SAC, NUMBERS, PUSH, {"wrappers": "Normalize"}),
        ("onnx", sb3.A2C, CENTRED, PUSH, SQUASHED),
        ("module", sb3.A2C, CENTRED, PUSH, SQUASHED),
        ("module", sb3.SAC, CENTRED, PUSH, {}),
        ("zip", sb3.A2C, TINY, PUSH, {}),
        ("model", sb3.A2C, TINY, PUSH, {}),
        ("onnx", sb3.A2C, TINY, PUSH, {}),
        ("zip", sb3.A2C, LARGE, PUSH, CNN),
        ("zip", sb3.DQN, LARGE, Discrete(9), CNN),
        ("zip", sb3.SAC, LARGE, PUSH, CNN),
        ("onnx", sb3.A2C, LARGE, PUSH, CNN),
        ("module, bytes", sb3.A2C, LARGE, PUSH, CNN),
        ("zip, stacked", sb3.A2C, GREY, PUSH, CNN | {"wrappers": "FrameStack"}),
        ("model in its vector", sb3.A2C, LARGE, PUSH, CNN | {"wrappers": "FrameStack"}),
        ("zip", sb3.A2C, Dict(eye=LARGE, arm=CENTRED), PUSH, {"policy": "MultiInput"}),
    ],
)
def test_every_route(dial, tmp_path, route, algorithm, seen, actions, options):
    trained = Trained(dial, tmp_path, algorithm, seen, actions, **copy.deepcopy(options))
    before = copy.deepcopy(getattr(trained.normalizer, "obs_rms", None))
    agent, environment, choices = ROUTES[route](trained)
    task = open_task(agent, environment, Settings(**choices))
    [episode] = task.play(task.agent, [7])
    if before:
        assert (trained.normalizer.obs_rms.count, trained.normalizer.training) == (
            before.count,
            True,
        )
        assert np.max(episode.observations) > 100  # In the task's own units.
    earned, theirs = trained.evaluate(7)
    np.testing.assert_allclose(episode.actions, theirs, atol=1e-3)
    assert episode.total == pytest.approx(earned, abs=1e-2)
    assert np.ptp(theirs) > 0.01


@pytest.mark.parametrize("algorithm", [sb3.A2C, sb3.SAC])
@pytest.mark.parametrize("route", ["zip", "loaded model", "onnx"])
def test_a_normalisation_that_may_be_missing_is_asked_for(dial, tmp_path, algorithm, route):
    trained = Trained(dial, tmp_path, algorithm, NUMBERS, PUSH, "Normalize")
    if route == "onnx":
        agent = trained.onnx()
    else:
        trained.statistics.unlink()
        agent = trained.zip if route == "zip" else algorithm.load(trained.zip)
    with pytest.raises(InputError, match="--normalization FILE, or --normalization none"):
        explain(agent, trained.make(), episodes=10)
    explain(agent, trained.make(), episodes=10, leaves=1, normalization="none")


def test_a_wrapper_in_the_zoos_config_is_asked_for(dial, tmp_path):
    trained = Trained(dial, tmp_path, sb3.A2C, CENTRED, PUSH)
    (tmp_path / "Task" / "config.yml").write_text(
        "!!python/object/apply:collections.OrderedDict\n- - - env_wrapper\n"
        "    - - gymnasium.wrappers.ClipReward:\n          max_reward: 1\n"
    )
    with pytest.raises(InputError, match=r"names ClipReward.*--env module:function"):
        open_task(trained.zip, trained.make(), Settings())
    wrapped = gymnasium.wrappers.ClipReward(trained.make(), max_reward=1)
    assert open_task(trained.zip, wrapped, Settings()).agent.notes == []
    assert "names ClipReward" in open_task(trained.zip, trained.make, Settings()).agent.notes[0]


@pytest.mark.parametrize("outer", [None, vec_env.VecMonitor])
def test_the_zoos_mountain_car_is_normalised_once(real_data, outer):
    from xaibook.agents.loading.normalization import read_normalization
    from xaibook.studies.trees import zoo

    path = zoo.agent_file("ppo/MountainCar-v0")
    plain = gymnasium.make("MountainCar-v0")
    mean, deviation = read_normalization(next(path.parent.glob("*/*.pkl")), plain).moments[None]
    vector = vec_env.VecNormalize(vec_env.DummyVecEnv([lambda: plain]))
    vector.obs_rms.mean, vector.obs_rms.var, vector.obs_rms.count = mean, deviation**2, 10**6
    found = explain(path, lambda: outer(vector) if outer else vector, episodes=20, leaves=2)
    assert found.returns["agent"]["mean"] == pytest.approx(-104, abs=8)
    [condition] = found.rules[0]["conditions"]
    assert "velocity" in condition["weights"]
    assert vector.obs_rms.count == 10**6
