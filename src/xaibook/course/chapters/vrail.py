"""Chapter 4's exercises: values, shaped rewards, weights, and telling a gap from luck."""

import numpy as np

from xaibook.course.exercise import Exercise, Mistake


def bellman_sweep(
    q: np.ndarray,
    reward: np.ndarray,
    following: np.ndarray,
    ends: np.ndarray,
    discount: float,
) -> np.ndarray:
    """The new Q. Every array has the shape (states, actions)."""
    values = q.max(axis=1)
    later = np.where(ends, 0, values[following])
    return np.asarray(reward + discount * later)


_REWARD = np.array([[-1.0, -10.0], [-1.0, 20.0]])
_FOLLOWING = np.array([[1, 0], [0, 1]])
_ENDS = np.array([[False, False], [False, True]])

BELLMAN_SWEEP = Exercise(
    title="Apply the Bellman equations once",
    minutes=8,
    question="""
        `q` is a guess at Q*. Action `a` in state `s` earns `reward[s, a]` and leads to the state
        `following[s, a]`. If `ends[s, a]` is true the episode is over, and nothing more is earned.

        Return a better guess, by applying the two equations once to every state and action.
        Compute every entry from the old `q`.
    """,
    solution=bellman_sweep,
    starter="""
        values = ...  # V of each state
        later = ...  # V of the state that each move leads to, or 0 if it ends
        return reward
    """,
    cases=[
        (np.zeros((2, 2)), _REWARD, _FOLLOWING, _ENDS, 0.99),
        (_REWARD, _REWARD, _FOLLOWING, _ENDS, 0.99),
        (np.array([[4.0, 2.0], [6.0, 8.0]]), _REWARD, _FOLLOWING, _ENDS, 0.5),
    ],
    hints=[
        "A state is worth as much as its best action: `q.max(axis=1)`.",
        "`values[following]` looks up the next state's value for every move at once.",
        "`np.where(ends, 0, ...)` puts 0 wherever the episode ends.",
    ],
    mistakes=[
        Mistake(
            "np.where(ends, 0, values[following])",
            "values[following]",
            "You add a later value after the episode has ended. A delivery is worth just its 20.",
        ),
        Mistake(
            "q.max(axis=1)",
            "q.max(axis=0)",
            "You take the best state for each action. V is the best action for each state.",
        ),
        Mistake(
            "reward + discount * later",
            "discount * (reward + later)",
            "You discount the reward too. It comes now, so only the later value shrinks.",
        ),
    ],
    moral="Each sweep carries the delivery's reward one step further back. So once there have "
    "been as many sweeps as the longest trip has steps, every state's value is exact.",
)


def shape_episode(
    rewards: np.ndarray,
    potentials: np.ndarray,
    discount: float,
) -> np.ndarray:
    """The shaped reward of each step of one whole episode."""
    next_potentials = np.append(potentials[1:], 0)
    return np.asarray(rewards + discount * next_potentials - potentials)


SHAPE_EPISODE = Exercise(
    title="Shape an episode's rewards",
    minutes=6,
    question="""
        Step `t` starts in a state whose potential is `potentials[t]`, and earns `rewards[t]`.
        The two arrays are equally long, and the last step ends the episode.

        Return an array with the shaped reward of each step.
    """,
    solution=shape_episode,
    starter="""
        next_potentials = ...  # of the state that each step leads to
        return rewards
    """,
    cases=[
        (np.array([-1.0, -1.0, 20.0]), np.array([0.0, 5.0, 5.0]), 1.0),
        (np.array([-1.0, -1.0, 20.0]), np.array([2.0, 4.0, 8.0]), 0.5),
        (np.array([20.0]), np.array([5.0]), 0.99),
    ],
    hints=[
        "Step `t` leads to the state in which step `t + 1` starts.",
        "After the last step the potential is 0: `np.append(potentials[1:], 0)`.",
    ],
    mistakes=[
        Mistake(
            "potentials[1:], 0",
            "potentials[1:], potentials[-1]",
            "You leave the potential on at the end. It must fall to 0, to take the loan back.",
        ),
        Mistake(
            "discount * next_potentials - potentials",
            "next_potentials - potentials",
            "You left out the discount. It multiplies the next state's potential.",
        ),
        Mistake(
            "discount * next_potentials - potentials",
            "discount * (next_potentials - potentials)",
            "You discount both potentials. Only the next state's is a step away.",
        ),
    ],
    moral="In the first case the rewards add up to 18, with shaping or without. Shaping changes "
    "when the agent is paid, so that it hears of its progress sooner.",
)


