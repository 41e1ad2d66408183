"""Chapter 4's lab."""

from dataclasses import replace

import numpy as np
import pytest

from helpers.labs import Lab
from helpers.vrail import lab
from xaibook.core.errors import InputError
from xaibook.core.mdp import value_iteration
from xaibook.subjects.taxi import rules, task

STARTS = np.flatnonzero(lab.TAXI.start)


def test_the_drivers_are_also_the_best_with_no_step_limit():
    for size in lab.SIZES:
        for driver in lab.best_drivers(size, lab.extra_pay).values():
            q = value_iteration(replace(lab.TAXI, reward=driver.pay[..., None]), lab.DISCOUNT)
            chosen = q[np.arange(rules.STATES), driver.policy]
            np.testing.assert_allclose(chosen[task.LIVE], q.max(axis=1)[task.LIVE], atol=1e-6)


@pytest.mark.parametrize("way", ["bonus", "potential"])
def test_gymnasium_gives_the_same_trip(way):
    environment = task.make()
    environment.reset()
    state = environment.unwrapped.s = environment.unwrapped.encode(2, 1, 0, 3)
    policy = lab.best_drivers(5.0, lab.extra_pay)[way].policy
    rewards = []
    delivered = timed_out = False
    while not (delivered or timed_out):
        state, reward, delivered, timed_out, _ = environment.step(int(policy[state]))
        rewards.append(reward)
    trip = lab.experiment()["trips"][way]
    assert [trip["real"], trip["steps"], trip["delivered"]] == [
        sum(rewards),
        len(rewards),
        delivered,
    ]


def test_a_potential_never_changes_the_policy_and_a_bonus_over_2_stops_every_delivery():
    unshaped = lab.best_drivers(0.0, lab.extra_pay)["bonus"].policy
    for size in lab.SIZES:
        drivers = lab.best_drivers(size, lab.extra_pay)
        np.testing.assert_array_equal(drivers["potential"].policy, unshaped)
        delivered = {lab.trip_of(drivers["bonus"], start)["delivered"] for start in STARTS}
        assert delivered == {size <= 2}


def test_the_sentence_follows_the_readers_rule():
    def odd_rule(size, before, after):
        return {"bonus": -1000 * (after > before), "potential": size * after}

    sentence = lab.experiment(extra_pay=odd_rule)["sentence"]
    assert "loses 1002, and the taxi never picks up" in sentence
    assert "picks up once but never delivers" in sentence
    assert "breaks even" in lab.experiment(size=2.0)["sentence"]


def test_the_edit_that_the_page_proposes_ends_the_loop():
    def fined(size, before, after):
        return lab.extra_pay(size, before, after) | {"bonus": size * (after - before)}

    returns = lab.experiment(extra_pay=fined)["returns"]
    assert returns["bonus"] == returns["potential"]


def test_half_of_that_fine_does_not_end_it():
    def half_fined(size, before, after):
        bonus = size * (after > before) - size / 2 * (after < before)
        return lab.extra_pay(size, before, after) | {"bonus": bonus}

    assert not lab.experiment(size=5.0, extra_pay=half_fined)["trips"]["bonus"]["delivered"]


@pytest.mark.parametrize(
    "controls", [{"cell": 25}, {"cell": 1.5}, {"passenger": 4}, {"destination": 0}, {"cell": (1,)}]
)
def test_an_impossible_trip_is_refused(controls):
    with pytest.raises(InputError):
        lab.experiment(**controls)


def test_the_bonus_and_the_trip_change_by_pointer_and_by_keyboard(page, show_live, settled):
    widget = Lab(lab, scenery=lab.town())
    show_live(widget)
    root, town = page.locator("[data-lab]"), page.locator(".xl-surface").first

    def drag(element, *places):
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        for number, (across, down) in enumerate(places):
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
            if number == 0:
                page.mouse.down()
        page.mouse.up()

    drag(page.locator(".cab-chart"), (0.5, 0.5), (0.01, 0.5))
    page.locator("[name=size]").press("ArrowRight")
    drag(town, (0.1, 0.1), (0.9, 0.1))
    for key in ("ArrowDown", "Space", *["ArrowLeft"] * 4, "ArrowUp", "f"):
        town.press(key)
    answer = settled(root)
    assert answer["controls"] == {"size": 0.5, "cell": 9, "passenger": 1, "destination": 0}
    assert answer["result"] == widget.compute(answer["controls"])
