"""Chapter 2's lab."""

import numpy as np
import pytest

from helpers.labs import Lab
from helpers.success import lab
from xaibook.core.errors import InputError
from xaibook.subjects.escape_room.learning import FREE_ACTION, Learner, Rules, run_episodes

WALLED_IN = (*lab.ROOM[:4], "....#.#", ".O...#1", "...O..#")


@pytest.mark.parametrize(("epsilon", "slip"), [(0.7, 0.1), (0.2, 0.0), (1.0, 0.6)])
def test_it_learns_what_the_library_does(epsilon, slip):
    task, memory, values, _ = lab.train(lab.ROOM, epsilon, slip, 400, seed=3)
    mdp = task.mdp
    tables = map(
        np.ascontiguousarray, (mdp.probability, mdp.following, mdp.reward, mdp.ends, mdp.legal)
    )
    rules = Rules(*tables, lab.LIMIT, epsilon, lab.DISCOUNT, lab.RATE)
    learner = Learner.fresh(lab.SIDE**2, 0, np.random.default_rng(0))
    openings = np.tile((task.start, FREE_ACTION), (400, 1))
    moves, _, _ = run_episodes(learner, rules, openings, np.random.default_rng(3))
    assert [move for episode in memory for move in episode.moves] == list(map(tuple, moves))
    np.testing.assert_allclose(values[-1], learner.table, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_frozen_counts_are_near_the_exact_chances_and_memory_is_not(seed):
    view = lab.experiment(seed=seed)
    last = view["history"][-1]
    assert np.nanmean(np.abs(view["frozen"] - last["exact"])) < 0.04
    assert np.nanmean(np.abs(last["memory"] - last["exact"])) > 0.2


def test_the_edit_that_the_page_proposes_closes_under_a_fifth_of_the_gap():
    before = lab.gap_in(lab.experiment())
    after = lab.gap_in(lab.experiment(count=lambda memory: lab.count(memory[-200:])))
    assert 0.8 * before < after < before


def test_silly_settings_get_a_true_sentence():
    view = lab.experiment(epsilon=0.0)
    assert "never found the goal" in view["sentence"]
    assert view["at_start"]["memory"] == 0
    with pytest.raises(InputError, match="block every way"):
        lab.experiment(room=WALLED_IN)
    with pytest.raises(InputError, match="not a room"):
        lab.experiment(room=("S1",))


def test_the_room_is_painted_by_pointer_and_by_keyboard(page, show_live, settled):
    show_live(Lab(lab))
    root, surface = page.locator("[data-lab]"), page.locator(".xl-surface")
    surface.scroll_into_view_if_needed()
    box = surface.bounding_box()

    def stroke(*cells):
        for number, (row, column) in enumerate(cells):
            across, down = (column + 0.5) / lab.SIDE, (row + 0.5) / lab.SIDE
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
            if number == 0:
                page.mouse.down()
        page.mouse.up()

    stroke((6, 0), (6, 2))
    stroke((5, 6), (4, 6))
    for key in ("ArrowLeft", "Space", "ArrowUp", "s"):
        surface.press(key)
    answer = settled(root)
    room = ("....O..", *lab.ROOM[1:3], "..#.OS.", "....#O1", ".O.....", "OOOO...")
    assert tuple(answer["controls"]["room"]) == room
    assert answer["result"]["sentence"] == lab.experiment(room=room)["sentence"]
