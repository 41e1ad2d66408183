"""Agents and tasks that once got a wrong explanation, a crash or a wrong refusal."""

import json
import os
import runpy
import subprocess
import sys
import zipfile
from base64 import b64encode
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
from gymnasium.spaces import Box, Dict, Discrete

from xaibook import InputError
from xaibook.agents import explain
from xaibook.core.mdp import MDP, value_iteration
from xaibook.studies.trees import planted, zoo

CASES = Path(__file__).parents[1] / "cases" / "agents"
TASKS = runpy.run_path(str(CASES / "tasks.py"))
TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))


def asked(found):
    """The features in the rules' questions."""
    conditions = [condition for rule in found.rules for condition in rule["conditions"]]
    return {name for condition in conditions for name in condition["weights"]}


def text(found):
    return " ".join(str(found).split())


def sign(seen):
    return int(seen[0] > 0)


def test_a_near_copy_that_is_never_read_stays_out_of_the_rules():
    task = gymnasium.wrappers.TimeLimit(TASKS["WithCopy"](), 150)
    found = explain(TASKS["balance"], task, episodes=20, leaves=2)
    assert [row["feature"] for row in found.reliance] == [f"x[{place}]" for place in range(5)]
    assert (found.reliance[4]["agent"], found.reliance[4]["rules"]) == (0, 0)
    assert "x[4]" not in asked(found) != set()


@pytest.mark.parametrize(("agent", "read"), [("by_fahrenheit", 0), ("by_celsius", 1)])
def test_of_one_number_in_two_units_the_rules_ask_about_the_one_that_is_read(agent, read):
    found = explain(TASKS[agent], TASKS["Thermostat"](), episodes=40)
    assert (found.verdict, asked(found)) == ("faithful", {f"x[{read}]"})
    row = found.reliance[read]
    assert row["agent_low"] < 2 * 0.6 * 0.4 < row["agent_high"]
    assert row["spoilt"]["high"] < 13 < row["spoilt"]["unspoilt"]
    assert f"kept from the tree: x[{1 - read}]." in text(found)


def test_rules_on_an_unread_input_are_not_faithful_even_if_it_is_not_kept_from_them():
    runs = [
        explain(TASKS[agent], TASKS["Thermostat"](), episodes=40, unread_below=0)
        for agent in ("by_fahrenheit", "by_celsius")
    ]
    wrong = [found for read, found in enumerate(runs) if f"x[{read}]" not in asked(found)]
    assert wrong
    assert all(found.agreement > 0.98 and found.verdict == "substitute" for found in wrong)


def test_an_agent_that_leans_on_both_copies_has_both_named():
    def both(seen):
        return int((seen[0] - 32) / 1.8 + seen[1] > 120)

    found = explain(both, TASKS["Thermostat"](), episodes=40)
    [left_out] = {"x[0]", "x[1]"} - asked(found)
    assert found.verdict == "substitute"
    assert f"leans on {left_out}, which the rules leave out" in found.document()["summary"]


def test_an_input_that_counts_only_in_a_rare_state_is_kept():
    task = planted.Planted(planted.PLANTS["Boiler with alarm"], "noise", seed=0)
    found = explain(task.act, task, episodes=40, leaves=8)
    alarm = found.reliance[task.real[-1]]
    assert alarm["agent"] < 0.01
    assert (alarm["read"], alarm["rare"], found.reliance[task.place]["read"]) == (True, True, False)
    assert alarm["feature"] in asked(found)


def test_inputs_that_stand_in_for_each_other_are_kept(dial):
    class Sensors(gymnasium.ObservationWrapper):
        def observation(self, seen):
            return seen[[0, 0, 0, 1]]

    task = Sensors(dial(steps=10))
    task.observation_space = Box(-1, 1, (4,))
    found = explain(lambda seen: int(np.median(seen[:3]) > 0), task, episodes=30)
    assert [row["read"] for row in found.reliance] == [True, True, True, False]
    assert found.score["mean"] > 0.95


