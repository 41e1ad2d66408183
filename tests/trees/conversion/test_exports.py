"""Files written by real exporters: Unity's samples, ML-Agents 1.1, and the book's agents."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from xaibook.core.datasets import data_folder
from xaibook.core.files import project_folder
from xaibook.trees.conversion.backend import keras

SAMPLES = data_folder() / "mlagents-onnx"
CAMERA, SECOND, VECTOR = "visual_observation_0", "visual_observation_1", "vector_observation"


@pytest.mark.parametrize(
    ("name", "inputs", "branches", "continuous"),
    [
        ("3DBall", ["obs_0"], (), 2),
        ("GridWorldColab", ["obs_0"], (5,), 0),
        ("PushBlockCollab", ["obs_0", "obs_1"], (7,), 0),
        ("Visual3DBall", ["obs_0"], (), 2),
        ("VisualFoodCollector", [VECTOR, CAMERA], (2,), 3),
        ("continuous2vis8vec2action_v1_0", [VECTOR, CAMERA, SECOND], (), 2),
        ("discrete1vis0vec_2_3action_obsolete_recurr_v1_0", [CAMERA, "recurrent_in"], (2, 3), 0),
        ("discrete1vis0vec_2_3action_v1_0", [CAMERA], (2, 3), 0),
    ],
)
@pytest.mark.full
def test_unitys_samples_convert(converted, name, inputs, branches, continuous):
    if not (path := SAMPLES / f"{name}.onnx").exists():
        pytest.skip(f"needs {path}: see docs/convert.md")
    model, policy = converted(path)
    assert [tensor.name for tensor in model.inputs] == inputs
    assert (policy.branches, policy.continuous) == (branches, continuous)


@pytest.mark.full
def test_every_stored_agent_converts(converted):
    paths = sorted(project_folder().glob("results/arena-*/*/policy.onnx"))
    assert paths
    for path in paths:
        model, _ = converted(path)
        assert [tensor.shape for tensor in model.outputs] == [(None, 3), (None, 3), (None, 2)]


@pytest.fixture(scope="module")
def exported(trainer, tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("exported"), "export_policies.py"
    command = [trainer / "python", Path(__file__).with_name(script), folder]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


KINDS = """simple nature resnet match3 fully-connected hybrid many-inputs memory goal attention
attention-alone sac shared-critic opset-17"""


@pytest.mark.parametrize("kind", KINDS.split())
def test_each_kind_of_policy_computes_what_it_did_in_torch(converted, exported, kind):
    """Torch knows nothing of the cut, so this also shows that the right heads were found."""
    model, policy = converted(exported / f"{kind}.onnx")
    torch = np.load(exported / f"{kind}.npz")
    assert policy.branches == tuple(torch["branches"])
    assert policy.continuous == torch["continuous"]

    names = [name for name in torch if name.startswith("head_") or name == "recurrent_out"]
    memory = [model.get_layer("recurrent_out").output] if "recurrent_out" in torch else []
    outputs = keras.Model(model.inputs, model.outputs + memory)(
        {name: torch[name] for name in torch if name.startswith("obs_") or name == "recurrent_in"}
    )
    names.sort(key="recurrent_out".__eq__)
    for ours, name in zip(keras.tree.flatten(outputs), names, strict=True):
        np.testing.assert_allclose(ours, torch[name], rtol=0, atol=1e-5)
