import json
import re

import numpy as np
import pytest
from scipy import stats

from helpers import estimates, scorecard, targets
from helpers.estimates import Estimate, exact, rate_of
from helpers.verdict_rule import Claim, Criterion, grounds
from xaibook.core.files import project_folder


def seeds(hits, runs, target=targets.RELIABLY):
    ours = rate_of(np.arange(runs) < hits, "seeds")
    return Criterion("Runs that learn", target, ours, unit="%", decimals=0)


def claim(*criteria):
    return Claim("It learns.", criteria, variant="<i>", note="<i>", page="", section="")


def test_the_scorecards_worked_example():
    found = [(test.measured, test.outcome) for test in (seeds(hits, 30) for hits in (29, 18, 26))]
    assert found == [
        ("97% (83% to 99%)", "passes"),
        ("60% (42% to 75%)", "fails"),
        ("87% (70% to 95%)", "inconclusive"),
    ]


@pytest.mark.parametrize(
    ("hits", "verdict"),
    [
        ([29, 30], "holds"),
        ([29, 18], "in part"),
        ([29, 26], "in part"),
        ([18, 26], "not reproduced"),
        ([26, 25], "inconclusive"),
        ([], "not testable here"),
    ],
)
def test_a_verdict_follows_from_its_criteria(hits, verdict):
    assert claim(*(seeds(count, 30) for count in hits)).verdict == verdict


@pytest.mark.parametrize(
    ("target", "ends", "outcome"),
    [
        (targets.HIGHER, (0, 0), "fails"),
        (targets.HIGHER, (0, 1), "inconclusive"),
        (targets.stated("17%", low=0.17), (0.17, 0.17), "passes"),
        (targets.half_of(-58), (-40, -30), "passes"),
        (targets.half_of(-58), (-20, 20), "fails"),
        (targets.UNCORRELATED, (-0.4, 0.7), "inconclusive"),
        (targets.near(50), (61, 70), "fails"),
    ],
)
def test_the_whole_interval_decides(target, ends, outcome):
    ours = Estimate(np.mean(ends), *ends, "3 seeds")
    assert Criterion("", target, ours, unit="").outcome == outcome


def test_too_few_runs_to_pass_or_to_fail_are_refused():
    with pytest.raises(ValueError, match="could pass"):
        seeds(12, 12)
    with pytest.raises(ValueError, match="could fail"):
        seeds(3, 3, targets.stated("some", low=0.1))


def test_a_near_miss_does_not_print_as_its_threshold():
    test = Criterion("", targets.RELIABLY, exact(0.7996), unit="%", decimals=0)
    assert (test.measured, test.needed) == ("79.96%", "at least 80%")


def test_a_claims_words_stay_text():
    assert grounds(claim(seeds(29, 30))).count("&lt;i&gt;") == 2


def test_the_intervals_agree_with_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 12)) * [[1], [3]]
    for ours, theirs in [
        (estimates.mean_of(first, "runs"), stats.ttest_1samp(first, 0).confidence_interval()),
        (
            estimates.mean_difference(first, second[:7], "runs"),
            stats.ttest_ind(first, second[:7], equal_var=False).confidence_interval(),
        ),
        (rate_of([1] * 8 + [0] * 2, "runs"), stats.binomtest(8, 10).proportion_ci(method="wilson")),
    ]:
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs))
    rho = estimates.rank_correlation(first, second, "runs")
    assert rho.value == pytest.approx(stats.spearmanr(first, second).statistic)


@pytest.fixture(scope="module")
def chapters():
    return scorecard.all_claims()


@pytest.mark.slow
def test_every_claim_names_a_section_of_its_own_chapter(chapters):
    for number, claims in enumerate(chapters.values(), 1):
        for one in claims:
            path = project_folder() / "notebooks" / f"{one.page}.ipynb"
            cells = [c for c in json.loads(path.read_bytes())["cells"] if "outputs" not in c]
            text = "\n".join("".join(cell["source"]) for cell in cells)
            assert re.findall(r"^###? (.*)", text, re.MULTILINE).count(one.section) == 1, one.claim
            assert one.page.startswith(f"{number}-")


@pytest.mark.slow
def test_the_readme_repeats_the_scorecard(chapters):
    readme = (project_folder() / "README.md").read_text(encoding="utf-8")
    assert scorecard.tally(chapters) in " ".join(readme.split())
