"""The Foundations' exercises: simple explanations, Q-learning, and attributions with their test."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from xaibook.course.exercise import Exercise, Mistake

# A student's copy of a signature has no imports, so these are named in quotes.
Score = Callable[[np.ndarray], float]
Slopes = Callable[[np.ndarray], np.ndarray]


def cheapest_change(
    applicant: np.ndarray,
    approved: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """The row of `approved` that costs the applicant least to reach."""
    totals = (np.abs(approved - applicant) * costs).sum(axis=1)
    cheapest: np.ndarray = approved[totals.argmin()]
    return cheapest


CHEAPEST_CHANGE = Exercise(
    title="Find a counterfactual",
    minutes=6,
    question="""
        `applicant` is an income and a debt, and each row of `approved` is a pair that the model
        would approve. To change input `i` by one unit, up or down, costs `costs[i]`.

        Return the row whose changes cost least in all. There is no tie.
    """,
    solution=cheapest_change,
    starter="""
        totals = ...  # the cost of reaching each row
        return ...
    """,
    cases=[
        (np.array([50, 30]), np.array([[66, 30], [50, 24]]), np.array([1, 1])),
        (np.array([50, 30]), np.array([[66, 30], [50, 24], [50, 10]]), np.array([1, 4])),
        (np.array([50, 30]), np.array([[66, 30], [58, 27], [50, 24]]), np.array([1, 2.5])),
    ],
    hints=[
        "`approved - applicant` has every row's changes. A fall costs as much as a rise.",
        "Multiply their sizes by `costs`, sum along `axis=1`, and take the row at `argmin()`.",
    ],
    mistakes=[
        Mistake(
            "np.abs(approved - applicant)",
            "(approved - applicant)",
            "You let a fall count as a saving. Take the size of each change, with `np.abs`.",
        ),
        Mistake(" * costs", "", "You treat every input as equally easy to change. Use `costs`."),
        Mistake(
            "approved[totals.argmin()]",
            "totals.argmin()",
            "You return the row's number. Return the row itself.",
        ),
    ],
    moral="With other costs, the same applicant gets other advice from the same model. Whoever "
    "defines “nearest” chooses the explanation.",
)


def lead_over_baseline(model: np.ndarray, surrogate: np.ndarray) -> float:
    """The surrogate's fidelity, less that of the best constant answer."""
    fidelity = np.mean(model == surrogate)
    baseline = max(model.mean(), 1 - model.mean())
    return float(fidelity - baseline)


LEAD_OVER_BASELINE = Exercise(
    title="Judge a surrogate",
    minutes=6,
    question="""
        `model` and `surrogate` hold their answers to the same applicants: 1 to approve, and 0 to
        refuse. The baseline gives everybody the answer that the model gives most often.

        Return the surrogate's fidelity minus the baseline's, as a fraction. It may be below 0.
    """,
    solution=lead_over_baseline,
    starter="""
        fidelity = ...
        baseline = ...
        return ...
    """,
    cases=[
        (np.array([1, 1, 0, 0]), np.array([1, 1, 0, 1])),
        (np.array([1, 1, 1, 1, 0]), np.array([1, 1, 1, 1, 1])),
        (np.array([0, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 1])),
    ],
    hints=[
        "Fidelity is the share of answers on which the two agree: `np.mean(model == surrogate)`.",
        "Always approving agrees on `model.mean()` of them, and always refusing on the rest.",
    ],
    mistakes=[
        Mistake(
            "max(model.mean(), 1 - model.mean())",
            "model.mean()",
            "Your baseline always approves. If the model mostly refuses, it should always refuse.",
        ),
        Mistake(
            "max(model.mean(), 1 - model.mean())",
            "0.5",
            "Your baseline tosses a coin. Giving the commonest answer does better than that.",
        ),
    ],
    moral="A surrogate that approves everybody can have a fidelity of 80%, and a lead of 0. A "
    "score means little without its baseline.",
)


def discounted_return(rewards: list[float], discount: float) -> float:
    """The return from an episode's first step."""
    total = 0.0
    for step, reward in enumerate(rewards):
        total += discount**step * reward
    return total


