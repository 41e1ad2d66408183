import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from xaibook.book import strict
from xaibook.book.runtime import copy_runtime, installed_files, meta_tag
from xaibook.core.datasets import data_folder
from xaibook.core.files import project_folder
from xaibook.core.workers import use_one_thread
from xaibook.subjects.sources import DATASETS

use_one_thread()  # As the studies run. On a busy machine, more threads are also far slower.

REAL_DATA = data_folder()
HAS_REAL_DATA = all(dataset.files() for dataset in DATASETS)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give each test its tier, and send those that share a costly fixture to one worker."""
    for item in items:
        if {"browser", "hub", "real_data", "trainer"} & set(item.fixturenames):
            item.add_marker(pytest.mark.full)
        if "built_book" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        group = (
            "book"
            if "built_book" in item.fixturenames
            else str(item.path.relative_to(item.config.rootpath))
        )
        item.add_marker(pytest.mark.xdist_group(group))
    # The two longest go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not {"built_book", "shell"} & set(item.fixturenames))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip there hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A test may not skip in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """Every test starts with a data folder of its own, not yet made."""
    monkeypatch.setenv("XAIBOOK_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(autouse=True)
def strict_checks(monkeypatch):
    """A page's failed check is an error, as in the book's build."""
    monkeypatch.setenv(strict.VARIABLE, "1")


@pytest.fixture
def real_data(data, monkeypatch):
    if not HAS_REAL_DATA:
        pytest.skip(f"needs the gtsrb, lights, lisa and seadronessee data sets in {REAL_DATA}")
    monkeypatch.setenv("XAIBOOK_DATA", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture(scope="session")
def hub():
    """Skips unless Hugging Face's models can be had, from the hub or from its local cache."""
    from transformers import PretrainedConfig

    try:
        PretrainedConfig.get_config_dict("facebook/detr-resnet-50")
    except OSError:
        pytest.skip("needs pretrained models from huggingface.co")


@pytest.fixture(scope="session")
def trainer():
    """The folder of programs in ML-Agents' own environment."""
    programs = project_folder() / ".mlagents" / "bin"
    if not (programs / "mlagents-learn").exists():
        pytest.skip("needs ML-Agents: run `make mlagents`")
    return programs


@pytest.fixture(scope="session")
def wait_for():
    """Wait until a condition holds, and fail after two minutes."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def xaibook(capsys):
    """Run the command in this process, and return its exit code and output."""
    from xaibook.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A tab that blocks outside requests, and lists them and any errors in ``page.faults``."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page = context.new_page()
    page.faults = []

    def block(route):
        page.faults.append(f"outside request: {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), block)
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.faults.append(line.text))
    yield page
    context.close()


@pytest.fixture
def show(page, tmp_path):
    """Open a widget by itself in the tab."""
    from xaibook.core.report.sections import as_page

    def run(widget):
        (tmp_path / "widget.html").write_text(as_page("Widget", [widget.html()]), "utf-8")
        page.goto((tmp_path / "widget.html").as_uri())

    yield run
    assert not page.faults


@pytest.fixture(scope="session")
def built_book():
    """The whole book, built by the command in the quick profile, with no data at all.

    `make test` empties its folder first. Later tiers find the notebooks already run.
    """
    out = project_folder() / "_build" / "tested"
    run = subprocess.run(
        [sys.executable, "-m", "xaibook", "build", "--profile", "quick", "--out", out],
        env=os.environ | {"XAIBOOK_DATA": str(out / "no-data")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return out


@pytest.fixture(scope="session")
def runtime():
    if not installed_files():
        pytest.skip("needs the browser's Python: run environments/browser/install.py")


@pytest.fixture(scope="session")
def live_site(runtime, tmp_path_factory):
    """A folder with the browser's Python, and the tag that leads a page in it there."""
    folder = tmp_path_factory.mktemp("site")
    return folder, meta_tag(copy_runtime(folder), "")


@pytest.fixture
def show_live(page, live_site):
    """Open labs and cells by themselves in the tab, with Python."""
    from xaibook.core.report.sections import as_page

    def run(*widgets):
        folder, tag = live_site
        html = as_page("Lab", [widget.html() for widget in widgets])
        (folder / "lab.html").write_text(html.replace("<title>", f"{tag}<title>"), "utf-8")
        page.goto((folder / "lab.html").as_uri())

    yield run
    assert not page.faults


@pytest.fixture
def settled():
    """Wait until a lab or a cell has its answer, and return that."""
    from playwright.sync_api import expect

    def wait(root):
        expect(root).to_have_attribute("aria-busy", "false", timeout=120_000)
        return root.evaluate("root => root.model.get('answer')")

    return wait
