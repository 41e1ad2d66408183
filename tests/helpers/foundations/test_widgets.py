"""The two widgets in Chromium, over file://, on a phone's width."""

import numpy as np
import pytest
from playwright.sync_api import expect

from helpers.foundations import planted
from helpers.foundations.game import UNTRAINED, Game, Round
from helpers.foundations.replay import Replay

MARKUP = "</script><b id=loose>$x</b>"
LEFT, DOWN, RIGHT, UP = range(4)
LOG = [  # On the lake HSFG, with γ = 0.9 and α = 0.5.
    (0, 1, LEFT, 0, 0, 0, 0),
    (1, 1, RIGHT, 0, 2, 0, 0),
    (1, 2, RIGHT, 1, 3, 1, 0.5),
    (2, 1, UP, 0, 1, 0, 0),
    (2, 1, RIGHT, 0, 2, 0.45, 0.225),
    (2, 2, RIGHT, 1, 3, 1, 0.75),
]
OTHER = [*LOG[:3], *[(episode, 1, LEFT, 0, 0, 0, 0) for episode in (2, 3, 4)]]
EXACT = np.array([[0] * 4, [0, 0.81, 0.9, 0.81], [0.81, 0.9, 1, 0.9], [0] * 4])


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator("#loose")).to_have_count(0)


def test_the_replay_works_through_each_update(phone, show):
    show(Replay(["HSFG"], {"one": LOG, MARKUP: OTHER}, EXACT, discount=0.9, rate=0.5))
    story, sums = phone.locator(".xw-story"), phone.locator(".xw-sums b")
    values, skip = phone.locator(".xw-lake polygon + text"), phone.locator("[name=skip]")
    expect(story).to_have_text("Episode 2. The agent goes right, and reaches the goal.")
    expect(sums).to_have_text(["0.000", "1.000", "1.000", "0.500"])

    skip.press("Enter")
    expect(sums).to_have_text(["0.000", "0.450", "0.450", "0.225"])
    expect(phone.locator(".xw-sums")).to_contain_text("reward 0 + 0.9 ×")
    expect(phone.locator(".xw-sums")).to_contain_text("α = 0.5")
    skip.press("Enter")
    expect(sums).to_have_text(["0.500", "1.000", "0.500", "0.750"])
    expect(values).to_have_text(["0", "0", "0.23", "0", "0", "0", "0.75", "0"])
    expect(skip).to_be_disabled()
    tally = phone.locator(".xw-tally")
    expect(tally).to_have_text("Goals so far: 2. Moves valued above 0: 2 of 8.")

    phone.fill("[name=step]", "2")
    expect(story).to_contain_text("goes up, and bumps into the edge")
    expect(values).to_have_text(["0", "0", "0", "0", "0", "0", "0.50", "0"])
    phone.select_option("[name=run]", MARKUP)
    expect(story).to_contain_text("goes left, and falls into a hole")
    phone.check("[name=exact]")
    expect(values).to_have_text(["0", "0.81", "0.90", "0.81", "0.81", "0.90", "1.00", "0.90"])
    expect(tally).to_contain_text("1 of 8. In the exact table: 7.")
    phone.fill("[name=step]", "1")
    expect(sums).to_have_text(["0.500", "1.000", "0.500"])


def test_the_game_hides_its_answer_until_a_guess_and_counts_it_once(phone, show):
    scenes, network = planted.ordinary_scenes(2, seed=0), planted.untrained(0)
    maps = {MARKUP: np.eye(32), "Edges": np.ones((32, 32))}
    rounds = [Round(network, "dot", 0, maps, MARKUP), Round(network, UNTRAINED, 1, maps, "Edges")]
    show(Game(scenes, rounds, baselines=["Edges"]))
    verdict, tally = phone.locator(".xw-verdict"), phone.locator(".xw-tally")
    expect(verdict).to_have_text("Guess, to see the answer.")
    expect(phone.locator(".xw img")).to_have_count(2)

    phone.get_by_role("button", name="Shape").press("Enter")
    phone.get_by_role("button", name="Dot").press("Enter")
    expect(verdict).to_have_text(
        f"No. This network was taught to use the dot. Your map came from {MARKUP}."
    )
    expect(tally).to_have_text("Your score: 0 of 1")
    swapped = [network(scenes.swapped(name).pictures)[0, 0].sigmoid() for name in planted.OBJECTS]
    expect(phone.locator(".xw-swaps b")).to_have_text([f"{p:.0%}" for p in swapped])

    phone.get_by_role("button", name="Next round").dblclick()
    expect(tally).to_have_text("Your score: 0 of 1")
    expect(phone.locator(".xw img")).to_have_count(2)
    phone.get_by_role("button", name="untrained").click()
    expect(verdict).to_contain_text("Right. This network's weights are random")
    expect(verdict).to_contain_text("made without the network")
    expect(tally).to_have_text("Your score: 1 of 2")

    phone.get_by_role("button", name="Start again").click()
    expect(verdict).to_have_text("Guess, to see the answer.")
    expect(tally).to_be_empty()
