"""Building, on a tiny project with the real configuration."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nbformat
import psutil
import pytest
import yaml

from xaibook import InputError
from xaibook.book import build as builder
from xaibook.book.contents import notebooks, read_contents
from xaibook.book.notebook import execute
from xaibook.core.errors import RunError
from xaibook.core.files import project_folder
from xaibook.core.outputs import files_in, write_text
from xaibook.core.workers import local_pool

USERS_FILES = {
    "CNAME": "book.example",
    ".git/HEAD": "ref: refs/heads/pages",
    ".nojekyll": "",
    "book/errata.html": "mine",
    "_static/logo.svg": "mine",
}
RELEASES_ASSETS = ["_static/book.css", "_static/vendor/tex-svg-full.js"]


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
    (root / "docs").mkdir()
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


@pytest.fixture
def command(xaibook, project, monkeypatch):
    """Runs ``xaibook build`` in the tiny project."""
    monkeypatch.setattr("xaibook.cli.book.project_folder", lambda: project)
    monkeypatch.chdir(project)
    return partial(xaibook, "build")


def write_site(html, pages, assets=()):
    """As Sphinx leaves one, with no manifest."""
    files = dict.fromkeys([".buildinfo", "index.html", *assets], "old")
    files |= {f"{page}.html": "old" for page in pages}
    files["searchindex.js"] = f"Search.setIndex({json.dumps({'docnames': pages})})"
    for name, text in (files | USERS_FILES).items():
        write_text(html / name, text)


def snapshot(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def test_another_sphinx_site_is_refused(command, project):
    write_site(project / "_build/html", ["index", "thesis"], ["_static/basic.css"])
    before = snapshot(project / "_build")
    run = command()
    assert run.returncode == 2
    assert "not a book that xaibook built" in run.stderr
    assert snapshot(project / "_build") == before


@pytest.mark.full
def test_a_releases_site_is_replaced_and_the_users_files_stay(command, project):
    html = project / "_build/html"
    write_site(html, ["book/welcome", "book/gone"], RELEASES_ASSETS)
    assert command("first").returncode == 0
    assert "Welcome" in (html / "book/welcome.html").read_text(encoding="utf-8")
    assert (html / "_static/book.css").read_text(encoding="utf-8") != "old"
    assert not (html / "book/gone.html").exists()

    assert command("second").returncode == 0  # This time there is a manifest.
    assert [path.name for path in (html / "notebooks").iterdir()] == ["2-second"]
    assert {name: (html / name).read_text() for name in USERS_FILES} == USERS_FILES

    for edited in (
        html / "book/welcome.html",
        project / "_build/executed/notebooks/1-first/a.ipynb",
    ):
        ours = edited.read_bytes()
        edited.write_bytes(ours + b" ")
        run = command("--profile", "quick")
        assert (run.returncode, edited.read_bytes()) == (2, ours + b" ")
        assert f"{edited.name} would be replaced" in run.stderr
        assert "to run" not in run.stderr
        edited.write_bytes(ours)


@pytest.mark.parametrize(
    "name", ["html/notebooks/1-first/a.html", "executed/notebooks/1-first/a.ipynb"]
)
def test_a_users_file_with_the_name_of_a_new_one_is_refused(command, project, name):
    write_site(project / "_build/html", ["book/welcome"], RELEASES_ASSETS)
    write_text(project / "_build" / name, "mine")
    assert "would be replaced" in command().stderr
    assert (project / "_build" / name).read_text() == "mine"


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="kernels are forked only on Linux")
@pytest.mark.parametrize("fork", [False, True])
def test_a_killed_worker_gives_one_message_and_leaves_no_process(project, fork, wait_for):
    code = """import os, pathlib, subprocess, time
child = subprocess.Popen(["sleep", "600"])
pathlib.Path("ids").write_text(f"{os.getpid()} {child.pid}")
time.sleep(2)
os.kill(os.getppid(), 9)
time.sleep(600)"""
    write_notebook(project / "notebooks/1-first/a.ipynb", code)
    script = f"""import pathlib, xaibook.book.build, xaibook.cli.main
xaibook.book.build.worth_forking = lambda *_: {fork}
xaibook.cli.book.project_folder = pathlib.Path.cwd
xaibook.cli.main.main(["build", "first"])"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=project, capture_output=True, text=True, timeout=300
    )
    assert run.returncode == 1
    _data, _notebooks, message = run.stderr.splitlines()
    assert message.startswith("Error: A worker was killed")
    started = (project / "notebooks/1-first/ids").read_text().split()
    wait_for(lambda: all(has_ended(int(pid)) for pid in started))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_run_keeps_an_edited_copy_that_the_user_did_not_name(xaibook, project, monkeypatch):
    monkeypatch.chdir(project)
    copy = Path(xaibook("run", "notebooks/1-first/a.ipynb").stdout.strip())
    assert xaibook("run", "notebooks/1-first/a.ipynb").returncode == 0
    edited = copy.read_bytes().replace(b"# a", b"# My notes")
    copy.write_bytes(edited)
    assert "would be replaced" in xaibook("run", "notebooks/1-first/a.ipynb").stderr
    assert copy.read_bytes() == edited


@pytest.mark.slow
def test_run_injects_parameters_and_refuses_misspelt_ones(xaibook, project, tmp_path):
    notebook, out = project / "notebooks/1-first/a.ipynb", tmp_path / "out.ipynb"
    misspelt = xaibook("run", notebook, "-p", "sise", "3", "--out", out)
    assert misspelt.returncode == 2
    assert "Did you mean 'size'?" in misspelt.stderr
    assert not out.exists()
    assert xaibook("run", notebook, "-p", "size", "-3", "--out", out).stdout == f"{out}\n"
    assert nbformat.read(out, 4).cells[-1].outputs[0].text == "size is -3\n"
