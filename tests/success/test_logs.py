"""``xaibook success`` on logs as people save them."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from xaibook import InputError
from xaibook.success import estimate

HEADER = "episode,state,action,success\n"


@pytest.fixture
def read(xaibook, tmp_path):
    def run(content, *options, name="log.csv"):
        path = tmp_path / name
        content(path) if callable(content) else path.write_bytes(content.encode())
        return xaibook("success", path, *options)

    return run


def csv(log, **options):
    return log.to_csv(index=False, **options)


def spelt(log, won, lost):
    return log.assign(success=log["success"].map({True: won, False: lost}))


def is_last(log):
    return ~log["episode"].duplicated(keep="last")


SAVED = {
    "semicolons": lambda log: "\ufeff" + csv(log, sep=";", lineterminator="\r\n"),
    "tabs and capitals": lambda log: csv(log.rename(columns=str.upper), sep="\t"),
    "yes": lambda log: csv(spelt(log, "Yes", "no")),
    "German": lambda log: csv(spelt(log, "WAHR", "FALSCH"), sep=";"),
    "decimal commas": lambda log: csv(spelt(log, "1,00", "0,00"), sep=";"),
    "a title and empty rows": lambda log: "Run 7,,,\n\n" + csv(log).replace("\n", "\n,,,\n"),
    "spaces": lambda log: csv(log).replace(",", " , "),
    "interleaved": lambda log: csv(log.sample(frac=1, random_state=0)),
    "more columns": lambda log: log.assign(reward=0.5).iloc[:, ::-1].to_csv(),
    "last rows only": lambda log: csv(log.assign(success=log["success"].where(is_last(log)))),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_log_gives_the_clean_files_result(read, log, form):
    clean = json.loads(read(csv(log), "--json").stdout)
    assert clean["pairs"][0] == {
        **{"task": None, "state": "door", "action": "go", "visits": 3, "successes": 2},
        **{"probability": 2 / 3, "usual": True},
        **{"low": pytest.approx(0.2077, abs=1e-4), "high": pytest.approx(0.9385, abs=1e-4)},
    }
    assert json.loads(read(SAVED[form](log), "--json").stdout) == clean


def test_excel_and_parquet_give_the_same_with_numbers_for_labels(read, log):
    log["state"] = log["state"].map({"door": 10, "hall": 9})
    clean = read(csv(log), "--json").stdout
    assert [pair["state"] for pair in json.loads(clean)["pairs"]] == ["9", "9", "10", "10"]
    assert (
        read(lambda path: log.to_excel(path, startrow=2), "--json", name="a.xlsx").stdout == clean
    )
    assert read(log.to_parquet, "--json", name="a.parquet").stdout == clean


def test_a_flag_that_turns_true_at_the_end_is_read(read, log):
    flagged = csv(log.assign(success=log["success"] & is_last(log)))
    assert read(flagged).stdout == read(flagged, "--last-row").stdout == read(csv(log)).stdout


def test_episode_numbers_may_restart_in_each_task(read, log):
    both = pd.concat([log.assign(task="a"), log.assign(task="b", success=False)])
    document = json.loads(read(csv(both), "--json", "--chain", "b", "--chain", "a").stdout)
    assert [(task["episodes"], task["successes"]) for task in document["tasks"]] == [(4, 2), (4, 0)]
    assert [pair["probability"] for pair in document["overall"]] == [0] * 4 + [2 / 3, 0, 0.5, 0.5]


def test_a_final_state_with_no_action_gives_only_the_outcome(read):
    document = json.loads(read(HEADER + "1,a,x,\n1,end,,1\n2,a,x,\n2,end,,0\n", "--json").stdout)
    assert [(pair["state"], pair["probability"]) for pair in document["pairs"]] == [("a", 0.5)]


def test_labels_stay_text_and_doubtful_ones_are_named(read):
    labels = ["007", "7", "=1+1", "[bold]x[/]", "NA", "a", "A", "{p}", "\x1b[2J"]
    text = HEADER + "".join(f"{n},{label},None,1\n" for n, label in enumerate(labels))
    assert {pair["state"] for pair in json.loads(read(text, "--json").stdout)["pairs"]} == {*labels}
    report = read(text).stdout
    for part in ("State [bold]x[/]", r"State \x1b[2J", "'A' and 'a' are counted as", "'NA' is"):
        assert part in report


def test_other_spellings_of_a_label_are_merged(read):
    rows = "1,café,1.0,1\n2,cafe\u0301,1.0,0\n3,CAFÉ,1.0,0\n3,CAFÉ,,\n4,café,1.0,0\n5,café,1.0,0"
    document = json.loads(read(HEADER + rows, "--json").stdout)
    assert [(p["state"], p["action"], p["visits"]) for p in document["pairs"]] == [("café", "1", 5)]
    assert "The state 'CAFÉ' is counted as 'café'." in document["notes"]


def test_the_report_answers_for_a_state(read, log):
    report = " ".join(read(csv(log), "--state", "door").stdout.split())
    assert "2 of 4 episodes succeed" in report
    assert "I cannot tell “wait” from my choice, “go”" in report
    assert "hall" not in report
    assert "Its states include 'door', 'hall'" in read(csv(log), "--state", "dor").stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,a,x,1\n8,a,x,0\n7,b,x,0\n", "line 4: episode 7 is marked both success and failure"),
        ("7,a,x,1\n8,a,x,\n8,b,x,NA\n", "line 4: episode 8 has no outcome"),
        ("7,a,x,1\n8,a,x,0.5\n", "line 3: success is '0.5'"),
        ("7,a,x,maybe\n", "line 2: success is 'maybe'"),
        ("7,a,x,1\n,b,x,1\n", "line 3: episode is missing"),
        ("7,a,x,1\n#REF!,b,x,1\n", "line 3: episode is missing"),
        ("7,,x,1\n", "line 2: state is missing"),
        ("7,a,,1\n7,b,x,1\n", "line 2: action is missing"),
        ("7,a,,1\n", "has no actions"),
        ("7,(1,2),x,1\n", "line 2: 5 cells"),
        ("", "needs a header row"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(read, rows, message):
    run = read(HEADER + rows)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_a_missing_column_is_named_and_the_log_is_not_overwritten(read, log, tmp_path):
    assert "Did you mean 'actions'" in read(csv(log.rename(columns={"action": "actions"}))).stderr
    assert "'subtask' is not used" in read(csv(log.assign(subtask=1))).stdout
    assert "is an input" in read(csv(log), "--html", tmp_path / "log.csv").stderr


def test_the_command_needs_no_extra(log, tmp_path):
    (tmp_path / "log.csv").write_text(csv(log))
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['gymnasium', 'torch', 'matplotlib']));"
        "from xaibook.cli.main import main; main(['success', 'log.csv', '--html', 'a.html'])"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
    assert "2 of 4 episodes succeed" in (tmp_path / "a.html").read_text(encoding="utf-8")


RACE = Path(__file__).parents[1] / "cases" / "agents" / "race-log.csv"


def test_a_log_with_its_own_names_is_asked_about_and_then_read(xaibook):
    words = ["success", RACE, "--json"]
    for asked, answer in [
        ("--column state=NAME", ["--column", "state=closest_waypoint"]),
        ("--column success=NAME", ["--column", "success=episode_status"]),
        ("--win VALUE", ["--win", "lap_complete"]),
    ]:
        run = xaibook(*words)
        assert (run.returncode, asked in " ".join(run.stderr.split())) == (2, True)
        words += answer
    document = json.loads(xaibook(*words).stdout)
    assert (document["tasks"][0]["successes"], document["tasks"][0]["episodes"]) == (129, 200)
    worst = min(document["pairs"], key=lambda pair: pair["high"])
    assert (worst["state"], worst["action"]) == ("3", "2")
    assert "lap_complete" in xaibook(*words[:-1], "lap_completed").stderr


def test_a_success_that_is_false_until_the_winning_row_is_read():
    race = pd.read_csv(RACE).rename(columns={"closest_waypoint": "state"})
    race["success"] = race["episode_status"] == "lap_complete"
    for log in (race, race.drop(columns="done"), race.drop(columns="episode")):
        assert estimate(log).tasks["successes"].tolist() == [129]
    with pytest.raises(InputError, match="both success and failure"):
        estimate(race.assign(episode=race["episode"] // 2))
