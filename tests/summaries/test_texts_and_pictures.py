"""A table that has only a text, or a file name, beside its outcome."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter

from xaibook import InputError
from xaibook.core.table import Table
from xaibook.summaries import summarize
from xaibook.summaries.table.pictures import read_pictures

WORDS = ["the", "film", "plot", "actor", "good", "dull", "long", "score", "scene", "story", "Not"]


def reviews(rows=1500):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, random.integers(4, 16))) for _ in range(rows)]
    return pd.Series(texts) + random.choice([".", "?", "!"], rows)


def failing_in(table, inside, **options):
    fails = np.random.default_rng(1).random(len(table)) < np.where(inside, 0.7, 0.05)
    return summarize(table.assign(correct=~fails), "correct", **options)


TEXTS = reviews()


@pytest.mark.parametrize(
    ("inside", "conditions"),
    [
        (TEXTS.str.contains("Not"), {"review": "has the word “not”"}),
        (~TEXTS.str.contains("good"), {"review": "lacks the word “good”"}),
        (TEXTS.str.endswith("?"), {"review punctuation": "has “?”"}),
        (TEXTS.str.len() < 30, {"review length": "under 30 characters"}),
    ],
)
def test_a_texts_words_punctuation_and_length(inside, conditions):
    [finding] = failing_in(pd.DataFrame({"review": TEXTS}), inside).statements
    assert finding.conditions == conditions
    assert finding.rows.tolist() == np.flatnonzero(inside).tolist()


def test_a_script_without_spaces():
    random = np.random.default_rng(0)
    texts = pd.Series(
        ["".join(random.choice([*"我们很不喜欢这部电影的故事和音乐"], 9)) for _ in range(900)]
    )
    [finding] = failing_in(pd.DataFrame({"评论": texts}), texts.str.contains("不")).statements
    assert finding.conditions == {"评论": "has the word “不”"}


def test_the_items_of_a_list():
    random = np.random.default_rng(0)
    tags = pd.Series(
        [random.choice(["a b", "fog", "sun", "wet"], 2, False).tolist() for _ in range(600)]
    )
    summary = failing_in(pd.DataFrame({"tags": tags}), tags.map(lambda items: "a b" in items))
    assert summary.statements[0].text.startswith("Where tags has a b, ")


def test_few_texts_with_nothing_to_find_say_so():
    summary = failing_in(pd.DataFrame({"review": TEXTS}), np.zeros(1500, bool))
    assert (summary.statements, summary.skipped) == ([], {})
    assert "only strong effects" in summary.notes[-1]


def test_the_page_shows_whole_texts(page, tmp_path):
    table = pd.DataFrame({"review": "<b>" + TEXTS + " and so on" * 20})
    summary = failing_in(table, TEXTS.str.contains("Not"))
    summary.save_html(tmp_path / "t.html")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "t.html").as_uri())
    shown = page.locator(".xs-card").first.locator(".xs-text").all_inner_texts()
    assert shown == table["review"][summary.statements[0].details.examples].tolist()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not page.faults


CHANGES = {
    "brightness": lambda picture: picture.point(lambda level: level - 90),
    "contrast": lambda picture: picture.point(lambda level: 160 + (level - 160) // 3),
    "sharpness": lambda picture: picture.filter(ImageFilter.GaussianBlur(1)),
    "saturation": lambda picture: picture.convert("L"),
    "width": lambda picture: picture.crop((0, 0, 24, 32)),
}


def photos(folder, change, count=150):
    """Every third is changed."""
    random = np.random.default_rng(0)
    (folder / "val").mkdir(parents=True)
    for number in range(count):
        blocks = random.integers(100, 220, (4, 4, 3), np.uint8)
        picture = Image.fromarray(blocks).resize((32, 32), Image.Resampling.NEAREST)
        (picture if number % 3 else change(picture)).save(folder / f"val/{number:03}.png")
    return pd.DataFrame({"file": [f"val/{number:03}.png" for number in range(count)]})


@pytest.mark.parametrize("measure", CHANGES)
def test_each_measurement_finds_its_change(tmp_path, measure):
    table = photos(tmp_path, CHANGES[measure])
    summary = failing_in(table, table.index % 3 == 0, images=tmp_path)
    [marginal] = [one for one in summary.marginals if f"picture {measure}" in one.conditions]
    assert marginal.rows.tolist() == summary.statements[0].rows.tolist() == list(range(0, 150, 3))
    assert not summary.skipped.keys() & {"file"}


def test_the_measurements_by_hand(tmp_path):
    halves = np.zeros((2, 4), np.uint8)
    halves[:, 2:] = 255
    Image.fromarray(halves).save(tmp_path / "halves.png")
    Image.fromarray(halves.astype(np.uint16) * 128).save(tmp_path / "deep.png")
    turned = Image.new("RGB", (600, 400), (200, 100, 100))
    exif = turned.getexif()
    exif[0x0112] = 6  # To be turned by a quarter.
    turned.save(tmp_path / "turned.jpg", exif=exif)
    table = Table.of(pd.DataFrame({"file": ["halves.png", "deep", "turned.jpg"]}))
    measured = np.array([one.values for one in read_pictures(table, tmp_path, ()).measurements]).T
    expected = [
        [4, 2, 0.5, 0.5, 0, 0.707],
        [4, 2, 0.25, 0.25, 0, 0.352],
        [400, 600, 0.51, 0, 0.5, 0],
    ]
    np.testing.assert_allclose(measured, expected, atol=0.01)


def test_pictures_that_are_absent_or_broken_are_counted(tmp_path):
    table = photos(tmp_path, CHANGES["brightness"])
    (tmp_path / "val/001.png").unlink()
    (tmp_path / "val/002.png").write_bytes(b"not a picture")
    summary = failing_in(table, table.index % 3 == 0, images=tmp_path)
    assert "2 rows, such as val/001.png" in summary.notes[0]
    assert summary.rows == 150


def test_a_name_never_finds_a_picture_of_another_folder(tmp_path):
    table = photos(tmp_path / "mine", CHANGES["brightness"], 30)
    (tmp_path / "mine/other").mkdir()
    for names in (table["file"].str.replace("val", "test"), "../" + table["file"]):
        folder = tmp_path / ("mine/val" if "test" in names[0] else "mine/other")
        with pytest.raises(InputError, match=r"No column .* names a picture"):
            failing_in(pd.DataFrame({"file": names}), table.index % 3 == 0, images=folder)


def test_of_two_columns_that_name_pictures_the_user_is_asked(tmp_path):
    table = photos(tmp_path, CHANGES["brightness"], 30)
    table["match"] = table["file"][::-1].to_numpy()
    with pytest.raises(InputError, match="Pass the other column to --ignore"):
        failing_in(table, table.index % 3 == 0, images=tmp_path)


def test_the_page_has_thumbnails_of_its_own(xaibook, page, tmp_path):
    table = photos(tmp_path / "photos", CHANGES["brightness"])
    table.assign(correct=table.index % 3 > 0).to_csv(tmp_path / "t.csv", index=False)
    flags = "--score", "correct", "--images", tmp_path / "photos", "--html", tmp_path / "t.html"
    assert xaibook("summarize", tmp_path / "t.csv", *flags).returncode == 0
    (tmp_path / "photos").rename(tmp_path / "moved")
    page.goto((tmp_path / "t.html").as_uri())
    pictures = page.locator(".xs-card").first.locator("img")
    assert pictures.evaluate_all("all => all.map(picture => picture.naturalWidth)") == [32] * 4
    assert not page.faults