def dqn_td_errors(
    q: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    next_q: np.ndarray,
    ended: np.ndarray,
    discount: float,
) -> np.ndarray:
    """Each step's TD error. `q` and `next_q` are (steps, actions)."""
    guesses = q[np.arange(len(actions)), actions]
    later = np.where(ended, 0, next_q.max(axis=1))
    return np.asarray(rewards + discount * later - guesses)


DQN_TD_ERRORS = Exercise(
    title="The TD errors of a batch",
    minutes=8,
    question="""
        A DQN learns from a batch of steps. For step `i`, `q[i]` holds the network's value of each
        action, and `next_q[i]` the target network's values in the next state. The agent took
        `actions[i]`, and its shaped reward was `rewards[i]`. If `ended[i]` is true, the next state
        is worth 0.

        Return an array with one TD error for each step.
    """,
    solution=dqn_td_errors,
    starter="""
        guesses = ...  # the value of the action that was taken, in each step
        later = ...  # the value of the best next action, or 0
        return np.zeros(len(actions))
    """,
    cases=[
        (
            np.array([[3.0, 1.0]]),
            np.array([0]),
            np.array([4.0]),
            np.array([[0.0, 2.0]]),
            np.array([False]),
            1.0,
        ),
        (
            np.array([[3.0, 1.0, 0.0], [5.0, 9.0, 7.0]]),
            np.array([1, 2]),
            np.array([-1.0, 20.0]),
            np.array([[4.0, 2.0, 0.0], [6.0, 8.0, 1.0]]),
            np.array([False, True]),
            0.5,
        ),
    ],
    hints=[
        "`q[np.arange(len(actions)), actions]` picks one value from each row.",
        "The best next action is `next_q.max(axis=1)`. Put 0 in its place where `ended`.",
    ],
    mistakes=[
        Mistake(
            "q[np.arange(len(actions)), actions]",
            "q.max(axis=1)",
            "You correct the best action's value. The step tells us only about the one taken.",
        ),
        Mistake(
            "np.where(ended, 0, next_q.max(axis=1))",
            "next_q.max(axis=1)",
            "You look ahead from a step that ended the episode. Nothing comes after it.",
        ),
        Mistake(
            "rewards + discount * later - guesses",
            "guesses - rewards - discount * later",
            "The sign is reversed. The error is positive when the network's guess was too low.",
        ),
    ],
    moral="This is all that a DQN learns from. VRAIL changes only the rewards that go in, so it "
    "could sit on top of any learner that keeps values.",
)


