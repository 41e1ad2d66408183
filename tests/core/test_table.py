import csv
import io

import numpy as np
import pandas as pd
import pytest

from xaibook import InputError
from xaibook.core.table import Table, limits, read_table


def read(tmp_path, content):
    path = tmp_path / "labels.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(path, ("Filename", "ClassId"))
    return list(zip(table["Filename"].texts(), table["ClassId"].integers(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "Filename,ClassId\na.ppm,1\nb.ppm,20\n",
        "Filename;ClassId\r\na.ppm;1\r\nb.ppm;20",
        "Filename\tClassId\ra.ppm\t1\rb.ppm\t20\r",
        "\ufeffFILENAME, class id\n a.ppm , 1\nb.ppm,20.0\n",
        'sep=;\nMy labels;\n\n"ClassId";"Filename";\n1;"a.ppm";\n;;\n20,00;b.ppm;\n\n',
        "Filename,ClassId\na.ppm,1\nb.ppm,20\n".encode("utf-16"),
        'Filename, ClassId\n "a.ppm", "1"\n  \nb.ppm,20,\n',
        "Filename,ClassId,Width\n,-,px\na.ppm,1,30\nb.ppm,20,31\n",
        "Filename,ClassId\na.ppm,1.000000000000000000e+00\nb.ppm,2E+01\n",
        "```csv\nFilename,ClassId\na.ppm,1\nb.ppm,20\n```\n",
        "Filename,ClassId\na.ppm,1\nFilename,ClassId\nb.ppm,20\n",
    ],
)
def test_every_way_of_saving_a_table_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == [("a.ppm", 1), ("b.ppm", 20)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header row"),
        ("Filename;Width\na.ppm;3\n", "no column 'ClassId'"),
        ("Filename,ClassId\n", "rows of data under it"),
        ("Filename,ClassId,ClassId\na,1,2\n", "two columns called 'ClassId'"),
        ("Filename,ClassId\na,1\nb\nc,2\n", "line 3: 1 cells"),
        ("Filename,ClassId\na,1,5\n", "line 2: 3 cells"),
        ("Title\nFilename,ClassId\na,1.000\n", "line 3: ClassId is '1.000'"),
        ("Filename,ClassId\na,\n", "line 2: ClassId is ''"),
        ('Filename,ClassId\n"a\nb",1\n\nc,x\n', "line 5: ClassId is 'x'"),
        (b"PK\x03\x04", "is a zip file"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"labels\.csv.*{message}"):
        read(tmp_path, content)


def test_a_workbook_with_only_a_header_is_refused(tmp_path):
    pd.DataFrame(columns=["a", "b"]).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match="rows of data under it"):
        read_table(tmp_path / "t.xlsx", ["a"])


@pytest.mark.parametrize("cell", ["1.5e+00", "1.23E+11", "7.000", ""])
def test_what_may_not_be_a_whole_number_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 2: ClassId .* whole number"):
        read(tmp_path, f"Filename,ClassId\na.ppm,{cell}\nb.ppm,1\n")


def test_a_table_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, "Filename,ClassId\na,1\n")


@pytest.mark.parametrize(
    ("separator", "cell", "value"),
    [
        (",", "-1.25", -1.25),
        (";", "-1,25", -1.25),
        ("\t", "5E-03", 0.005),
        (",", '"1,250"', None),
        (";", "1.250,5", 1250.5),
        (",", "nan", np.nan),
        (",", "#DIV/0!", np.nan),
        (",", "", np.nan),
        (",", "<0.01", 0.01),
        (",", "90+", 90),
        (",", "\uff11\uff12", 12),
        (",", "(3)", -3),
        (",", "PASS", 1),
    ],
)
def test_a_number_is_read_or_refused(tmp_path, separator, cell, value):
    (tmp_path / "t.csv").write_text(f"id{separator}x\n1{separator}{cell}\n", "utf-8")
    column = read_table(tmp_path / "t.csv", ["id", "x"])["x"]
    if value is None:
        with pytest.raises(InputError, match="line 2: x is"):
            column.numbers()
    else:
        np.testing.assert_equal(column.numbers(), [value])


@pytest.mark.parametrize("seed", range(30))
def test_whatever_pythons_csv_writes_is_read_back(tmp_path, seed):
    random = np.random.default_rng(seed)
    pieces = ["a", "é", "7", '"', ",", ";", "|", "\n", " ", "x y", "€"]
    rows = [
        ["r" + "".join(random.choice(pieces, random.integers(5))) for _ in range(3)]
        for _ in range(40)
    ]
    text = io.StringIO()
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2]
    writer = csv.writer(text, delimiter=random.choice([*",;\t|"]), quoting=quoting)
    writer.writerows([["one", "two", "three"], *rows])
    encoding = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "utf-32"][seed % 5]
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode(encoding))
    table = read_table(tmp_path / "t.csv", ["one"])
    expected = [[" ".join(cell.split()) for cell in column] for column in zip(*rows, strict=True)]
    assert [table[name].texts() for name in table] == expected


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["3.1", "3.10", "3.9"], True),
        (["3.9", "3.10", "3.11"], True),
        (["0,0", "1,0", "2,0"], True),
        (["1", "2", "5+", "5+"], True),
        (["007", "12"], True),
        (["1234567890123456789", "1234567890123456788"], True),
        (["3.10", "3.25"], False),
        (["3.1", "3.10", "3.05"], False),
        (["1.0", "2.5", "2.25"], False),
        (["12 m", "3.5 m"], False),
    ],
)
def test_what_only_looks_like_numbers_stays_labels(cells, labels):
    values = Table.of(pd.DataFrame({"x": cells}))["x"].values()
    assert (values.tolist() == cells) == labels == (values.dtype != float)


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        (["fog", "sun", "NA"], 1),
        (["M", "F", "NA"], 1),
        (["EU", "APAC", "NA"], 0),
        (["Europe", "NA", ""], 1),
        (["Cl", "Na", "Nan", "None"], 0),
        (["EU", "N/A", "NULL", "NaN", "#REF!"], 4),
    ],
)
def test_na_is_missing_only_where_it_is_no_code(cells, missing):
    assert Table.of(pd.DataFrame({"x": cells}))["x"].labels().isna().sum() == missing


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("Total,5050,50", 100),
        ("Average,50.5,0.5\nMax,100,1", 100),
        ("Max,100,", 100),
        ("Max,100,1", 101),
        ("total,17,1", 101),
    ],
)
def test_a_last_row_is_a_total_only_if_its_cells_agree(tmp_path, last, rows):
    lines = [f"name {n},{n},{n % 2}" for n in range(1, 101)]
    (tmp_path / "t.csv").write_text("\n".join(["who,age,correct", *lines, last]))
    table = read_table(tmp_path / "t.csv", ["correct"])
    assert (len(table), len(table.notes)) == (rows, rows == 100)
