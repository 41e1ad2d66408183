"""Our record of what the paper prints, against itself and against the library."""

from dataclasses import replace

import pytest

from helpers.summaries import published
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.summaries import Vocabulary
from xaibook.summaries.fuzzy.faithfulness import check


@pytest.mark.parametrize(("user", "table"), [("A", published.TABLE_3), ("B", published.TABLE_4)])
def test_each_statement_is_as_long_as_its_printed_simplicity_says(user, table):
    simplicity = [1 - len(conditions) / 5 for conditions in published.STATEMENTS[user]]
    assert simplicity == pytest.approx(table["simplicity"].tolist())


@pytest.mark.parametrize("user", "AB")
def test_the_check_finds_just_the_stored_facts_in_each_paraphrase(user):
    ours = Vocabulary.load(VOCABULARY)
    azimuth = replace(ours.columns["camera_azimuth"], name="object azimuth")
    words = Vocabulary({**ours.columns, "camera_azimuth": azimuth}, ours.score)
    facts = [{column: word} for column, word in published.GPT4_SAYS[user] if column in ours.columns]
    text, qualifier = published.GPT4_PARAPHRASED[user], published.QUALIFIERS[user]
    assert check(text, "", facts, [qualifier], words).passed


def test_the_audit_counts_a_fact_that_no_statement_has(monkeypatch):
    assert published.gpt4_audit("B") == (0, 0)
    twisted = published.GPT4_SAYS["B"] ^ {("distance", "far"), ("distance", "close")}
    monkeypatch.setitem(published.GPT4_SAYS, "B", twisted)
    assert published.gpt4_audit("B") == (1, 1)
