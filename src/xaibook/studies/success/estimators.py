"""Every estimator's reading of one escape-room agent, beside the truth that it is judged by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xaibook.core.errors import unknown
from xaibook.subjects.escape_room import ACTIONS, TASKS, Agent, exact
from xaibook.subjects.escape_room.environment import EscapeRoomEnv
from xaibook.subjects.escape_room.room import REWARDS
from xaibook.success import estimate, record
from xaibook.success.hierarchy import FIGURES, followed_by, global_mean
from xaibook.success.memoryless import introspected, learned
from xaibook.success.widgets import Explorer

ESTIMATORS = {
    "memory": "Memory (the paper)",
    "learned": "Learning-based",
    "introspected": "Introspection",
    "frozen exploring": "Frozen, exploring",
    "frozen greedy": "Frozen, greedy",
    "exact exploring": "Exact, exploring",
    "exact greedy": "Exact, greedy",
}
LEARNING_RATE = 0.1
"""The learning-based estimator's best of 0.003, 0.01, 0.03, 0.1 and 0.3, on seeds 100 to 102."""
_KEY = "S start, O black hole, 1 first goal, 2 shield, 3 wormhole."


@dataclass(frozen=True, eq=False)
class Estimate:
    """The first three axes are (task, state, action). A fourth is (probability, low, high)."""

    chances: np.ndarray
    overall: np.ndarray
    visits: np.ndarray


class Estimators:
    """Each reading is computed when first asked for. A frozen agent plays ``episodes`` a task."""

    def __init__(self, agent: Agent, episodes: int = 20_000, seed: int = 0) -> None:
        self.agent = agent
        self.room = agent.room
        self.episodes = episodes
        self.seed = seed
        self.epsilons = {"exploring": agent.recipe.epsilon, "greedy": 0.0}
        self.policies = {kind: agent.policy(epsilon) for kind, epsilon in self.epsilons.items()}
        self._estimates: dict[str, Estimate] = {}
        self._moments: dict[str, list[np.ndarray]] = {}

    def __getitem__(self, name: str) -> Estimate:
        if name not in ESTIMATORS:
            raise unknown("estimator", name, ESTIMATORS)
        if name not in self._estimates:
            self._estimates[name] = self._read(name)
        return self._estimates[name]

    def frozen(self, kind: str, episodes: int, every_visit: bool = False) -> Estimate:
        """Counts with the values frozen. The greedy agent is set down at every move in turn."""
        log = self.agent.play(episodes, self.epsilons[kind], self.seed, anywhere=kind == "greedy")
        found = estimate(log, every_visit=every_visit)
        rates = found.tasks
        if kind == "greedy":  # The later tasks of a chain begin at their starts.
            rates = estimate(self.agent.play(episodes, seed=self.seed + 1)).tasks
        chances = np.stack([self.room.matrix(found.pairs, name) for name in FIGURES], axis=-1)
        visits = np.nan_to_num(self.room.matrix(found.pairs, "visits"))
        return Estimate(chances, _chain(chances, rates[FIGURES].to_numpy()), visits)

    def _visit_times(self, source: str) -> list[np.ndarray]:
        """For each task, when its moves are made: in the ``memory``, or by that kind of agent."""
        if source == "memory":
            return [exact.logged_visits(task, self.agent.memory) for task in self.room.tasks]
        return [
            exact.expected_visits(task, policy, anywhere=source == "greedy")
            for task, policy in zip(self.room.tasks, self.policies[source], strict=True)
        ]

    def truth(self, name: str, kind: str, overall: bool = False) -> np.ndarray:
        """The ``kind`` agent's exact chances, with the steps that are left at ``name``'s visits."""
        source = name.partition(" ")[2] or "memory"
        if source not in self._moments:
            self._moments[source] = self._visit_times(source)
        parts = zip(self.room.tasks, self.policies[kind], self._moments[source], strict=True)
        chances = np.stack([exact.truth(*part) for part in parts])
        return _chain(_bare(chances), _bare(self.rates[kind]))[..., 0] if overall else chances

    @cached_property
    def rates(self) -> dict[str, np.ndarray]:
        """For each kind of agent, the exact chance that it does each task from its start."""
        return {kind: exact.task_rates(self.room, policy) for kind, policy in self.policies.items()}

    def escapes(self, kind: str, runs: int) -> int:
        """How many of ``runs`` whole escapes succeed, played step by step in Gymnasium."""
        limits = [task.limit for task in self.room.tasks]
        environment = EscapeRoomEnv(None, repr(self.room), self.room.slip, limits)
        edges = self.policies[kind].reshape(-1, len(ACTIONS)).cumsum(1)[:, :-1]
        random = np.random.default_rng([self.seed, 2, 2])

        def policy(state: int) -> int:
            return int(edges[state].searchsorted(random.random(), "right"))

        log = record(environment, policy, runs, seed=self.seed)
        return int(log.groupby("episode")["success"].first().sum())

    def route(self) -> np.ndarray:
        """The greedy agent's (task, state, action) at each step, if it never slips."""
        steps = []
        for number, task in enumerate(self.room.tasks):
            state = task.start
            for _ in range(task.limit):
                action = int(self.policies["greedy"][number, state].argmax())
                steps.append((number, state, action))
                if task.mdp.ends[state, action, 0]:
                    break
                state = task.mdp.following[state, action, 0]
        return np.array(steps)

    def widget(self, names: Sequence[str] = tuple(ESTIMATORS)) -> Explorer:
        """The room, with these estimators to choose from."""
        estimators = {ESTIMATORS.get(name, name): self[name] for name in names}
        tables = {
            label: (
                self.table(reading.chances, reading.visits),
                self.table(reading.overall, reading.visits),
            )
            for label, reading in estimators.items()
        }
        return Explorer(tables, self.room.rows, key=_KEY)

    def table(self, figures: np.ndarray, visits: np.ndarray) -> pd.DataFrame:
        """A table of pairs with a row for every playable move. The usual one is the greedy one."""
        moves = task, state, action = np.nonzero([task.playable for task in self.room.tasks])
        labels = {"task": np.take(TASKS, task), "state": state, "action": np.take(ACTIONS, action)}
        numbers = dict(zip(FIGURES, figures[moves].T, strict=True))
        usual = self.policies["greedy"][moves] == 1
        return pd.DataFrame(labels | numbers).assign(visits=visits[moves].astype(int), usual=usual)

    def _read(self, name: str) -> Estimate:
        method, _, kind = name.partition(" ")
        if method == "frozen":
            return self.frozen(kind, self.episodes)
        if method == "exact":
            chances = _bare(self.truth(name, kind))
            overall = _bare(self.truth(name, kind, overall=True))
            return Estimate(chances, overall, np.zeros(self.agent.q.shape))
        if method == "memory":
            chances, visits = remembered_chances(self.agent)
            overall = np.broadcast_to(global_mean(chances), chances.shape)
            return Estimate(_bare(chances), _bare(overall), visits)
        visits = self["memory"].visits
        if method == "learned":
            chances = learned_chances(self.agent, LEARNING_RATE)
        else:
            chances = introspected(self.agent.q, np.reshape(REWARDS, (-1, 1, 1)), self.room.slip)
            chances[visits == 0] = np.nan
        starts = np.arange(len(TASKS)), [task.start for task in self.room.tasks]
        rates = np.nansum((self.policies["exploring"] * chances)[starts], axis=1)
        return Estimate(_bare(chances), _chain(_bare(chances), _bare(rates)), visits)