def test_a_one_hot_group_and_an_angle_are_one_input_each(dial):
    class Encoded(gymnasium.ObservationWrapper):
        def observation(self, seen):
            return np.array(
                [np.cos(3 * seen[0]), np.sin(3 * seen[0]), *np.eye(3)[int(seen[1] * 2)]]
            )

    task = Encoded(dial(steps=10))
    task.observation_space = Box(-1, 1, (5,))
    found = explain(lambda seen: int(seen[1] > 0), task, episodes=20, names=list("csabd"))
    assert [row["feature"] for row in found.reliance] == ["c and s", "a, b and d"]


def test_the_zoos_pendulum_is_not_faithful_for_balancing_alone(real_data):
    found = explain(zoo.agent_file("sac/Pendulum-v1"), "Pendulum-v1", episodes=40, leaves=6)
    assert found.agreement > 0.85 > found.constant_agreement > 0.75
    assert found.kappa < 0.8
    assert found.verdict != "faithful"


def test_actions_are_judged_on_the_range_that_the_agent_uses(dial):
    def push(seen):
        return [np.sign(seen[0]) * (0.6 + 0.4 * np.sin(200 * seen[1]))]

    task = dial(None, Box(-100, 100), lambda seen, action: -abs(action[0] - np.sign(seen[0])), 10)
    found = explain(push, task, episodes=20)
    assert found.score["mean"] > 0.95
    assert found.constant_agreement < 0.5
    assert found.verdict != "faithful"


@pytest.mark.slow
def test_taxi_is_asked_about_in_categories_and_its_random_player_is_explained(act):
    best = value_iteration(MDP.from_gymnasium(gymnasium.make(TAXI)), 0.99).argmax(1)
    found = explain(best.__getitem__, TAXI, episodes=10)
    assert any(" in the taxi" in rule["text"] for rule in found.rules)
    for name in asked(found) - {"row", "column"}:
        assert name.startswith(("passenger is ", "destination is "))
    assert any("action_mask" in note for note in found.notes)
    assert {act(found)(state) for state in range(500)} <= set(range(6))


def test_a_category_is_split_into_any_two_sets(dial):
    task = dial(Dict(door=Discrete(7)), None, lambda seen, action: action == seen["door"] % 2, 10)
    found = explain(lambda seen: seen["door"] % 2, task, episodes=30)
    assert {rule["text"] for rule in found.rules} == {
        "If door is 1, 3 or 5: action 1",
        "If door is not 1, 3 or 5: action 0",
    }


def test_a_good_agent_in_few_episodes_is_not_called_random(dial):
    task = dial(pay=lambda seen, action: (action == sign(seen)) + 6 * seen[1] * (action - 0.5))
    runs = [explain(sign, task, episodes=10, leaves=2, seed=seed) for seed in range(3)]
    unclear = [found for found in runs if found.score is None]
    assert {found.verdict for found in unclear} == {"too few episodes"}
    assert "more --episodes" in text(unclear[0])
    assert explain(sign, task, episodes=1000).score is not None


def test_a_success_flag_that_is_never_set_is_refused(dial):
    with pytest.raises(InputError, match=r'info\["is_success"\] at the end of none'):
        explain(sign, dial(), episodes=10, success="is_success")


def write_onnx(path, signature, body):
    source = f'<ir_version: 8, opset_import: ["": 17]> policy {signature} {{ {body} }}'
    onnx.save(onnx.parser.parse_model(source), path)
    return path


def test_onnx_inputs_that_could_be_swapped_are_asked_about(dial, load_agent, tmp_path):
    signature = "(float[1, 2] a, float[1, 2] b) => (float[1, 2] scores)"
    path = write_onnx(tmp_path / "a.onnx", signature, "scores = Sub(a, b)")
    task = dial(Dict(goal=Box(0, 9, (2,)), hand=Box(0, 9, (2,))))
    with pytest.raises(InputError, match="--onnx-inputs goal,hand"):
        load_agent(path, task)
    seen = {"goal": np.array([0, 5]), "hand": np.array([0, 1])}
    assert load_agent(path, task, onnx_inputs=["goal", "hand"])(seen) == 1
    assert load_agent(path, task, onnx_inputs=["hand", "goal"])(seen) == 0


