import pytest

from xaibook.core.outputs import atomic, write_text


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


def test_a_folder_is_replaced_whole(tmp_path):
    write_text(tmp_path / "unit" / "old.txt", "old")
    with atomic(tmp_path / "unit") as draft:
        write_text(draft / "new.txt", "new")
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["unit", "new.txt"]
