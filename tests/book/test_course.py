"""What every page owes a student."""

import re

import pytest

from xaibook.book import notebook
from xaibook.book.aims import aim_of
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

PROJECT = project_folder()
PAGES = [name for name in notebooks(read_contents(PROJECT)) if name.parts[0] == "notebooks"]
each_page = pytest.mark.parametrize("name", PAGES, ids=str)


def sources(name):
    return [cell.source for cell in notebook.read(PROJECT / name).cells]


def test_the_core_can_be_read_in_ten_hours():
    aims = [aim_of(PROJECT / name) for name in PAGES]
    assert sum(aim.minutes for aim in aims if aim.core) <= 600


@each_page
def test_a_core_page_ends_with_a_quiz(name):
    if aim_of(PROJECT / name).core:
        assert any(source.startswith("Quiz(") for source in sources(name)[-3:])


@each_page
def test_every_try_it_has_its_answer(name):
    for source in sources(name):
        assert source.count("**Try it") == len(re.findall("<summary>Answers?</summary>", source))


@each_page
def test_what_the_book_folds_opens_folded_in_jupyterlab(name):
    for cell in notebook.read(PROJECT / name).cells:
        tags = set(cell.metadata.get("tags", ()))
        folded = (
            bool(tags & {"hide-input", "hide-cell", "remove-input"}) and "parameters" not in tags
        )
        assert cell.metadata.get("jupyter", {}).get("source_hidden", False) == folded


@each_page
def test_a_page_records_its_results(built_book, name):
    import scrapbook

    assert scrapbook.read_notebook(str(built_book / "executed" / name)).scraps.data_dict
