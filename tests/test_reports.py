"""Every method's result keeps the one contract."""

import copy
import html
import json
import statistics
from operator import methodcaller
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from IPython.core.formatters import DisplayFormatter
from playwright.sync_api import expect
from torch import nn

from xaibook import agents, pruning, success, summaries, trees, vrail
from xaibook.core.report import Report
from xaibook.core.report.sections import Section, as_html, as_page
from xaibook.core.results import stored_file
from xaibook.core.text import printable
from xaibook.core.widget import Widget
from xaibook.core.workers import local_pool

RELEASES = Path(__file__).with_name("release")
ARENA_POLICY = stored_file("arena-agents", "simple-48", "policy.onnx")
NAME = "<img src=x>\x1b[2J$a$"
"""Each result has a label or a name with this in it."""


def results():
    weather = np.resize([NAME, "sun"], 200)
    return pd.DataFrame({"weather": weather, "correct": np.resize([0, 1, 0, 1, 1, 1, 0, 1], 200)})


def explanation():
    actions = {NAME: list("abc"), "turn": list("abc"), "jump": list("ab")}
    return trees.explain(ARENA_POLICY, RELEASES / "47a0a9b" / "recording", actions=actions)


def episodes():
    log = results().set_axis(["state", "success"], axis=1).assign(action="go")
    return log.rename_axis("episode")


def pruned():
    class Local(nn.Sequential):
        """Plain pickle cannot send this, any more than a class from a notebook."""

    torch.manual_seed(0)
    model = Local(nn.Linear(4, 16), nn.ReLU())
    model.add_module(NAME, nn.Linear(16, 2))
    return pruning.prune(model, torch.randn(64, 4), keep_macs=0.5, distill=0, candidates=False)


