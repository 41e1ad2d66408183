"""An output that cannot or must not be written is refused before the work, by the user's path."""

import errno
import signal
from contextlib import contextmanager

import pytest

from xaibook.core.outputs import write_text

COMMANDS = [
    "summarize missing.csv --score x --html {}.html",
    "summarize missing.csv --score x --gexf {}.gexf",
    "success missing.csv --html {}.html",
    "trees missing.onnx missing --html {}.html",
    "convert simple-48 {}.keras",
    "prune missing:make --images missing --out {}",
    "prune missing:make --images missing --onnx {}.onnx",
    "explain missing.zip --env missing --save-rules {}.py",
    "train {}",
    "record simple-48 {}",
    "build --out {}",
    "run notebooks/5-summaries/2-method.ipynb --out {}.ipynb",
    "reproduce summary-trials --out {}",
]


@contextmanager
def full_disk():
    """No file may grow past 1,000 bytes. Unlike a folder's permissions, this binds root too."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_that_cannot_be_written(xaibook, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    run = xaibook(*command.format("file/mine").split())
    assert run.returncode == 2
    assert "Cannot write file/mine" in run.stderr

    with full_disk():
        run = xaibook(*command.format("mine").split())
    assert run.returncode == 2
    assert "Cannot write mine" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_disk_that_fills_during_the_work_is_named_by_the_users_path(tmp_path):
    with full_disk(), pytest.raises(OSError, match=r"mine\.txt") as raised:
        write_text(tmp_path / "mine.txt", "x" * 2000)
    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(tmp_path / "mine.txt"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("summarize t.csv --score x --vocabulary mine --html mine", "mine is an input"),
        ("summarize t.csv --score x --vocabulary mine --write-vocabulary ./mine", "is an input"),
        ("summarize t.csv --score x --vocabulary mine --gexf link", "link is an input"),
        ("summarize t.csv --score x --html new --gexf new", "new is named for two outputs"),
        ("trees simple-48 . --html mine", "mine is an input"),
        ("success mine --html link", "link is an input"),
        ("success t.csv --html mine", "not a page"),
        ("convert mine mine", "mine is an input"),
        ("explain mine --env CartPole-v1 --save-rules symlink", "symlink is an input"),
        ("explain a.zip --env CartPole-v1 --html new --save-rules new/rules.py", "two outputs"),
        ("prune a:make --images photos --onnx mine", "mine is an input"),
    ],
)
def test_no_output_replaces_an_input_or_another(xaibook, command, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("kept")
    (tmp_path / "link").hardlink_to(tmp_path / "mine")
    (tmp_path / "symlink").symlink_to("mine")
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "0.png").symlink_to("../mine")
    assert message in xaibook(*command.split()).stderr
    assert (tmp_path / "mine").read_text() == "kept"
