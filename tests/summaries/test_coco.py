import json

import numpy as np
import pandas as pd
import pytest

from xaibook import InputError
from xaibook.summaries import coco_objects, summarize_coco
from xaibook.summaries.coco.masks import mask_box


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


@pytest.mark.parametrize("any_class", [False, True])
def test_the_report_says_what_fits_means_before_it_uses_the_word(read, tmp_path, any_class):
    read()
    files = tmp_path / "truth.json", tmp_path / "results.json"
    first = summarize_coco(*files, any_class=any_class).opening[0]
    assert first.startswith("A detection fits an object")
    assert "IoU of 0.5" in first
    assert ("of its class" in first) != any_class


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
        ({"results": TRUTH}, r"At annotations\[0\].score: Field required"),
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


@pytest.fixture
def at_sea(xaibook, real_data):
    folder = real_data / "seadronessee"
    files = ["--coco-truth", folder / "instances_val.json"]
    files += ["--coco-results", folder / "result_all_classes.json"]
    return lambda *flags: json.loads(xaibook("summarize", *files, *flags, "--json").stdout)


@pytest.mark.parametrize(("flags", "groups"), [([], 34), (["--group", "image_id"], 1547)])
def test_small_objects_lead_seadronessees_report(at_sea, flags, groups):
    report = at_sea(*flags)
    assert report["statements"][0]["conditions"]["size_px"].startswith("under ")
    assert report["groups"] == groups


def test_by_iou_34_clips_are_too_few_to_prove_it_and_the_report_says_so(at_sea):
    """A known limit of the test with few groups: the effect is real."""
    suspect = at_sea("--score", "iou", "--threshold", 0.5)["dismissed"][0]
    assert suspect["conditions"]["size_px"].startswith("under ")
    assert "luck" in suspect["reason"]


def named(images, names):
    return TRUTH | {
        "images": [{"id": n, "file_name": name} for n, name in zip(images, names, strict=True)]
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda box: {"image_id": 3 - box["image_id"]},  # The stems, which are also valid ids.
        lambda box: {"image_id": f"000{3 - box['image_id']}.JPG"},
        lambda box: {"image_id": 0, "file_name": f"C:\\runs\\000{3 - box['image_id']}.png"},
        lambda box: {"category_id": 0, "category_name": ["Boat", "BUOY"][box["category_id"] - 1]},
    ],
)
def test_images_and_classes_are_matched_by_name(read, change):
    truth = named([1, 2], ["val/0002.jpg", "val/0001.jpg"])
    assert read(truth)["confidence"].tolist() == [0.9, 0.6, 0, 0.7]
    objects = read(truth, [box | change(box) for box in RESULTS])
    assert objects["confidence"].tolist() == [0.9, 0.6, 0, 0.7]


def test_a_name_that_the_truth_lacks(read):
    def with_names(*names):
        return [box | {"category_name": names[box["category_id"] - 1]} for box in RESULTS]

    kite = box(2, 7, 500, 0, 9, 9, score=1, category_name="kite")
    objects = read(results=[*with_names("boat", "buoy"), kite])
    assert objects["found"].tolist() == [True, True, False, True]
    assert "Detections of kite are left out" in objects.attrs["notes"][0]
    with pytest.raises(InputError, match="has ship, which the ground truth seems to call"):
        read(results=with_names("ship", "buoy"))
    with pytest.raises(InputError, match="names some classes, but not 1"):
        read(results=with_names("", "buoy"))
    results = [box | {"file_name": f"{box['image_id']}.jpg"} for box in RESULTS]
    with pytest.raises(InputError, match=r"names the image 2\.jpg"):
        read(named([1, 2], ["1.jpg", "other.jpg"]), results)


def scenes(seed, images=12):
    """Crowded images, with crowds, ties, negative scores and over 100 detections of a class."""
    random, annotations, results = np.random.default_rng(seed), [], []
    for image in range(images):
        for _ in range(random.integers(1, 15)):
            sides = [*random.integers(0, 40, 2).tolist(), *random.integers(8, 24, 2).tolist()]
            true = box(image, int(random.integers(1, 3)), *sides)
            crowd = int(random.random() < 0.1)
            annotations.append(true | {"id": len(annotations) + 1, "iscrowd": crowd, "area": 1})
            for _ in range(random.choice([0, 1, 3, 60])):
                near = (sides + random.integers(-4, 5, 4)).clip(0).tolist()
                results.append(true | {"bbox": near, "score": round(random.normal(), 1)})
    listed = [{"id": n, "height": 70, "width": 70} for n in range(images)]
    return TRUTH | {"images": listed, "annotations": annotations}, results


