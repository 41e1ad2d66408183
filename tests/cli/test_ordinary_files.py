"""Files as other tools write them give the right result, with no option but the score."""

import bz2
import gzip
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from xaibook import InputError, success, summaries

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def results():
    """600 rows, of which those in “brûlé” fail."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"light": random.choice(["day", "dusk", "brûlé"], 600)})
    table["age"] = random.integers(18, 90, 600)
    return table.assign(correct=random.random(600) > np.where(table.light == "brûlé", 0.6, 0.1))


def first(source):
    summary = summaries.summarize(source, "correct")
    finding = summary.statements[0]
    return summary.rows, finding.conditions, finding.support, round(finding.rate, 2)


def csv(table, **options):
    return table.to_csv(index=False, **options)


def nested(table):
    rows = table.to_dict("records")
    return "\n".join(json.dumps(row | {"meta": {"tags": [1, 2]}}) for row in rows).encode()


SAVED = {
    "windows.csv": lambda t: csv(t).encode("cp1252"),
    "unicode.txt": lambda t: csv(t, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "t.csv.gz": lambda t: gzip.compress(csv(t).encode()),
    "t.TSV.BZ2": lambda t: bz2.compress(csv(t, sep="\t").encode()),
    "t.jsonl": lambda t: t.to_json(orient="records", lines=True).encode(),
    "nested.ndjson.gz": lambda t: gzip.compress(nested(t)),
    "by row.json": lambda t: t.to_json(orient="index", indent=1).encode(),
    "by column.json": lambda t: t.to_json().encode(),
    "lists.json": lambda t: json.dumps(t.to_dict("list")).encode(),
    "t.json": lambda t: t.to_json(orient="records", indent=1).encode(),
    "broken header.csv": lambda t: csv(t.rename(columns={"age": "age\nin years"})).encode(),
    "long cell.csv": lambda t: csv(t.assign(log=["x,\n" * 70_000, *map(hex, range(599))])).encode(),
    "quotes.tsv": lambda t: (
        csv(t.assign(title=[f"@{n} inch" for n in range(600)]), sep="\t").replace("@", '"').encode()
    ),
    "passed.csv": lambda t: csv(t.replace({True: "pass", False: "FAIL"})).encode(),
    "marked.csv": lambda t: csv(t.replace({True: "Correct", False: "incorrect"})).encode(),
    "german.csv": lambda t: csv(t.replace({True: "WAHR", False: "FALSCH"}), sep=";").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_gives_the_clean_ones_result(results, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name](results))
    assert first(results)[1] == {"light": "brûlé"}
    assert first(tmp_path / name) == first(results)


def test_a_partitioned_parquet_folder(results, tmp_path):
    results.to_parquet(tmp_path / "run", partition_cols=["light"])
    (tmp_path / "run" / "_SUCCESS").touch()
    assert first(tmp_path / "run") == first(results)


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(16), pa.uuid()], ids=str)
def test_bytes_and_uuids_are_skipped_as_ids(results, tmp_path, kind):
    keys = pa.array([uuid.uuid5(uuid.NAMESPACE_OID, str(n)).bytes for n in range(600)], kind)
    parquet.write_table(pa.table(results).append_column("blob", keys), tmp_path / "t.parquet")
    assert summaries.summarize(tmp_path / "t.parquet", "correct").skipped == {"blob": "id-like"}


@pytest.mark.parametrize(
    ("name", "conditions", "support", "rate"),
    [
        ("region-na.csv", {"region": "NA"}, 724, 0.41),
        ("five-plus.csv", {"rooms": "5+"}, 395, 0.59),
        ("repeated-column.csv", {"light": "night"}, 658, 0.60),
    ],
)
def test_the_finding_of_a_case(name, conditions, support, rate):
    assert first(CASES / name)[1:] == (conditions, support, rate)


def test_a_merged_cell_counts_in_each_of_its_rows():
    assert first(CASES / "merged-cells.xlsx")[:3] == (400, {"site": "east"}, 100)


@pytest.mark.parametrize(("label", "rows"), [("subtotal", slice(0, None, 7)), ("Max", slice(1))])
def test_a_label_alone_does_not_make_a_total(results, tmp_path, label, rows):
    results.insert(0, "field", np.resize(["date", "tax", "item"], 600))
    results.iloc[rows, 0] = label
    (tmp_path / "t.csv").write_bytes(csv(results).encode())
    assert first(tmp_path / "t.csv")[0] == 600


@pytest.mark.parametrize("labels", [("3.1", "3.9", "3.10"), ("0,0", "1,0", "2,0")])
def test_versions_and_places_stay_labels(results, tmp_path, labels):
    results["light"] = results["light"].map(
        dict(zip(["day", "dusk", "brûlé"], labels, strict=True))
    )
    (tmp_path / "t.csv").write_text(csv(results))
    assert first(tmp_path / "t.csv")[1] == {"light": labels[2]}
    log = results.rename(columns={"light": "state", "correct": "success"}).assign(action="go")
    log.rename_axis("episode").to_csv(tmp_path / "log.csv")
    assert tuple(success.estimate(tmp_path / "log.csv").pairs["state"]) == labels


def test_brackets_that_hold_no_unit_are_part_of_the_name(results):
    results["correct"] &= (results["age"] < 70) & (np.arange(600) % 3 > 0)
    results = results.rename(columns={"light": "weather (actual)", "age": "speed (max)"})
    results["weather (forecast)"] = np.resize(["hail", "sun", "sun"], 600)
    text = " ".join(finding.text for finding in summaries.summarize(results, "correct").statements)
    for part in ("weather (actual) is", "weather (forecast) is", "speed (max) is"):
        assert part in text
    assert " max)" not in text


def test_a_vocabulary_in_windows_1252(results, tmp_path):
    words = "columns:\n  light:\n    categories: {carbonisé: [brûlé], autre: [day, dusk]}\n"
    (tmp_path / "v.yaml").write_bytes(words.encode("cp1252"))
    [finding] = summaries.summarize(results, "correct", tmp_path / "v.yaml").statements
    assert finding.conditions == {"light": "carbonisé"}


def test_hashed_states_stay_apart(tmp_path):
    table = parquet.read_table(CASES / "hashed-states.parquet")
    assert sorted(success.estimate(CASES / "hashed-states.parquet").pairs["probability"]) == [0, 1]
    large = [
        None if state is None else state % 2**62 + 2**63 for state in table["state"].to_pylist()
    ]
    place = table.schema.get_field_index("state")
    unsigned = table.set_column(place, "state", pa.array(large, pa.uint64()))
    parquet.write_table(unsigned.replace_schema_metadata(), tmp_path / "t.parquet")
    pairs = success.estimate(tmp_path / "t.parquet").pairs
    assert sorted(pairs["probability"]) == [0, 1]
    assert set(pairs["state"].tolist()) == set(large) - {None}


@pytest.fixture
def log():
    """Thirty episodes of three steps, of which every third fails."""
    episode, step = np.divmod(np.arange(90), 3)
    steps = {"episode": episode, "step": step, "state": step, "action": episode % 2}
    return pd.DataFrame(steps).assign(success=episode % 3 > 0)


def counts(log):
    found = success.estimate(log)
    return found.tasks["episodes"].tolist(), found.document()["pairs"]


@pytest.mark.parametrize("flags", ["done", "Terminated", "terminated and truncated"])
@pytest.mark.parametrize("outcome", ["every row", "false until the end"])
def test_episodes_are_cut_where_they_end(log, flags, outcome):
    last, saved = log["step"] == 2, log.drop(columns="episode")
    if " " in flags:
        saved = saved.assign(terminated=last & log["success"], truncated=last & ~log["success"])
    else:
        saved[flags] = last
    saved["success"] &= last | (outcome == "every row")
    assert counts(saved) == counts(log)
    assert counts(saved[:-1]) == counts(log[:-3])
    assert "had not ended, left out: 2" in success.estimate(saved[:-1]).notes[0]


def test_side_by_side_environments_are_cut_apart(log):
    saved = log.assign(env=log["episode"] // 15, done=log["step"] == 2).drop(columns="episode")
    assert counts(saved.iloc[np.arange(90).reshape(2, -1).T.ravel()]) == counts(log)


@pytest.mark.parametrize("column", ["run", "Seed", "run_id"])
def test_two_runs_are_kept_apart(log, column):
    both = pd.concat([log.assign(**{column: 1}), log.assign(**{column: 2})])
    assert counts(both) == counts(pd.concat([log, log.assign(episode=log["episode"] + 30)]))
    assert counts(both)[0] == [60]


def test_a_seed_for_every_step_is_not_a_run(log):
    assert counts(log.assign(seed=range(90))) == counts(log)


def test_two_runs_that_only_their_steps_reveal_are_refused(log):
    with pytest.raises(InputError, match=r"row 90: episode 0 has step 0 twice.*column called run"):
        success.estimate(pd.concat([log, log], ignore_index=True))
    with pytest.raises(InputError, match="step 0 twice"):
        success.estimate(pd.concat([log[::3], log[::3]]))


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("xaibook.core.table.delimited._parse", None)
    (tmp_path / "t.csv").write_bytes(b"a,correct\n" + b"1,0\n" * 13_000_000)
    with pytest.raises(InputError, match="13,000,000 rows"):
        summaries.summarize(tmp_path / "t.csv", "correct")


@pytest.mark.full
def test_a_very_wide_table_is_summarised():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((1000, 1998)))
    table["correct"] = random.random(1000) < np.where(table[1234] < 0.2, 0.3, 0.9)
    assert first(table)[1].keys() == {"1234"}
    with pytest.raises(InputError, match=r"Too many statements: 4\d\d columns"):
        summaries.protoforms(table, "correct", depth=2)


def test_escape_characters_in_a_name_are_shown_as_text(xaibook, tmp_path):
    (tmp_path / "t.csv").write_text("a\x1b[2J\x07,b\x9b0m\n1,2\n", "utf-8")
    error = xaibook("summarize", tmp_path / "t.csv", "--score", "correct").stderr
    assert r"Choices: a\x1b[2J\x07, b\x9b0m." in error


def test_a_terminal_in_windows_1252(tmp_path):
    (tmp_path / "log.csv").write_text("episode,state,action,success\n1,戸,α,1\n", "utf-8")
    printed = subprocess.check_output(
        [sys.executable, "-m", "xaibook", "success", tmp_path / "log.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert r"State \u6238" in printed.decode("cp1252")
