"""What every widget of the built book must do, in Chromium."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder

COMPARATIVE = re.compile(
    r"\b(?<!no )(?<!not )(better|worse|more|less|fewer|higher|lower|larger|smaller|faster|slower"
    r"|beats?|ahead|behind|best|worst|rises|falls|wins|loses)\b",
    re.IGNORECASE,
)
FIGURE = re.compile(r"−?\d[\d,]*(?:\.\d+%?|%)")
SET_AGAINST = re.compile(r"\b(against|than|versus|vs|where|to)\b")

WALK = """(widget, steps) => {
  let seed = 1;
  const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const said = new Set();
  for (let step = 0; step < steps; step++) {
    const controls = widget.querySelectorAll("select, input");
    const buttons = widget.querySelectorAll("button:enabled:not(.xw-play), [role=button]");
    const kind = controls.length && (!buttons.length || random(2)) ? controls : buttons;
    const one = kind[random(kind.length)];
    if (one.type === "range") {
      const stride = Number(one.step) || 1;
      one.value = Number(one.min) + stride * random(Math.round((one.max - one.min) / stride) + 1);
    }
    if (one.options) one.selectedIndex = random(one.options.length);
    const events = one.type === "range" || one.options ? ["input", "change"] : ["click"];
    for (const name of events) one.dispatchEvent(new MouseEvent(name, { bubbles: true }));
    const blocks = "p, li, figcaption, [aria-live], .xw-readout";
    for (const block of widget.querySelectorAll(`:is(${blocks}):not(:has(${blocks}))`)) {
      said.add([...block.childNodes].map((part) => part.textContent).join(" "));
    }
  }
  return [...said];
}"""
"""Use a widget's controls in a seeded random order, and collect all that it says."""

KEY = """one => one.type === "checkbox" ? "Space"
  : (one.options ? one.selectedIndex === 0 : one.value === one.min) ? "End" : "Home"
"""
CONTROLS = "all => all.map(one => one.type === 'checkbox' ? one.checked : one.value)"


def takes_a_side(text):
    """Whether it has a comparative word, and sets a figure against one that prints the same."""
    plain = re.sub(r"\([^)]*\)", "", text)
    ties = (
        plain[first.end() : second.start()]
        for first, second in pairwise(FIGURE.finditer(plain))
        if first[0] == second[0]
    )
    compared = any(SET_AGAINST.search(between) and ". " not in between for between in ties)
    return compared and bool(COMPARATIVE.search(plain))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Does better: 21%, against 21%", True),
        ("Up is worse. It has 0.5 (0.4 to 0.6), where down has 0.5 (0.3 to 0.7).", True),
        ("Does better: 21.4%, against 21.1%", False),
        ("They are level: 21%, against 21%", False),
        ("It does no better: 21%, against 21%", False),
    ],
)
def test_a_side_taken_in_a_tie_is_noticed(text, fault):
    assert takes_a_side(text) == fault


@pytest.fixture
def pages_with_widgets(built_book):
    names = notebooks(read_contents(project_folder()))
    paths = [built_book / "html" / name.with_suffix(".html") for name in names]
    found = [path for path in paths if "data:text/javascript" in path.read_text(encoding="utf-8")]
    assert found
    return found


def test_controls_and_picture_agree_after_back(page, built_book, pages_with_widgets):
    def state():
        expect(page.locator("article div:has(> noscript):not(:has(.xw))")).to_have_count(0)
        return (
            page.locator(".xw:not(.xl) :is(input, select)").evaluate_all(CONTROLS),
            page.locator(".xw:not(.xl)").all_text_contents(),
        )

    for path in pages_with_widgets:
        page.goto(path.as_uri())
        fresh = state()
        for control in page.locator(
            ".xw:not(.xl) :is(input, select):visible:enabled"
        ).element_handles():
            control.press(control.evaluate(KEY))  # A browser remembers only what a person did.
        moved = state()
        page.goto((built_book / "html" / "genindex.html").as_uri())
        page.go_back()
        page.wait_for_timeout(200)  # The browser restores a form's values after the page loads.
        assert state() in (fresh, moved), path
    assert not page.faults


def test_no_sentence_takes_a_side_between_figures_that_print_the_same(page, pages_with_widgets):
    faults = {}
    for path in pages_with_widgets:
        page.goto(path.as_uri())
        for widget in page.locator(".xw:not(.xl)").all():
            for text in filter(takes_a_side, widget.evaluate(WALK, 400)):
                faults[f"{path.parent.name}/{path.stem}"] = text
    assert not faults
    assert not page.faults
