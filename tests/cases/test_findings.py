"""Small tables and COCO files give their right result, with no option but the score."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parent


@pytest.fixture
def report(xaibook):
    def run(*arguments):
        done = xaibook("summarize", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("name", "score", "conditions", "support", "rate"),
    [
        ("label-and-prediction", "correct", {"light": "night"}, 1026, 0.29),
        ("missing-income", "correct", {"income": "missing"}, 313, 0.63),
        ("150-shops", "correct", {"shop": "shop 149"}, 35, 1),
        ("16-cameras", "correct", {"camera": "11"}, 234, 0.62),
        ("oldest", "correct", {"age": "85 or more"}, 528, 0.73),
        ("drift", "correct", {"date": "15 October 2024 or later"}, 837, 0.33),
        ("loss", "loss", {"light": "night"}, 1036, 0.60),
        ("residual", "residual", {"light": "dusk"}, 1009, 0.70),
    ],
)
def test_the_one_finding(report, name, score, conditions, support, rate):
    [found] = report(CASES / f"{name}.csv.gz", "--score", score)["statements"]
    assert (found["conditions"], found["support"]) == (conditions, support)
    assert round(found["rate"], 2) == rate


def test_patients_who_differ_make_no_finding(report):
    found = report(CASES / "patients-no-effect.csv.gz", "--score", "correct")
    assert (found["statements"], found["group"], found["groups"]) == ([], "patient_id", 60)
    assert found["dismissed"][0]["reason"].startswith("too few groups")


@pytest.mark.parametrize(
    ("name", "found", "objects", "note"),
    [
        ("", 329, 360, ""),
        ("-own-categories", 329, 360, ""),
        ("-file-stems", 329, 360, ""),
        ("-negative-width", 329, 360, ""),
        ("-empty", 0, 360, "The file has no detections"),
        ("-half-the-images", 169, 360, "Images 61 to 120 have no results"),
    ],
)
def test_the_objects_found(xaibook, report, name, found, objects, note):
    files = ["--coco-truth", CASES / "coco-truth.json"]
    files += ["--coco-results", CASES / f"coco-results{name}.json"]
    text, document = " ".join(xaibook("summarize", *files).stdout.split()), report(*files)
    assert f"finds {found} of {objects} objects" in text
    assert note in text
    assert (document["rows"], round(objects * (1 - document["rate"]))) == (objects, found)
