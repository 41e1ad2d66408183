"""No command loses a file of the user's. The cases of ``build`` are in ``book/test_build.py``."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest
from PIL import Image

from xaibook import InputError, pruning, success
from xaibook.core.outputs import files_in, write_text

RELEASE = Path(__file__).parents[1] / "release"
NETWORK = """
from torch import nn
from lost_preprocessing import preprocess

def make():
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 3)
    return nn.Sequential(nn.Conv2d(3, 32, 4, 4), nn.ReLU(), *head), preprocess
"""
PREPROCESSING = """
import numpy, torch

def preprocess(image):
    return torch.tensor(numpy.array(image) / 255).float().permute(2, 0, 1)
"""
UNRULY = """
import atexit, ctypes, os

def misbehave():
    os.chdir(os.path.join(os.path.dirname(__file__), "elsewhere"))
    print("from Python")
    os.write(1, b"from a descriptor")
    ctypes.CDLL(None).printf(b"from C")
    atexit.register(print, "at exit")

def environment():
    import gymnasium
    misbehave()
    return gymnasium.make("MountainCar-v0", max_episode_steps=20)

def network():
    from lost_network import make
    misbehave()
    return make()
"""
POLICY = """
<ir_version: 8, opset_import: ["": 17]>
policy (float[N, 2] state) => (float[N, 3] scores) <float[2, 3] weights = {0, 0, 0, -1, 0, 1}>
{ scores = MatMul(state, weights) }
"""
PRUNE = "prune lost_network.py:make --images photos --distill 0"
TRAIN = (
    "train agent --resolution 20 --steps 64 --episodes 1 -p arenas 4 -p horizon 8 -p batch_size 16"
)
REPRODUCE = "reproduce summary-trials --only continuous-independent -p tables 2 --out results"
UNIT = Path("results/summary-trials/continuous-independent")
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, pipes and signals")


@pytest.fixture
def run(xaibook, tmp_path, monkeypatch):
    """Runs a command in a folder that has a user's files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("lost_network.py").write_text(NETWORK)
    Path("lost_preprocessing.py").write_text(PREPROCESSING)
    Path("unruly.py").write_text(UNRULY)
    Path("log.csv").write_text("episode,state,action,success\n0,door,push,1\n1,door,pull,0\n")
    onnx.save(onnx.parser.parse_model(POLICY), "policy.onnx")
    Path("elsewhere").mkdir()
    Path("photos").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(40, 16, 16, 3))):
        Image.fromarray(pixels.astype(np.uint8)).save(f"photos/{number}.png")
    yield lambda command: xaibook(*command.split())
    for module in ("lost_network", "lost_preprocessing"):
        sys.modules.pop(module, None)


@pytest.fixture
def small(run):
    """A pruned model's folder, as a release wrote it."""
    return shutil.copytree(RELEASE / "42c0c61" / "folder", Path("small"))


def process(command):
    return [sys.executable, "-m", "xaibook", *command.split()]


def snapshot(folder):
    return {name: Path(folder, name).read_bytes() for name in files_in(Path(folder))}


def is_refused(run, command, message):
    """With exit code 2, and every file as it was."""
    before = snapshot(".")
    done = run(command)
    assert message in done.stderr
    after = snapshot(".")
    return done.returncode == 2 and all(after[name] == before[name] for name in before)


@pytest.mark.full
def test_a_releases_pruned_folder_is_replaced_and_the_users_files_stay(run, small, monkeypatch):
    write_text(small / "notes/why.txt", "mine")
    monkeypatch.chdir(small)
    done = run("prune ../lost_network.py:make --images ../photos --distill 0 --out . --json")
    ours = [".xaibook-pruned.json", "model.onnx", "pruned.safetensors", "report.json"]
    ours += ["model.int8.onnx", "original.int8.onnx"]
    assert files_in(Path()) == sorted([*ours, "notes/why.txt"])
    assert json.loads(done.stdout) == json.loads(Path("report.json").read_bytes()) | {"out": "."}

    monkeypatch.chdir("..")
    for name in ("config.json", "report.json"):
        write_text(small / name, "{}")
        assert is_refused(run, f"{PRUNE} --out small", f"{name} would be replaced")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["config.json", "report.json", "pruned.safetensors"])