def centre_groups(weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The weights, each less the mean weight of its group."""
    centred = weights.astype(float)
    for group in np.unique(groups):
        members = groups == group
        centred[members] -= weights[members].mean()
    return centred


CENTRE_GROUPS = Exercise(
    title="Centre each group of weights",
    minutes=5,
    question="""
        `groups[i]` names the one-hot group of `weights[i]`, such as `"row"`. Groups may differ in
        size. Return the weights in the same order, with each group centred on zero.
    """,
    solution=centre_groups,
    starter="""
        centred = weights.astype(float)  # a copy
        for group in np.unique(groups):
            ...
        return centred
    """,
    cases=[
        (np.array([1.0, 3.0, 3.0, 7.0]), np.array(["row", "row", "column", "column"])),
        (np.array([11.0, 13.0, -7.0, -3.0]), np.array(["row", "row", "column", "column"])),
        (np.array([0.0, 0.0, 6.0, 5.0, 5.0]), np.array(["place"] * 3 + ["goal"] * 2)),
    ],
    hints=[
        "`groups == group` is true for the members of one group.",
        "Subtract `weights[members].mean()` from `centred[members]`.",
    ],
    mistakes=[
        Mistake(
            "weights[members].mean()",
            "weights.mean()",
            "You subtract the mean of all the weights. Each group can be shifted by itself.",
        ),
        Mistake(
            "weights[members].mean()",
            "weights[members][0]",
            "You measure from the group's first weight. Measure from its mean.",
        ),
    ],
    moral="The first two cases are the same potential, with 10 moved from the columns to the rows. "
    "Centred, they give the same explanation.",
)


def sign_flip_p_value(gaps: np.ndarray) -> float:
    """The share of the ways whose sum is at least as far from 0."""
    sums = np.zeros(1)
    for gap in gaps:
        sums = np.concatenate([sums + gap, sums - gap])
    return float(np.mean(np.abs(sums) >= abs(gaps.sum())))


SIGN_FLIP_P_VALUE = Exercise(
    title="An exact permutation test",
    minutes=10,
    question="""
        `gaps` has a whole number for each seed: one agent's result less the other's. List every way
        to keep or flip each sign, including the way that flips none.

        Return the share of those ways whose mean is at least as far from 0 as the real mean, on
        either side. Comparing sums gives the same answer, with no rounding.
    """,
    solution=sign_flip_p_value,
    starter="""
        sums = np.zeros(1)  # the sum for each way to sign the gaps so far
        for gap in gaps:
            ...  # each way becomes two
        return 1.0
    """,
    cases=[
        (np.array([45, 30, 15]),),
        (np.array([-40, 10, -20]),),
        (np.array([5, 9, 2, 7, 4, 8]),),
        (np.array([10, -10]),),
    ],
    hints=[
        "Each gap is added or subtracted: `np.concatenate([sums + gap, sums - gap])`.",
        "Compare `np.abs(sums)` with `abs(gaps.sum())`. The mean of true and false is a share.",
    ],
    mistakes=[
        Mistake(
            ">= abs",
            "> abs",
            "You count only the sums that are further from 0. A tie counts too, so p is never 0.",
        ),
        Mistake(
            "np.abs(sums) >= abs(gaps.sum())",
            "sums >= gaps.sum()",
            "You look on one side only. Luck could as well have favoured the other agent.",
        ),
    ],
    moral="With n seeds, p is never below 2 / 2ⁿ. So it takes six seeds to get under 0.05, even "
    "if every one of them agrees.",
)


def fit_unshaped_values(
    features: np.ndarray, shaped_q: np.ndarray, potentials: np.ndarray
) -> np.ndarray:
    """The least-squares weights, one for each column of `features`."""
    values = shaped_q.max(axis=1) + potentials
    return np.asarray(np.linalg.lstsq(features, values)[0])


FIT_UNSHAPED_VALUES = Exercise(
    title="Fit the right value",
    minutes=6,
    question="""
        Each array has a row for each state. `shaped_q` holds the value of each action, as an agent
        learnt it while it was shaped by `potentials`.

        Recover what each state is really worth, and return the weights that fit those values.
        `np.linalg.lstsq(features, values)[0]` gives the least-squares weights.
    """,
    solution=fit_unshaped_values,
    starter="""
        values = ...  # what each state is really worth
        return np.zeros(features.shape[1])
    """,
    cases=[
        (np.array([[1.0]]), np.array([[8.0, 1.0]]), np.array([2.0])),
        (
            np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]),
            np.array([[1.0, -3.0], [0.0, 4.0], [5.0, 2.0]]),
            np.array([1.0, 4.0, 5.0]),
        ),
    ],
    hints=[
        "The agent values a state by its best action: `shaped_q.max(axis=1)`.",
        "Shaping lowered each of those values by the state's potential.",
    ],
    mistakes=[
        Mistake(
            " + potentials",
            "",
            "That is VRAIL's own fit. These values were lowered by the shaping, so undo that.",
        ),
        Mistake(
            "+ potentials",
            "- potentials",
            "Shaping has already subtracted the potential. Add it back.",
        ),
        Mistake(
            "shaped_q.max(axis=1)",
            "shaped_q.mean(axis=1)",
            "You average the actions. A state is worth as much as its best one.",
        ),
    ],
    moral="The values that you fit no longer depend on the potential, so the fit has stopped "
    "pushing its own target away.",
)
