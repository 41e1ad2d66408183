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

CELLS = [
    """
from xaibook.pruning.widgets import KernelBrowser, PruningLab
from xaibook.studies.pruning.rankings import last_layer
from xaibook.subjects.signs import classes, network, splits, stored

data, model = splits.load_data("drawn"), stored.load_network("drawn-0")
two = data.test.sample(2)
layer = last_layer(model, data.training.sample(32))
browser = KernelBrowser(layer, network.prepare(two.images), two.images, ["one", "two"])
clearest = data.test.clearest()
pictures = dict(zip(clearest.labels.tolist(), clearest.images))
inputs = network.prepare(data.test.images)
lab = PruningLab(layer, inputs, data.test.labels, classes.NAMES, pictures)
lab.observe(lambda change: setattr(browser, "rank", change.new), "removed")
""",
    "lab",
    "browser",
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


def test_a_slider_reaches_the_kernel_and_the_kernel_moves_another(page, lab_url):
    page.set_viewport_size({"width": 1280, "height": 2400})
    page.goto(lab_url)
    expect(page.locator(".jp-StatusBar-TextItem", has_text="Idle")).to_be_visible(timeout=90_000)
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.locator(".xw")).to_have_count(2, timeout=180_000)
    page.fill("[name=removed]", "5")
    expect(page.locator(".xw-control b")).to_have_text(["40 of 256", "41 of 256"], timeout=30_000)
