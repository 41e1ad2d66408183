"""Every estimator against the exact chances, in the paper's room and in a slippery one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.parameters import require_within
from xaibook.core.rates import compare
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.success.estimators import ESTIMATORS, Estimate, Estimators
from xaibook.subjects.escape_room import TASKS, Room, exact, train
from xaibook.success import estimate
from xaibook.success.hierarchy import FIGURES, product

Rows = Iterator[dict[str, Any]]
ENOUGH = 30
"""A move is judged if it has this many visits."""
SHORT_LOG = 300
KINDS = ("exploring", "greedy")
JUDGED = [name for name in ESTIMATORS if not name.startswith("exact")]


def errors(estimators: Estimators) -> Rows:
    """Mean absolute errors, on the moves that training tried enough, and on all that were tried."""
    common = estimators["memory"].visits >= ENOUGH
    for name in JUDGED:
        for kind in KINDS:
            truth = estimators.truth(name, kind)
            reading = estimators[name]
            gaps = np.abs(reading.chances[..., 0] - truth)
            overall = np.abs(reading.overall[..., 0] - estimators.truth(name, kind, overall=True))
            for number, task in enumerate(TASKS):
                true = truth[number][common[number]]
                yield {"estimator": name, "agent": kind, "task": task} | {
                    "error": np.nanmean(gaps[number][common[number]]),
                    "all": np.nanmean(gaps[number]),
                    "overall": np.nanmean(overall[number][common[number]]),
                    "constant": np.nanmean(np.abs(true - np.nanmedian(true))),
                }


def calibration(estimators: Estimators) -> Rows:
    """The mean exact chance of the moves to which an estimator gives about the same figure."""
    common = estimators["memory"].visits >= ENOUGH
    for name in JUDGED:
        moves = pd.DataFrame({kind: estimators.truth(name, kind)[common] for kind in KINDS})
        moves = moves.assign(said=estimators[name].chances[..., 0][common]).dropna()
        tenths = np.minimum(10 * moves["said"], 9).astype(int)
        for tenth, alike in moves.groupby(tenths):
            yield {"estimator": name, "tenth": tenth, "moves": len(alike), **alike.mean()}


def coverage(estimators: Estimators) -> Rows:
    """How many intervals hold the truth. Those of sure wins and losses always do: they are out."""
    policies = zip(estimators.room.tasks, estimators.policies["exploring"], strict=True)
    repeats = [
        exact.truth(task, policy, exact.expected_visits(task, policy, False))
        for task, policy in policies
    ]
    every = estimators.frozen("exploring", estimators.episodes, every_visit=True)
    cases = [("every visit", "exploring", every.chances, every.visits, np.stack(repeats))]
    for kind in KINDS:
        name = f"frozen {kind}"
        reading = estimators[name]
        cases += [
            ("first visits", kind, reading.chances, reading.visits, estimators.truth(name, kind)),
            ("chained", kind, reading.overall, reading.visits, estimators.truth(name, kind, True)),
        ]
    for counts, kind, figures, visits, truth in cases:
        judged = (visits > 0) & (truth > 1e-9) & (truth < 1 - 1e-9)
        if counts == "chained":
            judged[-1] = False  # The last task has nothing after it.
        covered = (figures[..., 1] <= truth) & (truth <= figures[..., 2])
        tally = {"intervals": judged.sum(), "covered": covered[judged].sum()}
        yield {"counts": counts, "agent": kind} | tally


def comparisons(estimators: Estimators, reading: Estimate, truth: np.ndarray, hedge: bool) -> Any:
    """Each "why not that?": whether it takes a side, and whether the truth is on the other."""
    choice = estimators.policies["greedy"].argmax(-1)[..., None]
    figures = np.moveaxis(reading.chances, -1, 0).copy()
    if not hedge:
        figures[1:] = np.nan  # With no interval, any gap counts.
    usual = np.take_along_axis(figures, choice[None], -1)
    gap = truth - np.take_along_axis(truth, choice, -1)
    asked = ~np.isnan(figures[0] + usual[0] + gap) & (np.arange(truth.shape[-1]) != choice)
    said = compare(figures, usual)[asked]
    true = np.sign(gap[asked].round(9))
    return {
        "asked": asked.sum(),
        "decided": np.sum(said != 0),
        "reversed": np.sum(said * true < 0),
        "equal": np.sum((said != 0) & (true == 0)),
    }


def sentences(estimators: Estimators) -> Rows:
    """How often a comparison of two moves is false."""
    for kind in KINDS:
        tally = comparisons(
            estimators, estimators["memory"], estimators.truth("memory", kind), hedge=False
        )
        yield {"log": "memory", "agent": kind, "hedged": False} | tally
    logs = {
        "short": estimators.frozen("exploring", SHORT_LOG),
        "long": estimators["frozen exploring"],
    }
    truth = estimators.truth("frozen exploring", "exploring")
    for log, reading in logs.items():
        for hedge in (False, True):
            tally = comparisons(estimators, reading, truth, hedge)
            yield {"log": log, "agent": "exploring", "hedged": hedge} | tally


def escapes(estimators: Estimators, runs: int) -> Rows:
    """The chance of the whole escape: exact, chained from counts, and played out."""
    for kind in KINDS:
        log = estimators.agent.play(estimators.episodes, estimators.epsilons[kind], estimators.seed)
        chain = product(estimate(log).tasks[FIGURES].to_numpy())
        yield {
            "agent": kind,
            "exact": estimators.rates[kind].prod(),
            **dict(zip(("chained", "low", "high"), chain, strict=True)),
            "runs": runs,
            "escaped": estimators.escapes(kind, runs),
        }


def route(estimators: Estimators) -> Rows:
    """The overall chance at each step of the greedy agent's route."""
    names = "memory", "frozen exploring", "frozen greedy", "exact exploring", "exact greedy"
    for step, move in enumerate(map(tuple, estimators.route()), start=1):
        overall = {name: estimators[name].overall[move][0] for name in names}
        yield {"step": step, "task": TASKS[move[0]]} | overall


def compute(slip: float, seeds: int, episodes: int, runs: int) -> Files:
    """Train an agent for each seed, and judge it in six ways."""
    require_within(1, 1000, seeds=seeds)
    tables: dict[str, list[dict[str, Any]]] = {}
    for seed in range(seeds):
        estimators = Estimators(train(Room(slip=slip), seed=seed), episodes, seed)
        parts = {
            test.__name__: test(estimators)
            for test in (errors, calibration, coverage, sentences, route)
        }
        for name, rows in (parts | {"escapes": escapes(estimators, runs)}).items():
            tables.setdefault(name, []).extend({"seed": seed} | row for row in rows)
    return {f"{name}.csv": as_csv(pd.DataFrame(rows).round(4)) for name, rows in tables.items()}


STUDY = Study(
    name="escape-estimates",
    description="Judge five estimators of success against the escape room's exact chances",
    compute=compute,
    units={"firm": {"slip": 0.0}, "slippery": {"slip": 0.2}},
    settings={"seeds": 20, "episodes": 20_000, "runs": 2_000},
)
