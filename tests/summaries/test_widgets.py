import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.spatial.distance import pdist

from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import USER_A, USER_B, VOCABULARY
from xaibook.summaries import protoforms, summarize


def test_the_sliders_rank_as_python_does(page, show):
    statements = protoforms(stored_frames(), "confidence", VOCABULARY, noun="frames")
    show(statements.widget(A=USER_A, B=USER_B))
    listed = page.locator(".xw-ranked li p:first-child")

    def expect_ranking(**wishes):
        expect(listed).to_have_text(statements.rank(**wishes, top=8)["text"].tolist())

    expect_ranking(**USER_A)
    page.get_by_role("button", name="B", exact=True).click()
    expect_ranking(**USER_B)
    page.locator("[name=simplicity_weight]").press("Home")
    page.get_by_text("Relevancy of each condition").click()
    page.get_by_label("Relevancy of distance close").fill("0.3")
    expect_ranking(**USER_B | {"simplicity_weight": 0, "relevancy": {"distance": {"close": 0.3}}})


def test_the_graph_is_walked_by_keyboard_and_by_mouse(page, show, drives):
    summary = summarize(drives, "score", threshold=0.5)
    show(summary.widget())
    sentence, fog = page.locator(".xw-sentence"), drives.query("weather == 'fog'")
    expect(sentence).to_contain_text(summary.statements[0].text.partition(", against")[0])
    page.get_by_role("button", name="− speed is 20 or more").press("Enter")
    expect(sentence).to_contain_text(f"{(fog['score'] < 0.5).mean():.0%} of {len(fog)} rows")
    page.get_by_role("button", name="+ night is True").press("Enter")
    expect(sentence).to_contain_text(f"of {fog['night'].sum()} rows")
    expect(sentence).to_contain_text("Not a finding: it overlaps finding 1")
    page.locator(".xw-badge").first.click()
    expect(sentence).to_contain_text("Finding 1.")


@pytest.mark.parametrize("width", [360, 1280])
def test_findings_with_one_rate_each_have_a_badge_to_click(page, show, width):
    flags = np.arange(2400)[:, None] % 40 == np.arange(10)
    table = pd.DataFrame(flags, columns=list("abcdefghij")).assign(correct=~flags.any(axis=1))
    summary = summarize(table, "correct", depth=1, group=False)
    assert [finding.rate for finding in summary.statements] == [1] * 10
    page.set_viewport_size({"width": width, "height": 900})
    show(summary.widget())
    badges = page.locator("g:has(> .xw-badge) circle")
    expect(badges).to_have_count(10)
    boxes = [badge.bounding_box() for badge in badges.all()]
    centres = np.array([[box["x"] + 9, box["y"] + 9] for box in boxes])
    assert pdist(centres).min() >= 18
    for rank, centre in enumerate(centres, start=1):
        page.mouse.click(*centre)
        expect(page.locator(".xw-sentence")).to_contain_text(f"Finding {rank}.")


def test_each_question_has_a_graph_of_its_own(page, show):
    random = np.random.default_rng(0)
    new, fraud = random.random((2, 2000)) < 0.5
    wrong = random.random(2000) < np.where(new == fraud, 0.05, 0.3)
    table = pd.DataFrame({"new": new, "fraud": fraud, "flagged": fraud != wrong})
    summary = summarize(table, truth="fraud", prediction="flagged")
    assert {finding.question for finding in summary.statements} == {"misses", "false alarms"}
    show(summary.widget())
    for number, finding in reversed(list(enumerate(summary.statements, start=1))):
        page.get_by_role("button", name=f"Finding {number}").click()
        expect(page.locator(".xw-sentence")).to_contain_text(finding.text.partition(", against")[0])
        expect(page.locator(".xw-chart")).to_contain_text(f"Rate of “{finding.question}”")
        expect(page.locator(".xw-badge")).to_have_text(str(number))
