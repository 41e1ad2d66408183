"""``xaibook sweep``, the results that a page records, and pages on the reader's own studies."""

import json
import shutil
from functools import partial
from unittest.mock import Mock

import nbformat
import pandas as pd
import pytest

from helpers.page import say
from helpers.stored import read_study
from xaibook.book import build, notebook, stamps, strict, sweep
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.errors import InputError, RunError
from xaibook.core.files import project_folder
from xaibook.core.results import RERUNS_VARIABLE, stored_units

PROJECT = project_folder()
CELLS = [
    "side = 1.0\nlabels = [0]",
    "from helpers import record",
    "record(inverse=1 / side, labels=labels)",
]


@pytest.fixture
def page_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "page.ipynb")
    return "page.ipynb"


@pytest.mark.slow
def test_a_sweep_gives_each_runs_results_and_goes_on_past_a_failure(xaibook, page_file):
    import scrapbook

    run = xaibook(
        "sweep", page_file, "--vary", "side", "4,0", "--vary", "labels", "[1,2]", "--json"
    )
    first, second = json.loads(run.stdout)
    assert first["parameters"] == {"side": 4, "labels": [1, 2]}
    assert first["results"] == {"inverse": 0.25, "labels": [1, 2]}
    assert scrapbook.read_notebook(first["notebook"]).scraps.data_dict == first["results"]
    assert "ZeroDivisionError" in second["error"]
    assert run.returncode == 1

    table = xaibook("sweep", page_file, "--vary", "side", "2").stdout.splitlines()
    assert [line.split() for line in table[:2]] == [
        ["side", "inverse", "labels"],
        ["2", "0.5", "0"],
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--vary sied 1,2", "Did you mean 'side'"),
        ("--vary side 1,two", "must be a number"),
        ("--vary side 1,2 -p side 3", "given twice"),
        ("--vary labels [1,", "needs JSON"),
        ("--vary side", "--vary side has no value"),
        ("--vary side 1 --results nowhere", "holds no study's results"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_runs(xaibook, page_file, arguments, cause):
    run = xaibook("sweep", page_file, *arguments.split())
    assert run.returncode == 2
    assert cause in run.stderr


def copy_as_papermill_would(source, target, *arguments, **options):
    executed = notebook.read(source)
    executed.metadata.papermill = {}
    nbformat.write(executed, target)


def test_a_copy_that_the_reader_has_edited_is_not_replaced(page_file, tmp_path, monkeypatch):
    monkeypatch.setattr(notebook, "execute", copy_as_papermill_would)
    plan = partial(sweep.plan, tmp_path / page_file, "book", [], [("side", "2")], tmp_path)
    [job] = plan()
    sweep._run(job, fork=False)
    assert plan() == [job]
    job.target.write_text(job.target.read_text().replace("inverse", "mine"))
    with pytest.raises(InputError, match="not as xaibook wrote it"):
        plan()


def test_an_edit_is_noticed_after_a_build_that_failed(page_file, tmp_path, monkeypatch):
    source = tmp_path / page_file
    job = build._Job(source, source, tmp_path / "copy.ipynb", {}, "sources")
    monkeypatch.setattr(notebook, "execute", copy_as_papermill_would)
    build._run(job, fork=False)
    monkeypatch.setattr(notebook, "execute", Mock(side_effect=RunError("It failed.")))
    with pytest.raises(RunError):
        build._run(job, fork=False)
    assert not stamps.is_current(job.target, job.fingerprint)
    stamps.require_our_copy(job.target)
    job.target.write_text(job.target.read_text().replace("inverse", "mine"))
    with pytest.raises(InputError, match="not as xaibook wrote it"):
        stamps.require_our_copy(job.target)


def test_a_readers_rerun_takes_the_place_of_the_books(tmp_path, monkeypatch):
    books = read_study("escape-mean", "errors.csv")
    unit, folder = next(iter(stored_units("escape-mean").items()))
    rerun = shutil.copytree(folder, tmp_path / "escape-mean" / unit)
    pd.read_csv(rerun / "errors.csv").assign(error=9).to_csv(rerun / "errors.csv", index=False)
    monkeypatch.setenv(RERUNS_VARIABLE, str(tmp_path))
    mixed = read_study("escape-mean", "errors.csv")
    assert list(mixed["error"] == 9) == list(books["unit"] == unit)


def test_words_that_the_results_deny_are_replaced(monkeypatch):
    shown = []
    monkeypatch.setattr("helpers.page.display", lambda markdown: shown.append(markdown.data))
    with pytest.raises(AssertionError, match="It rises"):
        say("It rises.", when=False, otherwise="It does not rise.")
    monkeypatch.setenv(strict.VARIABLE, "0")
    say("It rises.", when=False, otherwise="It does not rise.")
    assert shown == ["It does not rise."]


@pytest.mark.full
def test_with_other_parameters_no_page_says_what_its_results_deny(built_book, tmp_path):
    """Each page lists some under ``xaibook.changed``. They must also change what it records."""
    jobs = []
    for name in notebooks(read_contents(PROJECT)):
        if name.parts[0] == "notebooks":
            quick = notebook.parameters(PROJECT / name, "quick")
            changed = dict(notebook.read(PROJECT / name).metadata.xaibook.changed)
            assert changed.keys() <= notebook.defaults(PROJECT / name).keys(), name
            jobs.append(sweep.Job(PROJECT / name, quick | changed, tmp_path / name))
    faults = {}
    for run in sweep.run_jobs(jobs):
        name = run.job.source.relative_to(PROJECT)
        if run.error:
            faults[name] = run.error
            continue
        text = run.job.target.read_text("utf-8")
        if "This run differs from the book's" in text or "Not so:" in text:
            faults[name] = "A check failed, and its sentence is still on the page."
        if run.results == sweep.results_of(notebook.read(built_book / "executed" / name)):
            faults[name] = "The parameters changed no result."
    assert not faults
