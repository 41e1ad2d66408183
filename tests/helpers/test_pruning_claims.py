"""Chapter 3's verdicts follow the results: other results would turn each of them over."""

import pandas as pd
import pytest

from helpers.pruning import claims, results
from helpers.verdict_rule import Outcome

pytestmark = pytest.mark.slow


def outcomes():
    return [criterion.outcome for claim in claims.claims() for criterion in claim.criteria]


def test_every_criterion_could_have_gone_the_other_way(monkeypatch):
    found = outcomes()
    scores = results.unpruned_scores()
    rho = results.harm_correlations()
    lost = results.accuracy_lost()
    fragile = lost.add(pd.Series(0.2, ["paper"]), axis=0, level="ranking").fillna(lost)
    monkeypatch.setattr(claims, "unpruned_scores", lambda: scores / 2)
    monkeypatch.setattr(claims, "harm_correlations", lambda: rho + 0.7)
    monkeypatch.setattr(claims, "accuracy_lost", lambda images="signs": fragile)
    opposite = {Outcome.PASSES: Outcome.FAILS, Outcome.FAILS: Outcome.PASSES}
    assert outcomes() == [opposite[outcome] for outcome in found]