def test_a_users_file_in_a_folder_with_no_manifest_is_known(run, small, name):
    write_text(small / name, '{"learning_rate": 0.1}')
    assert is_refused(run, f"{PRUNE} --out small", "would be replaced")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{PRUNE} --weights small/pruned.safetensors --out small", "is an input"),
        ("prune small --images photos --out elsewhere/../small", "is an input"),
        (f"{PRUNE} --onnx lost_network.py", "is an input"),
        (f"{PRUNE} --onnx lost_preprocessing.py", "is an input"),
        (f"{PRUNE} --onnx photos/0.png", "is an input"),
        (f"{PRUNE} --out out --html out/report.json", "two outputs"),
        (f"{PRUNE} --out out --onnx out", "two outputs"),
        ("explain policy.onnx --env unruly:environment --save-rules unruly.py", "is an input"),
        ("explain policy.onnx --env unruly.py:environment --save-rules unruly.py", "is an input"),
    ],
)
def test_an_output_that_is_an_input_or_another_is_refused_before_the_work(
    run, small, command, message, monkeypatch
):
    monkeypatch.delattr(pruning.Pretrained, "prune")
    monkeypatch.setattr("xaibook.agents.explain", None)
    assert is_refused(run, command, message)


@pytest.mark.full
def test_ctrl_c_while_a_second_model_is_saved_leaves_the_first(run, small, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("xaibook.pruning.storage.folder._reloads_alike", interrupt)
    before = snapshot(small)
    assert run(f"{PRUNE} --out small").returncode == 130
    assert snapshot(small) == before
    assert not list(Path().glob(".partial-*"))


@pytest.mark.full
@posix
def test_two_unruly_models_pruned_at_once_leave_one_whole_folder_and_clean_json(run):
    command = "prune unruly.py:network --images photos --distill 0 --out small --json --keep-macs"
    with ThreadPoolExecutor(2) as threads:
        outputs = threads.map(
            subprocess.check_output, [process(f"{command} {share}") for share in (0.5, 0.25)]
        )
    report = json.loads(Path("small/report.json").read_bytes())
    assert report | {"out": "small"} in [json.loads(output) for output in outputs]
    width = report["layers"][0]["width_after"]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(".")
        architecture, _ = __import__("lost_network").make()
    assert pruning.load("small", architecture)[0].out_channels == width
    shapes = [tuple(tensor.dims) for tensor in onnx.load("small/model.onnx").graph.initializer]
    assert (width, 3, 4, 4) in shapes
    assert not files_in(Path("elsewhere"))


@pytest.mark.full
@posix
def test_an_environment_that_changes_folder_and_prints_from_c(run):
    command = "explain policy.onnx --env unruly:environment --episodes 10 --leaves 2 --json"
    done = subprocess.run(
        process(f"{command} --save-rules rules.py --html page.html"), capture_output=True, text=True
    )
    assert json.loads(done.stdout)["rules_file"] == "rules.py"
    for noise in ("from Python", "from a descriptor", "from C", "at exit"):
        assert noise in done.stderr
    assert "def act" in Path("rules.py").read_text(encoding="utf-8")
    assert Path("page.html").exists()
    assert not files_in(Path("elsewhere"))


@posix
def test_an_output_keeps_its_mode_and_a_link_to_it_stays_a_link(run):
    Path("private.html").touch(0o600)
    Path("link.html").symlink_to("private.html")
    assert run("success log.csv --html link.html").returncode == 0
    assert Path("private.html").stat().st_mode & 0o777 == 0o600
    assert "door" in Path("private.html").read_text(encoding="utf-8")
    assert Path("link.html").is_symlink()


@posix
def test_a_named_pipe_is_written_into(run):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as thread:
        page = thread.submit(Path("pipe").read_bytes)
        assert run("success log.csv --html pipe").returncode == 0
    assert page.result().startswith(b"<!doctype html>")
    assert Path("pipe").is_fifo()


@pytest.mark.slow
@posix
def test_stdout_is_written_into_even_if_it_is_a_file(run):
    Path("log.txt").write_text("earlier\n")
    with Path("log.txt").open("a") as log:
        subprocess.run(process("success log.csv --html /dev/stdout"), stdout=log, check=True)
    text = Path("log.txt").read_text(encoding="utf-8")
    assert text.startswith("earlier\n<!doctype html>")
    assert text.endswith(run("success log.csv").stdout)


def test_a_report_does_not_save_its_page_over_its_log(run):
    with pytest.raises(InputError, match=r"log\.csv is an input"):
        success.estimate("log.csv").save_html("log.csv")


@pytest.mark.slow
def test_a_pruned_model_is_not_saved_over_what_it_was_made_from(small):
    result = pruning.Pretrained(small).prune("photos", keep_macs=0.9, distill=0, candidates=False)
    before = snapshot(".")
    for save, path in [
        (result.save, "small/pruned.safetensors"),
        (result.save_folder, "small"),
        (result.export_onnx, "photos/0.png"),
    ]:
        with pytest.raises(InputError, match="is an input"):
            save(path)
    assert snapshot(".") == before


@pytest.mark.full
def test_training_replaces_only_its_own_results(run):
    write_text(Path("agent/policy.onnx"), "mine")
    assert is_refused(run, TRAIN, "policy.onnx would be replaced")
    Path("agent/policy.onnx").rename("agent/mine.onnx")
    assert run(TRAIN).returncode == 0
    Path("agent/.xaibook-agent.json").unlink()  # As a release left it.
    assert run(TRAIN).returncode == 0
    assert Path("agent/mine.onnx").read_text() == "mine"
    write_text(Path("agent/scores.csv"), "edited")
    assert is_refused(run, TRAIN, "scores.csv would be replaced")


@pytest.mark.slow
@posix
def test_recording_into_the_working_folder(run, monkeypatch):
    Path("elsewhere").chmod(0o700)
    monkeypatch.chdir("elsewhere")
    assert run("record simple-48 . --frames 2").returncode == 0
    assert Path("frames.csv").exists()
    assert Path().stat().st_mode & 0o777 == 0o700


@pytest.mark.full
def test_a_study_keeps_the_users_files(run):
    write_text(UNIT / "counts.csv", "mine")
    assert is_refused(run, REPRODUCE, "is not a stored unit")
    shutil.copy(RELEASE / "47a0a9b" / UNIT / "provenance.json", UNIT)
    write_text(UNIT / "notes.txt", "mine")
    assert "counts.csv has changed" in run(REPRODUCE).stderr
    assert (UNIT / "counts.csv").read_text() != "mine"
    assert (UNIT / "counts.changed.csv").read_text() == (UNIT / "notes.txt").read_text() == "mine"


@pytest.mark.full
@posix
def test_a_killed_worker_of_a_study_gives_one_message(run, wait_for):
    command = process("reproduce summary-trials --workers 1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as study:

        def workers():
            children = psutil.Process(study.pid).children()
            return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

        wait_for(workers)
        workers()[0].send_signal(signal.SIGKILL)
        _already_done, message = study.stderr.read().splitlines()
    assert study.returncode == 1
    assert message.startswith("Error: A worker was killed")


def test_fetching_again_keeps_the_users_files(run, data):
    names = ["instances_val.json", "result_all_classes.json", "result_only_non-water.json"]
    download = data / "seadronessee" / "download"
    for name in names:
        write_text(download / name, "new")
        write_text(download.parent / name, "old")
    write_text(download.parent / "my_results.json", "mine")
    before = snapshot(download.parent)
    assert run(f"data fetch seadronessee --force --from {download}").returncode == 0
    assert snapshot(download.parent) == before | dict.fromkeys(names, b"new")
