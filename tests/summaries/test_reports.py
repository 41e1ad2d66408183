"""The paragraph, the check on a model's text, and the outputs of the command."""

import itertools
import json

import networkx
import numpy as np
import pandas as pd
import pytest

from xaibook.core.formatting import percent
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.summaries import Vocabulary, summarize
from xaibook.summaries.fuzzy.faithfulness import check
from xaibook.summaries.fuzzy.sentences import everywhere, merge

WORDS = Vocabulary.load(VOCABULARY)
STATEMENTS = [
    {"distance": "very far", "camera_elevation": "low"},
    {"distance": "very far", "camera_elevation": "medium"},
    {"sun_elevation": "high"},
    {"sun_elevation": "high", "camera_azimuth": "front left"},
]


def random_statements(seed):
    random = np.random.default_rng(seed)
    return [
        {
            column: str(random.choice(list(WORDS.columns[column].words)[:3]))
            for column in WORDS.columns
            if column in chosen
        }
        for chosen in (random.choice(list(WORDS.columns), random.integers(1, 4)) for _ in range(10))
    ]


@pytest.mark.parametrize("seed", range(20))
def test_merging_covers_the_same_rows_and_passes_the_check(seed):
    statements = random_statements(seed)
    clauses = merge(statements)
    for words in itertools.product(*(attribute.words for attribute in WORDS.columns.values())):
        row = dict(zip(WORDS.columns, words, strict=True))
        covered = any(all(row[column] in c[column] for column in c) for c in clauses)
        assert covered == any(s.items() <= row.items() for s in statements)
    text = f"Many frames have low confidence {everywhere(WORDS, statements)}."
    assert check(text, "", statements, ["low"], WORDS).passed


def test_merging_by_hand():
    assert everywhere(WORDS, STATEMENTS) == (
        "where distance is very far and camera elevation is low or medium; "
        "and where sun elevation is high"
    )
    assert [percent(share) for share in (0, 0.0004, 0.456, 0.998, 1)] == [
        "0%",
        "0.04%",
        "46%",
        "99.8%",
        "100%",
    ]


SOUND = (
    "Low confidence comes at very far distances with low and medium camera elevations, "
    "or under a high sun elevation."
)


@pytest.mark.parametrize(
    ("old", "new", "unsupported", "omitted"),
    [
        ("", "", [], []),
        ("Low conf", "High conf", ["confidence is high"], ["confidence is low"]),
        ("very far", "far", ["distance is far"], ["distance is very far"]),
        (" and medium", "", [], ["camera elevation is medium"]),
        ("high sun", "low sun", ["sun elevation is low"], ["sun elevation is high"]),
        ("comes", "comes 87% of the time", ["the number 87"], []),
        ("comes", "doesn't come", ["a negation, or a word such as 'few'"], []),
        ("distances", "and close distances", ["distance is close"], []),
    ],
)
def test_the_check_names_what_a_text_adds_and_omits(old, new, unsupported, omitted):
    rewrite = check(SOUND.replace(old, new), "", STATEMENTS, ["low"], WORDS)
    assert (rewrite.unsupported, rewrite.omitted) == (unsupported, omitted)
    assert str(rewrite).startswith("FAILED" if old else "PASSED")


def test_a_language_models_text_comes_only_with_its_verdict(xaibook, hub, drives, tmp_path):
    drives.to_csv(tmp_path / "t.csv", index=False)
    command = ["summarize", tmp_path / "t.csv", "--score", "score", "--llm"]
    report = json.loads(xaibook(*command, "google/flan-t5-small", "--json").stdout)
    rewrite = report["rewrite"]
    assert rewrite["text"]
    assert rewrite["passed"] == (not rewrite["unsupported"] and not rewrite["omitted"])
    printed = " ".join(xaibook(*command, "google/flan-t5-small").stdout.split())
    assert printed.index("PASSED" if rewrite["passed"] else "FAILED") < printed.rindex(
        rewrite["text"]
    )
    assert "Could not load the language model" in xaibook(*command, tmp_path).stderr


