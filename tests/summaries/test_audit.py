"""Each group's figures, against Fairlearn's and SciPy's."""

import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from scipy import stats
from sklearn.metrics import mean_absolute_error, zero_one_loss

from xaibook import InputError
from xaibook.summaries import summarize

RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "origin": RANDOM.choice(["east", "north", "west"], 2000, p=[0.2, 0.5, 0.3]),
        "age": RANDOM.uniform(18, 90, 2000),
        "repaid": RANDOM.integers(2, size=2000),
    }
)
PEOPLE["granted"] = PEOPLE["repaid"] ^ (
    RANDOM.random(2000) < np.where(PEOPLE.origin == "east", 0.3, 0.1)
)
FAIRLEARN = {
    "error rate": zero_one_loss,
    "miss rate": metrics.false_negative_rate,
    "false alarm rate": metrics.false_positive_rate,
    "selection rate": metrics.selection_rate,
}


def assert_fairlearns(table, truth, prediction, by, functions):
    theirs = metrics.MetricFrame(
        metrics=functions,
        y_true=table[truth],
        y_pred=table[prediction],
        sensitive_features=table[by],
    )
    summary = summarize(table, truth=truth, prediction=prediction, by=by)
    ours = summary.audit()
    values, ratios = (
        ours.pivot(index="group", columns="measure", values=x) for x in ("value", "ratio")
    )
    expected = theirs.by_group.loc[values.index]
    np.testing.assert_allclose(values[list(functions)], expected)
    np.testing.assert_allclose(
        ratios[list(functions)], expected / expected.loc[table[by].mode()[0]]
    )
    disparities = pd.DataFrame(summary.document()["audits"][0]["disparities"])[list(functions)]
    np.testing.assert_allclose(disparities.loc["ratio"].astype(float), theirs.ratio())
    np.testing.assert_allclose(disparities.loc["difference"].astype(float), theirs.difference())


def test_two_classes():
    assert_fairlearns(PEOPLE, "repaid", "granted", "origin", FAIRLEARN)


@pytest.mark.parametrize("by", ["race", "sex", "age_cat"])
def test_compas(real_data, by):
    table = pd.read_csv(real_data / "tables" / "compas_aequitas.csv").astype({"score": int})
    assert_fairlearns(table, "label_value", "score", by, FAIRLEARN)


def test_amounts():
    table = PEOPLE.assign(guess=PEOPLE["age"] + np.random.default_rng(1).normal(size=2000))
    assert_fairlearns(table, "age", "guess", "origin", {"mean error": mean_absolute_error})


def test_an_interval_is_wilsons():
    audit = summarize(PEOPLE, truth="repaid", prediction="granted", by="origin").audit()
    for row in audit.itertuples():
        expected = stats.binomtest(round(row.value * row.rows), row.rows).proportion_ci(
            method="wilson"
        )
        assert (row.low, row.high) == pytest.approx(expected, abs=1e-6)


def test_every_row_is_in_a_group_even_of_an_ignored_column_with_gaps():
    table = PEOPLE.assign(age=PEOPLE["age"].where(PEOPLE.index >= 100))
    summary = summarize(table, truth="repaid", prediction="granted", by=["age"], ignore=["age"])
    [audit] = summary.audits
    assert (len(audit.groups), sum(audit.groups.values()), audit.groups["missing"]) == (
        5,
        2000,
        100,
    )


def test_a_group_without_positives_has_no_miss_rate():
    table = PEOPLE.assign(repaid=PEOPLE["repaid"].where(PEOPLE["origin"] != "west", 0))
    summary = summarize(table, truth="repaid", prediction="granted", by="origin")
    west = json.loads(json.dumps(summary.document(), allow_nan=False))["audits"][0]["groups"][2]
    assert west["measures"]["miss rate"] == {
        "rows": 0,
        "value": None,
        "interval": None,
        "ratio": None,
    }


def test_without_a_column_there_is_no_audit():
    with pytest.raises(InputError, match="Name the column"):
        summarize(PEOPLE, truth="repaid", prediction="granted").audit()


def test_the_page_plots_each_group_and_keeps_its_label_as_text(page, tmp_path):
    table = PEOPLE.replace("west", "<img src=x>")
    summarize(table, truth="repaid", prediction="granted", by="origin").save_html(
        tmp_path / "t.html"
    )
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "t.html").as_uri())
    dots = page.locator(".xs-audit .xs-plot").first.locator(".xs-chosen")
    west, east, north = (dot.bounding_box()["x"] for dot in dots.all())
    assert east > max(west, north) + 20
    assert "<img src=x>" in page.locator(".xs-audit").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not page.faults
