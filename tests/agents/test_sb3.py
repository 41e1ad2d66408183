"""Our reading of a zip against Stable-Baselines3's own, for every algorithm and the RL Zoo."""

import io
import pickle

import gymnasium
import numpy as np
import pytest
import sb3_contrib as contrib
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from xaibook import InputError
from xaibook.agents import explain
from xaibook.agents.loading.pickles import Stub
from xaibook.core.rollouts import play
from xaibook.studies.trees import zoo

pytestmark = pytest.mark.full

SEEN, PUSH = Box(-5, 9, (3,)), Box(np.float32([-2, 0]), np.float32([3, 1]))
PARTS = Dict([("z", Box(0, 9, (2, 2))), ("door", Discrete(3)), ("lamps", MultiBinary(2))])


def made(algorithm, environment, policy=None, **options):
    """Its weights are shaken, so that its actions vary and reach their bounds."""
    keyed = isinstance(environment.observation_space, Dict)
    small = {} if "n_steps" in algorithm.__init__.__code__.co_varnames[:8] else {"buffer_size": 99}
    model = algorithm(
        "MultiInputPolicy" if keyed else "MlpPolicy",
        environment,
        policy_kwargs={"net_arch": [16, 16]} | (policy or {}),
        seed=0,
        **small | options,
    )
    for weights in model.policy.parameters():
        weights.data += 0.3 * torch.randn_like(weights)
    return model


def samples(space, count=100):
    space.seed(0)
    return [space.sample() for _ in range(count)]


@pytest.mark.parametrize(
    ("algorithm", "observations", "actions", "policy", "options"),
    [
        (sb3.PPO, SEEN, Discrete(3), {"net_arch": {"pi": [8] * 7, "vf": [4]}}, {}),
        (sb3.PPO, SEEN, PUSH, {"net_arch": []}, {}),
        (sb3.PPO, SEEN, PUSH, {"squash_output": True}, {"use_sde": True}),
        (sb3.PPO, PARTS, MultiDiscrete([2, 4]), {"activation_fn": nn.ELU}, {}),
        (sb3.PPO, MultiDiscrete([3, 4]), MultiBinary(3), {}, {}),
        (sb3.A2C, Discrete(30), Discrete(4), {"activation_fn": nn.LeakyReLU}, {}),
        (contrib.TRPO, SEEN, PUSH, {"activation_fn": nn.ReLU}, {}),
        (sb3.DQN, PARTS, Discrete(5), {"activation_fn": nn.GELU}, {}),
        (contrib.QRDQN, SEEN, Discrete(3), {"n_quantiles": 7}, {}),
        (sb3.SAC, SEEN, PUSH, {}, {}),
        (sb3.SAC, SEEN, PUSH, {}, {"use_sde": True}),
        (sb3.SAC, SEEN, PUSH, {"clip_mean": 0.0}, {"use_sde": True}),
        (contrib.TQC, PARTS, PUSH, {"clip_mean": 1.0, "activation_fn": nn.SiLU}, {"use_sde": True}),
        (sb3.TD3, SEEN, PUSH, {}, {}),
        (sb3.DDPG, SEEN, PUSH, {"activation_fn": nn.Tanh}, {}),
    ],
)
def test_a_zip_and_a_live_model_act_as_predict_does(
    load_agent, tmp_path, dial, same_actions, algorithm, observations, actions, policy, options
):
    environment = dial(observations, actions)
    model = made(algorithm, environment, policy, **options)
    model.save(tmp_path / "agent")
    for source in (tmp_path / "agent.zip", tmp_path / "agent", model):
        same_actions(load_agent(source, environment), model, samples(observations))


def normalised(algorithm, environment, **options):
    wrapper = VecNormalize(DummyVecEnv([lambda: environment]), **options)
    brief = {"n_steps": 32} if algorithm is sb3.A2C else {}
    return made(algorithm, wrapper, **brief).learn(32), wrapper


@pytest.mark.parametrize(
    ("algorithm", "zipped", "saved"),
    [
        (sb3.A2C, "Task-v0.zip", "Task-v0/vecnormalize.pkl"),
        (sb3.A2C, "best_model.zip", "Task-v0/vecnormalize.pkl"),
        (sb3.A2C, "rl_model_500_steps.zip", "rl_model_vecnormalize_500_steps.pkl"),
        (sb3.SAC, "sac.zip", "vec_normalize.pkl"),
    ],
)
def test_the_normalisation_is_found_beside_the_zip(
    load_agent, tmp_path, dial, same_actions, algorithm, zipped, saved
):
    environment = dial(PARTS, PUSH, lambda *_: 0, steps=5)
    model, wrapper = normalised(algorithm, environment, norm_obs_keys=["z"], clip_obs=1.5)
    model.save(tmp_path / zipped)
    (tmp_path / saved).parent.mkdir(exist_ok=True)
    wrapper.save(tmp_path / saved)
    (tmp_path / "rl_model_900_steps.zip").touch()
    (tmp_path / "rl_model_vecnormalize_900_steps.pkl").touch()
    for source in (tmp_path / zipped, model):
        same_actions(load_agent(source, environment), model, samples(PARTS), wrapper.normalize_obs)


@pytest.mark.parametrize("algorithm", [sb3.A2C, sb3.SAC])
def test_another_agents_normalisation_is_left_alone(
    load_agent, tmp_path, dial, same_actions, algorithm
):
    environment = dial(SEEN, PUSH, lambda *_: 0, steps=5)
    normalised(sb3.A2C, environment)[1].save(tmp_path / "vecnormalize.pkl")
    model = made(algorithm, environment).learn(8)
    model.save(tmp_path / "plain.zip")
    same_actions(load_agent(tmp_path / "plain.zip", environment), model, samples(SEEN))


