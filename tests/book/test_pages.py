"""The built book in Chromium, over file://, with outside requests blocked."""

import shutil
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

from xaibook import _METHODS
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

PAGES = [path.with_suffix(".html") for path in notebooks(read_contents(project_folder()))]
PAGES += [Path("book", f"{path.stem}.html") for path in project_folder().glob("book/*.md")]
PAGES += [Path("docs", f"{path.stem}.html") for path in project_folder().glob("docs/*.md")]
CUT_OFF = """cells => cells.filter(cell => cell.getBoundingClientRect().right > innerWidth)
  .map(cell => cell.textContent)"""
TEXT_SIZES = """all => all.filter(text => text.checkVisibility()).map(
  text => text.getAttribute("font-size") * text.getScreenCTM().a || 13)"""


@pytest.fixture
def visit(page, built_book):
    return lambda name: page.goto((built_book / "html" / name).as_uri())


@pytest.mark.parametrize("name", PAGES, ids=str)
def test_a_page_is_whole_and_fits_a_phone(page, visit, built_book, name):
    assert (built_book / "html" / name).stat().st_size < 5_000_000
    page.set_viewport_size({"width": 375, "height": 700})
    visit(name)
    expect(page.locator("article .math:not(:has(svg))")).to_have_count(0)
    expect(page.locator("article [data-mjx-error]")).to_have_count(0)
    unlabelled = "article svg[role=img][aria-label=''], article img:not([alt])"
    expect(page.locator(unlabelled)).to_have_count(0)
    assert min(page.locator("svg.diagram text").evaluate_all(TEXT_SIZES), default=11) >= 11
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("article :is(th, td):visible").evaluate_all(CUT_OFF) == []
    for link in map(urlsplit, page.evaluate("[...document.links].map(link => link.href)")):
        assert link.scheme != "file" or Path(url2pathname(link.path)).exists()
    assert not page.faults


def test_maths_is_typeset_offline(page, visit):
    visit("notebooks/3-pruning/2-method.html")
    expect(page.locator("div.math svg").first).to_be_visible()


def test_the_sidebar_opens_on_a_phone(page, visit):
    page.set_viewport_size({"width": 375, "height": 700})
    visit("book/welcome.html")
    link = page.locator(".bd-sidebar-primary").get_by_role("link").nth(2)
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    expect(link).to_be_in_viewport()


def test_the_kernel_browser_responds(page, visit):
    visit("notebooks/3-pruning/2-method.html")
    page.get_by_role("button", name="stop", exact=True).click()
    expect(page.locator(".xw figcaption").last).to_have_text("stop")
    page.locator(".xw canvas").click()
    expect(page.locator(".xw-control b")).not_to_have_text("1 of 256")


def test_the_replay_plays_and_the_explorer_follows_the_keyboard(page, visit):
    visit("notebooks/1-policy-trees/1-question.html")
    explorer, replay = page.locator(".xw:not(.xl)").all()
    explorer.locator("[name=threshold]").press("ArrowRight")
    expect(explorer.locator("[name=weighted]")).to_be_checked()

    above = replay.get_by_alt_text("From above")
    first = above.get_attribute("src")
    replay.get_by_role("button", name="Play").click()
    expect(above).not_to_have_attribute("src", first)
    replay.locator("[name=agent]").select_option("Random actions")
    expect(replay.locator(".xw-chances").last).to_have_text("jumpno jump50%jump50%")
    assert not page.faults


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 375)])
def test_every_widget_answers_the_keyboard(page, visit, built_book, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 700})
    chapters = set()
    for name in PAGES:
        if "data:text/javascript" not in (built_book / "html" / name).read_text(encoding="utf-8"):
            continue
        visit(name)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        expect(page.locator("article div:has(> noscript):not(:has(.xw))")).to_have_count(0)
        for widget in page.locator(".xw:not(.xl)").all():
            before = widget.inner_html()
            sliders = widget.locator("input[type=range]:visible")
            if sliders.count():
                at_start = sliders.first.evaluate("slider => slider.value == slider.min")
                sliders.first.press("End" if at_start else "Home")
            elif (buttons := widget.locator("button:visible:not([aria-pressed=true])")).count():
                buttons.first.press("Enter")
            else:
                widget.locator("select:visible").first.press("End")
            assert widget.inner_html() != before, name
            chapters.add(name.parent.name)
    assert chapters
    assert not page.faults