def remembered_chances(agent: Agent) -> tuple[np.ndarray, np.ndarray]:
    """The paper's P_s and T_t, as (task, state, action).

    They are what :func:`xaibook.success.estimate` counts, without its checks of a stranger's log.
    """
    log, shape = agent.memory, agent.q.shape
    moves = log["task"].cat.codes, log["state"], log["action"].cat.codes
    places = np.ravel_multi_index(moves, shape)
    visits = np.bincount(places, minlength=agent.q.size).reshape(shape)
    successes = np.bincount(places, log["success"], agent.q.size).reshape(shape)
    return successes / np.where(visits, visits, np.nan), visits


def learned_chances(agent: Agent, rate: float) -> np.ndarray:
    """The learning-based estimate after training, as (task, state, action)."""
    chances = []
    for _, steps in agent.memory.groupby("task", observed=True):
        columns = steps["state"], steps["action"].cat.codes, steps["episode"], steps["success"]
        states, actions, episodes, won = (np.array(column) for column in columns)
        chances.append(learned(states, actions, episodes, won, agent.q.shape[1:], float(rate)))
    return np.stack(chances)


def _bare(chances: np.ndarray) -> np.ndarray:
    """With an interval of NaN."""
    return np.stack(np.broadcast_arrays(chances, np.nan, np.nan), axis=-1)


def _chain(chances: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Each task's chances, times the rates of the tasks after it."""
    return np.stack([followed_by(chances[task], rates[task + 1 :]) for task in range(len(chances))])
