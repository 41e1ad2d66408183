import json

import numpy as np
import pandas as pd
import pytest

from xaibook import InputError
from xaibook.summaries import coco_objects


def box(image, category, *bbox, **more):
    return {"image_id": image, "category_id": category, "bbox": list(bbox), **more}


TRUTH = {
    "images": [
        {"id": 1, "width": 640, "meta": {"fog": True}},
        {"id": 2, "width": 640, "meta": None},
    ],
    "categories": [{"id": 1, "name": "boat"}, {"id": 2, "name": "buoy"}],
    "annotations": [
        box(1, 1, 100, 100, 10, 10),
        box(1, 1, 102, 100, 10, 10),
        box(1, 2, 150, 150, 4, 16),
        box(2, 2, 100, 100, 10, 10),
        box(2, 1, 0, 0, 99, 99, iscrowd=1),
    ],
}
RESULTS = [
    box(1, 1, 100, 100, 10, 10, score=0.6),  # Too late for the first boat, so it takes the second.
    box(1, 1, 100, 100, 10, 9, score=0.9),
    box(1, 1, 150, 150, 4, 16, score=0.8),  # The wrong class.
    box(2, 2, 100, 100, 10, 5, score=0.7),  # An IoU of just 0.5.
]


@pytest.fixture
def read(tmp_path):
    def run(truth=TRUTH, results=RESULTS, edit=str, **options):
        for name, document in {"truth": truth, "results": results}.items():
            (tmp_path / f"{name}.json").write_text(edit(json.dumps(document)), encoding="utf-8")
        return coco_objects(tmp_path / "truth.json", tmp_path / "results.json", **options)

    return run


def test_matching_by_hand(read):
    objects = read()
    assert objects["confidence"].tolist() == [0.9, 0.6, 0, 0.7]
    assert objects["iou"].tolist() == pytest.approx([0.9, 8 / 12, 0, 0.5])
    assert objects["size_px"].tolist() == [10, 10, 8, 10]
    assert objects["meta.fog"].isna().tolist() == [False, False, False, True]
    assert read(any_class=True)["confidence"].tolist() == [0.9, 0.6, 0.8, 0.7]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("image_id", "imageId").replace("annotations", "Annotations"),
        lambda text: text.replace('"image_id": 1', '"image_id": "001"'),
        lambda text: text.replace('"category_id": 2', '"category_id": 2.0'),
        lambda text: text.replace("0.9", '"0.9"'),
        lambda text: f'{{"annotations": {text}}}' if text[0] == "[" else text,
    ],
)
def test_other_spellings_give_the_same_table(read, edit):
    pd.testing.assert_frame_equal(read(edit=edit), read())


def moved(change):
    return [
        box(t["image_id"], t["category_id"], *change(*t["bbox"]), score=0.9)
        for t in TRUTH["annotations"]
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"truth": RESULTS, "results": TRUTH}, "swapped"),
        ({"results": TRUTH}, r"At \[0\].score: Field required"),
        ({"results": [box(9, 1, 0, 0, 1, 1, score=1)]}, "image_id 9"),
        ({"results": [box(1, 0, 0, 0, 1, 1, score=1)]}, "category_id 0"),
        ({"results": [box(1, 1, 0, 0, 1, score=1)]}, r"At \[0\].bbox"),
        ({"results": [box(1, 1, 0, 0, 1, 1, score="0,5")]}, "valid number"),
        ({"results": moved(lambda x, y, w, h: (x, y, x + w, y + h))}, "two corners"),
        ({"results": moved(lambda x, y, w, h: (x + w / 2, y + h / 2, w, h))}, "centres"),
        ({"results": moved(lambda *sides: [side / 640 for side in sides])}, "in pixels"),
        (
            {"results": [r | {"category_id": 3 - r["category_id"]} for r in moved(lambda *b: b)]},
            "category ids",
        ),
        ({"truth": TRUTH | {"images": TRUTH["images"] * 2}}, "image_id 1 twice"),
        ({"edit": lambda text: text[:-9]}, "not one whole JSON"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)


def test_seadronessee_matches_as_expected(real_data):
    from xaibook.studies.summaries.sea_summaries import sea_objects

    folder = real_data / "seadronessee"
    truth, expected = folder / "instances_val.json", pd.read_csv(folder / "expected_objects.csv")
    objects = coco_objects(truth, folder / "result_all_classes.json")
    one_class = coco_objects(truth, folder / "result_only_non-water.json", any_class=True)
    objects["confidence_binary_model"] = one_class["confidence"]
    objects[["altitude_m", "gimbal_pitch_deg"]] = sea_objects()[["altitude_m", "pitch_deg"]]
    assert objects["category"].tolist() == expected["category"].tolist()
    for column in expected.select_dtypes("number").columns.difference(["heading_deg", "speed_ms"]):
        np.testing.assert_allclose(objects[column], expected[column], rtol=0, atol=0.00051)


@pytest.mark.parametrize("flags", [[], ["--group", "image_id"], ["--score", "iou"]])
def test_small_objects_lead_seadronessees_report(xaibook, real_data, flags):
    folder = real_data / "seadronessee"
    files = ["--coco-truth", folder / "instances_val.json"]
    files += ["--coco-results", folder / "result_all_classes.json"]
    report = json.loads(xaibook("summarize", *files, *flags, "--json").stdout)
    assert report["statements"][0]["conditions"] == {"size_px": "small"}
    assert report["groups"] == (1547 if "--group" in flags else 34)
