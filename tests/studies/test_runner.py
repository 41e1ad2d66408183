import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from xaibook import InputError
from xaibook.core.errors import RunError
from xaibook.core.results import read_provenance, stored_units
from xaibook.studies.runner import Study, run_study


def power(base, exponent):
    return {"value.txt": str(base**exponent).encode()}


POWERS = Study("powers", "Powers", power, {f"n{n}": {"base": n} for n in range(3)}, {"exponent": 2})


@pytest.fixture
def run(tmp_path):
    def run(study=POWERS, **options):
        with ThreadPoolExecutor(2) as executor:  # Any executor will do.
            return run_study(study, tmp_path, executor, report=lambda _: None, **options)

    return run


def values(results):
    return {u: (f / "value.txt").read_text() for u, f in stored_units("powers", results).items()}


def test_units_are_stored_with_their_provenance(run, tmp_path):
    run(overrides=[("exponent", "3")])
    assert values(tmp_path) == {"n0": "0", "n1": "1", "n2": "8"}
    record = read_provenance(tmp_path / "powers" / "n2")
    assert record["command"] == "xaibook reproduce powers -p exponent 3"
    assert record["parameters"] == {"exponent": 3, "base": 2}
    assert record["versions"]["python"].startswith("3.")
    assert record["hardware"]["cores"] >= 1


def wait(seconds):
    time.sleep(seconds)
    return {}


def delegate(seconds):
    spin = f"import time\nwhile time.process_time() < {seconds}: pass"
    subprocess.run([sys.executable, "-c", spin], check=True)
    return {}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not count a child's time")
@pytest.mark.parametrize(("compute", "works"), [(wait, False), (delegate, True)])
def test_processor_time_leaves_out_waiting_and_counts_other_programs(run, tmp_path, compute, works):
    run(Study("timed", "Timed", compute, {"one": {"seconds": 0.4}}))
    record = read_provenance(tmp_path / "timed" / "one")
    assert record["seconds"] >= 0.4
    assert (record["cpu_seconds"] >= 0.3) == works


def test_only_missing_or_damaged_units_run_again(run, tmp_path):
    assert run(only=["n1"]) == ["n1"]
    assert run() == ["n0", "n2"]
    assert run() == []
    (tmp_path / "powers" / "n2" / "value.txt").write_text("5")
    assert run() == ["n2"]
    assert values(tmp_path)["n2"] == "4"
    assert (tmp_path / "powers" / "n2" / "value.changed.txt").read_text() == "5"


def test_a_failing_unit_loses_no_other_and_leaves_nothing(run, tmp_path):
    with pytest.raises(RunError, match=r"n0 \(ZeroDivisionError"):
        run(overrides=[("exponent", "-1")])
    assert sorted(path.name for path in (tmp_path / "powers").iterdir()) == ["n1", "n2"]


def test_results_of_other_parameters_or_data_are_never_mixed(run):
    study = replace(POWERS, inputs=lambda _: {"table": "abc"})
    run(study, only=["n0"])
    with pytest.raises(InputError, match="exponent = 2, and this run has 3"):
        run(study, only=["n1"], overrides=[("exponent", "3")])
    with pytest.raises(InputError, match="table = abc, and this run has xyz"):
        run(replace(POWERS, inputs=lambda _: {"table": "xyz"}))


def test_a_later_format_is_refused(run, tmp_path):
    run()
    (tmp_path / "powers" / "n0" / "provenance.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade xaibook"):
        run()


def test_a_worker_with_other_data_or_other_code_computes_nothing(run, tmp_path, monkeypatch):
    def checksum_by_thread(*_):
        return "abc" if threading.current_thread() is threading.main_thread() else "xyz"

    with pytest.raises(InputError, match="has another copy of table"):
        run(replace(POWERS, inputs=lambda _: {"table": checksum_by_thread()}))
    monkeypatch.setattr("xaibook.studies.runner.code_checksum", checksum_by_thread)
    with pytest.raises(InputError, match="has another version of xaibook"):
        run()
    assert not values(tmp_path)
