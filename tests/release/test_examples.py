"""The examples in each release's docs still run word for word, or after their upgrade step.

The tests supply only what the docs leave to the reader, such as ``model`` or ``log.csv``.
"""

import ast
import json
import re
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch

from xaibook import pruning
from xaibook.core.files import project_folder
from xaibook.core.results import stored_file
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import prystine
from xaibook.summaries import Vocabulary

RELEASES = [Path(__file__).with_name(commit) for commit in ("42c0c61", "47a0a9b")]
NEWEST, OLDEST = RELEASES[0], RELEASES[-1]
POLICY = stored_file("arena-agents", "simple-48", "policy.onnx")
CHANGELOG = (project_folder() / "CHANGELOG.md").read_text("utf-8")
PRUNE_WITH_NO_MODEL = (
    "xaibook prune --keep-macs 0.4 --out small.safetensors --onnx small.onnx --html report.html"
)
UPGRADES = {
    "vrail.Settings.improved(": "vrail.Settings(",
    PRUNE_WITH_NO_MODEL: "",  # It became a script, which has its own test.
}
"""Text in an example, and what the changelog tells a reader to put in its place."""
PUSH_WITH_THE_SPEED = """
<ir_version: 8, opset_import: ["": 17]>
policy (float[N, 2] state) => (float[N, 3] scores) <float[2, 3] weights = {0, 0, 0, -1, 0, 1}>
{ scores = MatMul(state, weights) }
"""
MY_TASK = "import gymnasium\nmake = lambda: gymnasium.make('MountainCar-v0')\n"


def examples(release):
    return (release / "examples.md").read_text("utf-8")


def upgraded_pages():
    """The text under each page's name, from all the releases, the newest first."""
    pages = defaultdict(str)
    for text in map(examples, RELEASES):
        for old, new in UPGRADES.items():
            text = text.replace(old, new)
        _, *parts = re.split(r"^## (.+)\n", text, flags=re.M)
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            pages[name] += body
    return dict(pages)


PAGES = upgraded_pages()


