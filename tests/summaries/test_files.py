"""A table as people save it gives the clean table's result, or a message that names the cause."""

import json

import pandas as pd
import pytest

from xaibook.core.table import read_table
from xaibook.summaries import summarize


def findings(run):
    assert run.returncode == 0, run.stderr
    document = json.loads(run.stdout)
    return document["rows"], [
        (str(s["conditions"]).lower(), s["support"], s["rate"]) for s in document["statements"]
    ]


def csv(table, **options):
    return table.to_csv(index=False, **options)


def german(table):
    marked = table["range_m"].map(lambda metres: f"{metres:,}".replace(",", "."))
    return csv(table.assign(range_m=marked), sep=";", decimal=",")


SAVED = {
    "semicolons and decimal commas": german,
    "tabs": lambda t: csv(t, sep="\t"),
    "Excel's hint, a mark and CRLF": lambda t: "\ufeffsep=;\r\n" + german(t).replace("\n", "\r\n"),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "thousands": lambda t: csv(t.assign(range_m=t["range_m"].map("{:,}".format))),
    "per cent": lambda t: csv(t.assign(score=t["score"].map("{:.1%}".format))),
    "units": lambda t: csv(t.assign(speed=t["speed"].map("{} m/s".format))),
    "title": lambda t: "Score, by weather\nExported 3 May\n\n" + csv(t),
    "empty rows": lambda t: csv(t).replace("\n", "\n,,,,,\n\n", 9),
    "empty columns": lambda t: "".join(f",{line},\n" for line in csv(t).splitlines()),
    "spaces": lambda t: csv(t).replace(",", " , "),
    "capitals": lambda t: csv(t).upper(),
    "mixed case": lambda t: csv(t).replace("fog", "Fog ", 50).replace("True", "TRUE", 50),
    "header twice": lambda t: csv(t[:300]) + csv(t[300:]),
    "totals": lambda t: (
        csv(t) + "Total,,9000,1e6,,400\nAverage,,15,1700,,0.7\n\nSource: our logs\n"
    ),
    "subtotals": lambda t: csv(t[:99]) + ",fog Total,900,1e5,,60\n" + csv(t[99:], header=False),
    "index": lambda t: t.to_csv(),
}


@pytest.fixture
def clean(xaibook, drives, tmp_path):
    drives.to_csv(tmp_path / "clean.csv", index=False)
    found = findings(xaibook("summarize", tmp_path / "clean.csv", "--score", "score", "--json"))
    assert found[1][0][0] == "{'weather': 'fog', 'speed': '20 or more'}"
    return found


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_file_as_it_is_saved(xaibook, drives, clean, tmp_path, form):
    (tmp_path / "saved.csv").write_bytes(SAVED[form](drives).encode())
    assert (
        findings(xaibook("summarize", tmp_path / "saved.csv", "--score", "Score", "--json"))
        == clean
    )
    table = read_table(tmp_path / "saved.csv", ["score"])
    for column in ("speed", "range_m", "score"):
        assert table[column].numbers() == pytest.approx(drives[column])


def test_excel_parquet_and_python_agree_with_csv(xaibook, drives, clean, tmp_path):
    drives.set_index("weather").to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["our drives"]}).to_excel(book, sheet_name="Notes")
        drives.to_excel(book, sheet_name="May", startrow=3, startcol=1, index=False)
        book.sheets["May"]["A1"] = "Results"
        book.sheets["May"].append([None, "Total", None, 9000, None, None, 400])
    for name in ("t.parquet", "t.xlsx"):
        assert (
            findings(xaibook("summarize", tmp_path / name, "--score", "score", "--json")) == clean
        )
    assert summarize(drives.convert_dtypes(), "score").statements[0].rate == clean[1][0][2]


def test_two_sheets_that_could_be_meant(xaibook, drives, clean, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        drives[:50].to_excel(book, sheet_name="April", index=False)
        drives.to_excel(book, sheet_name="May", index=False)
    command = ["summarize", tmp_path / "t.xlsx", "--score", "score", "--json"]
    assert "April, May. Pass --sheet" in xaibook(*command).stderr
    assert findings(xaibook(*command, "--sheet", "may")) == clean


@pytest.mark.parametrize("label", ["average", "total", "None", "all", "total occlusion"])
def test_a_label_that_looks_like_a_total_or_a_gap_is_data(drives, tmp_path, label):
    table = drives.drop(columns="frame_id").replace("fog", label).sort_values("weather")
    table.to_csv(tmp_path / "t.csv", index=False)
    summary = summarize(tmp_path / "t.csv", "score")
    assert (summary.rows, summary.statements[0].conditions["weather"]) == (600, label)


def with_line(table, line):
    return csv(table[:10]) + line + "\n" + csv(table[10:], header=False)


BROKEN = {
    "line 12: speed is 'fast'": lambda t: with_line(t, "1,fog,fast,900,True,0.5"),
    "line 12: 5 cells, where the header has 6": lambda t: with_line(t, "1,fog,900,True,0.5"),
    "line 12: 7 cells": lambda t: with_line(t, "1,fog,2,5,900,True,0.5"),
    "mixes decimal points and commas": lambda t: with_line(t, '1,fog,"2,5",900,True,0.5'),
    "stray quotation mark": lambda t: with_line(t, '1,"fog,2,900,True,0.5'),
    "line 602: score is the sum": lambda t: csv(t) + f",,,,,{t['score'].sum()}\n",
    "decimals or thousands": lambda t: "size;score\n" + "1.250;1\n900;0\n" * 30,
    "two columns called 'speed'": lambda t: csv(t).replace("range_m", "speed"),
    "Did you mean 'scores'": lambda t: csv(t, sep=";").replace("score", "scores"),
    "needs a header row, and rows": lambda t: "",
}


@pytest.mark.parametrize("message", BROKEN)
def test_an_ambiguous_file_is_refused_with_its_cause(xaibook, drives, tmp_path, message):
    content = BROKEN[message](drives)
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    run = xaibook("summarize", tmp_path / "t.csv", "--score", "score")
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert "t.csv" in run.stderr


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says(xaibook, tmp_path, name):
    (tmp_path / name).write_text("a,score\n1,2\n")
    run = xaibook("summarize", tmp_path / name, "--score", "score")
    assert run.returncode == 2
    assert f"{name} is not a" in run.stderr
