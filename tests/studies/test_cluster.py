"""A real Dask scheduler and two worker processes on loopback, each in a folder of its own."""

import json
import os
import pickle
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

from xaibook.core.results import read_provenance, stored_units
from xaibook.studies.catalogue import NAMES, find_study

REPRODUCE = ["reproduce", "summary-trials", "-p", "tables", "4"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def stored(results):
    """Each unit's checksums, and when it was written."""
    units = stored_units("summary-trials", results)
    return {
        name: (read_provenance(unit)["files"], (unit / "counts.csv").stat().st_mtime_ns)
        for name, unit in units.items()
    }


@pytest.fixture
def cluster(tmp_path, wait_for):
    with ExitStack() as stack:

        def start(name, *command):
            (folder := tmp_path / name).mkdir()
            settings = os.environ | {"XAIBOOK_DATA": str(folder), "TMPDIR": str(folder)}
            process = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, env=settings)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def worker(name):
            options = ["--no-nanny", "--nthreads", "1", *LOOPBACK]
            return start(name, "dask", "worker", address, *options)

        file = tmp_path / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", file, *LOOPBACK]
        scheduler = start("scheduler", "dask", "scheduler", *options)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_bytes())["address"]
        yield SimpleNamespace(address=address, scheduler=scheduler, start=start, worker=worker)


@pytest.mark.full
def test_killing_the_client_and_then_a_worker_loses_and_changes_nothing(
    xaibook, cluster, tmp_path, wait_for
):
    first, _ = cluster.worker("first"), cluster.worker("second")
    with Client(cluster.address) as client:
        client.wait_for_workers(2, timeout=120)
    out = tmp_path / "far"
    command = [*REPRODUCE, "--scheduler", cluster.address, "--out", out]

    client = cluster.start("client", "xaibook", *command)
    wait_for(lambda: stored(out))
    client.kill()
    client.wait()
    before = stored(out)

    client = cluster.start("again", "xaibook", *command)
    wait_for(lambda: len(stored(out)) > len(before))
    first.kill()
    assert len(stored(out)) < 12, "The worker must die with work still to do."
    assert client.wait(timeout=120) == 0

    after = stored(out)
    assert {unit: after[unit] for unit in before} == before
    assert xaibook(*REPRODUCE, "--workers", 1, "--out", tmp_path / "near").returncode == 0
    near = stored(tmp_path / "near")
    assert len(near) == 12
    assert {unit: after[unit][0] for unit in after} == {unit: near[unit][0] for unit in near}

    changed = xaibook(*command, "-p", "effects", "[3.0]")
    assert (changed.returncode, stored(out)) == (2, after)
    assert "never mixed" in changed.stderr


def test_a_worker_without_the_data_and_a_lost_scheduler_are_named(
    xaibook, cluster, real_data, tmp_path, wait_for
):
    worker = cluster.worker("bare")
    run = xaibook("reproduce", "sea-summaries", "--scheduler", cluster.address, "--out", tmp_path)
    assert run.returncode == 2
    assert "lacks an input" in run.stderr
    assert "xaibook data fetch seadronessee" in run.stderr

    command = [*REPRODUCE, "--scheduler", cluster.address, "--out", tmp_path]
    client = cluster.start("client", "xaibook", *command)
    wait_for(lambda: stored(tmp_path))
    cluster.scheduler.kill()
    worker.kill()
    assert client.wait(timeout=120) == 1
    assert 0 < len(stored(tmp_path)) < 12


@pytest.mark.parametrize("name", NAMES)
def test_a_study_travels_by_the_names_of_its_functions(name):
    study = find_study(name)
    assert pickle.loads(pickle.dumps(study)) == study
