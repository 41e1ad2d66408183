"""Chapter 1's exercises: the map, the features, the tree, a baseline, DAgger and PPO."""

import numpy as np

from xaibook.course.exercise import Exercise, Mistake


def grad_cam_heat(maps: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """The result is (rows, columns). Inputs are (maps, rows, columns)."""
    weights = gradients.mean(axis=(1, 2))
    total = (weights[:, None, None] * maps).sum(axis=0)
    return np.asarray(np.maximum(0, total))


_MAPS = np.array([[[4.0, 2.0], [0.0, 0.0]], [[0.0, 2.0], [0.0, 2.0]]])

GRAD_CAM_HEAT = Exercise(
    title="Compute a Grad-CAM map",
    minutes=8,
    question="""
        `maps[k]` is the feature map number `k`. `gradients[k]` has the same shape, and holds the
        gradient of the chosen action's logit at each of its cells.

        Return the Grad-CAM map. Leave out the final scaling from 0 to 1.
    """,
    solution=grad_cam_heat,
    starter="""
        weights = ...  # one number for each feature map
        total = ...  # the weighted sum of the maps
        return maps[0]
    """,
    cases=[
        (_MAPS, np.array([np.full((2, 2), 0.5), np.full((2, 2), -1.0)])),
        (_MAPS, np.array([[[0.0, 0.0], [4.0, 0.0]], [[1.0, 1.0], [0.0, 0.0]]])),
        (np.array([[[1.0, 2.0, 3.0]]]), np.array([[[3.0, 3.0, 0.0]]])),
    ],
    hints=[
        "A map's weight is its mean gradient: `gradients.mean(axis=(1, 2))`.",
        "`weights[:, None, None] * maps` multiplies each map by its weight. Sum over axis 0.",
        "`np.maximum(0, total)` drops the places that speak against the action.",
    ],
    mistakes=[
        Mistake(
            "np.maximum(0, total)",
            "total",
            "You keep the negative places. They speak against the action, so set them to 0.",
        ),
        Mistake(
            "weights[:, None, None] * maps",
            "gradients * maps",
            "You weigh each cell by its own gradient. A whole map shares one weight, the mean.",
        ),
        Mistake(
            "gradients.mean(",
            "gradients.sum(",
            "You add up each map's gradients. The weight is their mean.",
        ),
    ],
    moral="The first two cases have the same feature maps, and different results. So a map depends "
    "on which action's gradient you follow. Remember that when we test the trees.",
)


def weighted_class_shares(
    mask: np.ndarray,
    weights: np.ndarray,
    classes: int,
) -> np.ndarray:
    """Each class's share of one region's weight, or all zeros if it has none."""
    sums = np.array([weights[mask == kind].sum() for kind in range(classes)])
    if sums.sum() == 0:
        return np.zeros(classes)
    return np.asarray(sums / sums.sum())


_MASK = np.array([[0, 0], [1, 2]])

WEIGHTED_CLASS_SHARES = Exercise(
    title="Describe one region",
    minutes=6,
    question="""
        `mask` holds the class of each pixel in one region, from 0 to `classes - 1`. `weights` has
        the same shape, and says how much each pixel counts.

        Return each class's share of the total weight, as an array of `classes` fractions. If the
        total is 0, every share is 0.
    """,
    solution=weighted_class_shares,
    starter="""
        sums = np.zeros(classes)
        for kind in range(classes):
            ...  # the weight of that class's pixels
        return sums
    """,
    cases=[
        (_MASK, np.ones((2, 2)), 4),
        (_MASK, np.array([[0.0, 0.5], [0.5, 1.0]]), 4),
        (_MASK, np.zeros((2, 2)), 3),
    ],
    hints=[
        "`weights[mask == kind]` holds the weights of one class's pixels.",
        "Divide by the total weight, but first check whether it is 0.",
    ],
    mistakes=[
        Mistake(
            "sums / sums.sum()",
            "sums / mask.size",
            "You divide by the number of pixels. Divide by their total weight.",
        ),
        Mistake(
            "weights[mask == kind].sum()",
            "(mask == kind).sum()",
            "You count pixels, as the Naive method does. Add up their weights.",
        ),
        Mistake(
            "sums.sum() == 0",
            "False",
            "You divide 0 by 0 when the region has no weight. Return zeros there.",
        ),
    ],
    moral="All three cases show the same scene. So a weighted feature tells the tree about the map "
    "as well as the scene.",
)


def gini_after_question(labels: np.ndarray, answers: np.ndarray) -> float:
    """The two groups' Gini impurities, weighted by their sizes."""
    total = 0.0
    for group in (labels[answers], labels[~answers]):
        shares = np.bincount(group) / len(group)
        impurity = 1 - (shares**2).sum()
        total += impurity * len(group) / len(labels)
    return total


GINI_AFTER_QUESTION = Exercise(
    title="Score a question",
    minutes=8,
    question="""
        `labels` holds the network's action in each frame, as 0, 1 or 2. `answers` is true for the
        frames that say yes to a question. At least one frame says yes, and at least one says no.

        Return the impurity that the question leaves, as in the worked example.
    """,
    solution=gini_after_question,
    starter="""
        total = 0.0
        for group in (labels[answers], labels[~answers]):
            ...  # add its impurity, weighted by its share of the frames
        return total
    """,
    cases=[
        (np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 1]), np.arange(10) < 4),
        (np.array([0, 0, 1, 1]), np.array([True, True, False, False])),
        (np.array([0, 1, 2, 2, 0, 0]), np.array([True, True, True, True, False, False])),
    ],
    hints=[
        "`np.bincount(group) / len(group)` gives each action's share of a group.",
        "A group's impurity is 1 less the sum of the squared shares.",
        "Weigh it by `len(group) / len(labels)`.",
    ],
    mistakes=[
        Mistake(
            "impurity * len(group) / len(labels)",
            "impurity / 2",
            "You give both groups the same weight. The larger one should count for more.",
        ),
        Mistake(
            "1 - (shares**2).sum()",
            "(shares**2).sum()",
            "That is the chance that two frames agree. Impurity is the chance that they differ.",
        ),
        Mistake(
            "np.bincount(group) / len(group)",
            "np.bincount(group) / len(labels)",
            "Your shares are of all the frames. Take each action's share of its own group.",
        ),
    ],
    moral="A perfect question leaves 0. CART asks only whether a question sorts the labels, and "
    "never whether it makes sense.",
)


