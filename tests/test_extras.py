"""Each extra, alone, runs what docs/install.md says that it does.

Nothing is installed. An empty environment gets links to the packages that the extra would bring.
"""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import onnx
import pytest
from packaging.requirements import Requirement

from xaibook.book import notebook
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

pytestmark = pytest.mark.full
PROJECT = project_folder()
DECLARED = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
PAGES = [PROJECT / name for name in notebooks(read_contents(PROJECT))]


def requirements_of(package, extra):
    if package == "xaibook":  # As declared now, which may not be as it was installed.
        lines = DECLARED["optional-dependencies"][extra] if extra else DECLARED["dependencies"]
    else:
        lines = metadata.requires(package) or []
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            yield requirement


def packages_of(extra):
    """The name of everything that installing xaibook with this extra would bring."""
    found = set()
    waiting = [("xaibook", ""), ("xaibook", extra)]
    while waiting:
        wanted = waiting.pop()
        if wanted in found:
            continue
        found.add(wanted)
        for requirement in requirements_of(*wanted):
            waiting += [(requirement.name, part) for part in ("", *requirement.extras)]
    return {package for package, _ in found}


@pytest.fixture
def python_with(tmp_path):
    """Given an extra, a function that runs Python with only that, and returns what it prints."""

    def install(extra):
        home = tmp_path / "environment"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
        site = Path(sysconfig.get_path("purelib", vars={"base": home}))
        for package in map(metadata.distribution, packages_of(extra)):
            for top in {file.parts[0] for file in package.files}:
                if not (site / top).exists():
                    (site / top).symlink_to(package.locate_file(top))

        def run(*arguments):
            done = subprocess.run(
                [home / "bin" / "python", *arguments],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(PROJECT / "src")},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        return run

    return install


POLICY = """
<ir_version: 8, opset_import: ["": 17]>
policy (float[N, 4] state) => (float[N, 2] scores) <float[4, 2] weights = {0,0, 0,0, 0,0, -1,1}>
{ scores = MatMul(state, weights) }
"""
STORED = PROJECT / "tests" / "release"
RECORD_THE_ROOM = """
import gymnasium, xaibook.subjects.escape_room
from xaibook import success
print(success.estimate(success.record(gymnasium.make('xaibook/EscapeRoom-v0'), lambda _: 1, 5)))
"""
TRAIN_ON_THE_LAKE = """
from xaibook import vrail
print(vrail.train('FrozenLake-v1', lambda state: [state], vrail.Settings(cycles=1, episodes=20)))
"""
PROMISES = {
    "": ["-m xaibook exercises work", "-m xaibook mark work --csv marks.csv"],
    "tabular": [f'-c "{RECORD_THE_ROOM}"'],
    "vrail": [f'-c "{TRAIN_ON_THE_LAKE}"'],
    "agents": ["-m xaibook explain policy.onnx --env CartPole-v1 --episodes 10 --html a.html"],
    "trees": [
        "-m xaibook train agent --resolution 48 --steps 2048 --episodes 2",
        "-m xaibook record simple-48 frames --frames 100",
        "-m xaibook trees simple-48 frames --method gradcam --html a.html",
        "-m xaibook convert simple-48 agent.keras",
    ],
    "pruning": [
        f"-m xaibook prune '{STORED}/42c0c61/folder' --images '{STORED}/47a0a9b/recording' "
        "--keep-macs 0.8 --distill 0 --out small --html a.html"
    ],
}


@pytest.mark.parametrize("extra", PROMISES)
def test_an_extra_runs_its_own_work(python_with, extra, tmp_path):
    onnx.save(onnx.parser.parse_model(POLICY), tmp_path / "policy.onnx")
    python = python_with(extra)
    for command in PROMISES[extra]:
        assert python(*shlex.split(command))


RUN_PAGES = """
import json, sys
from pathlib import Path
from xaibook.book import notebook
from xaibook.book.contents import notebooks, read_contents
from xaibook.book.sweep import Job, run_jobs

jobs = [
    Job(page, notebook.parameters(page, "quick"), Path(f"{number}.ipynb").resolve())
    for number, page in enumerate(map(Path, sys.argv[1:]))
]
print(json.dumps([run.error for run in run_jobs(jobs, workers=1)]))
"""


def first_step(page):
    """The cell that checks the packages. Only the parameters may come before it."""
    cells = [cell for cell in notebook.read(page).cells if cell.cell_type == "code"]
    return next(cell.source for cell in cells if "parameters" not in cell.metadata.get("tags", ()))


def test_with_the_course_extra_a_page_runs_or_names_the_book_extra(python_with):
    assert not {"torch", "tensorflow", "tensorflow-cpu"} & packages_of("course")
    errors = json.loads(python_with("course")("-c", RUN_PAGES, *PAGES))
    for page, error in zip(PAGES, errors, strict=True):
        if first_step(page).endswith("require_packages()"):
            assert error == ""
        else:
            [line] = error.splitlines()
            assert "from the book extra" in line


RUN_A_CELL = """
import sys
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.instance().run_cell(sys.argv[1])
"""


def test_in_a_notebook_without_the_course_extra_a_page_says_so_in_one_line(python_with):
    cell = first_step(PROJECT / "book" / "capstone.ipynb")
    [line] = python_with("tabular")("-c", RUN_A_CELL, cell).splitlines()
    assert line.startswith("This page needs matplotlib, from the course extra.")
