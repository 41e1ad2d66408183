import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from xaibook.studies.trees.policies import load_agent, stored_policy
from xaibook.subjects.arena import CLASSES
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.play import record_trajectory

SMALL = ["--resolution=24", "--steps=5120", "--episodes=2", "-p", "horizon", "8"]


@pytest.mark.full
def test_killed_training_resumes_to_the_same_policy(xaibook, tmp_path):
    command = [sys.executable, "-m", "xaibook", "train", tmp_path / "killed", *SMALL]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("512 of") for line in process.stderr)
        process.kill()
    assert not (tmp_path / "killed" / "policy.onnx").exists()

    resumed = xaibook("train", tmp_path / "killed", *SMALL)
    assert "Resuming after" in resumed.stderr
    whole = json.loads(xaibook("train", tmp_path / "whole", *SMALL, "--json").stdout)
    assert [row["actions"] for row in whole["scores"]] == ["sampled", "argmax"]
    for name in ("policy.onnx", "curve.csv", "scores.csv"):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_record_writes_the_authors_layout_with_episodes_and_colours(xaibook, tmp_path):
    out = tmp_path / "frames"
    assert xaibook("record", "simple-56", out, "--frames=150", "--seed=2").returncode == 0
    names = {f"{number:06d}_{kind}.png" for number in range(150) for kind in "iso"}
    assert {path.name for path in out.iterdir()} == names | {"frames.csv", "recording.json"}

    played = record_trajectory(load_agent(stored_policy("simple-56")), 150, seed=2)
    (camera,), (mask,) = render(played.states[[60]], 56, 56)
    assert (np.array(Image.open(out / "000060_i.png")) == camera).all()
    legend = json.loads((out / "recording.json").read_bytes())
    assert (legend["format"], list(legend["classes"])) == (1, list(CLASSES))
    colours = np.array(list(legend["classes"].values()))
    assert (np.array(Image.open(out / "000060_s.png")) == colours[mask]).all()
    assert pd.read_csv(out / "frames.csv")["episode"].tolist() == played.episodes.tolist()
    assert played.episodes[-1] > 0
    assert "is not empty" in xaibook("record", "simple-56", out).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train out --encoder natur", "Did you mean 'nature'?"),
        ("train out --encoder nature --resolution 24", "resolution is 24"),
        ("train out --device abacus", "cannot use the device"),
        ("train out -p learning_rat 0.1", "Did you mean 'learning_rate'?"),
        ("train out --resolution 512 -p horizon 1000", "over the limit"),
        ("record simple-65 out", "There is no stored agent"),
        ("record missing.onnx out", "There is no file"),
        ("record simple-64 out --frames 0", "frames is 0"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    xaibook, command, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run = xaibook(*command.split())
    assert run.returncode == 2
    assert message in run.stderr
    assert not list(tmp_path.iterdir())
