"""Opening a file runs nothing from it, and stops at the limits."""

import base64
import io
import json
import os
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

from xaibook import InputError
from xaibook.agents.loading import archive
from xaibook.agents.loading.pickles import as_array, read_inert

POLICY = b"cstable_baselines3.dqn.policies\nDQNPolicy\n."


class Planted:
    """Unpickling this makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def write_zip(path, weights=None, **changes):
    """A DQN that takes action 1 when its first observation is positive."""
    values = {"observation_space": Box(-1, 1, (2,)), "action_space": Discrete(2)} | changes
    pickles = {"policy_class": POLICY} | {key: pickle.dumps(value) for key, value in values.items()}
    data = {key: {":serialized:": base64.b64encode(raw).decode()} for key, raw in pickles.items()}
    layer = {"weight": torch.tensor([[0.0, 0], [1, 0]]), "bias": torch.zeros(2)}
    stored = io.BytesIO()
    torch.save(
        weights or {f"q_net.q_net.0.{name}": tensor for name, tensor in layer.items()}, stored
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("data", json.dumps(data))
        file.writestr("policy.pth", stored.getvalue())
    return path


def test_the_planted_pickle_works_if_it_is_loaded(tmp_path):
    pickle.loads(pickle.dumps(Planted(tmp_path / "ran")))
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "place",
    [
        "lr_schedule",
        "_last_obs",
        "policy_kwargs",
        "policy_class",
        "observation_space",
        "weights",
        "pkl",
    ],
)
def test_a_planted_pickle_runs_nothing(load_agent, tmp_path, dial, place):
    planted = Planted(tmp_path / "ran")
    path = write_zip(tmp_path / "a.zip", **{place: planted})
    if place == "pkl":
        (tmp_path / "a_vecnormalize.pkl").write_bytes(pickle.dumps(planted))
    if place in ("lr_schedule", "_last_obs", "policy_kwargs"):
        assert load_agent(path, dial())(np.array([0.5, 0])) == 1
    else:
        with pytest.raises(InputError, match=r"a\.zip|a_vecnormalize\.pkl"):
            load_agent(path, dial())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_arrays_are_read_without_numpys_own_unpickling(protocol):
    table = np.arange(6.0).reshape(2, 3)
    for value in (table, table.T, table.astype(">i4"), table > 2, np.float32(1.5), np.int64(7)):
        np.testing.assert_array_equal(as_array(read_inert(pickle.dumps(value, protocol))), value)
    with pytest.raises(ValueError, match="does not hold numbers"):
        as_array(read_inert(pickle.dumps(np.array([None]), protocol)))


def test_sizes_past_the_limits(load_agent, tmp_path, dial, monkeypatch):
    with pytest.raises(ValueError, match="over 100,000 parts"):
        read_inert(b"Nr\xff\xff\xff\x7f.")
    vast = {"q_net.q_net.0.weight": torch.zeros(1).expand(10**5, 10**5)}
    with pytest.raises(InputError, match="over 256 MiB of weights"):
        load_agent(write_zip(tmp_path / "a.zip", vast), dial())
    monkeypatch.setattr(archive, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to"):
        load_agent(write_zip(tmp_path / "a.zip", padding=bytes(10_000)), dial())


def test_a_damaged_or_foreign_file_gets_a_message(load_agent, tmp_path, dial):
    whole = write_zip(tmp_path / "a.zip").read_bytes()
    torch.save({}, tmp_path / "a.pth")
    for name, content, message in [
        ("cut.zip", whole[:200], "not an agent saved by Stable-Baselines3, or it is damaged"),
        ("empty.zip", b"", "damaged"),
        ("a.pth", (tmp_path / "a.pth").read_bytes(), "For a torch module, load it in Python"),
        ("notes.txt", b"hello", "not an ONNX file.*Stable-Baselines3 zip"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            load_agent(tmp_path / name, dial())
    with pytest.raises(InputError, match="There is no file"):
        load_agent(tmp_path, dial())


def test_the_command(xaibook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    source = (Path(__file__).parent / "conftest.py").read_text()
    (tmp_path / "my_task.py").write_text(source + "\nprint('loading')\n")
    words = ["explain", write_zip(tmp_path / "a.zip"), "--env", "my_task:Dial", "--episodes", 200]
    run = xaibook(
        *words, "--names", "tilt, noise", "--json", "--save-rules", "r.py", "--html", "r.html"
    )
    document = json.loads(run.stdout)
    assert all(
        {"mean", "low", "high"} <= document["returns"][p].keys()
        for p in ("agent", "rules", "random")
    )
    assert {"rule", "probability", "regions"} <= document["success"].keys()
    assert (document["leaves"], document["verdict"], document["notes"]) == (2, "faithful", [])
    assert document["agreement"] > 0.97
    assert "if tilt > " in (tmp_path / "r.py").read_text()
    assert "A tree of 2 rules" in (tmp_path / "r.html").read_text("utf-8")
    (tmp_path / "my_view.py").write_text("def named(seen):\n    return {'lean': 10 * seen[0]}\n")
    assert "If lean > " in xaibook(*words, "--features", "my_view:named").stdout
    for more, message in [
        (["--features", "my_view:named", "--save-rules", "my_view.py"], "is an input"),
        (["--save-rules", "my_task.py"], "is an input"),
        (["--html", "a.zip"], "is an input"),
        (["--names", "tilt"], "2 different names"),
        (["--success", "win"], "survive, finish"),
        (["--env", "LunarLander-v2"], "LunarLander-v3"),
        (["--env", "my_task:missing"], "Cannot make the environment"),
        (["--env", "absent:make"], "No module named 'absent'"),
    ]:
        run = xaibook(*words, *more)
        assert (run.returncode, message in run.stderr) == (2, True), run.stderr
