import gymnasium

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.view import Column, Patch
from xaibook.agents.report.wording import Wording
from xaibook.core.features import Feature
from xaibook.core.tree import Range, Sum


def test_a_rule_does_not_say_where_an_absent_colour_is():
    columns = [
        Column(Feature(axis, ""), place, patch=Patch("green", (0, 255, 0), "", axis=axis))
        for place, axis in enumerate("xy")
    ]
    wording = Wording(columns, Actions(gymnasium.make("CartPole-v1")))
    across, down = Sum.of_feature(0), Sum.of_feature(1)
    assert wording.clauses({down: Range(high=0.8)}) == [
        "green is absent or at most 80% of the way down"
    ]
    both = {down: Range(high=0.8), across: Range(high=-0.4)}
    assert wording.clauses(both) == ["there is no green"]
