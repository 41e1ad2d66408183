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
from xaibook.agents.verdict import verdict
from xaibook.agents.wording import Wording
from xaibook.core.outcomes import default_rule, given_rule
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress
from xaibook.core.rollouts import Episode
from xaibook.core.tree import Tree, paths, predict, reach

_SEEDS_A_RUN = 100_000
"""Each ``seed`` owns so many episodes' seeds: the first half to choose, the second to test."""
_COPYING_STATES = 10_000
_COPYING_LEAVES = 4
"""For an agent that is no better than random, whose tree only copies it."""

_USUAL_EPISODES = 100
_FEWEST_EPISODES = 40
_MOST_EPISODES = 3000
_FEWEST_STEPS = 30_000
_MOST_STEPS = 60_000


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
    if episodes is not None:
        require_within(10, 20_000, episodes=episodes)
    rule = None if success is None else given_rule(success)
    seeds = range(seed * _SEEDS_A_RUN, (seed + 1) * _SEEDS_A_RUN)
    task, played, notes = open_task(agent, environment, names, actions, normalization, seeds)
    count = episodes or _episodes(played)
    choosing = seeds[:count]
    testing = seeds[len(seeds) // 2 :][:count]
    played += task.play(task.agent, choosing[len(played) :], "Watching the agent")
    at_random = task.at_random(choosing)
    rule = rule or default_rule(task.environment, played, lambda: at_random)

    curve = {}
    skilled = evaluation.beats(played, at_random)
    if skilled:
        search = Search(Race(task, played, returns(at_random).mean(), rule, seed))
        chosen = search.run(leaves)
        tree = chosen.tree
        curve = search.curve(chosen)
    else:  # There is no return to earn, so the tree only copies.
        random = np.random.default_rng(seed)
        table, answers = task.label(played, _COPYING_STATES, random)
        tree = Grower(table, answers, task.actions, random).grow(min(leaves, _COPYING_LEAVES))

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
    """The usual number, but fewer if they are long and more if they are short. In tens."""
    length = np.mean([len(episode.rewards) for episode in played])
    count = np.clip(_USUAL_EPISODES, _FEWEST_STEPS / length, _MOST_STEPS / length)
    return int(round(np.clip(count, _FEWEST_EPISODES, _MOST_EPISODES), -1))


def _agreement(task: Task, tree: Tree, episodes: Sequence[Episode]) -> dict[str, Any]:
    """The rules, and how often each takes the agent's action in the agent's own states."""
    seen = [observation for episode in episodes for observation in episode.observations]
    taken = np.array([np.ravel(action) for episode in episodes for action in episode.actions])
    table = task.features.table(seen)
    theirs = task.actions.rows(taken)
    same = evaluation.agrees(task.actions, predict(tree, table), theirs)
    places = reach(tree, table)
    words = Wording(task.features.names, task.actions)
    rules = []
    for place, (path, leaf) in enumerate(paths(tree)):
        same_in_leaf = same[places == place]
        figures = {
            "share": len(same_in_leaf) / len(same),
            "agreement": float(same_in_leaf.mean()) if len(same_in_leaf) else None,
        }
        rules.append(words.rule(path, leaf) | figures)
    return {
        "rules": rules,
        "agreement": float(same.mean()),
        "constant_agreement": evaluation.constant_agreement(task.actions, theirs),
        "continuous": not task.actions.sizes,
    }
