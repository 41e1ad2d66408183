"""Tables on which a plausible guess gives a wrong answer. Each gives the right one, or asks."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from xaibook.summaries import summarize

TABLES = Path(__file__).with_name("tables")


@pytest.fixture
def run(xaibook):
    def command(line):
        name, *flags = line.replace(" T ", " --truth ").replace(" P ", " --prediction ").split()
        return xaibook("summarize", TABLES / f"{name}.gz", *flags)

    return command


@pytest.fixture
def report(run):
    def document(line):
        done = run(f"{line} --json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return document


def text(done):
    return " ".join(done.stdout.split())


def near(value):
    return pytest.approx(value, abs=0.006)


@pytest.mark.parametrize(
    ("line", "overall", "conditions", "rate"),
    [
        ("four-for-nine.csv T label P prediction", 0.07, {"label": "4"}, 0.42),
        ("credit-score.csv --score correct", 0.25, {"credit_score": "under 450"}, 0.91),
        ("dead-camera.csv --score correct", 0.34, {"camera": "rear"}, 1),
        ("multi-label-columns.csv T owl_true P owl_pred", 0.12, {"frog_pred": "1"}, 0.40),
        ("false-positive-flag.csv --score false_positive", 0.06, {"group": "b"}, 0.088),
        ("p-fail.csv T result P p_fail", 0.17, {"line": "line C"}, 0.46),
        ("risk-deciles.csv T label P decile --threshold 5", 0.20, {"site": "east"}, 0.46),
        ("a-few-draws.csv T home_won P p_home", 0.20, {"site": "east"}, 0.46),
        ("no-answer.csv T answer P prediction", 0.33, {"topic": "people"}, 0.92),
        (
            "class-na.csv T label P predicted",
            0.18,
            {"source": "forum", "label": "born_in or works_for"},
            0.71,
        ),
        ("letter-case.csv T label P predicted", 0.26, {"tool": "stylus"}, 0.68),
        ("multi-label-sets.jsonl T labels P predicted", 0.15, {"site": "east"}, 0.41),
        ("month-ends.csv --score correct", 0.21, {"date": "1 January 2023 or later"}, 0.71),
        ("zone-names.csv --score correct", 0.22, {"date": "1 October 2024 or later"}, 0.74),
        (
            "nanoseconds.csv --score correct",
            0.22,
            {"inference_time_ns": "2,500,000,000 or more"},
            0.74,
        ),
        ("keyed-by-id.json --score correct", 0.33, {"topic": "people"}, 0.92),
        ("confusion-words.csv --score outcome", 0.17, {"site": "east"}, 0.48),
        ("ten-probabilities.csv T label P pred", 0.11, {"weather": "fog"}, 0.19),
    ],
)
def test_the_one_finding(report, line, overall, conditions, rate):
    document = report(line)
    [finding] = document["statements"]
    assert (finding["conditions"], finding["rate"]) == (conditions, near(rate))
    assert document["rate"] == near(overall)


@pytest.mark.parametrize(
    "line",
    [
        "leading-zeros.csv T label P predicted",
        "three-way-forecast.csv T home_won P p_home",
        "repeated-rows.csv --score correct",
        "drifting-video.csv --score correct",
        "missing-truth.csv T actual P forecast",
    ],
)
def test_nothing_is_found(report, line):
    document = report(line)
    assert (document["statements"], document["marginals"]) == ([], [])


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("risk-deciles.csv T label P decile", "--threshold"),
        ("confidence-of-own-class.csv T label P prediction_score", "never under 0.5"),
    ],
)
def test_the_user_is_asked(run, line, option):
    done = run(line)
    assert (done.returncode, done.stdout) == (2, "")
    assert option in " ".join(done.stderr.split())


def test_a_gap_in_false_alarms_is_not_pooled_away(report):
    [finding] = report("false-alarm-gap.csv T label P prediction")["statements"]
    assert (finding["question"], finding["conditions"]) == ("false alarms", {"group": "b"})
    assert (finding["support"], finding["rate"], finding["baseline"]) == (500, 0.188, 0.016)


@pytest.mark.parametrize("prediction", ["pred_class", "p_ai"])
def test_non_native_writers_are_held_against_the_other_humans(real_data, prediction):
    file = real_data / "tables" / "gpt_detectors.csv"
    summary = summarize(file, truth="kind", prediction=prediction)
    first = summary.statements[0]
    assert (first.question, first.conditions) == ("false alarms", {"native": "No"})
    assert (first.rate, first.baseline) == (near(0.61), near(0.032))
    assert {*summary.skipped} == {"pred_class", "p_ai"} - {prediction}
    assert summary.group == "document_id"


def test_compas_by_race_has_propublicas_figures(xaibook, real_data):
    flags = "--truth", "label_value", "--prediction", "score", "--by", "race"
    command = "summarize", real_data / "tables" / "compas_aequitas.csv", *flags
    document = json.loads(xaibook(*command, "--json").stdout)
    groups = {group["group"]: group["measures"] for group in document["audits"][0]["groups"]}
    shown = [
        f"{groups[race][measure]['value']:.1%}"
        for measure in ("false alarm rate", "miss rate")
        for race in ("African-American", "Caucasian")
    ]
    assert shown == ["44.8%", "23.5%", "28.0%", "47.7%"]
    assert all(figure in xaibook(*command).stdout for figure in shown)
    assert document["statements"][0]["conditions"] == {"race": "African-American"}


def test_what_a_class_is_taken_for(run, report):
    line = "four-for-nine.csv T label P prediction"
    [finding] = report(line)["statements"]
    assert finding["taken_for"] == {"truth": "4", "prediction": "9", "rows": 126}
    assert "4 is taken for 9" in text(run(line))


def test_rare_huge_errors(report):
    [finding] = report("rare-huge-errors.csv T price P predicted")["statements"]
    assert finding["conditions"] == {"built": "1990 to 1999"}
    assert [round(finding[mean], -3) for mean in ("mean", "baseline_mean")] == [122_000, 24_000]


def test_a_region_that_is_too_low_makes_no_other_too_high(report):
    [finding] = report("low-inland.csv T price P predicted")["statements"]
    assert (finding["question"], finding["conditions"]) == ("too low", {"district": "inland"})
    assert round(finding["bias"], -2) == -11_600


def test_a_drop_that_crosses_no_limit(report):
    [finding] = report("iou-drop.csv --score iou_new --compare iou_old")["statements"]
    assert (finding["conditions"], finding["change"]) == ({"weather": "fog"}, near(-0.34))


def test_a_better_model_never_looks_worse():
    def iou(share):
        low = round(1000 * share)
        values = np.r_[np.linspace(0.1, 0.49, low), np.linspace(0.5, 1, 1000 - low)]
        return pd.DataFrame({"site": np.resize(["a", "b"], 1000), "iou": values})

    worse, better = iou(0.055), iou(0.045)
    assert [summarize(table, "iou", threshold=0.5).rate for table in (worse, better)] == [
        0.055,
        0.045,
    ]
    worse, better = summarize(worse, "iou"), summarize(better, "iou")
    assert better.mean > worse.mean
    assert [asked.question for asked in better.questions] == [
        asked.question for asked in worse.questions
    ]
    assert "fail" not in " ".join([*worse.opening, *better.opening])


def test_a_thousand_classes_with_a_row_each():
    labels = np.array([f"n{number:08}" for number in range(1000)])
    table = pd.DataFrame({"label": labels, "old": labels, "new": labels})
    table.loc[:199, "new"] = labels[1:201]
    summary = summarize(table[["label", "new"]], truth="label", prediction="new")
    assert (summary.rate, summary.statements) == (0.2, [])
    assert "such as its source" in summary.notes[0]
    [change] = summarize(table, truth="label", prediction="new", compare="old").statements
    assert (change.conditions, change.rate, change.old_rate) == ({}, 0.2, 0)


@pytest.mark.parametrize(
    ("line", "rates"),
    [
        ("base-and-large.csv --score correct_base --compare correct_large", (0.57, 0.11)),
        ("new-model-blank.csv T label P new --compare old", (0.81, 0.04)),
    ],
)
def test_a_regression_fails_ci(run, line, rates):
    done = run(f"{line} --fail-on-finding --json")
    [finding] = json.loads(done.stdout)["statements"]
    assert (done.returncode, finding["conditions"]) == (1, {"weather": "fog"})
    assert (finding["rate"], finding["old_rate"]) == near(rates)


def test_no_name_hides_a_column():
    table = pd.read_csv(TABLES / "credit-score.csv.gz")
    assert summarize(table, "correct").statements[0].support == 804
    table["marital_status"] = np.where(table.pop("credit_score") < 450, "single", "married")
    assert summarize(table, "correct").statements[0].conditions == {"marital_status": "single"}


def test_a_column_that_tells_the_outcome_is_named_first(run, report):
    line = "dead-camera.csv --score correct"
    [finding] = report(line)["statements"]
    assert (finding["support"], finding["tells_the_outcome"]) == (1016, True)
    assert "told from camera alone. That is either the answer, or a leak" in text(run(line))


def test_a_slice_with_both_kinds_of_error_is_one_finding(report):
    [finding] = report("multi-label-columns.csv T owl_true P owl_pred")["statements"]
    assert (finding["question"], finding["support"], finding["baseline"]) == (
        "errors",
        263,
        near(0.05),
    )
    assert {other["question"] for other in finding["also"]} == {"misses", "false alarms"}


def test_a_flag_is_read_by_its_name_or_asked_about(xaibook, tmp_path):
    def run(name, *flags):
        table = pd.read_csv(TABLES / "false-positive-flag.csv.gz")
        table.rename(columns={"false_positive": name}).to_csv(tmp_path / "t.csv", index=False)
        return xaibook("summarize", tmp_path / "t.csv", "--score", name, *flags)

    finding = "Where group is b, 8.8% of 1,498 rows fail, against 2.5%"
    assert finding in text(run("fp"))
    assert (run("toxic").returncode, "--high-is-bad" in run("toxic").stderr) == (2, True)
    assert finding in text(run("toxic", "--high-is-bad"))


def test_draws_are_counted(report):
    document = report("a-few-draws.csv T home_won P p_home")
    assert document["rows"] == 996
    assert "a draw, in 4 of the rows" in document["opening"][-1]


def test_groups_do_not_choose_the_slice_and_both_intervals_are_given(run, report):
    line = "category-as-group.csv --score correct"
    grouped, alone = (report(line + flag)["statements"] for flag in ("", " --no-group"))
    assert grouped[0]["text"] == alone[0]["text"]
    [night] = [one for one in grouped if one["conditions"] == {"shift": "night"}]
    assert night["interval"] == near([0.24, 0.46])
    assert night["independent_interval"] == near([0.336, 0.354])
    assert "24% to 46% for new groups, and 34% to 35% if" in text(run(line))


def test_numbers_are_one_class_however_they_are_spelt(report):
    assert report("leading-zeros.csv T label P predicted")["rate"] == near(0.05)
    table = pd.DataFrame({"label": ["1", "2", "other"] * 20, "guess": ["1.0", "2.0", "other"] * 20})
    assert summarize(table, truth="label", prediction="guess").rate == 0


def test_gaps_are_put_on_the_column_that_has_them(report):
    document = report("missing-truth.csv T actual P forecast")
    assert (document["rows"], document["missing"]) == (300, {"actual": 100})


def test_exifs_dates():
    table = pd.read_csv(TABLES / "zone-names.csv.gz")
    table["date"] = table["date"].str[:19].str.replace("-", ":")
    assert summarize(table, "correct").statements[0].conditions == {
        "date": "1 October 2024 or later"
    }


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_written_rows_have_the_users_own_cells(xaibook, tmp_path, ending):
    table = pd.read_csv(TABLES / "dead-camera.csv.gz", dtype=str)
    table["remark"] = np.resize(["two  spaces ", " TRUE", "one\ntwo", "one\r\ntwo", "1.50"], 3000)
    table.to_csv(tmp_path / "t.csv", index=False, lineterminator=ending)
    xaibook(
        "summarize", tmp_path / "t.csv", "--score", "correct", "--write-rows", tmp_path / "w.csv"
    )
    written = pd.read_csv(tmp_path / "w.csv", dtype=str)[list(table)]
    assert written.equals(table.query("camera == 'rear'").reset_index(drop=True))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("back-test.csv T y P ETS", {"unique_id": "shop_3 or shop_7"}),
        ("monitor-log.csv --score is_success", {"t": "under 600"}),
        ("word-errors.csv --score wer", {"channel": "phone"}),
    ],
)
def test_no_cause_hides_behind_an_output(run, report, line, cause):
    document = report(line)
    [marginal] = [one for one in document["marginals"] if one["conditions"] == cause]
    assert marginal["text"] in text(run(line)).partition("Looks bad")[0]
    assert marginal.keys() == document["statements"][0].keys()
    assert not any(one["conditions"].keys() & cause.keys() for one in document["dismissed"])


def test_two_changes_that_cross(report):
    document = report("two-models.csv --score correct_new --compare correct_old")
    [worse], [better] = document["statements"], document["improvements"]
    assert worse["conditions"] == {"channel": "phone", "age": "61 or more"}
    assert better["conditions"] == {"amount": "150 or more"}


def statuses(summary):
    """Each slice of the graphs, with its rate and what is said of it."""
    return [
        ({graph["conditions"][place] for place in cell}, rate, status)
        for graph in summary.widget().data["graphs"]
        for cell, rate, status in zip(
            graph["cells"], graph["rates"], graph["statuses"], strict=True
        )
    ]


def test_the_graph_names_an_improvement():
    summary = summarize(TABLES / "two-models.csv.gz", "correct_new", compare="correct_old")
    said = [
        status for slice_, _, status in statuses(summary) if slice_ == {"amount is 150 or more"}
    ]
    assert said
    assert all(status.startswith("Improvement 1") for status in said)


def test_the_graph_credits_a_slice_to_the_finding_that_it_is_part_of(real_data):
    summary = summarize(real_data / "tables" / "gpt_detectors.csv", truth="kind", prediction="p_ai")
    for number, finding in enumerate(summary.statements, start=1):
        place = finding.details.place
        [rate] = [rate for _, rate, status in statuses(summary) if status == f"Finding {number}."]
        assert rate == pytest.approx(finding.rate, abs=1e-4)
        places = {other.details.place for other in summary.statements}
        credits = {
            status
            for slice_, _, status in statuses(summary)
            if slice_ & places == {place} and "overlaps" in status
        }
        assert credits == {f"Not a finding: it overlaps finding {number}."}


@pytest.fixture
def coco(xaibook, tmp_path):
    def command(name, change=lambda truth, results: None):
        files = {
            part: json.loads(
                gzip.decompress((TABLES.parent / f"coco/{name}-{part}.json.gz").read_bytes())
            )
            for part in ("truth", "results")
        }
        change(**files)
        flags = []
        for part, document in files.items():
            (tmp_path / f"{part}.json").write_text(json.dumps(document))
            flags += [f"--coco-{part}", tmp_path / f"{part}.json"]
        return xaibook("summarize", *flags, "--json")

    return command


def test_a_detector_that_is_blind_at_the_end(coco):
    document = json.loads(coco("night").stdout)
    assert "finds 240 of 300 objects" in document["opening"][-1]
    [finding] = document["statements"]
    assert {"light": "night"} in [finding["conditions"], *finding["same_rows"]]
    assert "If the run stopped there" in document["notes"][0]


def test_a_perfect_detector_in_a_crowd(coco):
    document = json.loads(coco("crowded").stdout)
    assert (document["rows"], document["rate"], document["statements"]) == (2688, 0, [])


def test_permuted_classes_are_asked_about(coco):
    def permute(truth, results):
        truth["categories"] = [{"id": n, "name": f"class {n}"} for n in range(4)]
        for number, box in enumerate(truth["annotations"]):
            box["category_id"] = number % 4
        results[:] = [
            box | {"category_id": [0, 2, 3, 1][box["category_id"]], "score": 0.9}
            for box in truth["annotations"]
        ]

    done = coco("night", permute)
    assert (done.returncode, "--any-class" in done.stderr) == (2, True)


def test_lvis_counts_false_alarms_only_where_it_has_looked(coco):
    def federate(truth, results):
        truth["categories"] += [{"id": 8, "name": "absent"}, {"id": 9, "name": "unchecked"}]
        for image in truth["images"]:
            image["neg_category_ids"] = [8]
            image["not_exhaustive_category_ids"] = [1] if image["id"] == 0 else []
        stray = {"bbox": [500, 500, 9, 9], "score": 0.9}
        for image, category in [(0, 1), (0, 8), (0, 9), (1, 1)]:
            results.append(stray | {"image_id": image, "category_id": category})

    alarms = json.loads(coco("night", federate).stdout)["false_alarms"]
    assert (alarms["rows"], alarms["rate"]) == (242, pytest.approx(2 / 242, abs=1e-6))