def previous_frame_fidelity(labels: np.ndarray) -> float:
    """The share of right answers, when each frame copies the one before it."""
    hits = labels[1:] == labels[:-1]
    return float(hits.mean())


PREVIOUS_FRAME_FIDELITY = Exercise(
    title="A baseline that sees nothing",
    minutes=5,
    question="""
        `labels` has a row for each frame, in order, and a column for each branch. Guess that every
        branch repeats its action from the frame before. The first frame has no guess, so skip it.

        Return the share of the guesses that are right. Each branch of each frame is one guess.
    """,
    solution=previous_frame_fidelity,
    starter="""
        hits = ...  # for each later frame and each branch
        return 0.0
    """,
    cases=[
        (np.array([[0], [0], [0], [1], [1]]),),
        (np.array([[1, 0], [1, 0], [1, 2], [0, 2]]),),
        (np.array([[0], [1], [0]]),),
    ],
    hints=[
        "`labels[:-1]` holds the guesses for the frames `labels[1:]`.",
        "The mean of an array of true and false is the share that is true.",
    ],
    mistakes=[
        Mistake(
            "hits.mean()",
            "hits.all(axis=1).mean()",
            "You count a frame only if every branch is right. Each branch is a guess of its own.",
        ),
        Mistake(
            "hits.mean()",
            "hits.sum() / labels.size",
            "You count the first frame as wrong. It has no guess, so leave it out.",
        ),
        Mistake(
            "labels[1:] == labels[:-1]",
            "labels == np.roll(labels, 1, axis=0)",
            "You guess the first frame from the last one. It has no guess, so leave it out.",
        ),
    ],
    moral="This score says only how seldom the action changes. Record more frames a second and it "
    "rises, though the agent is the same.",
)


