"""Each lab of the built book, in Chromium and offline, against the same function in CPython."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from helpers.labs.running import Data, compute, run_cell
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

PROJECT = project_folder()
CHAPTERS = [path for path in notebooks(read_contents(PROJECT)) if path.parts[0] == "notebooks"]
WITH_LABS = [path for path in CHAPTERS if "import Cell, Lab" in (PROJECT / path).read_text("utf-8")]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(params=["file", "server"])
def site(request, runtime, built_book):
    """The address of the book. On a server it is in a subfolder, as on GitHub Pages."""
    if request.param == "file":
        yield (built_book / "html").as_uri()
        return
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=built_book)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html"
        server.shutdown()


def assert_alike(found, expected, place="result"):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected:
            assert_alike(found[key], expected[key], f"{place}.{key}")
    elif isinstance(expected, list):
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_alike(*pair, f"{place}[{number}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-6), place
    else:
        assert found == expected, place


def test_every_chapter_has_one_lab():
    assert [path.parent for path in WITH_LABS] == sorted({path.parent for path in CHAPTERS})


def test_the_book_has_one_copy_of_python(runtime, built_book):
    assert len(list((built_book / "html").rglob("pyodide.asm.wasm*"))) == 1


@pytest.mark.parametrize("name", WITH_LABS, ids=lambda path: path.parent.name)
def test_a_lab_and_its_cell_give_what_cpython_gives(page, site, settled, name):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{site}/{name.with_suffix('.html').as_posix()}")
    root = page.locator("[data-lab]")
    data = root.evaluate("root => root.model.get('data')")
    arrays = Data.unpacked(data["arrays"])
    opening = settled(root)

    for prediction in data["predictions"]:
        root.locator(".xl-predict .xw-chip").nth(prediction["right"]).press("Enter")
        answer = settled(root)
        assert answer["controls"] == prediction["controls"] != opening["controls"]
        assert answer["result"] != opening["result"]
        assert_alike(answer["result"], compute(data["module"], arrays, answer["controls"]))
        expect(root.locator(".xl-sentence")).to_have_text(answer["result"]["sentence"])
        expect(root.locator(".xl-predict")).to_contain_text("Right.")
        root.locator(".xl-predict .xl-button").press("Enter")
    assert_alike(settled(root)["result"], opening["result"])

    cell = page.locator("[data-cell]").first
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-content").press("ControlOrMeta+End")
    page.keyboard.insert_text("print('edited')")
    cell.get_by_role("button", name="Run").click()
    ran = settled(cell)
    assert ran["output"].endswith("edited\n")
    assert ran["output"] == run_cell(ran["code"], data["module"])["output"]
    fed = settled(root)
    assert fed["code"] == ran["code"]
    assert_alike(fed["result"], opening["result"])
    assert not page.faults