DISCOUNTED_RETURN = Exercise(
    title="Add up a return",
    minutes=4,
    question="""
        `rewards` lists what each step of an episode earned, in order. Return the discounted sum,
        as seen from the first step.
    """,
    solution=discounted_return,
    starter="""
        total = 0.0
        for step, reward in enumerate(rewards):
            ...  # add this reward, for what it is worth at the start
        return total
    """,
    cases=[([0, 1], 0.9), ([0, 0, 0, 0, 1], 0.9), ([1, 2, 4], 0.5), ([5, -10], 0.2)],
    hints=[
        "The first reward counts in full. Each step of waiting multiplies by `discount` again.",
        "`enumerate` counts from 0, so a reward's weight is `discount**step`.",
    ],
    mistakes=[
        Mistake(
            "discount**step",
            "discount ** (step + 1)",
            "You discount the first reward too. It comes at once, so it counts in full.",
        ),
        Mistake(
            "discount**step",
            "discount",
            "You discount every reward once. It should shrink again for each step of waiting.",
        ),
        Mistake(
            "total += discount**step * reward",
            "total = reward + discount * total",
            "That rule works backwards, from the last reward. You apply it from the first.",
        ),
    ],
    moral="With a discount of 0.2, 5 now and −10 next is a good bargain. The discount is part of "
    "what the agent wants.",
)


def updated_q(
    old: float,
    reward: float,
    next_q: list[float],
    ended: bool,
    discount: float,
    rate: float,
) -> float:
    """A move's value after one step of Q-learning."""
    later = 0 if ended else max(next_q)
    target = reward + discount * later
    return old + rate * (target - old)


UPDATED_Q = Exercise(
    title="Make one update",
    minutes=6,
    question="""
        The agent valued a move at `old`. It made the move, got `reward`, and reached a state whose
        actions it values at `next_q`. If the episode has `ended`, nothing more can be earned,
        whatever `next_q` says.

        Return the move's new value. `discount` is γ, and `rate` is α.
    """,
    solution=updated_q,
    starter="""
        target = ...
        return ...
    """,
    cases=[
        (0.2, 0, [0.8, 0.1], False, 0.9, 0.5),
        (0.5, 1, [0.3, 0.6], True, 0.9, 0.5),
        (1.0, -1, [0.0, 2.0, 1.0], False, 0.5, 0.1),
    ],
    hints=[
        "The target is the reward, plus the discounted best of `next_q` unless the episode ended.",
        "The TD error is `target - old`. Add `rate` times that to `old`.",
    ],
    mistakes=[
        Mistake(
            "0 if ended else max(next_q)",
            "max(next_q)",
            "You add the next state's value after the end. Then the target is just the reward.",
        ),
        Mistake(
            "max(next_q)",
            "np.mean(next_q)",
            "You average the next actions, which values a random policy. Take the best.",
        ),
        Mistake(
            "(target - old)",
            "target",
            "You add a share of the target. Add a share of the gap, `target - old`.",
        ),
    ],
    moral="The update never asks which action is taken next, only which is best. So the agent can "
    "explore, and still learn the values of playing well.",
)


def tiny(inputs: np.ndarray) -> float:
    """4a + 2ab"""
    a, b = inputs
    return float(4 * a + 2 * a * b)


def either(inputs: np.ndarray) -> float:
    """the larger of the first two inputs"""
    return float(max(inputs[:2]))


def tiny_slopes(inputs: np.ndarray) -> np.ndarray:
    """the slopes of 4a + 2ab"""
    a, b = inputs
    return np.array([4 + 2 * b, 2 * a])


def shapley_values(score: "Score", orders: list[tuple[int, ...]]) -> np.ndarray:
    """What each input adds as it is switched on, averaged over the orders."""
    credit = np.zeros(len(orders[0]))
    for order in orders:
        inputs = np.zeros(len(order))
        for i in order:
            before = score(inputs)
            inputs[i] = 1
            credit[i] += score(inputs) - before
    return credit / len(orders)


SHAPLEY_VALUES = Exercise(
    title="Share out a score",
    minutes=10,
    question="""
        `score` takes an array of inputs, each 0 for absent or 1 for present. Each of `orders`
        lists all the inputs' numbers, in the order in which they arrive.

        Return each input's mean contribution over those orders.
    """,
    solution=shapley_values,
    starter="""
        credit = np.zeros(len(orders[0]))
        for order in orders:
            inputs = np.zeros(len(order))
            ...  # switch them on one by one, and credit each
        return ...
    """,
    cases=[
        (tiny, [(0, 1)]),
        (tiny, [(0, 1), (1, 0)]),
        (either, list(permutations(range(3)))),
    ],
    hints=[
        "For each `i` in the order, call `score` before and after you set `inputs[i] = 1`.",
        "Add the difference to `credit[i]`, and leave the input on. Divide at the very end.",
    ],
    mistakes=[
        Mistake(" / len(orders)", "", "You sum over the orders. Take their mean."),
        Mistake(
            "score(inputs) - before",
            "score(inputs)",
            "You credit an input with the whole score so far. It earns only what it adds.",
        ),
        Mistake(
            "score(inputs) - before",
            "score(inputs) - before; inputs[i] = 0",
            "You try each input alone. Those that came earlier must stay on.",
        ),
    ],
    moral="In the last case either of two inputs is enough. Remove just one and nothing changes, "
    "yet each gets half the credit. “Can be removed” is not the same as “does nothing”.",
)