@pytest.mark.parametrize(
    ("file", "task", "least"),
    [
        ("dummy-state-input.onnx", "CartPole-v1", 499),
        ("mean-and-log-std.onnx", "MountainCarContinuous-v0", 80),
    ],
)
def test_rllibs_and_godots_exports_open(file, task, least):
    assert explain(CASES / file, task, episodes=10, leaves=1).returns["agent"]["mean"] > least


@pytest.mark.full
def test_mujoco_with_no_display_gets_its_report_its_rules_and_its_page(tmp_path):
    words = [CASES / "balancer.onnx", "--env", "InvertedPendulum-v5", "--episodes", "10", "--json"]
    words += ["--leaves", "1", "--save-rules", "rules.py", "--html", "page.html"]
    blind = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "xaibook", "explain", *words]
    document = json.loads(subprocess.check_output(command, cwd=tmp_path, env=blind))
    assert document["returns"]["agent"]["mean"] > 900
    assert "def act" in (tmp_path / "rules.py").read_text("utf-8")
    assert "A single rule" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.slow
def test_nothing_is_drawn_unasked_and_a_crash_in_drawing_costs_only_the_pictures(tmp_path):
    class Crashing(gymnasium.Env):
        metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
        observation_space, action_space = Box(-1, 1, (1,)), Discrete(2)

        def reset(self, *, seed=None, options=None):
            return np.ones(1), {}

        def step(self, action):
            return np.ones(1), float(action), True, False, {}

        def render(self):
            (tmp_path / "drawn").touch()
            os._exit(134)

    plain = explain(sign, Crashing(), episodes=10)
    assert not (tmp_path / "drawn").exists()
    found = explain(sign, Crashing(), episodes=10, pictures=True)
    assert (tmp_path / "drawn").exists()
    assert found.document() == plain.document()
    assert found.widget().data["replay"]["agent"]["pictures"] == []


def test_a_slow_task_is_foretold_after_its_first_episodes(capsys):
    class Stopped(Exception):
        pass

    class Slow(TASKS["Thermostat"]):
        def reset(self, *, seed=None, options=None):
            if seed == 10:
                raise Stopped
            return super().reset(seed=seed)

    with pytest.raises(Stopped):
        explain(TASKS["by_celsius"], Slow(0.004))
    message = capsys.readouterr().err
    assert "with 1,500 episodes this will take about" in message
    assert "Fewer --episodes" in message


OLD_GYM = """
import gymnasium
class make(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(gymnasium.make("CartPole-v1"))
    def step(self, action):
        return self.env.step(action)[:4]
"""


@pytest.mark.parametrize(
    ("file", "source", "cause"),
    [
        ("old_task.py", OLD_GYM, "gives four values. That is the interface of the old Gym"),
        ("broken_task.py", "\ndef make(:\n", "broken_task.py, line 2, is not valid Python"),
        ("queue.py", "def make(): ...", "has the name of one of Python's own modules"),
    ],
)
def test_a_faulty_task_gets_its_cause(xaibook, tmp_path, monkeypatch, file, source, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    Path(file).write_text(source)
    run = xaibook("explain", CASES / "dummy-state-input.onnx", "--env", f"{file}:make")
    assert (run.returncode, cause in " ".join(run.stderr.split())) == (2, True), run.stderr


def test_a_quantised_input_and_sbxs_zip_get_their_causes(tmp_path):
    signature = "(int8[1, 4] seen) => (float[1, 4] scores)"
    path = write_onnx(tmp_path / "a.onnx", signature, "scores = Cast<to=1>(seen)")
    with pytest.raises(InputError, match=r"takes seen as int8.*quantised"):
        explain(path, "CartPole-v1")
    policy = {":serialized:": b64encode(b"csbx.ppo.policies\nPPOPolicy\n.").decode()}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr("data", json.dumps({"policy_class": policy}))
    with pytest.raises(InputError, match="saved by SBX"):
        explain(tmp_path / "a.zip", "CartPole-v1")
