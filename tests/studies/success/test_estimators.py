import json
from pathlib import Path

import numpy as np
import pytest

from xaibook.studies.success.estimators import Estimators, remembered_chances
from xaibook.subjects.escape_room import Recipe, Room, train
from xaibook.success import estimate

CHAPTER = Path(__file__).parents[3] / "notebooks" / "2-success"


@pytest.fixture(scope="module")
def agent():
    return train(recipe=Recipe((300, 300, 300), hidden=0, rate=0.1))


def cells(page):
    notebook = json.loads((CHAPTER / page).read_text(encoding="utf-8"))
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]


@pytest.mark.slow
def test_the_memory_is_counted_as_any_log_is(agent):
    pairs = estimate(agent.memory, every_visit=True).pairs
    chances, visits = remembered_chances(agent)
    np.testing.assert_array_equal(chances, agent.room.matrix(pairs))
    np.testing.assert_array_equal(visits, np.nan_to_num(agent.room.matrix(pairs, "visits")))


@pytest.mark.slow
def test_the_rooms_sentences_fit_their_printed_figures(agent):
    data = Estimators(agent, 300).widget(["memory", "exact greedy", "frozen exploring"]).data
    level = set()
    for view in data["views"]:
        estimator, states = view["estimator"], view["states"]
        for _, options in states:
            for _, _, _, kind, rival, chance, *_ in options:
                alike = chance.split()[0] == options[rival][5].split()[0]
                assert not (alike and kind in ("best", "beaten", "worse", "better"))
                if "cannot tell" in data["templates"][kind]:
                    level.add(estimator)
    assert level == {"Frozen, exploring"}


@pytest.mark.slow
def test_the_method_page_agrees_with_the_library_at_a_high_rate():
    parameters, *rest = cells("2-method.ipynb")
    page = {}
    for cell in [parameters, "rate, episodes = 1e-3, 1500", *rest]:
        exec(cell, page)
    assert len(page["memory"]) == 1500


@pytest.mark.slow
def test_retraining_starts_from_the_pages_parameters(agent):
    parameters, _package_check, imports, *_, retrain = cells("3-experiment.ipynb")
    page, recipes = {}, []
    exec(parameters + "\n" + imports, page)
    page |= {"epsilon": 0.33, "episodes": [5, 6, 7], "room": Room()}
    page["train"] = lambda room, recipe, seed: recipes.append(recipe) or agent
    page["Estimators"] = lambda agent, seed: Estimators(agent, 10)
    exec(retrain, page)
    page["retrain"].widget.update()
    assert recipes == [Recipe((5, 6, 7), 0.33)]
