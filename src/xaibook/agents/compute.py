"""Find the rules that an agent follows, and test them by letting them drive."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from xaibook.agents import evaluation
from xaibook.agents.failures import failures
from xaibook.agents.growing import Grower
from xaibook.agents.program import write_program
from xaibook.agents.race import Race
from xaibook.agents.replay import replay
from xaibook.agents.report import Explanation
from xaibook.agents.search import SIZES, Search
from xaibook.agents.task import Task, open_task, returns
from xaibook.agents.tree import Tree, paths, predict, reach
from xaibook.agents.verdict import verdict
from xaibook.agents.wording import Wording
from xaibook.core.outcomes import default_rule, given_rule
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.rollouts import Episode

_SEEDS_A_RUN = 100_000
_STATES = 10_000


@progress("Explaining the agent")
def explain(
    agent: Any,
    environment: Any,
    *,
    names: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    leaves: int = 32,
    success: Any = None,
    episodes: int | None = None,
    normalization: str | PathLike[str] | None = None,
    seed: int = 0,
) -> Explanation:
    """The smallest tree that earns an agent's return, and the starts from which the agent fails.

    Args:
        agent: A Stable-Baselines3 zip or model, an ONNX file, a torch module, or a function
            from an observation to an action.
        environment: A Gymnasium id, ``"module:function"``, or an environment.
        names: One for each number in an observation. Gymnasium's own tasks have theirs.
        actions: A name for each discrete action, or for each part of any other.
        leaves: The most rules to try.
        success: ``"survive"``, ``"finish"``, ``"reward"``, ``"is_success"``, a return to reach,
            or a function of an episode's last ``(observation, reward, terminated, info)``.
        episodes: How many choose the rules. As many others test them. By default it is 100,
            or more if they are short, or down to 40 if they are long.
        normalization: The agent's saved ``VecNormalize``, or ``"none"``. By default, the one
            beside its zip.
        seed: Decides every episode's start, and the search.

    Raises:
        InputError: The agent cannot be read, or does not fit the environment.

    Example:
        >>> def walk(cell):
        ...     return 1 if cell % 3 == 2 else 2
        >>> import gymnasium
        >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFF", "HHF", "HHG"], is_slippery=False)
        >>> [rule["text"] for rule in explain(walk, lake).rules]
        ['If column > 1: down', 'If column ≤ 1: right']
    """
    require_within(1, SIZES[-1], leaves=leaves)
    require_within(0, 10_000, seed=seed)
    require_within(10, 20_000, episodes=10 if episodes is None else episodes)
    rule = None if success is None else given_rule(success)
    seeds = range(seed * _SEEDS_A_RUN, (seed + 1) * _SEEDS_A_RUN)
    task, played, notes = open_task(agent, environment, names, actions, normalization, seeds)
    count = episodes or _episodes(played)
    choosing, testing = seeds[:count], seeds[len(seeds) // 2 :][:count]
    played += task.play(task.agent, choosing[len(played) :], "Watching the agent")
    at_random = task.at_random(choosing)
    rule = rule or default_rule(task.environment, played, lambda: at_random)

    random, curve = np.random.default_rng(seed), {}
    if skilled := evaluation.beats(played, at_random):
        search = Search(Race(task, played, returns(at_random).mean(), rule, seed))
        chosen = search.run(leaves)
        tree, curve = chosen.tree, search.curve(chosen)
    else:  # There is no return to earn, so the tree only copies.
        tree = Grower(*task.label(played, _STATES, random), task.actions, random).grow(
            min(leaves, 4)
        )

    games = {
        "agent": task.play(task.agent, testing, "Testing the agent"),
        "rules": task.play(task.driver(tree), testing, "Testing the rules"),
        "random": task.at_random(testing),
    }
    skilled = skilled and returns(games["agent"]).mean() > returns(games["random"]).mean()
    explanation = Explanation(
        agent=task.agent.name,
        environment=task.name,
        returns=evaluation.compare_returns(games, rule),
        score=evaluation.score(games) if skilled else None,
        **_agreement(task, tree, games["agent"]),
        curve=curve if skilled else {},
        most_leaves=leaves,
        success=failures(task, rule, played, games["agent"]),
        notes=notes,
        source="",
        _files=task.agent.files,
        _diagram=Wording(task.features.names, task.actions).diagram(tree),
        _replay=replay(task, tree, games["agent"][0], games["rules"][0]),
    )
    heading = f"For {task.agent.name} in {task.name}. {verdict(explanation).text}"
    return replace(explanation, source=write_program(tree, task.features, task.actions, heading))


def _episodes(played: Sequence[Episode]) -> int:
    """30,000 steps' worth, from 100 to 3,000. If they are long, 60,000 steps' worth, or 40."""
    length = np.mean([len(episode.rewards) for episode in played])
    return int(round(np.clip(30_000 / length, np.clip(60_000 / length, 40, 100), 3000), -1))


def _agreement(task: Task, tree: Tree, episodes: Sequence[Episode]) -> dict[str, Any]:
    """The rules, and how often each takes the agent's action in the agent's own states."""
    seen = [observation for episode in episodes for observation in episode.observations]
    taken = np.array([np.ravel(action) for episode in episodes for action in episode.actions])
    table, theirs = task.features.table(seen), task.actions.rows(taken)
    same, places = evaluation.agrees(task.actions, predict(tree, table), theirs), reach(tree, table)
    words, rules = Wording(task.features.names, task.actions), []
    for place, (path, leaf) in enumerate(paths(tree)):
        own = same[places == place]
        figures = {
            "share": len(own) / len(same),
            "agreement": float(own.mean()) if len(own) else None,
        }
        rules.append(words.rule(path, leaf) | figures)
    return {
        "rules": rules,
        "agreement": float(same.mean()),
        "constant_agreement": evaluation.constant_agreement(task.actions, theirs),
        "continuous": not task.actions.sizes,
    }