def fenced(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def blocks(page, language):
    """A page's blocks, each once. Python that differs only in its comments is the same."""
    found = fenced(PAGES[page], language)
    if language == "python":
        found = [ast.unparse(ast.parse(code)) for code in found]
    return list(dict.fromkeys(found))


def commands(page):
    """The arguments of each of a page's ``xaibook`` commands, each once."""
    lines = re.findall(r"^(?:\$ )?xaibook (.+)", "".join(blocks(page, "(?:sh|console)")), re.M)
    return list(dict.fromkeys(tuple(shlex.split(line, comments=True)) for line in lines))


@pytest.mark.parametrize(("old", "new"), UPGRADES.items())
def test_an_upgrade_is_needed_and_is_in_the_changelog(old, new):
    assert any(old in examples(release) for release in RELEASES)
    steps = "".join(re.findall(r"^### To upgrade\n(.*?)(?=^##|\Z)", CHANGELOG, re.S | re.M))
    assert any(old in line and new in line for line in steps.splitlines())


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Works in a folder with the reader's files, and returns the reader's variables."""
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(0), np.arange(900)
    frame = pd.DataFrame({"clip": rows // 10, "weather": random.choice(["rain", "sun"], 900)})
    frame["heading"] = random.uniform(0, 360, 900)
    frame["confidence"] = random.random(900) ** np.where(frame["weather"] == "rain", 4, 0.2)
    frame["correct"] = frame["confidence"] > 0.5
    label = random.choice(["boat", "buoy"], 900)
    predicted = np.where(frame["correct"], label, "nothing")
    correct_old = frame["correct"] & (random.random(900) < 0.9)
    results = frame.assign(label=label, predicted=predicted)
    results = results.assign(correct_new=frame["correct"], correct_old=correct_old)
    results.to_csv("results.csv", index=False)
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
    shutil.copytree(OLDEST / "recording", "RECORDING")
    shutil.copytree(NEWEST / "folder", "small")
    torch.manual_seed(0)
    inputs = torch.randn(32, 3, 40, 40)
    return {
        "xaibook": __import__("xaibook.success"),
        "frame": frame,
        "images": torch.randn(4000, 3, 40, 40),
        "test_images": inputs,
        "test_labels": torch.arange(32),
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
    "docs/agents.md": lambda names: "def act" in Path("rules.py").read_text("utf-8"),
    "docs/arena.md": lambda names: {"mask", "is_success"} <= names["info"].keys(),
    "docs/pruning.md": lambda names: len(names["small"].conv4.weight) == 3,
    "docs/reports.md": lambda names: Path("report.html").exists(),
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


def test_the_script_for_prune_with_no_model(real_data, tmp_path, monkeypatch):
    """On GTSRB, it scores as the stored study does."""
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(fenced(CHANGELOG.partition(PRUNE_WITH_NO_MODEL)[2], "python")[0], names)
    result = names["result"]
    images, labels = names["test"]
    with torch.no_grad():
        small = pruning.load("small.safetensors", prystine())
        answers = torch.cat([small(batch).argmax(dim=1) for batch in images.split(500)]).numpy()
    # The report leaves out one test image, which is a copy of a calibration image.
    assert result.agreement.inputs == len(labels) - 1
    assert result.accuracy.after == pytest.approx(np.mean(answers == labels), abs=1 / len(labels))
    [logits] = onnxruntime.InferenceSession("small.onnx").run(None, {"input": images[:500].numpy()})
    assert np.mean(logits.argmax(axis=1) == answers[:500]) > 0.995
    assert Path("report.html").exists()

    signs = result.classes.query("label < 43")
    after = np.average(signs["recall_after"], weights=signs["images"])
    assert result.macs_after <= 0.4 * result.macs_before
    unit = f"{stored.main_network('gtsrb')}-keep-40"
    scores = pd.read_csv(stored_file("sign-whole-network", unit, "scores.csv"), index_col="method")
    assert after == pytest.approx(scores.loc["distilled", "signs"], abs=0.001)


def test_the_vocabulary(reader):
    assert Vocabulary.load("words.yaml").columns["weather"].words["wet"] == ("rain", "snow")


SMALLER = {
    "train": ["--steps", 2048, "--episodes", 2],
    "explain": ["--episodes", 10, "--leaves", 2],
    "prune": ["--distill", 0],
    "record": ["--frames", 100],
}
"""Added to the commands that would take minutes."""


@pytest.mark.full
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands(xaibook, page, reader, real_data, monkeypatch):
    """Each runs in full, but for what has a long test of its own: a build, a cluster, the hub."""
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
    shutil.copytree(NEWEST / "folder", "timm/resnet18.a1_in1k")
    shutil.copytree("RECORDING", "photos")
    zoo = real_data / "agents" / "ppo"
    shutil.copy(zoo / "CartPole-v1_1" / "CartPole-v1.zip", "AGENT.zip")
    shutil.copytree(zoo / "LunarLander-v2_1", "ppo")
    onnx.save(onnx.parser.parse_model(PUSH_WITH_THE_SPEED), "policy.onnx")
    Path("my_task.py").write_text(MY_TASK)
    for command in commands(page):
        smaller = SMALLER.get(command[0], [])
        if "--scheduler" in command:
            smaller = ["--only", "continuous-independent"]
        run = xaibook(*command, *smaller)
        assert run.returncode == 0, (command, run.stderr)
        output = r"--(?:html|out|save-rules|write-rows) (?!_build/quick)(\S+)"
        for written in re.findall(output, " ".join(command)):
            assert Path(written).exists()


def test_the_targets_extras_and_files_that_the_other_commands_name():
    project, text = project_folder(), "".join(PAGES.values())
    for target in re.findall(r"^make (\S+)", text, re.M):
        assert f"\n{target}:" in (project / "Makefile").read_text()
    for extra in re.findall(r'^pip install "\S*\[(\w+)\]', text, re.M):
        assert f"\n{extra} = [" in (project / "pyproject.toml").read_text()
    for name in re.findall(r"(?:environments|benchmarks)/\S+|requirements\.txt", text):
        assert (project / name).is_file()
