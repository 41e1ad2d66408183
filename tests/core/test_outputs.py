import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest

from xaibook import InputError
from xaibook.core.outputs import (
    Manifest,
    atomic,
    files_in,
    folders,
    unchanged_files,
    write_text,
)

MANIFEST = Manifest("test")


def write_then_fail(target):
    with atomic(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    write_text(tmp_path / "note.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(tmp_path / "note.txt")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"note.txt": "old"}


def test_a_failed_write_makes_no_folders(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(tmp_path / "a" / "b" / "note.txt")
    assert not list(tmp_path.iterdir())


def contents(folder):
    return {name: (folder / name).read_text() for name in files_in(folder) if name != MANIFEST.name}


def listed(folder):
    return unchanged_files(folder, MANIFEST.read(folder) or {})


def write_folder(folder, files):
    with atomic(folder, listed) as draft:
        for name, text in files.items():
            write_text(draft / name, text)
        MANIFEST.write(draft)


OLD = {"both": "old", "gone/page": "old", "kept/page": "old"}
NEW = {"both": "new", "kept/page": "new", "added/page": "new"}
USERS = {"CNAME": "mine", ".git/HEAD": "mine", "kept/notes": "mine"}


@pytest.fixture
def folder(tmp_path):
    """One that we wrote, and that the user has added to."""
    write_folder(tmp_path / "site", OLD)
    for name, text in USERS.items():
        write_text(tmp_path / "site" / name, text)
    return tmp_path / "site"


@pytest.fixture(params=["with a stand-in", "no exchange", "mount point"])
def each_way(request, monkeypatch):
    """In the last two, the folder is changed in place."""

    def refuse(*_):
        raise OSError

    if request.param == "no exchange":
        monkeypatch.setattr(folders, "_exchange", refuse)
    elif request.param == "mount point":
        monkeypatch.setattr(os.path, "ismount", lambda path: path.name == "site")


def test_only_our_files_are_replaced(folder, each_way, monkeypatch):
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("nowhere")
    folder.chmod(0o750)
    (folder / "both").chmod(0o600)
    monkeypatch.chdir(folder)
    write_folder(Path(), NEW)
    assert contents(folder) == contents(Path()) == NEW | USERS
    assert not (folder / "gone").exists()
    assert (folder / "empty").is_dir()
    assert (folder / "link").is_symlink()
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "both")] == [0o750, 0o600]
    assert list(folder.parent.iterdir()) == [folder]


def test_another_kind_of_output_in_the_folder_is_left_alone(tmp_path):
    with atomic(tmp_path / "both") as draft:
        write_text(draft / "policy", "trained")
        Manifest("other").write(draft)
    write_folder(tmp_path / "both", NEW)
    assert (tmp_path / "both" / "policy").read_text() == "trained"


def test_an_edited_file_is_the_users(folder):
    (folder / "gone/page").write_text("edited")
    write_folder(folder, NEW)
    assert (folder / "gone/page").read_text() == "edited"
    (folder / "both").write_text("edited")
    before = contents(folder)
    with pytest.raises(InputError, match="both would be replaced"):
        write_folder(folder, OLD)
    assert contents(folder) == before


def test_nothing_outside_the_folder_is_touched(folder, tmp_path):
    (folder / "kept").rename(tmp_path / "elsewhere")
    (folder / "kept").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="would be replaced"):
        write_folder(folder, NEW)
    manifest = json.loads((folder / MANIFEST.name).read_bytes())
    manifest["files"]["../elsewhere/page"] = manifest["files"]["kept/page"]
    (folder / MANIFEST.name).write_text(json.dumps(manifest))
    write_folder(folder, {"both": "new"})
    assert contents(tmp_path / "elsewhere") == {"page": "old", "notes": "mine"}


def before_each_step(monkeypatch, look):
    """Call ``look`` before everything that changes a folder."""

    def watched(step):
        def call(*arguments, **options):
            look()
            return step(*arguments, **options)

        return call

    for name in ("link", "rename", "replace", "unlink", "rmdir", "mkdir"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    monkeypatch.setattr(folders, "_exchange", watched(folders._exchange))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot exchange two names")
def test_a_kill_at_any_step_would_leave_the_old_folder_or_the_new(folder, monkeypatch):
    seen = []
    before_each_step(monkeypatch, lambda: seen.append(contents(folder)))
    write_folder(folder, NEW)
    assert [state for state, _ in groupby(seen)] == [OLD | USERS, NEW | USERS]


def test_ctrl_c_in_the_midst_of_it_leaves_the_new_folder(folder, each_way, monkeypatch):
    move = folders._move

    def interrupted(source, *arguments):
        monkeypatch.setattr(folders, "_move", move)
        signal.raise_signal(signal.SIGINT)
        move(source, *arguments)

    monkeypatch.setattr(folders, "_move", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write_folder(folder, NEW)
    signal.signal(signal.SIGINT, handler)
    assert contents(folder) == NEW | USERS


def test_a_file_saved_in_the_midst_of_it_is_kept(folder, monkeypatch):
    tidy = folders._remove_emptied_subfolders

    def save_then_tidy(*arguments):
        (folder / "late").write_text("mine")
        tidy(*arguments)

    monkeypatch.setattr(folders, "_remove_emptied_subfolders", save_then_tidy)
    write_folder(folder, NEW)
    assert contents(folder) == NEW | USERS | {"late": "mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no lock on a folder")
def test_runs_at_once_do_not_mix(folder, each_way):
    runs = [{"both": str(run), f"only-{run}": str(run)} for run in range(16)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(partial(write_folder, folder), runs))
    assert contents(folder) in [files | USERS for files in runs]


def test_a_change_of_folder_does_not_move_an_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    with atomic(Path("note.txt")) as draft:
        monkeypatch.chdir("elsewhere")
        draft.write_text("new")
    assert files_in(tmp_path) == ["note.txt"]
