"""Every notebook runs through papermill. ``built_book`` runs them all with no data."""

import json
import re
from collections import Counter

import pytest

from xaibook.book import notebook
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

PROJECT = project_folder()
NOTEBOOKS = [name for name in notebooks(read_contents(PROJECT)) if name.parts[0] == "notebooks"]
WITH_DATA = [name for name in NOTEBOOKS if "source" in notebook.defaults(PROJECT / name)]


def shown(path):
    outputs = [output for cell in notebook.read(path).cells for output in cell.get("outputs", ())]
    return "".join(str(value) for output in outputs for value in output.get("data", {}).values())


def test_the_contents_list_every_notebook():
    found = (path.relative_to(PROJECT) for path in PROJECT.glob("notebooks/*/*.ipynb"))
    assert sorted(found) == sorted(NOTEBOOKS)


def prose(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def test_no_two_pages_share_a_title():
    pages = [PROJECT / name for name in NOTEBOOKS] + list(PROJECT.glob("book/*.*"))
    titles = Counter(re.match(r"# (.*)", prose(path))[1].casefold() for path in pages)
    assert [title for title, count in titles.items() if count > 1] == []


@pytest.mark.parametrize("chapter", sorted({name.parent for name in NOTEBOOKS}), ids=str)
def test_a_chapter_ends_with_further_reading(chapter):
    last = [name for name in NOTEBOOKS if name.parent == chapter][-1]
    entries = prose(PROJECT / last).partition("\n## Further reading\n")[2].split("\n- ")[1:]
    assert len(entries) >= 3
    assert all(re.search(r"\((19|20)\d\d", entry) for entry in entries)


@pytest.mark.parametrize("name", NOTEBOOKS, ids=str)
def test_a_notebook_is_stored_with_parameters_and_without_outputs(name):
    assert notebook.defaults(PROJECT / name)
    assert not any(cell.get("outputs") for cell in notebook.read(PROJECT / name).cells)


@pytest.mark.parametrize("name", NOTEBOOKS, ids=str)
def test_without_data_a_notebook_runs_its_checks_and_names_its_stand_in(built_book, name):
    text = shown(built_book / "executed" / name)
    cells = [cell for cell in notebook.read(PROJECT / name).cells if cell.cell_type == "code"]
    builds_an_algorithm = any(
        "def " in cell.source and not cell.metadata.get("tags") for cell in cells
    )
    if builds_an_algorithm or any("agree(" in cell.source for cell in cells):
        assert "✓ Checked" in text
    assert ("Stand-in data" in text) == (name in WITH_DATA)


@pytest.mark.parametrize("name", WITH_DATA, ids=str)
def test_with_data_a_notebook_runs_on_the_photographs(xaibook, real_data, name, tmp_path):
    run = xaibook("run", PROJECT / name, "--profile", "quick", "--out", tmp_path / name.name)
    assert run.returncode == 0, run.stderr
    assert "ran on the GTSRB photographs" in shown(tmp_path / name.name)


@pytest.mark.full
def test_the_experiment_can_train_its_own_network(xaibook, tmp_path):
    path, out = PROJECT / "notebooks/3-pruning/3-experiment.ipynb", tmp_path / "out.ipynb"
    run = xaibook("run", path, "--profile", "quick", "-p", "epochs", "1", "--out", out)
    assert run.returncode == 0, run.stderr
    assert "trained here for 1 epoch" in shown(out)