def run(**settings):
    return vrail.train(
        gymnasium.make("FrozenLake-v1"),
        lambda state: {NAME: state % 4, "row": state // 4, "constant": 1},
        vrail.Settings(**{"learner": "sarsa", "cycles": 3, "episodes": 20} | settings),
        frozen=lambda states: states[:, 1],
        compiled=settings.get("hidden") == 32,
    )


def rules():
    pole = gymnasium.make("CartPole-v1", max_episode_steps=60)
    return agents.explain(lambda seen: int(seen[3] > 0), pole, names=[*"abc", NAME], episodes=10)


MAKERS = {
    "agents": rules,
    "trees": explanation,
    "success": lambda: success.estimate(episodes()),
    "pruning": pruned,
    "vrail": run,
    "summaries": lambda: summaries.summarize(results(), "correct"),
    "protoforms": lambda: summaries.protoforms(results(), "correct"),
}


@pytest.fixture(scope="module", params=MAKERS)
def report(request):
    return MAKERS[request.param]()


@pytest.fixture(scope="module")
def worker():
    with local_pool(1) as pool:
        yield pool


def test_it_has_notes_a_table_and_a_document(report):
    assert isinstance(report, Report)
    document = json.loads(json.dumps(report.document(), allow_nan=False))
    assert document["notes"] == list(report.notes)
    table = report.table()
    assert isinstance(table, pd.DataFrame)
    assert len(table)
    del table[table.columns[0]]
    assert report.table().shape[1] == table.shape[1] + 1


def test_its_text_fits_a_terminal_and_has_the_notes(report):
    text = str(report)
    assert r"<img src=x>\x1b[2J$a$" in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 80
    assert all(f"Note: {printable(note)}" in " ".join(text.split()) for note in report.notes)


def test_it_shows_itself_in_a_notebook(report):
    shown, _ = DisplayFormatter().format(report)
    assert shown["text/plain"] == str(report)
    assert html.escape(r"<img src=x>\x1b[2J") in shown["text/html"]


def test_it_survives_a_copy_and_a_trip_to_a_worker(report, worker):
    assert worker.submit(methodcaller("document"), report).result() == report.document()
    for twin in (copy.deepcopy(report), worker.submit(copy.copy, report).result()):
        assert twin is not report
        assert (str(twin), twin.document()) == (str(report), report.document())
        pd.testing.assert_frame_equal(twin.table(), report.table())
        assert isinstance(twin.widget(), Widget)


@pytest.mark.parametrize("settings", [{}, {"learner": "dqn"}, {"learner": "dqn", "hidden": 32}])
@pytest.mark.slow
def test_a_run_still_has_its_agent_after_the_trip(worker, settings):
    trained = run(**settings)
    np.testing.assert_array_equal(
        worker.submit(methodcaller("q", 5), trained).result(), trained.q(5)
    )


POLICY = """
<ir_version: 8, opset_import: ["": 17]>
policy (float[N, 4] state) => (float[N, 2] scores) <float[4, 2] weights = {0,0, 0,0, 0,0, -1,1}>
{ scores = MatMul(state, weights) }
"""
PHOTOS = RELEASES / "47a0a9b" / "recording"
VIT = RELEASES / "42c0c61" / "folder"
COMMANDS = {
    "explain": (
        ["policy.onnx", "--env", "CartPole-v1", "--episodes", 10, "--leaves", 2],
        lambda: agents.explain("policy.onnx", "CartPole-v1", episodes=10, leaves=2),
    ),
    "trees": ([ARENA_POLICY, PHOTOS], lambda: trees.explain(ARENA_POLICY, PHOTOS)),
    "success": (["log.csv"], lambda: success.estimate("log.csv")),
    "summarize": (
        ["results.csv", "--score", "correct"],
        lambda: summaries.summarize("results.csv", "correct"),
    ),
    "prune": (
        [VIT, "--images", PHOTOS, "--keep-macs", 0.8, "--distill", 0],
        lambda: pruning.Pretrained(VIT).prune(PHOTOS, keep_macs=0.8, distill=0),
    ),
}
"""Each command's arguments, and the same request in Python."""


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_adds_nothing(xaibook, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(statistics, "median", lambda times: 0.001)  # Latencies differ by run.
    onnx.save(onnx.parser.parse_model(POLICY), "policy.onnx")
    results().to_csv("results.csv", index=False)
    episodes().to_csv("log.csv")
    arguments, in_python = COMMANDS[command]
    report = in_python()
    assert xaibook(command, *arguments).stdout == f"{report}\n"
    document = json.loads(xaibook(command, *arguments, "--json").stdout)
    assert document == json.loads(json.dumps(report.document()))


def test_its_page_opens_with_the_finding_and_fits_a_phone(report, page, tmp_path):
    report.save_html(tmp_path / "report.html")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    opening = page.locator(".xr p").first.inner_text()
    assert " ".join(str(report).split()).startswith(opening)
    assert page.locator(".xw :is(button, select, input)").count()
    assert not page.locator("img[src=x]").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not page.faults


def assert_no_table_scrolls(page):
    boxes = page.locator(".xr div:has(> table)")
    hidden_widths = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert max(boxes.evaluate_all(hidden_widths), default=0) <= 1


def test_no_table_of_its_page_is_cut_on_a_phone(report, page, tmp_path):
    report.save_html(tmp_path / "report.html")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert_no_table_scrolls(page)


def test_a_wide_table_is_stacked_on_a_phone_with_each_value_under_its_name(page, tmp_path):
    names = ["Model", NAME, "Parameters", "Multiplications", "Milliseconds"]
    rows = [names, ["Pruned", "99.5%", "11,689,512", "1,814,073,344", "12.75"]]
    (tmp_path / "wide.html").write_text(as_page("Wide", [as_html([Section(rows=rows)])]), "utf-8")
    page.goto((tmp_path / "wide.html").as_uri())
    expect(page.locator("th").first).to_be_visible()

    page.set_viewport_size({"width": 375, "height": 700})
    expect(page.locator("th").first).to_be_hidden()
    assert_no_table_scrolls(page)
    labels = "cells => cells.map(cell => JSON.parse(getComputedStyle(cell, '::before').content))"
    assert page.locator("td").evaluate_all(labels) == list(map(printable, names))
    assert not page.faults


def test_the_layers_and_the_weights_follow_their_controls(page, show):
    show(pruned().widget())
    assert "8 of 16" in page.locator(".xw-labelled-bars").inner_text()
    page.select_option("[name=measure]", "macs")
    assert page.locator(".xw-labelled-bars span").last.inner_text() == "50%"

    trained = run()
    show(trained.widget())
    name, weight = page.locator(".xw-labelled-bars span").all_inner_texts()[:2]
    assert float(weight.replace("−", "-")) == pytest.approx(trained.weights[name], rel=0.01)
    page.locator("[name=cycle]").press("Home")
    assert page.locator(".xw-labelled-bars span").nth(1).inner_text() != weight
