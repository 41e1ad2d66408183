"""The potential's map in Chromium, over file://, against what Python computes."""

import numpy as np
import pytest
from playwright.sync_api import expect

from xaibook.subjects.taxi import rules, task
from xaibook.subjects.taxi.widget import PotentialMap

MARKUP = "</script><b id=loose>$x</b>"
WEIGHTS = np.arange(19.0) - 9
LINEAR = task.ONE_HOT @ WEIGHTS


@pytest.fixture
def shown(page, show):
    runs = {"flat": [(0 * LINEAR, 0 * WEIGHTS)] * 2, MARKUP: [(LINEAR + 3, WEIGHTS)] * 2}
    runs[MARKUP][1] = 2 * LINEAR, 2 * WEIGHTS
    page.set_viewport_size({"width": 340, "height": 700})
    show(PotentialMap(runs, (task.exact_values(), 0 * WEIGHTS)))
    return page


def test_the_shares_follow_the_keyboard_and_add_up(shown):
    shown.select_option("[name=run]", MARKUP)
    shown.select_option("[name=passenger]", label="In the taxi")
    shown.select_option("[name=destination]", label="Y")
    shown.locator("[name=cycle]").press("ArrowLeft")
    shown.get_by_role("button", name="Row 3, column 0").click()
    for key in ("ArrowLeft", "ArrowDown", "ArrowDown", "ArrowRight"):  # Two stop at the edge.
        shown.keyboard.press(key)
    exact = task.exact_values()[np.ravel_multi_index((4, 1, 4, 2), rules.SHAPE)]
    expect(shown.locator(".xw-readout b")).to_have_text(["8.0", f"{exact:.1f}"])
    expect(shown.locator("tr td:nth-child(3)")).to_have_text(
        ["+3.0", "−5.0", "−3.0", "+5.0", "+8.0", "+0.0"]
    )
    expect(shown.locator("tr").nth(4)).to_contain_text("in taxi")
    expect(shown.locator(".xw-map :focus")).to_have_text("●8.0taxi")
    expect(shown.locator(".xw-wall")).to_have_count(6)
    expect(shown.locator("#loose")).to_have_count(0)
    assert shown.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_constant_is_explained_and_has_no_bar(shown):
    constant, feature = shown.locator("tr").nth(1), shown.locator("tr").nth(4)
    expect(constant).to_contain_text("constant")
    expect(constant.locator("i")).to_have_count(0)
    expect(feature).to_contain_text("in taxi")
    expect(feature.locator("i")).to_have_count(2)
    expect(shown.locator(".xw-note").last).to_contain_text("the same in every state")


def test_a_delivered_passenger_has_nothing_to_explain(shown):
    shown.select_option("[name=passenger]", label="Waiting at R")
    shown.select_option("[name=destination]", label="R")
    expect(shown.locator(".xw-account")).to_contain_text("The episode is over")
    expect(shown.locator("tr")).to_have_count(0)