def as_mask(result):
    from pycocotools import mask

    left, top, width, height = result["bbox"]
    pixels = np.zeros((70, 70), np.uint8, order="F")
    pixels[top : top + height, left : left + width] = 1
    encoded = mask.encode(pixels)
    masked = result | {"segmentation": encoded | {"counts": encoded["counts"].decode()}}
    return {key: value for key, value in masked.items() if key != "bbox"}


@pytest.mark.parametrize(("seed", "masks"), [(0, False), (1, False), (2, True)])
def test_hits_and_false_alarms_are_pycocotools(read, tmp_path, seed, masks):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth, results = scenes(seed)
    objects = read(truth, list(map(as_mask, results)) if masks else results)
    known = COCO(tmp_path / "truth.json")
    judge = COCOeval(known, known.loadRes(str(tmp_path / "results.json")), "bbox")
    judge.params.iouThrs, judge.params.areaRng = np.array([0.5]), [[0, 1e10]]
    judge.params.maxDets = [1000]
    judge.evaluate()
    expected, alarms, counted = {}, 0, 0
    for image in filter(None, judge.evalImgs):
        scores = dict(zip(image["dtIds"], image["dtScores"], strict=True))
        for id, match, crowd in zip(
            image["gtIds"], image["gtMatches"][0], image["gtIgnore"], strict=True
        ):
            expected |= {} if crowd else {id: scores.get(match, np.nan)}
        kept = ~image["dtIgnore"][0].astype(bool)
        alarms, counted = alarms + (image["dtMatches"][0][kept] == 0).sum(), counted + kept.sum()
    assert max(len(image["dtIds"]) for image in filter(None, judge.evalImgs)) > 100
    found = objects["confidence"].where(objects["found"])
    np.testing.assert_array_equal(found, [expected[id] for id in sorted(expected)])
    summary = summarize_coco(tmp_path / "truth.json", tmp_path / "results.json").false_alarms
    assert (summary.rows, summary.rate) == (counted, pytest.approx(alarms / counted, abs=1e-6))


@pytest.mark.parametrize("seed", range(5))
def test_a_masks_box_is_pycocotools(seed):
    from pycocotools import mask

    pixels = np.random.default_rng(seed).random((50, 60)) < [0, 0.001, 0.002, 0.01, 0.9][seed]
    encoded = mask.encode(np.asfortranarray(pixels, np.uint8))
    ours = mask_box(encoded | {"counts": encoded["counts"].decode()})
    assert ours == tuple(mask.toBbox(encoded))
    assert mask_box([[1, 2, 5, 2, 5, 9], [0, 3, 1, 3, 1, 4]]) == (0, 2, 5, 7)


def test_false_alarms_get_findings_of_their_own(xaibook, read, tmp_path):
    images = [{"id": n, "light": "day" if n % 3 else "night"} for n in range(240)]
    boxes = [box(n, 1, 0, 0, 9, 9) for n in range(240)]
    results = [one | {"score": 0.9} for one in boxes]
    results += [box(n, 2, 50, 50, 9, 9, score=0.01) for n in range(240)]  # Too faint to count.
    results += [box(n, 1, 50, 50, 9, 9, score=0.9) for n in range(240) if n % 3 == 0 or n % 40 == 0]
    read(TRUTH | {"images": images, "annotations": boxes}, results)
    files = "--coco-truth", tmp_path / "truth.json", "--coco-results", tmp_path / "results.json"
    outputs = "--write-rows", tmp_path / "rows.csv", "--html", tmp_path / "t.html"
    run = xaibook("summarize", *files, *outputs, "--json", "--fail-on-finding")
    report = json.loads(run.stdout)
    assert (run.returncode, report["statements"], report["rate"]) == (1, [], 0)
    [finding] = report["false_alarms"]["statements"]
    assert (finding["conditions"], finding["support"], finding["rate"]) == (
        {"light": "night"},
        160,
        0.5,
    )
    assert set(pd.read_csv(tmp_path / "rows.csv")["finding"]) == {"false alarms 1"}


def test_scattered_images_without_detections_are_misses_and_unlisted_ones_are_not(read):
    truth = TRUTH | {"images": [{"id": n} for n in range(60)]}
    truth["annotations"] = [box(n, 1, 0, 0, 9, 9) for n in range(60)]
    results = [one | {"score": 1} for one in truth["annotations"][:57] if one["image_id"] % 3]
    assert len(read(truth, results)) == 60
    assert len(read(truth, {"images": truth["images"][:57], "annotations": results})) == 57