def test_a_downloaded_notebook_runs_anywhere(page, visit, xaibook, tmp_path):
    visit("notebooks/5-summaries/2-method.html")
    link = page.locator("a.btn-download-source-button").evaluate("link => link.href")
    copy = shutil.copy(url2pathname(urlsplit(link).path), tmp_path)
    run = xaibook("run", copy, "-p", "focus_weight", "2", "--out", tmp_path / "out.ipynb")
    assert run.returncode == 0, run.stderr


def test_each_claim_of_the_scorecard_links_to_its_section(page, visit):
    visit("book/scorecard.html")
    links = page.locator(".claim a").evaluate_all("links => links.map(link => link.href)")
    assert f"papers' {len(links)} claims" in page.get_by_text("Of the papers").first.inner_text()
    for link in map(urlsplit, links):
        html = Path(url2pathname(link.path)).read_text(encoding="utf-8")
        assert f'<section id="{link.fragment}">' in html


def test_a_table_too_wide_for_a_phone_is_stacked_there_and_only_there(page, visit):
    page.set_viewport_size({"width": 375, "height": 700})
    visit("book/teaching.html")
    header = page.get_by_role("columnheader", name="Half marks")
    expect(header).to_be_hidden()
    cell = page.locator("td", has_text="One is proposed")
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Half marks"'
    page.set_viewport_size({"width": 1280, "height": 700})
    expect(header).to_be_visible()


def test_search_names_chapters_lists_a_page_once_and_skips_folded_code(page, visit):
    def search(words):
        found = page.evaluate("words => Search._performSearch(...Search._parseQuery(words))", words)
        return [(name, title) for name, title, *_ in found]

    visit("search.html")
    found = search("fidelity")
    assert [name for name, _ in found].count("book/glossary") == 1
    titles = [title for name, title in found if name.startswith("notebooks/1-")]
    assert titles
    assert all(title.startswith("Chapter 1: ") for title in titles)
    assert not [name for name, _ in search("xlabel") if name.startswith("notebooks/")]
    assert not page.faults


def test_search_leads_to_a_terms_own_entry_and_quotes_it_without_latex(page, visit, built_book):
    visit("search.html")
    found = page.evaluate("Search._performSearch(...Search._parseQuery('action value'))")
    [anchor] = [anchor for name, _, anchor, *_ in found if name == "book/glossary"]
    glossary = (built_book / "html" / "book" / "glossary.html").read_text(encoding="utf-8")
    excerpt = page.evaluate("given => Search.htmlToText(...given)", [glossary, anchor])
    assert excerpt.startswith("Action value: Q(s, a): the return to expect")


@pytest.mark.parametrize("method", _METHODS)
def test_the_reference_has_every_public_name(page, visit, method):
    visit("book/api.html")
    listed = page.locator(f"section > dl > dt[id^='xaibook.{method}.']").evaluate_all(
        "names => names.map(name => name.id.split('.').pop())"
    )
    assert set(listed) >= set(import_module(f"xaibook.{method}").__all__)


def test_no_description_in_the_reference_is_taken_for_a_type(page, visit):
    """Sphinx does that to an attribute's docstring with a colon in its first line."""
    visit("book/api.html")
    fields = {text.strip(":") for text in page.locator(".field-list > dt").all_text_contents()}
    assert "Parameters" in fields
    assert "Type" not in fields
