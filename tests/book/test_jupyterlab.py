"""The widgets in a live JupyterLab, where they must also talk to the kernel."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from helpers.success import lab
from xaibook.course.chapters.success import FIRST_VISITS

CELLS = [
    """
from helpers.course import ExerciseBox
from helpers.labs import Cell, Lab
from helpers.success import lab
from xaibook.course.chapters.success import FIRST_VISITS

room = Lab(lab, episodes=400)
""",
    "room",
    "Cell(lab.count, 'print(SIDE)')",
    "ExerciseBox(FIRST_VISITS)",
]


@pytest.fixture
def lab_url(tmp_path):
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), tmp_path / "w.ipynb")
    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    command = [sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    settings = {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime)}
    settings |= {"JUPYTER_CONFIG_DIR": str(tmp_path / "config")}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings) as server:
        try:
            for _ in range(600):
                if list(runtime.glob("jpserver-*-open.html")):
                    break
                time.sleep(0.1)
            port = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/w.ipynb?token={token}"
        finally:
            server.terminate()


def test_the_kernel_runs_a_lab_its_cell_and_an_exercise(page, lab_url, runtime, settled):
    page.set_viewport_size({"width": 1280, "height": 3200})
    page.goto(lab_url)
    expect(page.locator(".jp-StatusBar-TextItem", has_text="Idle")).to_be_visible(timeout=90_000)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
    expect(page.locator(".xw")).to_have_count(3, timeout=180_000)
    root, cell, exercise = page.locator(".xw").all()

    root.locator("[name=epsilon]").focus()
    for _ in range(2):  # If these keys went to the notebook, they would fold the cell away.
        page.keyboard.press("ArrowLeft")
    expect(root.locator("[name=epsilon]")).to_have_value("0.6")
    root.locator(".xl-surface").focus()
    for key in ("ArrowDown", "ArrowRight", "Space"):
        page.keyboard.press(key)
    room = (lab.ROOM[0], ".O....O", *lab.ROOM[2:])
    expected = lab.experiment(room, epsilon=0.6, episodes=400)["sentence"]
    expect(root.locator(".xl-sentence")).to_have_text(expected, timeout=60_000)

    def run_in(box, code):
        box.locator(".cm-content").first.press("ControlOrMeta+a")
        page.keyboard.insert_text(code)
        page.keyboard.press("Shift+Enter")
        return settled(box)

    assert run_in(cell, "def count(memory): return np.full((49, 4), 0.25)")["error"] == ""
    expect(root.locator(".xl-sentence")).to_contain_text("a chance of 25%", timeout=60_000)
    assert run_in(exercise, FIRST_VISITS.solution_code())["passed"]
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(len(CELLS))
