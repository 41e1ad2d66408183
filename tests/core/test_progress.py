"""A bar shows in a terminal and in a notebook, for slow work only, and never in a pipe."""

import io
import sys
import time

import gymnasium
import nbclient
import nbformat
import pytest

from xaibook import success
from xaibook.core import progress as bars
from xaibook.core.progress import progress, track


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def wanted(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    monkeypatch.setattr(bars, "_REFRESH", 0.01)


def test_slow_work_shows_its_innermost_stage_in_a_terminal(monkeypatch, wait_for):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(bars, "DELAY", 0)
    with progress("Outer"):
        wait_for(lambda: "Outer" in terminal.getvalue())
        for number in track(range(2), "Inner"):
            wait_for(lambda: f"Inner: {50 * number:3}%|" in terminal.getvalue())  # noqa: B023
    assert not terminal.getvalue().rstrip("\r").rpartition("\r")[2].strip()


def test_a_method_shows_a_bar(monkeypatch, wait_for):
    def policy(state):
        wait_for(lambda: "Playing episodes" in terminal.getvalue())
        return 2

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(bars, "DELAY", 0)
    assert len(success.record(gymnasium.make("FrozenLake-v1"), policy, 1))


@pytest.mark.parametrize(("stream", "delay"), [(io.StringIO, 0), (Terminal, 600)])
def test_a_pipe_and_quick_work_get_none(monkeypatch, stream, delay):
    monkeypatch.setattr(sys, "stderr", written := stream())
    monkeypatch.setattr(bars, "DELAY", delay)
    with progress("Working"):
        time.sleep(0.3)
    assert written.getvalue() == ""


def test_a_notebook_gets_a_widget_and_nothing_on_stderr():
    code = """
import time, ipywidgets
from xaibook.core import progress as bars
bars.DELAY = 0
with bars.progress("Working", 2):
    while not ipywidgets.widgets.widget._instances:
        time.sleep(0.05)
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    [output] = nbclient.execute(notebook, kernel_name="python3", timeout=120).cells[0].outputs
    assert "application/vnd.jupyter.widget-view+json" in output.data
    assert "Working" in output.data["text/plain"]
