"""The published ways to distil a tree: behaviour cloning, and VIPER (Bastani and others, 2018).

Both use scikit-learn's CART, with questions on one feature and a constant action in each leaf.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from xaibook.agents.loading.assembly import open_task
from xaibook.agents.loading.task import Task, returns, seeds_of, states
from xaibook.agents.loading.view import open_view, sample_states
from xaibook.agents.loading.watching import baseline, watch
from xaibook.agents.report import measures
from xaibook.agents.settings import Settings
from xaibook.core.rollouts import Policy
from xaibook.core.tree import Tree, dagger
from xaibook.core.tree.cart import cart, from_classifier, from_regressor

FRESH = range(2 * 10**9, 2**31)
"""Seeds that no search or report reaches."""
ROUNDS = 12
EPISODES_A_ROUND = 8
FINALISTS = 3
_CLONING_STATES = 20_000
_STATES_A_ROUND = 1500
_LEARNING_EPISODES = 20
_STATE_STRIDE = 5
"""Agreement is counted on one in so many of the agent's states."""


class Bench:
    """An agent in its task, with every input in view, and some of its episodes to learn from."""

    def __init__(self, agent: Any, environment: Any, settings: Settings) -> None:
        settings = replace(settings, episodes=_LEARNING_EPISODES)
        self.watched = watch(open_task(agent, environment, settings), settings)
        self.task = self.watched.task
        self.view = open_view(self.watched, settings)

    def driver(self, tree: Tree) -> Policy:
        return self.view.driver(tree, self.task.actions)

    def scorer(self, episodes: int) -> Callable[..., dict[str, float]]:
        """Scores any policy against the agent and random play, on the first of the fresh seeds."""
        task, actions = self.task, self.task.actions
        played = task.play(task.agent, FRESH[:episodes])
        at_random = baseline(task, played)
        seen = states(played)[::_STATE_STRIDE]
        theirs = task.agent.rows(seen)

        def score(policy: Policy, count: int = episodes) -> dict[str, float]:
            games = {"agent": played[:count], "random": at_random[:count]}
            games["rules"] = task.play(policy, seeds_of(games["agent"]))
            ours = actions.rows(np.array([np.ravel(policy(state, {})) for state in seen]))
            earned = measures.compare_returns(games, self.watched.rule)
            scored = measures.score(games)
            return {
                "episodes": len(games["rules"]),
                "score": scored["mean"],
                "low": scored["low"],
                "high": scored["high"],
                "agreement": 1 - actions.differ(ours, theirs, actions.margin(theirs)).mean(),
                "solved": earned["rules"]["solved"],
                "agent solved": earned["agent"]["solved"],
                **{f"{player} return": figures["mean"] for player, figures in earned.items()},
                "first return": games["rules"][0].total,
            }

        return score


def fit_cart(task: Task, table: np.ndarray, answers: np.ndarray, leaves: int) -> Tree:
    """For one discrete action, or for continuous ones."""
    if task.actions.single:
        classifier = cart(max_leaf_nodes=leaves).fit(table, answers)
        return from_classifier(classifier, task.actions.outputs)
    regressor = DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(table, answers)
    return from_regressor(regressor)


def cloning(bench: Bench, leaves: int, seed: int) -> Tree:
    """A tree fitted to the agent's own episodes."""
    seen = sample_states(bench.watched.played, _CLONING_STATES, np.random.default_rng(seed))
    return fit_cart(bench.task, bench.view.table(seen), bench.task.agent.rows(seen), leaves)


def viper(bench: Bench, leaves: int, seed: int) -> Tree:
    """DAgger, with states drawn in proportion to the gap between the best and worst action.

    The gap is in Q-values or log-probabilities. With continuous actions, or an agent that gives
    only its choice, there is none, so this is then plain DAgger. The three best rounds play again
    from the agent's starts.
    """
    random = np.random.default_rng(seed)
    task, played = bench.task, bench.watched.played
    tried = []

    def rollout(student: Tree | None, number: int) -> tuple[np.ndarray, np.ndarray]:
        episodes = played
        if student:
            seeds = random.integers(2**30, 2**31, EPISODES_A_ROUND).tolist()
            episodes = task.play(bench.driver(student), seeds)
            tried.append((returns(episodes).mean(), student))
        seen = states(episodes)
        seen = [seen[step] for step in random.permutation(len(seen))[:_STATES_A_ROUND]]
        return bench.view.table(seen), task.agent.outputs(seen)

    def fit(table: np.ndarray, outputs: np.ndarray) -> Tree:
        if task.actions.single and outputs.shape[1] > 1:
            gaps = np.ptp(outputs, axis=1).astype(float)
            drawn = random.choice(len(gaps), len(gaps), p=gaps / gaps.sum())
            table, outputs = table[drawn], outputs[drawn]
        return fit_cart(task, table, task.actions.rows(outputs), leaves)

    list(islice(dagger(rollout, fit), ROUNDS + 1))
    finalists = [tree for _, tree in sorted(tried, key=itemgetter(0))[-FINALISTS:]]
    seeds = seeds_of(played)
    return max(finalists, key=lambda tree: returns(task.play(bench.driver(tree), seeds)).mean())
