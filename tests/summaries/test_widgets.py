from playwright.sync_api import expect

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
    summary = summarize(drives, "score")
    show(summary.widget())
    sentence, fog = page.locator(".xw-sentence"), drives.query("weather == 'fog'")
    expect(sentence).to_contain_text(summary.statements[0].text.partition(", against")[0])
    page.get_by_role("button", name="− speed is 20 or more").press("Enter")
    expect(sentence).to_contain_text(f"{(fog['score'] <= 0.5).mean():.0%} of {len(fog)} rows")
    page.get_by_role("button", name="+ night is True").press("Enter")
    expect(sentence).to_contain_text(f"of {fog['night'].sum()} rows")
    expect(sentence).to_contain_text("Not a finding: explained by finding 1")
    page.locator(".xw-badge").last.click()
    expect(sentence).to_contain_text("Finding 1.")
