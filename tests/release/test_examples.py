"""The examples in a release's docs still run, word for word.

The tests supply only what the docs leave to the reader, such as ``model`` or ``log.csv``.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch

from xaibook.core.files import project_folder
from xaibook.core.results import stored_file
from xaibook.subjects.signs.network import prystine
from xaibook.summaries import Vocabulary

RELEASE = Path(__file__).with_name("47a0a9b")
_, *_PAGES = re.split(r"^## (.+)\n", (RELEASE / "examples.md").read_text("utf-8"), flags=re.M)
PAGES = dict(zip(_PAGES[::2], _PAGES[1::2], strict=True))
POLICY = stored_file("arena-agents", "simple-48", "policy.onnx")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def commands(page):
    """The arguments of each of a page's ``xaibook`` commands."""
    lines = re.findall(r"^(?:\$ )?xaibook (.+)", "".join(blocks(page, "(?:sh|console)")), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Works in a folder with the reader's files, and returns the reader's variables."""
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(0), np.arange(900)
    frame = pd.DataFrame({"clip": rows // 10, "weather": random.choice(["rain", "sun"], 900)})
    frame["heading"] = random.uniform(0, 360, 900)
    frame["confidence"] = random.random(900) ** np.where(frame["weather"] == "rain", 4, 0.2)
    frame["correct"] = frame["confidence"] > 0.5
    frame.to_csv("results.csv", index=False)
    Path("words.yaml").write_text(blocks("docs/formats.md", "yaml")[0], "utf-8")

    log = pd.DataFrame({"episode": rows, "state": rows % 5, "action": frame["weather"]})
    log["task"], log["success"] = np.resize(["reach", "grasp", "lift"], 900), frame["correct"]
    log.to_csv("log.csv", index=False)
    log.to_parquet("log.parquet")

    boxes = [{"image_id": n, "category_id": 1, "bbox": [0, 0, 9 + n, 9]} for n in range(90)]
    truth = {"images": [{"id": n} for n in range(90)], "categories": [{"id": 1, "name": "boat"}]}
    Path("instances_val.json").write_text(json.dumps(truth | {"annotations": boxes}))
    Path("results.json").write_text(json.dumps([box | {"score": 0.9} for box in boxes[30:]]))

    shutil.copy(POLICY, "MODEL.onnx")
    shutil.copytree(RELEASE / "recording", "RECORDING")
    torch.manual_seed(0)
    inputs = torch.randn(32, 3, 40, 40)
    return {
        "frame": frame,
        "MyNet": lambda: prystine((4, 4, 8, 48)),
        "model": prystine((4, 4, 8, 48)).eval(),
        "calibration": inputs,
        "typical_inputs": inputs,
        "environment": gymnasium.make("FrozenLake-v1", max_episode_steps=2),
        "features": lambda state: divmod(state, 4),
        "policy": lambda state: 1,
    }


SHOWN = {
    "README.md": lambda names: len(names["run"].weights) == 2 and names["small"] is not None,
    "docs/arena.md": lambda names: {"mask", "is_success"} <= names["info"].keys(),
    "docs/pruning.md": lambda names: len(names["small"].conv4.weight) == 3,
    "docs/success.md": lambda names: len(names["found"].pairs) > 4,
    "docs/summaries.md": lambda names: len(names["best"]) and Path("graph.gexf").exists(),
    "docs/trees.md": lambda names: len(names["explanation"].branches) == 3,
    "docs/vrail.md": lambda names: len(names["runs"]) == 5,
}
"""What each page's Python must leave behind."""


def test_every_page_with_python_is_run():
    assert {page for page in PAGES if blocks(page, "python")} == {*SHOWN, "docs/convert.md"}


@pytest.mark.full
@pytest.mark.parametrize("page", SHOWN)
def test_the_python(page, reader):
    for code in blocks(page, "python"):
        exec(code, reader)
    assert SHOWN[page](reader)


@pytest.mark.full
def test_converting(xaibook, reader, real_data):
    samples = real_data / "mlagents-onnx"
    shutil.copy(samples / "VisualFoodCollector.onnx", ".")
    [command], [printed] = commands("docs/convert.md"), blocks("docs/convert.md", "console")
    lines = xaibook(*command).stdout.splitlines()
    assert [line for line in lines if "error" not in line] == [
        line for line in printed.splitlines()[1:] if "error" not in line
    ]
    converting, stepping = blocks("docs/convert.md", "python")
    exec(converting, reader)
    np.testing.assert_allclose(reader["mean"], reader["reference"][1], atol=1e-4)

    from xaibook.trees.conversion.backend import keras

    recurrent = samples / "discrete1vis0vec_2_3action_obsolete_recurr_v1_0.onnx"
    names = {"keras": keras, "model": reader["convert"](recurrent).model}
    exec(stepping, names)
    assert len(names["stepper"].outputs) == len(names["model"].outputs) + 1


def test_the_vocabulary(reader):
    assert Vocabulary.load("words.yaml").columns["weather"].words["wet"] == ("rain", "snow")


SMALLER = {
    "train": ["--steps", 2048, "--episodes", 2],
    "prune": ["--images", 100],
    "record": ["--frames", 100],
}
"""Added to the commands that would take minutes."""


@pytest.mark.full
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands(xaibook, page, reader, real_data, monkeypatch):
    """Each runs in full, but for what has a long test of its own: a build, and a cluster."""
    from xaibook.book import build
    from xaibook.core import cluster, workers

    def check_only(project, out, chapters, profile, report):
        for name in build.notebooks(build.read_contents(project, chapters)):
            build.notebook.parameters(project / name, profile)

    monkeypatch.setattr(build, "build", check_only)
    monkeypatch.setattr(cluster, "cluster_pool", lambda *_: workers.local_pool(1))
    shutil.copy(real_data / "mlagents-onnx" / "VisualFoodCollector.onnx", ".")
    Path("_build/mlagents/first").mkdir(parents=True)
    shutil.copy(POLICY, "_build/mlagents/first/Arena.onnx")
    for command in commands(page):
        smaller = SMALLER.get(command[0], [])
        if "--scheduler" in command:
            smaller = ["--only", "continuous-independent"]
        run = xaibook(*command, *smaller)
        assert run.returncode == 0, (command, run.stderr)
        for written in re.findall(r"--(?:html|onnx|out) (?!_build/quick)(\S+)", " ".join(command)):
            assert Path(written).exists()


def test_the_targets_extras_and_files_that_the_other_commands_name():
    project, text = project_folder(), "".join(PAGES.values())
    for target in re.findall(r"^make (\S+)", text, re.M):
        assert f"\n{target}:" in (project / "Makefile").read_text()
    for extra in re.findall(r'^pip install "\S*\[(\w+)\]', text, re.M):
        assert f"\n{extra} = [" in (project / "pyproject.toml").read_text()
    for name in re.findall(r"environments/\S+|requirements\.txt", text):
        assert (project / name).is_file()
