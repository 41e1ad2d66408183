import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

from xaibook.trees.conversion.backend import keras

POLICY = """
<ir_version: 8, opset_import: ["": 9]>
policy (float[N, 1, 2, 2] obs_0) => (int64[N, 1] discrete_actions)
<float[1, 1, 1, 2] kernel = {1, 10}, float[2, 3] head = {1, 0, 1, 0, 1, 1}>
{
    map = Conv(obs_0, kernel)
    active = Relu(map)
    flat = Flatten(active)
    logits = MatMul(flat, head)
    discrete_actions = Multinomial <dtype = 7> (logits)
}
"""


def content(text=POLICY):
    return onnx.parser.parse_model(text).SerializeToString()


@pytest.fixture
def model(tmp_path):
    (tmp_path / "agent.onnx").write_bytes(content())
    return tmp_path / "agent.onnx"


@pytest.mark.full
def test_the_command_is_quiet_and_its_file_loads(model, tmp_path):
    out = tmp_path / "new folder" / "agent.keras"
    command = [sys.executable, "-m", "xaibook", "convert", model, out]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "Largest error against onnxruntime: " in run.stdout
    loaded = keras.saving.load_model(out)
    assert loaded({"obs_0": np.array([[[[1, 2], [3, 4]]]])}).numpy().tolist() == [[21, 43, 64]]


def test_json_describes_the_model(xaibook, model, tmp_path):
    document = json.loads(xaibook("convert", model, tmp_path / "out.keras", "--json").stdout)
    assert document["inputs"] == {"obs_0": [1, 2, 2]}
    assert document["outputs"] == {"branch_0": 3}
    assert len(document["convolutions"]) == 1
    assert document["parameters"] == 9
    assert 0 <= document["error"] < 1e-5


@pytest.mark.parametrize(
    ("name", "given", "out", "message"),
    [
        ("a.onnx", content()[:-40], "a.keras", "a.onnx is not an ONNX file, or it is truncated"),
        ("a.onnx", b"step,reward\n1,2\n", "a.keras", "a.onnx is not an ONNX file"),
        ("a.pt", b"PK\x03\x04", "a.keras", "by its name it is a PyTorch checkpoint"),
        ("a.onnx", content(POLICY.replace("Relu", "Erf")), "a.keras", "unsupported operator Erf"),
        ("a.onnx", content(), "a.h5", "ends in .keras"),
        ("a.onnx", content(), "a.onnx", "is an input"),
    ],
    ids=["truncated", "text", "checkpoint", "operator", "ending", "onto itself"],
)
def test_bad_input_gives_one_message_and_no_file(xaibook, tmp_path, name, given, out, message):
    (tmp_path / name).write_bytes(given)
    run = xaibook("convert", tmp_path / name, tmp_path / out)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: given}


@pytest.mark.full
def test_keras_on_another_back_end_is_named(model):
    script = "import keras; from xaibook.cli.main import main; main()"
    command = [sys.executable, "-c", script, "convert", model, model.with_suffix(".keras")]
    run = subprocess.run(command, env=os.environ | {"KERAS_BACKEND": "torch"}, capture_output=True)
    assert run.returncode == 2
    assert b"already running on its torch back end" in run.stderr
