"""xaibook as a stranger installs it: in a clean environment, and used in another folder."""

import os
import shlex
import shutil
import subprocess
import sys

import onnx
import pytest

from xaibook.core.files import project_folder

pytestmark = pytest.mark.full
LACKING = {
    "build": "book",
    "run notebooks/3-pruning/2-method.ipynb": "course",
    "reproduce": "book",
    "train agent": "trees",
    "record simple-64 frames": "trees",
    "convert simple-64 agent.keras": "trees",
    "trees simple-64 frames": "trees",
    "explain agent.zip --env CartPole-v1": "agents",
    "prune network.py:make --images frames": "pruning",
    "reproduce sign-networks --only drawn-0": "pruning",
    "reproduce summary-trials --scheduler nowhere://": "cluster",
}
"""Each command that the base install cannot run, and the extra that it should name."""
WITH_THE_BOOK = """
build success --profile quick
run notebooks/5-summaries/2-method.ipynb --profile quick -p focus_weight 2
train agent --resolution 48 --steps 2048 --episodes 2
record simple-64 frames --frames 300
convert agent/policy.onnx agent.keras
trees simple-64 frames --html trees.html
explain policy.onnx --env MountainCar-v0 --episodes 10 --leaves 2 --html explain.html
prune network.py:make --images frames --most-images 64 --out small --html prune.html
reproduce summary-trials --only continuous-independent -p tables 2
"""
PUSH_WITH_THE_SPEED = """
<ir_version: 8, opset_import: ["": 17]>
policy (float[N, 2] state) => (float[N, 3] scores) <float[2, 3] weights = {0, 0, 0, -1, 0, 1}>
{ scores = MatMul(state, weights) }
"""
NETWORK = """
from torch import nn

def make():
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 3)
    return nn.Sequential(nn.Conv2d(3, 32, 8, 8), nn.ReLU(), *head)
"""
INSTALL = "pip install --quiet --disable-pip-version-check"


@pytest.fixture
def shell(tmp_path):
    """Runs a command in an empty environment, beside a copy of the project in ``clone``."""
    ignored = shutil.ignore_patterns(".*", "_build", "__pycache__", "tests")
    shutil.copytree(project_folder(), tmp_path / "clone", ignore=ignored)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "environment"], check=True)
    path = f"{tmp_path / 'environment' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}

    def run(command, folder=".", code=0):
        done = subprocess.run(
            shlex.split(command), cwd=tmp_path / folder, env=variables, capture_output=True
        )
        output = (done.stdout + done.stderr).decode()
        assert done.returncode == code, output
        return output

    yield run
    shutil.rmtree(tmp_path / "environment")  # It takes gigabytes.


def test_from_git_then_from_the_requirements_then_from_a_wheel(shell, tmp_path):
    for step in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all"):
        shell(f"git {step}", "clone")
    shell(f"{INSTALL} --no-compile git+file://{tmp_path}/clone")
    rows = (f"{n},door,{'fog' if n % 2 else 'sun'},{1 - n % 2}\n" for n in range(200))
    (tmp_path / "log.csv").write_text("episode,state,action,success\n" + "".join(rows))
    assert "action is fog" in shell("xaibook summarize log.csv --score success --html a.html")
    assert '"probability": 1.0' in shell("xaibook success log.csv --json --html b.html")
    assert "gtsrb" in shell("xaibook data list")
    for command, extra in LACKING.items():
        advice = f'pip install "xaibook[{extra}] @ git+file://localhost{tmp_path}/clone"'
        assert advice in shell(f"xaibook {command}", code=2)

    shell(f"{INSTALL} --no-compile -r requirements.txt", "clone")
    assert not {"pytest", "ruff", "mypy", "playwright"} & set(shell("pip list").split())
    shell("pip wheel --quiet --no-deps ./clone")
    [wheel] = tmp_path.glob("*.whl")
    shell(f"{INSTALL} --no-deps --force-reinstall {wheel}")
    shutil.rmtree(tmp_path / "clone")
    onnx.save(onnx.parser.parse_model(PUSH_WITH_THE_SPEED), tmp_path / "policy.onnx")
    (tmp_path / "network.py").write_text(NETWORK)
    for command in WITH_THE_BOOK.strip().splitlines():
        shell(f"xaibook {command}")
    assert (tmp_path / "_build/html/notebooks/2-success/2-method.html").is_file()
