"""Exercises and quizzes in Chromium, with the browser's own Python."""

import json
from dataclasses import asdict

from playwright.sync_api import expect

from helpers.course import ExerciseBox, Question, Quiz, Right, Wrong
from xaibook.course.catalogue import all_exercises, find_exercise
from xaibook.course.exercise import mark_code

EXERCISE = find_exercise("first_visits")


def test_a_student_fails_is_helped_passes_and_hands_in(page, show_live, settled, xaibook, tmp_path):
    show_live(ExerciseBox(EXERCISE))
    root = page.locator("[data-exercise]")

    def check(code):
        root.locator(".cm-content").first.press("ControlOrMeta+a")
        page.keyboard.insert_text(code)
        root.get_by_role("button", name="Check").click()
        settled(root)

    expect(root).not_to_contain_text("kept.append")
    check(EXERCISE.mistaken_code(EXERCISE.mistakes[0]))
    expect(root.locator(".xe-mark")).to_contain_text("moves = [(0, 'right')")
    expect(root.locator(".xe-mark")).to_contain_text(EXERCISE.mistakes[0].message)
    root.get_by_role("button", name="Hint 1").click()
    expect(root.locator(".xe-hints li")).to_have_count(1)

    answer = "def first_visits(moves):\n    return list(dict.fromkeys(moves))"
    check(answer)
    expect(root).to_have_attribute("data-passed", "true")
    page.reload()
    expect(root.locator(".cm-content")).to_contain_text("dict.fromkeys")
    with page.expect_download() as download:
        root.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "answers.ipynb")
    [attempt] = json.loads(xaibook("mark", tmp_path, "--json").stdout)["attempts"]
    assert attempt["status"] == "passed"

    root.get_by_text("Show the solution").click()
    expect(root).to_contain_text("kept.append")


def test_the_browser_marks_every_solution_starter_and_mistake_as_cpython_does(
    page, show_live, settled
):
    show_live(ExerciseBox(EXERCISE))
    page.get_by_role("button", name="Check").click()
    settled(page.locator("[data-exercise]"))
    for name, exercise in all_exercises().items():
        mistakes = map(exercise.mistaken_code, exercise.mistakes)
        for code in (exercise.solution_code(), exercise.starter_code(), *mistakes):
            request = {"kind": "exercise", "name": name, "code": code}
            found = page.evaluate("request => xaibookPython.ask(() => request)", request)
            expected = asdict(mark_code(exercise, code))
            assert (found["passed"], found["mistake"]) == (
                expected["passed"],
                expected["mistake"],
            ), code


def test_a_quiz_explains_a_wrong_choice_alone_and_then_all(page, show):
    choices = Wrong("<b>one</b>", "Too few."), Right("two", "Just so."), Wrong("three", "Too many.")
    show(Quiz(Question("How many?", *choices), Question("Again?", *choices)))
    first = page.locator("[data-quiz] .xq-question").first
    first.get_by_role("button", name="<b>one</b>").press("Enter")
    expect(first.locator(".xq-why")).to_have_text(["No. Too few.", "", ""])
    first.get_by_role("button", name="two").click()
    expect(first.locator(".xq-why")).to_have_text(
        ["No. Too few.", "Right. Just so.", "No. Too many."]
    )
