import numpy as np
import pandas as pd
import pytest

from xaibook import InputError
from xaibook.core.table import Table
from xaibook.summaries import Vocabulary, summarize
from xaibook.summaries.fuzzy.discretize import discretize, discretize_score
from xaibook.summaries.table.variables import Unusable, read_variable

RANDOM = np.random.default_rng(0)


def words_for(column, values):
    return discretize(read_variable(Table.of(pd.DataFrame({column: values}))[column]))


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.normal(size=900),
        RANDOM.lognormal(0, 4, 900),
        47.67 + 1e-6 * RANDOM.random(900),
        1e15 * RANDOM.random(900),
        RANDOM.choice([20.0, 50, 80], 900),
        RANDOM.random(900) * (RANDOM.random(900) < 0.2),
        np.minimum(RANDOM.random(900), 0.2),
        np.append(RANDOM.normal(size=900), [np.inf, -np.inf]),
    ],
)
def test_three_words_share_every_value_and_each_has_rows(values):
    degrees = words_for("x", values).memberships(values)
    np.testing.assert_allclose(degrees.sum(axis=0), 1, atol=1e-6)
    shares, ties = degrees.mean(axis=1), pd.Series(values).value_counts(normalize=True).iloc[0]
    assert shares.min() > (0.08 if ties > 0.5 else 0.29)


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("imageID", np.arange(300.0) // 2, "id-like"),
        ("row", np.arange(300.0), "id-like"),
        ("photo", [f"{n // 10}.JPG" for n in range(300)], "id-like"),
        ("remark", [f"text {n}" for n in range(300)], "id-like"),
        ("day", [f"{n % 19 + 1}/03/2024" for n in range(300)], "dates or times"),
        ("day", [f"March {n % 9 + 1}, 2024" for n in range(300)], "dates or times"),
        ("site", ["Oslo", "OSLO"] * 9, "constant"),
        ("site", ["Oslo", "Oslo", "OSLO", "Rome"], ["Oslo", "Rome"]),
        ("letter", ["a", "A"], ["A", "a"]),
        ("class_id", np.arange(300.0) % 3, ["0", "1", "2"]),
        ("box_area", np.arange(300.0) ** 2, ["small", "medium", "large"]),
        ("yaw", np.arange(300.0) * 1.1 - 170, ["near 0°", "near 90°", "near 180°", "near 270°"]),
    ],
)
def test_a_column_gets_the_words_that_suit_it(column, values, expected):
    try:
        assert list(words_for(column, values).words) == expected
    except Unusable as reason:
        assert str(reason) == expected  # noqa: PT017


@pytest.mark.parametrize(
    ("scores", "meaning"),
    [
        (np.linspace(0, 1, 101), "0.5 or less"),
        (np.linspace(0.8, 1, 101), "0.85 or less"),
        (np.repeat([1.0, 2, 5], [5, 5, 90]), "2 or less"),
    ],
)
def test_where_the_papers_method_calls_a_score_low(scores, meaning):
    assert discretize_score("s", scores).meaning("low") == meaning


def test_a_written_vocabulary_gives_the_same_findings(drives, tmp_path):
    drives["odd"] = np.resize(["no", "1e3", "007", "a: b", "~", "</script>", "=1+1", "é"], 600)
    drives["heading"], drives["wind"] = (
        drives["speed"] * 12,
        np.resize([-1, *np.arange(30) / 2], 600),
    )
    inferred = summarize(drives, "score", ignore=["heading"])
    inferred.vocabulary.save(tmp_path / "words.yaml")
    assert Vocabulary.load(tmp_path / "words.yaml") == inferred.vocabulary
    again = summarize(drives, "score", tmp_path / "words.yaml")
    assert [one.text for one in again.statements] == [one.text for one in inferred.statements]
    assert again.missing == {"wind": 20}
    assert again.skipped["heading"] == "not in the vocabulary"


EDITED = """\ufeff# Mine\r
Columns:\r
  Weather:\r
    Categories: {murky: [FOG, mist], fair: [clear, rain]}\r
  SPEED:\r
    name: pace\r
    unit: m/s\r
    words: {calm: [-inf, -inf, 20, 2e1], fast: [20, 20, .Inf, inf]}\r
"""


def test_an_edited_vocabulary(drives, tmp_path):
    (tmp_path / "words.yaml").write_bytes(EDITED.encode())
    [finding] = summarize(drives, "score", tmp_path / "words.yaml").statements
    assert finding.text.startswith(
        "Where Weather is murky (FOG or mist) and pace is fast (20 m/s or"
    )
    assert finding.conditions == {"weather": "murky", "speed": "fast"}
    assert finding.support == len(drives.query("weather == 'fog' and speed >= 20"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20, 2e1", "19,5, 20,5", "line 8: calm needs four numbers"),
        ("20, 2e1", "'19,5', 20", "'19,5' must be a number"),
        ("20, 2e1", "21, 20", "must not fall"),
        ("-inf, -inf", "-inf, 0", "cannot slope to infinity"),
        ("fast:", "calm:", "'calm' is given twice"),
        ("unit:", "units:", "Did you mean 'unit'"),
        ("SPEED", "sped", "Did you mean 'speed'"),
        ("    name", "\tname", "not valid YAML"),
        ("# Mine", "format: 2", "newer than your xaibook"),
        ("[FOG, mist], fair: [clear, rain]", "[Nebel]", "no word of the vocabulary fits"),
        (EDITED, "", "is empty"),
        (EDITED, "!!python/object/apply:print [1]", "`name: value` lines belong here"),
    ],
)
def test_a_slip_in_a_vocabulary_is_named(drives, tmp_path, old, new, message):
    (tmp_path / "words.yaml").write_bytes(EDITED.replace(old, new).encode())
    with pytest.raises(InputError, match=message):
        summarize(drives, "score", tmp_path / "words.yaml")
