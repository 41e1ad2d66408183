"""Chapter 3's exercises: scoring kernels, testing the scores, repairing a cut, and int8."""

import numpy as np

from xaibook.course.exercise import Exercise, Mistake


def chain_macs(channels: list[int], sides: list[int]) -> int:
    """The MACs of a chain of 3 x 3 convolutions.

    Layer i reads channels[i] maps, and makes channels[i + 1] maps.
    """
    total = 0
    for i, side in enumerate(sides):
        total += 9 * channels[i] * channels[i + 1] * side * side
    return total


CHAIN_MACS = Exercise(
    title="What does a chain of layers cost?",
    minutes=5,
    question="""
        Count the MACs of any chain of 3 × 3 convolutions. `channels` starts with the image's
        channels, and then has each layer's number of kernels. `sides` has the side of each layer's
        square maps, so it is one shorter.
    """,
    solution=chain_macs,
    starter="""
        total = 0
        for i, side in enumerate(sides):
            ...  # add layer i
        return total
    """,
    cases=[([1, 2], [4]), ([3, 16, 32], [40, 20]), ([3, 8, 32], [40, 20])],
    hints=["Layer i has C = `channels[i]` and K = `channels[i + 1]`.", "H and W are both `side`."],
    mistakes=[
        Mistake("side * side", "side", "A kernel runs at every place of a square: side × side."),
        Mistake("9 * channels[i] *", "9 *", "Each kernel reads all C of the maps before it."),
        Mistake("9 * channels", "3 * channels", "A 3 × 3 patch has nine weights."),
    ],
    moral="A layer's kernels are also the next layer's inputs. So halving the first layer here "
    "halves the cost of both.",
)


def border_peak_shares(maps: np.ndarray) -> np.ndarray:
    """Each kernel's vagueness. maps is (images, kernels, side, side)."""
    masked = maps.copy()
    masked[:, :, 1:-1, 1:-1] = 0
    unchanged = masked.max(axis=(2, 3)) == maps.max(axis=(2, 3))
    return np.asarray(unchanged.mean(axis=0))


_CENTRE = [[1, 1, 1], [1, 9, 1], [1, 1, 1]]
_CORNER = [[8, 1, 1], [1, 4, 1], [1, 1, 1]]
_TIE = [[1, 1, 1], [1, 5, 1], [1, 1, 5]]

