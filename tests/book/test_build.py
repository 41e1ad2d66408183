"""Building, on a tiny project with the real configuration."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest
import yaml

from xaibook import InputError
from xaibook.book import build as builder
from xaibook.book.contents import notebooks, read_contents
from xaibook.book.notebook import execute
from xaibook.core.errors import RunError
from xaibook.core.files import project_folder
from xaibook.core.outputs import write_text
from xaibook.core.workers import local_pool


def write_notebook(path, code="print('size is', size)", quick=1):
    cells = [
        nbformat.v4.new_markdown_cell(f"# {path.stem}"),
        nbformat.v4.new_code_cell("size = 10", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(code),
    ]
    metadata = {"xaibook": {"quick": {"size": quick}}}
    write_text(path, nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=metadata)))


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    shutil.copytree(project_folder() / "book" / "_static", root / "book" / "_static")
    shutil.copy(project_folder() / "_config.yml", root)
    write_text(root / "book" / "welcome.md", "# Welcome\n")
    names = ["notebooks/1-first/a", "notebooks/2-second/b"]
    for name in names:
        write_notebook(root / f"{name}.ipynb")
    parts = [{"caption": name, "chapters": [{"file": name}]} for name in names]
    contents = {"format": "jb-book", "root": "book/welcome", "parts": parts}
    write_text(root / "_toc.yml", yaml.safe_dump(contents))
    return root


def build(project, *chapters, profile="book"):
    lines = []
    builder.build(project, project / "_build", chapters, profile, lines.append)
    return "\n".join(lines)


@pytest.mark.full
def test_only_what_changed_runs_again(project, data, monkeypatch):
    monkeypatch.setattr(builder, "render", lambda *paths: None)
    monkeypatch.setattr(builder, "local_pool", lambda _: ThreadPoolExecutor(1))  # Starts at once.
    assert "2 to run" in build(project)
    assert "0 to run, 2 unchanged" in build(project)
    write_notebook(project / "notebooks/1-first/a.ipynb", "size + 1")
    assert "1 to run, 1 unchanged" in build(project)
    for changed in (project / "src/code.py", project / "results/r.csv", data / "lights/lisa32.npz"):
        for text in ("one", "two") if changed.suffix == ".npz" else ("one",):
            write_text(changed, text)
            assert "1 to run" in build(project, "1")
    assert "1 to run" in build(project, "1", profile="quick")


@pytest.mark.full
def test_a_warning_fails_the_build_and_keeps_the_last_good_book(project):
    build(project, "second", profile="quick")
    page = project / "_build/html/notebooks/2-second/b.html"
    assert "size is 1\n" in page.read_text(encoding="utf-8")
    assert "Pages: unchanged" in build(project, "second", profile="quick")
    write_text(project / "book/welcome.md", "# Welcome\n\n![A picture](gone.png)\n")
    with pytest.raises(RunError, match=r"welcome\.md.*gone\.png"):
        build(project, "second", profile="quick")
    assert page.exists()


@pytest.mark.slow
def test_a_failing_cell_is_reported_with_its_notebook_and_its_error(project):
    write_notebook(project / "notebooks/1-first/a.ipynb", "size / 0")
    with pytest.raises(RunError, match=r"a\.ipynb failed in cell 3 with ZeroDivisionError"):
        build(project)
    assert [path.name for path in (project / "_build").rglob("*.ipynb")] == ["b.ipynb"]


@pytest.mark.slow
def test_a_kernel_takes_no_port_that_another_could_pick(xaibook, tmp_path):
    notebook, out = tmp_path / "a.ipynb", tmp_path / "out.ipynb"
    code = "import ipykernel; print(ipykernel.get_connection_info(unpack=True)['transport'])"
    write_notebook(notebook, code)
    xaibook("run", notebook, "--out", out)
    expected = "tcp\n" if os.name == "nt" else "ipc\n"
    assert nbformat.read(out, 4).cells[-1].outputs[0].text == expected


@pytest.mark.slow
def test_braces_in_a_notebooks_path_are_not_a_template(xaibook, tmp_path):
    notebook, out = tmp_path / "{a}" / "b{.ipynb", tmp_path / "{c}.ipynb"
    write_notebook(notebook)
    assert xaibook("run", notebook, "--out", out).returncode == 0
    assert nbformat.read(out, 4).cells[-1].outputs[0].text == "size is 10\n"


@pytest.mark.full
def test_a_false_sentence_stops_the_books_own_run_but_not_a_readers(xaibook, tmp_path):
    notebook, out = tmp_path / "a.ipynb", tmp_path / "out.ipynb"
    write_notebook(notebook, "from helpers import holds; holds('it is small', size < 5)")
    assert "it is small" in xaibook("run", notebook, "--out", out).stderr
    assert not out.exists()
    assert xaibook("run", notebook, "-p", "size", "6", "--out", out).returncode == 0
    assert "it is small" in nbformat.read(out, 4).cells[-1].outputs[0].data["text/html"]


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="kernels are forked only on Linux")
def test_forked_kernels_share_the_libraries_and_nothing_else(tmp_path):
    code = """import multiprocessing, os, sys, tempfile
lock = multiprocessing.Lock()
assert lock._semlock.name is None, "a named lock would outlive its kernel"
print("torch" in sys.modules, hasattr(sys, "left"), os.path.basename(os.getcwd()))
sys.left = print(tempfile.mkdtemp())"""
    sources = [tmp_path / name / "page.ipynb" for name in ("first", "second", "dies")]
    for source in sources:
        write_notebook(source, "import os; os._exit(1)" if source is sources[-1] else code)
    with local_pool(1) as pool:
        runs = [
            pool.submit(execute, path, path.with_stem("out"), {}, fork=True) for path in sources
        ]
    for source in sources[:2]:
        outputs = nbformat.read(source.with_stem("out"), 4).cells[-1].outputs
        state, folder = "".join(output.text for output in outputs).splitlines()
        assert state == f"True False {source.parent.name}"
        assert not Path(folder).exists()
    with pytest.raises(RunError, match="Python died"):
        runs[-1].result()


def test_a_chapter_answers_to_its_number_or_its_name(project):
    for name in ("2", "Second", "2-second", "notebooks/2-second/"):
        assert [path.stem for path in notebooks(read_contents(project, [name]))] == ["b"]
    with pytest.raises(InputError, match="Choices: 1-first, 2-second"):
        read_contents(project, ["9"])


def test_a_folder_that_is_not_a_book_is_not_replaced(project):
    write_text(project / "_build/html/thesis.html", "mine")
    with pytest.raises(InputError, match="not a built book"):
        build(project)


@pytest.mark.slow
def test_run_injects_parameters_and_refuses_misspelt_ones(xaibook, project, tmp_path):
    notebook, out = project / "notebooks/1-first/a.ipynb", tmp_path / "out.ipynb"
    misspelt = xaibook("run", notebook, "-p", "sise", "3", "--out", out)
    assert misspelt.returncode == 2
    assert "Did you mean 'size'?" in misspelt.stderr
    assert not out.exists()
    assert xaibook("run", notebook, "-p", "size", "-3", "--out", out).stdout == f"{out}\n"
    assert nbformat.read(out, 4).cells[-1].outputs[0].text == "size is -3\n"