def path_attribution(
    slopes: "Slopes",
    x: np.ndarray,
    reference: np.ndarray,
) -> np.ndarray:
    """Integrated gradients, from five points on the path."""
    shares = [0.1, 0.3, 0.5, 0.7, 0.9]
    gradients = [slopes(reference + t * (x - reference)) for t in shares]
    credit: np.ndarray = (x - reference) * np.mean(gradients, axis=0)
    return credit


PATH_ATTRIBUTION = Exercise(
    title="Integrate the gradients",
    minutes=8,
    question="""
        `slopes(point)` gives the model's gradient at a point, with one number for each input.

        Return each input's attribution. In place of the integral, take the mean gradient at the
        five points that lie 0.1, 0.3, 0.5, 0.7 and 0.9 of the way from `reference` to `x`.
    """,
    solution=path_attribution,
    starter="""
        shares = [0.1, 0.3, 0.5, 0.7, 0.9]
        gradients = ...  # one for each point on the path
        return ...
    """,
    cases=[
        (tiny_slopes, np.array([1.0, 1.0]), np.array([0.0, 0.0])),
        (tiny_slopes, np.array([2.0, 3.0]), np.array([0.0, 0.0])),
        (tiny_slopes, np.array([1.0, 1.0]), np.array([1.0, -1.0])),
    ],
    hints=[
        "The point at share `t` is `reference + t * (x - reference)`.",
        "Average the gradients with `axis=0`. Then multiply by how far each input moved.",
    ],
    mistakes=[
        Mistake(
            "(x - reference) * np.mean",
            "np.mean",
            "You return the mean slope. Multiply it by how far each input moved.",
        ),
        Mistake(
            "reference + t * (x - reference)",
            "t * x",
            "Your path starts at zero. It should start at `reference`.",
        ),
        Mistake(
            "(x - reference) * np.mean",
            "x * np.mean",
            "You multiply by the input. Multiply by its distance from `reference`.",
        ),
    ],
    moral="In the last case the first input equals its reference, so it gets no credit, although "
    "the model would score 0 without it. Remember that when you choose a reference.",
)


def deletion_area(score: "Score", x: np.ndarray, credit: np.ndarray) -> float:
    """The mean score, as the inputs are erased from most credit to least."""
    x = x.copy()
    curve = [score(x)]
    for i in np.argsort(-credit):
        x[i] = 0
        curve.append(score(x))
    return float(np.mean(curve))


DELETION_AREA = Exercise(
    title="Test a map by deletion",
    minutes=8,
    question="""
        `credit` is an attribution of `score(x)`, with no ties. Erase the inputs of `x` one after
        another, by setting them to 0, from the highest credit to the lowest. They stay erased.

        Return the mean of all the scores, from the one with nothing erased to the one with
        everything erased.
    """,
    solution=deletion_area,
    starter="""
        x = x.copy()
        curve = [score(x)]
        ...  # erase each input in turn, and add the score to the curve
        return ...
    """,
    cases=[
        (tiny, np.array([1.0, 1.0]), np.array([5.0, 1.0])),
        (tiny, np.array([1.0, 1.0]), np.array([1.0, 5.0])),
        (either, np.array([1.0, 0.5, 1.0]), np.array([0.2, -0.9, 0.5])),
    ],
    hints=[
        "`np.argsort` sorts from low to high, so give it `-credit`.",
        "With two inputs the curve has three scores. Return their `np.mean`.",
    ],
    mistakes=[
        Mistake("-credit", "credit", "You erase the lowest credit first. Begin with the highest."),
        Mistake(
            "-credit",
            "-np.abs(credit)",
            "You sort by size. A negative credit counts against the answer, so it goes last.",
        ),
        Mistake(
            "np.mean(curve)",
            "np.mean(curve[1:])",
            "You leave out the first score, with nothing erased.",
        ),
    ],
    moral="The true attribution, 5 and 1, gets a lower area than the false one, 1 and 5. The test "
    "told them apart by asking the model alone, with no ground truth.",
)