BORDER_PEAK_SHARES = Exercise(
    title="Score the kernels",
    minutes=8,
    question="""
        Put steps 1 to 3 together in numpy, for square maps of any side from 3 up. The mask hides
        all but the outermost ring of cells, and no value is negative. If the centre and the border
        tie for the maximum, the mask changes nothing, so c = 1.

        Return one number for each kernel.
    """,
    solution=border_peak_shares,
    starter="""
        masked = maps.copy()
        ...  # hide the centre, compare the maxima, and average over the images
    """,
    cases=[
        (np.array([[_CENTRE, _CORNER]]),),
        (np.array([[_CENTRE, _CORNER], [_TIE, _CORNER]]),),
        (np.pad([[[[0, 0], [0, 7]]]], [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=2),),
    ],
    hints=[
        "`masked[:, :, 1:-1, 1:-1]` is the centre of every map.",
        "`maps.max(axis=(2, 3))` has a maximum for each image and kernel.",
    ],
    mistakes=[
        Mistake("==", "!=", "That is the other way round: c = 1 if the maximum did not change."),
        Mistake("mean(axis=0)", "mean(axis=1)", "Average over the images, which are axis 0."),
        Mistake("1:-1, 1:-1", "1, 1", "You hide one cell. A larger map has a larger centre."),
    ],
    moral="Nothing in your function looks at the classifier, or at how high a peak is. Keep that "
    "in mind when we test it.",
)


def order_p_value(score: float, by_chance: list[float]) -> float:
    """The p-value of an order's accuracy, given those of some random orders."""
    as_good = np.sum(np.array(by_chance) >= score)
    return float((as_good + 1) / (len(by_chance) + 1))


ORDER_P_VALUE = Exercise(
    title="A permutation test",
    minutes=4,
    question="Return the p-value of an order. A random order that ties with it did as well.",
    solution=order_p_value,
    starter="as_good = ...  # how many random orders do at least as well?",
    cases=[(0.97, [0.98, 0.96, 0.95, 0.94]), (0.99, [0.9, 0.8, 0.7]), (0.9, [0.9, 0.9, 0.8])],
    hints=["`np.array(by_chance) >= score` marks them.", "Count our own order, above and below."],
    mistakes=[
        Mistake(">= score", "> score", "A tie counts against us."),
        Mistake(">= score", "<= score", "You count the orders that did worse, not better."),
        Mistake(
            "(as_good + 1) / (len(by_chance) + 1)",
            "as_good / len(by_chance)",
            "Ours is one of the orders too. Without it, a few lucky draws would give p = 0.",
        ),
    ],
    moral="With three random orders the p-value cannot fall below 0.25. To reach 0.05 you need 19.",
)


def ablation_harm(features: np.ndarray, weights: np.ndarray, kernel: int) -> float:
    """The KL divergence from the old probabilities to the new.

    features is (kernels,) and weights is (kernels, classes). There is no bias.
    """
    logits = features @ weights
    cut = logits - features[kernel] * weights[kernel]
    old = np.exp(logits) / np.exp(logits).sum()
    new = np.exp(cut) / np.exp(cut).sum()
    return float(np.sum(old * np.log(old / new)))


ABLATION_HARM = Exercise(
    title="One kernel's harm",
    minutes=8,
    question="""
        Measure the ground truth for one kernel on one image. The logits are `features @ weights`.
        The softmax turns logits z into probabilities, `np.exp(z) / np.exp(z).sum()`. Use the
        natural logarithm.
    """,
    solution=ablation_harm,
    starter="""
        logits = features @ weights
        ...  # the logits without the kernel, both probabilities, and the divergence
    """,
    cases=[
        (np.array([1.0, 0.5]), np.array([[2.0, 0], [0, 1]]), 0),
        (np.array([1.0, 0.5]), np.array([[2.0, 0], [0, 1]]), 1),
        (np.array([1.0, 0.9]), np.array([[2.0, 0], [5, 5]]), 1),
    ],
    hints=[
        "The kernel adds `features[kernel] * weights[kernel]` to the logits. Take that away.",
        "Weigh each log ratio by the old probability.",
    ],
    mistakes=[
        Mistake("old * np.log(old / new)", "new * np.log(new / old)", "Old and new are swapped."),
        Mistake("features[kernel] * ", "", "A kernel adds its weights times its feature."),
        Mistake("np.log(", "np.log2(", "Use the natural logarithm, `np.log`."),
    ],
    moral="In the last case the kernel has the largest weights, and does no harm at all, because "
    "it adds the same to every class.",
)


def ridge_repair(
    x: np.ndarray,
    w: np.ndarray,
    kept: list[int],
    ridge: float,
) -> np.ndarray:
    """V, as (kept, outputs).

    x is (inputs, features), and w is (features, outputs).
    """
    x_kept = x[:, kept]
    left = x_kept.T @ x_kept + ridge * np.eye(len(kept))
    right = x_kept.T @ (x @ w) + ridge * w[kept]
    return np.linalg.solve(left, right)


_TWINS = np.array([[1.0, 1, 0], [2, 2, 1], [0, 0.5, 1], [-1, -1, 2]])
_WEIGHTS = np.array([[3.0], [2], [1]])

RIDGE_REPAIR = Exercise(
    title="Repair a cut",
    minutes=8,
    question="""
        Turn the formula for V into code. `kept` lists the columns of X that stay, and `ridge` is λ.
        Use X as it is given, with no bias and no centring.
    """,
    solution=ridge_repair,
    starter="""
        x_kept = x[:, kept]
        ...  # build the two sides, and solve
    """,
    cases=[
        (np.array([[1.0, 1], [2, 2]]), np.array([[3.0], [2]]), [1], 0.0),
        (_TWINS, _WEIGHTS, [1, 2], 0.0),
        (_TWINS, _WEIGHTS, [1, 2], 5.0),
    ],
    hints=[
        "The target is Y = `x @ w`, with all of the features.",
        "`np.linalg.solve(A, B)` is A⁻¹ B, and `np.eye(len(kept))` is I.",
    ],
    mistakes=[
        Mistake("(x @ w)", "(x_kept @ w[kept])", "You fit the cut logits. Fit the original ones."),
        Mistake(" + ridge * w[kept]", "", "Your ridge pulls towards 0, and not the old weights."),
        Mistake("ridge * np.eye(len(kept))", "ridge", "λ goes on the diagonal only."),
    ],
    moral="In the first case the twin's weight goes from 2 to 5, as in the worked example.",
)


def surgeons_choice(x: np.ndarray, w: np.ndarray) -> int:
    """The feature to cut first.

    x is (inputs, features), and w is (features, outputs).
    """
    p = np.linalg.inv(x.T @ x)
    costs = (w**2).sum(axis=1) / np.diag(p)
    return int(costs.argmin())


SURGEONS_CHOICE = Exercise(
    title="Which feature goes first?",
    minutes=6,
    question="""
        Return the number of the feature with the least cost, with λ = 0. ‖Wₖ‖² is the sum of the
        squares in row k of `w`. No two costs tie.
    """,
    solution=surgeons_choice,
    starter="p = ...  # then each feature's cost, and the least of them",
    cases=[
        (_TWINS, _WEIGHTS),
        (np.eye(2), np.array([[1.0, 1], [3, -3]])),
        (np.diag([1.0, 10]), np.array([[2.0], [1]])),
    ],
    hints=["P is `np.linalg.inv(x.T @ x)`.", "`np.diag(p)` has each Pₖₖ."],
    mistakes=[
        Mistake(" / np.diag(p)", "", "That is the smallest weight. Ask also who can stand in."),
        Mistake("argmin", "argmax", "That is the costliest feature. Cut the cheapest."),
        Mistake("(w**2).sum(axis=1)", "w.sum(axis=1) ** 2", "Square first, or weights cancel."),
    ],
    moral="In the first case the smallest weight stays, since no other feature can stand in.",
)


def int8_round_trip(weights: np.ndarray) -> np.ndarray:
    """What (kernels, inputs) weights become, with a scale for each row."""
    scale = np.abs(weights).max(axis=1, keepdims=True) / 127
    return np.asarray(np.round(weights / scale) * scale)


INT8_ROUND_TRIP = Exercise(
    title="A scale for each kernel",
    minutes=5,
    question="""
        One large kernel would make the scale too coarse for all the others. So give each row of
        `weights` its own scale. Return the values that the integers stand for, s × q. No row is
        all zeros.
    """,
    solution=int8_round_trip,
    starter="scale = ...  # a column, with one scale for each row",
    cases=[
        (np.array([[1.27, 0.506]]),),
        (np.array([[-2.54, 0.013], [0.0127, 0.00506]]),),
    ],
    hints=["`max(axis=1, keepdims=True)` keeps a column.", "The largest size may be negative."],
    mistakes=[
        Mistake("axis=1, keepdims=True", "", "You use one scale for all the rows."),
        Mistake("np.abs(weights)", "weights", "Take the largest absolute value."),
        Mistake("np.round", "np.trunc", "Round to the nearest integer. `astype(int)` does not."),
    ],
    moral="With one scale for both rows, the small kernel would have become 0.02 and 0. This is "
    "called per-channel quantisation.",
)
