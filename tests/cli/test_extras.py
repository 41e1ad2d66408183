"""Commands without their extras. ``test_installs.py`` does the same in a clean environment."""

import json
import subprocess
import sys
from importlib import metadata
from types import SimpleNamespace

import pytest

from xaibook.cli import extras

WITHOUT_EXTRAS = """
import sys

class Absent:
    def find_spec(name, *_):
        if name in '''torch keras tensorflow onnx onnxruntime google sklearn safetensors gymnasium
                transformers matplotlib papermill nbformat distributed'''.split():
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent)
from xaibook.cli.main import main
main()
"""


def bare(folder, command):
    """Run the command with none of the extras' libraries to be found."""
    words = [sys.executable, "-c", WITHOUT_EXTRAS, *command.split()]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("build", "book"),
        ("run book/capstone.ipynb", "course"),
        ("prune mine:make --images photos", "pruning"),
        ("trees simple-64 frames", "trees"),
        ("reproduce --out here sign-last-layer", "pruning"),
        ("reproduce summary-trials --scheduler nowhere://", "cluster"),
    ],
)
@pytest.mark.slow
def test_a_command_names_the_extra_that_it_lacks(tmp_path, command, extra):
    run = bare(tmp_path, command)
    assert run.returncode == 2
    assert f"[{extra}]" in run.stderr
    assert len(run.stderr.splitlines()) == 1


@pytest.mark.slow
def test_the_base_install_summarises(tmp_path):
    (tmp_path / "t.csv").write_text("weather,correct\n" + "fog,0\nsun,1\n" * 50)
    assert "weather is fog" in bare(tmp_path, "summarize t.csv --score correct").stdout


@pytest.mark.parametrize(
    ("origin", "target"),
    [
        ({"url": "file:///x", "dir_info": {"editable": True}}, ".[pruning]"),
        ({"url": "file:///x.whl", "archive_info": {}}, "xaibook[pruning] @ file:///x.whl"),
        (
            {"url": "file:///x", "vcs_info": {"vcs": "git"}},
            "xaibook[pruning] @ git+file://localhost/x",
        ),
        ({"url": "https://h/x", "vcs_info": {"vcs": "git"}}, "xaibook[pruning] @ git+https://h/x"),
    ],
)
def test_the_advice_installs_from_where_this_copy_came(monkeypatch, origin, target):
    record = SimpleNamespace(read_text=lambda _: json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: record)
    assert extras.advice("torch.nn", ["prune"]).endswith(f'pip install "{target}"')