def dagger_rows(
    student: list[int], teacher: list[int], following: list[list[int]], steps: int
) -> list[tuple[int, int]]:
    """The (state, label) pairs that one episode adds to DAgger's table."""
    state, rows = 0, []
    for _ in range(steps):
        rows.append((state, teacher[state]))
        state = following[state][student[state]]
    return rows


_CORRIDOR = [[0, 1], [1, 2], [2, 0]]  # Action 0 stays, and action 1 goes on.

DAGGER_ROWS = Exercise(
    title="Collect one round of DAgger",
    minutes=7,
    question="""
        In a tiny world, states and actions are numbers, and `following[state][action]` is the next
        state. A policy is a list, so the student's action is `student[state]`.

        Play one episode of a later round of DAgger, for `steps` steps from state 0. Return a list
        with a `(state, label)` pair for each step, where the state is the one before the move.
        Keep any repeats.
    """,
    solution=dagger_rows,
    starter="""
        state, rows = 0, []
        for _ in range(steps):
            ...  # who gives the label? And who drives?
        return rows
    """,
    cases=[
        ([0, 1, 0], [1, 1, 0], _CORRIDOR, 3),
        ([1, 1, 1], [1, 1, 0], _CORRIDOR, 4),
        ([1, 0, 0], [1, 1, 0], _CORRIDOR, 3),
    ],
    hints=[
        "The label is what the teacher would have done in this state.",
        "The next state follows from the student's action, even if it is wrong.",
    ],
    mistakes=[
        Mistake(
            "[student[state]]",
            "[teacher[state]]",
            "You let the teacher drive, which is cloning. We need the states that the student "
            "gets itself into.",
        ),
        Mistake(
            "(state, teacher[state])",
            "(state, student[state])",
            "You label with the student's action, so it would learn its own mistakes.",
        ),
    ],
    moral="In the first case the student never sets off, so the table fills with that one state "
    "and its right answer. The next tree can no longer afford to get it wrong.",
)


def ppo_clipped_gain(
    new: np.ndarray, old: np.ndarray, advantages: np.ndarray, epsilon: float
) -> np.ndarray:
    """The clipped objective of each action."""
    ratios = new / old
    clipped = np.clip(ratios, 1 - epsilon, 1 + epsilon)
    return np.asarray(np.minimum(ratios * advantages, clipped * advantages))


PPO_CLIPPED_GAIN = Exercise(
    title="PPO's clipped objective",
    minutes=6,
    question="""
        Each action had the chance `old` when it was played, and has the chance `new` now. These are
        plain chances, not logarithms. Return an array with each action's gain.
    """,
    solution=ppo_clipped_gain,
    starter="""
        ratios = new / old
        return ratios * advantages  # but with a limit
    """,
    cases=[
        (np.array([0.33, 0.45]), np.array([0.3, 0.3]), np.array([1.0, 1.0]), 0.2),
        (np.array([0.1, 0.8]), np.array([0.4, 0.4]), np.array([-1.0, -1.0]), 0.2),
        (np.array([0.1, 0.8]), np.array([0.4, 0.4]), np.array([2.0, 2.0]), 0.5),
    ],
    hints=[
        "`np.clip(ratios, 1 - epsilon, 1 + epsilon)` limits the ratios.",
        "Multiply by the advantage first, and then take `np.minimum` of the two gains.",
    ],
    mistakes=[
        Mistake(
            "np.minimum(ratios * advantages, clipped * advantages)",
            "clipped * advantages",
            "You clip moves in the wrong direction too. Those are charged in full.",
        ),
        Mistake(
            "np.minimum(ratios * advantages, clipped * advantages)",
            "np.minimum(ratios, clipped) * advantages",
            "You take the smaller ratio. With a negative advantage, that is the larger gain.",
        ),
    ],
    moral="Past the limit there is nothing more to gain, so one rollout can be used several times "
    "without the policy running away from it.",
)
