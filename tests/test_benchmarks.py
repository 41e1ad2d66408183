"""Every benchmark runs, at a tiny size."""

import os
import re
import runpy
import subprocess
import sys

import pytest

from xaibook.core.datasets import data_folder
from xaibook.core.files import project_folder

pytestmark = pytest.mark.full

SHARED = runpy.run_path(str(project_folder() / "benchmarks" / "_shared.py"))
REAL_DATA = data_folder()


def run_tiny(script, data):
    return subprocess.run(
        [sys.executable, script, "--tiny"],
        env=os.environ | {"XAIBOOK_DATA": str(data)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("script", SHARED["scripts"](), ids=lambda script: script.stem)
def test_it_runs_and_prints_figures(script):
    run = run_tiny(script, REAL_DATA)
    if run.returncode == SHARED["SKIPPED"]:
        pytest.skip(run.stderr.splitlines()[-1])
    assert run.returncode == 0, run.stderr
    assert re.search(r"\s\d+\.\d+", run.stdout)
    assert not re.search(r"\b(nan|inf)\b", run.stdout, re.IGNORECASE)


def test_one_that_lacks_its_data_says_where_to_get_it(data):
    run = run_tiny(project_folder() / "benchmarks" / "agents.py", data)
    assert run.returncode == SHARED["SKIPPED"]
    assert "rl-trained-agents" in run.stderr