def test_a_missing_normalisation_is_asked_for(load_agent, tmp_path, dial):
    environment = dial()
    normalised(sb3.A2C, environment)[0].save(tmp_path / "a.zip")
    with pytest.raises(InputError, match=r"trained with VecNormalize.*--normalization"):
        load_agent(tmp_path / "a.zip", environment)
    assert load_agent(tmp_path / "a.zip", environment, normalization="none").notes == []


def test_a_models_own_vector_environment_is_explained_in_its_own_units(dial):
    environment = dial(Box(100, 200, (2,)), pay=lambda seen, action: action == (seen[0] > 150))
    wrapper = VecNormalize(DummyVecEnv([lambda: environment]))
    model = made(sb3.A2C, wrapper, {"net_arch": []}, n_steps=500).learn(500)
    model.policy.action_net.load_state_dict(
        {"weight": torch.eye(2).flip(0) * torch.tensor([1, 0]), "bias": torch.zeros(2)}
    )
    [condition] = explain(model, wrapper, episodes=300).rules[0]["conditions"]
    assert condition["weights"] == {"x[0]": 1}
    assert condition["above"] == pytest.approx(wrapper.obs_rms.mean[0], abs=1.5)


def test_what_cannot_be_rebuilt_is_refused(load_agent, tmp_path, dial):
    class Doubled(sb3.common.torch_layers.FlattenExtractor):
        def forward(self, observations):
            return 2 * observations

    environment = dial()
    for model, message in [
        (contrib.RecurrentPPO("MlpLstmPolicy", environment), "Only those of PPO"),
        (made(sb3.PPO, environment, {"features_extractor_class": Doubled}), "feature extractor"),
        (made(sb3.PPO, environment, {"activation_fn": lambda: nn.Tanh()}), "activation"),
    ]:
        model.save(tmp_path / "a.zip")
        with pytest.raises(InputError, match=f"{message}.*in Python"):
            load_agent(tmp_path / "a.zip", environment)
    with pytest.raises(InputError, match="memory or an action mask"):
        load_agent(contrib.RecurrentPPO("MlpLstmPolicy", environment), environment)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("CartPole-v1", "observations are 2 numbers, and the environment's are 4 numbers"),
        ("MountainCarContinuous-v0", r"actions are Discrete\(3\), and the .* from -1 to 1"),
    ],
)
def test_the_wrong_environment_is_named(tmp_path, other, message):
    made(sb3.PPO, gymnasium.make("MountainCar-v0")).save(tmp_path / "a.zip")
    with pytest.raises(InputError, match=f"a.zip does not fit this environment. Its {message}"):
        explain(tmp_path / "a.zip", other)


@pytest.mark.parametrize(
    ("algorithm", "observations", "actions"),
    [
        (sb3.PPO, SEEN, PUSH),
        (sb3.PPO, Discrete(30), MultiDiscrete([2, 3])),
        (sb3.SAC, SEEN, PUSH),
        (sb3.DQN, SEEN, Discrete(4)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_an_export_as_in_sb3s_docs(
    load_agent, tmp_path, dial, same_actions, algorithm, observations, actions
):
    class Exported(nn.Module):
        def __init__(self, inner):
            super().__init__()
            self.inner = inner

        def forward(self, observation):
            return self.inner(observation, deterministic=True)

    environment = dial(observations, actions)
    model = made(algorithm, environment)
    example = torch.as_tensor(np.array([observations.sample()]))
    inner = model.policy.actor if algorithm is sb3.SAC else model.policy
    torch.onnx.export(
        Exported(inner),
        example,
        tmp_path / "a.onnx",
        opset_version=17,
        input_names=["input"],
        dynamo=False,
    )
    same_actions(load_agent(tmp_path / "a.onnx", environment), model, samples(observations))
    with pytest.raises(InputError, match="does not fit"):
        explain(tmp_path / "a.onnx", "CartPole-v1")


@pytest.mark.parametrize("name", zoo.AGENTS)
@pytest.mark.filterwarnings("ignore")
def test_the_zoos_agents_act_as_in_sb3(load_agent, real_data, same_actions, name):
    path, environment = zoo.agent_file(name), gymnasium.make(zoo.environment_of(name))
    agent, states = load_agent(path, environment), []
    while len(states) < 2000:
        states += play(environment, agent, len(states), 500).observations

    # These zips name the package gym and Python 3.7's bytecode, so SB3 needs them replaced.
    replaced = dict.fromkeys(
        ["learning_rate", "lr_schedule", "clip_range", "exploration_schedule"], 0.1
    )
    replaced |= {"observation_space": environment.observation_space, "buffer_size": 1}
    replaced |= {"action_space": environment.action_space, "n_envs": 1}
    model = getattr(sb3, name[:3].upper()).load(path, device="cpu", custom_objects=replaced)
    normalize = np.asarray
    for file in path.parent.glob("*/vecnormalize.pkl"):
        normalize = _their_normalisation(file).normalize_obs
    same_actions(agent, model, states[:2000], normalize)


def _their_normalisation(file):
    """Unpickled for real, but for the spaces of the package gym."""

    class Renaming(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith(("gym.", "numpy.random")):
                return Stub
            return super().find_class(module, name)

    return Renaming(io.BytesIO(file.read_bytes())).load()
