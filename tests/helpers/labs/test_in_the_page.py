"""What the frame promises of every lab and cell, tried on chapter 2's."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from helpers.labs import Cell, Lab
from helpers.success import lab

QUARTER = "def count(memory): return np.full((49, 4), 0.25)"


@pytest.fixture
def opened(page, show_live):
    show_live(Lab(lab, episodes=400), Cell(lab.count, "print('hello')"))
    return page.locator("[data-lab]"), page.locator("[data-cell]")


def type_in(cell, code):
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-content").press("ControlOrMeta+a")
    cell.page.keyboard.insert_text(code)


def test_a_cell_feeds_its_lab_and_an_endless_loop_costs_no_edit(page, opened, settled):
    root, cell = opened
    type_in(cell, f"{QUARTER}\nprint(6 * 7)")
    page.keyboard.press("Shift+Enter")
    assert settled(cell)["output"] == "42\n"
    assert settled(root)["result"]["at_start"]["memory"] == 0.25
    expect(cell.locator(".xl-sentence")).to_contain_text("a chance of 25%")

    type_in(cell, "import pandas")
    cell.get_by_role("button", name="Run").click()
    assert "pandas is not here" in settled(cell)["error"]

    type_in(cell, "while True: pass")
    cell.get_by_role("button", name="Run").click()
    cell.get_by_role("button", name="Stop").click()
    assert settled(cell)["error"] == "Stopped."
    root.get_by_role("button", name="Use the book's").click()
    assert settled(root)["result"]["sentence"] == lab.experiment(episodes=400)["sentence"]

    page.reload()
    cell.scroll_into_view_if_needed()
    expect(cell.locator(".cm-content")).to_have_text("while True: pass")
    assert settled(cell)["number"] == 0


def test_a_crash_is_survived(opened, settled):
    _, cell = opened
    type_in(cell, "import os; os.abort()")
    cell.get_by_role("button", name="Run").click()
    assert "Python crashed" in settled(cell)["error"]
    cell.page.faults.clear()  # Pyodide logs it.
    type_in(cell, "print(1)")
    cell.get_by_role("button", name="Run").click()
    assert settled(cell)["output"] == "1\n"


def test_the_last_of_many_changes_wins_and_survives_back_and_a_link(page, opened, settled):
    root, _ = opened
    expect(root.locator("[data-status=ready]")).to_be_visible(timeout=120_000)
    for name, value in [("episodes", "6000"), ("epsilon", "0.1"), ("episodes", "200")]:
        page.fill(f"[name={name}]", value)
    expected = lab.experiment(episodes=200, epsilon=0.1)["sentence"]
    settled(root)
    expect(root.locator(".xl-sentence")).to_have_text(expected)

    root.get_by_role("button", name="Link to this").click()
    link = root.get_by_label("The link").input_value()
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("[name=epsilon]")).to_have_value("0.1")
    assert settled(root)["result"]["sentence"] == expected

    root.get_by_role("button", name="Reset").click()
    assert settled(root)["controls"]["epsilon"] == 0.7
    page.goto(link)
    expect(root.locator(".xl-sentence")).to_have_text(expected, timeout=60_000)


def test_code_in_a_link_waits_and_a_damaged_link_does_no_harm(page, opened, settled):
    root, cell = opened
    address = page.url

    def follow(text):
        page.goto("about:blank")
        page.goto(f"{address}#lab-success={quote(text)}")

    follow(json.dumps({"controls": {"slip": 0.2}, "code": QUARTER}))
    answer = settled(root)
    assert (answer["controls"]["slip"], answer["code"]) == (0.2, "")
    expect(cell.locator(".xl-notice pre")).to_have_text(QUARTER)
    cell.get_by_role("button", name="Put it in the editor").click()
    assert settled(cell)["number"] == 0

    follow('{"controls": {"sl')
    expect(root).to_contain_text("That link is damaged")


def test_settings_with_no_result_leave_no_stale_one_and_no_gap(page, opened, settled):
    root, _ = opened
    page.set_viewport_size({"width": 375, "height": 700})
    chart = root.locator(".xw-chart")
    full_height = root.bounding_box()["height"]
    chart_height = chart.bounding_box()["height"]
    for key in ("ArrowRight", "Space", "ArrowLeft", "ArrowDown", "Space"):
        page.locator(".xl-surface").press(key)
    settled(root)
    expect(root.locator(".xl-sentence")).to_contain_text("block every way")
    expect(root.locator(".room-maps")).to_be_hidden()
    assert root.bounding_box()["height"] < full_height - chart_height

    root.get_by_role("button", name="Reset").click()
    settled(root)
    expect(chart).to_be_visible()


def test_shift_and_enter_runs_a_cell_whose_editor_cannot_load(page, show_live, settled):
    page.route("**/editor.js", lambda route: route.abort())
    show_live(Cell(lab.count, "print('hello')"))
    cell = page.locator("[data-cell]")
    cell.locator("textarea").fill(f"{QUARTER}\nprint(6 * 7)")
    cell.locator("textarea").press("Shift+Enter")
    assert settled(cell)["output"] == "42\n"
    expect(cell.locator("textarea")).to_have_value(f"{QUARTER}\nprint(6 * 7)")
    page.faults.clear()  # The browser logs the script that failed.


def test_python_waits_until_a_lab_is_near(page, show_live):
    class Gap:
        def html(self):
            return '<div style="height: 5000px"></div>'

    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    show_live(Gap(), Lab(lab, episodes=200))
    expect(page.locator(".xl-sentence")).to_contain_text("Memory gives")
    page.wait_for_timeout(500)
    assert not [url for url in loaded if "_static/python" in url]
    page.locator("[data-lab]").scroll_into_view_if_needed()
    expect(page.get_by_label("Starting Python")).to_be_visible()


def test_without_python_a_lab_shows_its_opening_state(page, show):
    show(Lab(lab, episodes=200))
    expect(page.locator(".xl-sentence")).to_have_text(lab.experiment(episodes=200)["sentence"])
    expect(page.locator(".xl-status")).to_contain_text("make book")
    expect(page.locator(".xl-stage")).to_have_attribute("inert", "")
