import subprocess
import sys

import pytest

from xaibook.core.results import read_provenance


@pytest.mark.full
def test_reproduce_runs_in_worker_processes_and_resumes(xaibook, tmp_path):
    command = ["reproduce", "sign-networks", "--only", "drawn-0", "--out", tmp_path]
    assert "drawn-0 done" in xaibook(*command, "-p", "epochs", "1").stderr
    assert read_provenance(tmp_path / "sign-networks" / "drawn-0")["parameters"]["epochs"] == 1
    assert "1 of 1 units already done" in xaibook(*command, "-p", "epochs", "1").stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("prune --keep-macs 0.4", "Name the model"),
        ("prune mine:make", "Give --images"),
        ("data fetch gtrsb", "Did you mean 'gtsrb'"),
        ("data fetch lisa", "--from FOLDER"),
        ("data fetch lights --from nowhere", "nowhere does not exist"),
        ("reproduce sign-network", "Did you mean 'sign-networks'"),
        ("reproduce sign-networks -p epoch 3", "Did you mean 'epochs'"),
        ("reproduce sign-networks -p epochs", "has no value"),
        ("reproduce sign-networks --only drawn-0 -p epochs 0", "epochs is 0"),
        ("reproduce sign-last-layer --only drawn-0 -p draws 0", "draws is 0"),
        ("reproduce summary-trials --scheduler nonsense://", "No Dask scheduler answers"),
        ("reproduce summary-trials --scheduler a --workers 2", "Leave it out"),
        ("build 9", "no chapter '9'"),
        ("build --profile fast", "Choices: book, quick"),
        ("run nowhere.ipynb", "no notebook nowhere.ipynb"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(xaibook, command, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = xaibook(*command.split())
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, xaibook.cli.main; print({'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
