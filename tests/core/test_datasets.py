import hashlib
import io
import shutil
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from xaibook import InputError
from xaibook.core import datasets
from xaibook.core.datasets import Archive, DataSet, data_folder, fetch
from xaibook.core.files import project_folder
from xaibook.core.outputs import files_in, write_text

with zipfile.ZipFile(_buffer := io.BytesIO(), "w") as _zipped:
    _zipped.writestr(zipfile.ZipInfo("words.txt"), "stop " * 2000)
ZIP = _buffer.getvalue()
CHECKSUM = f"sha256:{hashlib.sha256(ZIP).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/gone.zip" else 200)
        self.send_header("Content-Length", str(len(ZIP)))
        self.end_headers()
        self.wfile.write(ZIP[:1000] if self.path == "/cut.zip" else ZIP)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def words(*archives):
    return DataSet(
        name="words",
        description="Words",
        credit="Ours",
        homepage="its home page",
        pattern="words/*.txt",
        target="words",
        convert=shutil.copytree,
        archives=archives,
    )


def test_a_download_is_checked_unpacked_and_converted(server, data):
    dataset = words(Archive(f"{server}/words.zip", CHECKSUM))
    assert not dataset.files()
    fetch(dataset)
    assert [path.read_text() for path in dataset.files()] == ["stop " * 2000]
    assert [path.name for path in data.iterdir()] == ["words"]


def test_a_file_that_is_no_archive_is_kept_as_it_came(server, data):
    fetch(words(Archive(f"{server}/words.txt", CHECKSUM)))
    assert (data / "words" / "words.txt").read_bytes() == ZIP


@pytest.mark.parametrize(
    ("name", "checksum", "message"),
    [
        ("words.zip", "sha256:" + "0" * 64, "checksum is not the expected"),
        ("cut.zip", CHECKSUM, "download was interrupted"),
        ("cut.zip", None, "download was interrupted"),
        ("gone.zip", CHECKSUM, "answered 404"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, name, checksum, message):
    good = Archive(f"{server}/first.zip", CHECKSUM)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        fetch(words(good, Archive(f"{server}/{name}", checksum)))
    assert not list(tmp_path.iterdir())


def test_a_failed_check_of_the_contents_keeps_the_older_copy(server, data):
    def refuse(_):
        raise InputError("not the expected words")

    (data / "words").mkdir(parents=True)
    (data / "words" / "older.txt").write_text("older")
    with pytest.raises(InputError, match="expected words"):
        fetch(replace(words(Archive(f"{server}/words.zip", None)), verify=refuse))
    assert [path.name for path in sorted(data.rglob("*"))] == ["words", "older.txt"]


def test_a_zip_file_of_the_users_own(tmp_path, monkeypatch):
    archive = tmp_path / "mine.zip"
    archive.write_bytes(ZIP[:1000])
    with pytest.raises(InputError, match=r"mine\.zip is not a whole zip"):
        fetch(words(), archive)
    archive.write_bytes(ZIP)
    fetch(words(), archive)
    assert [path.name for path in words().files()] == ["words.txt"]
    monkeypatch.setattr(datasets, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        fetch(words(), archive)


def test_a_relative_data_folder_is_found_from_a_notebooks_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XAIBOOK_DATA", "results")
    assert data_folder() == project_folder() / "results"
    (tmp_path / "results").mkdir()
    assert data_folder() == (tmp_path / "results").resolve()


def test_a_part_that_the_new_copy_lacks_is_not_left_among_it(tmp_path, data):
    for name in ("new/words_0.npz", "data/words/words_1.npz", "data/words/words_mine.npz"):
        write_text(tmp_path / name, name)
    fetch(words(), tmp_path / "new")
    assert files_in(data / "words") == ["words_0.npz", "words_mine.npz"]