@pytest.mark.parametrize("label", ["</script><img src=x onerror=alert(1)>", "=1+1", "[bold]$x{0}"])
def test_a_label_stays_text_in_every_output(xaibook, page, drives, tmp_path, label):
    table = drives.replace("fog", label).rename(columns={"speed": f"{label} 2"})
    table.to_csv(tmp_path / "t.csv", index=False)
    html, gexf, words = (tmp_path / name for name in ("t.html", "t.gexf", "t.yaml"))
    command = ["summarize", tmp_path / "t.csv", "--score", "score"]
    run = xaibook(*command, "--html", html, "--gexf", gexf, "--write-vocabulary", words)
    assert f"weather is {label}" in " ".join(run.stdout.split())
    report = json.loads(xaibook(*command, "--vocabulary", words, "--json").stdout)
    assert report["statements"][0]["conditions"] == {"weather": label, f"{label} 2": "20 or more"}
    [first] = [node for node in networkx.read_gexf(gexf).nodes.values() if node["finding"] == 1]
    assert first["label"].startswith(f"Where weather is {label} and")
    assert first["rate"] == pytest.approx(report["statements"][0]["rate"], abs=1e-6)
    page.goto(html.as_uri())
    assert f"weather is {label}" in page.locator(".xw-sentence").inner_text()
    assert not page.locator("img").count()
    assert not page.faults


def test_control_characters_reach_neither_the_terminal_nor_the_xml(xaibook, drives, tmp_path):
    drives.replace("fog", "\x1b[2Jfog").to_csv(tmp_path / "t.csv", index=False)
    run = xaibook(
        "summarize", tmp_path / "t.csv", "--score", "score", "--gexf", tmp_path / "g.gexf"
    )
    assert r"\x1b[2Jfog" in run.stdout
    assert len(networkx.read_gexf(tmp_path / "g.gexf")) > 50


def test_with_nothing_to_find_there_are_no_statements(xaibook, page, drives, tmp_path):
    drives.drop(columns=["weather", "speed"]).to_csv(tmp_path / "t.csv", index=False)
    command = ["summarize", tmp_path / "t.csv", "--score", "score"]
    report = json.loads(xaibook(*command, "--json", "--html", tmp_path / "t.html").stdout)
    assert (report["statements"], report["skipped"]) == ([], {"frame_id": "id-like"})
    page.goto((tmp_path / "t.html").as_uri())
    assert page.locator(".xw-sentence").inner_text().startswith("Overall, ")
    assert "is an input" in xaibook(*command, "--html", tmp_path / "t.csv").stderr


def test_the_rows_of_each_finding_are_written_and_no_formula_runs(xaibook, drives, tmp_path):
    drives = drives.replace("fog", "=1+1").assign(speed=-drives["speed"], finding="@x")
    drives.loc[:9, "score"] = np.nan
    drives.to_csv(tmp_path / "t.csv", index=False)
    command = ["summarize", tmp_path / "t.csv", "--score", "score", "--write-rows"]
    assert xaibook(*command, tmp_path / "rows.csv").returncode == 0
    written, [finding] = pd.read_csv(tmp_path / "rows.csv"), summarize(drives, "score").statements
    expected = drives.iloc[finding.rows]
    assert len(expected) == finding.support
    assert set(expected["weather"]) == {"=1+1"}
    assert written[["frame_id", "speed"]].equals(
        expected[["frame_id", "speed"]].reset_index(drop=True)
    )
    assert written["line"].tolist() == (finding.rows + 2).tolist()
    assert (written["fails"] == "yes").mean() == pytest.approx(finding.rate, abs=1e-6)
    assert written[["finding_", "weather", "finding"]].iloc[0].tolist() == [1, "'=1+1", "'@x"]
    assert "ending .csv" in xaibook(*command, tmp_path / "rows.xlsx").stderr
    assert "is an input" in xaibook(*command, tmp_path / "t.csv").stderr
    summary = summarize(tmp_path / "t.csv", "score")
    for save in (summary.save_rows, summary.save_gexf, summary.save_html):
        with pytest.raises(ValueError, match="is an input"):
            save(tmp_path / "t.csv")


def test_the_page_opens_with_a_plot_and_rows_for_each_finding(page, drives, tmp_path):
    summary = summarize(drives.replace("fog", "fog" * 30), "score")
    summary.save_html(tmp_path / "t.html")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "t.html").as_uri())
    card, [finding] = page.locator(".xs-card"), summary.statements
    assert finding.text in card.inner_text()
    sentence = card.locator("b").first.bounding_box()
    assert sentence["x"] + sentence["width"] <= 360
    assert sentence["y"] + sentence["height"] <= 740
    assert card.locator(".xs-plot").count() == 2
    marked = card.locator(".xs-chosen + b").all_inner_texts()
    assert marked == [percent(finding.rate)] * 2
    shown = [int(row) for row in card.locator("td:first-child").all_inner_texts()]
    assert len(shown) == 4
    assert set(shown) <= set(finding.rows)
    assert (drives["score"][shown] <= 0.5).all()
    assert card.bounding_box()["y"] < page.locator(".xw").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not page.faults
