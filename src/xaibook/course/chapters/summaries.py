"""Chapter 5's exercises: measuring sentences, and telling weak spots from luck."""

import numpy as np

from xaibook.course.exercise import Exercise, Mistake


def truth_of_many(mu_p: np.ndarray, mu_r: np.ndarray) -> float:
    """How true it is that many of the frames that are P are also R."""
    support = mu_p.sum()
    if support == 0:
        return 0.0
    share = np.minimum(mu_p, mu_r).sum() / support
    return float(max(0, 2 * share - 1))


TRUTH_OF_MANY = Exercise(
    title="Measure a sentence's truth",
    minutes=7,
    question="""
        `mu_p` has each frame's membership of the summarizer, and `mu_r` its membership of the
        qualifier. "Many" fits a share of 0.5 or less to the degree 0, and rises from there in a
        straight line, to 1 at a share of 1.

        Return the sentence's truth. If no frame fits the summarizer at all, return 0.
    """,
    solution=truth_of_many,
    starter="""
        support = mu_p.sum()
        share = ...  # of that support, how much is also R?
        return ...
    """,
    cases=[
        (np.array([1.0, 1.0, 0.0]), np.array([1.0, 0.5, 1.0])),
        (np.array([0.4, 0.8, 1.0, 1.0]), np.array([0.0, 0.5, 1.0, 1.0])),
        (np.array([1.0, 1.0]), np.array([0.2, 0.0])),
        (np.array([0.0, 0.0]), np.array([1.0, 0.5])),
    ],
    hints=[
        "`np.minimum(mu_p, mu_r)` says how far each frame is both. Divide its sum by the support.",
        "The line through (0.5, 0) and (1, 1) is `2 * share - 1`. A truth is never below 0.",
    ],
    mistakes=[
        Mistake(
            "np.minimum(mu_p, mu_r)",
            "(mu_p * mu_r)",
            'You multiply the memberships, as if they were chances. Here "and" is the minimum.',
        ),
        Mistake(
            "/ support",
            "/ len(mu_p)",
            "You take a share of all frames. The sentence is only about those that are P.",
        ),
        Mistake(
            "max(0, 2 * share - 1)",
            "share",
            'You return the share itself. The truth is how well "many" fits that share.',
        ),
    ],
    moral="Repeat every frame a thousand times, and the truth stays the same. It cannot tell a "
    "little evidence from a lot.",
)


def sentence_value(
    truth: float,
    covered: float,
    complexity: float,
    w_focus: float,
    w_simple: float,
) -> float:
    """The value of a sentence about which the reader cares fully."""
    focus = truth * covered
    simplicity = 1 - complexity
    bonus = 1 + w_focus * focus + w_simple * simplicity
    return truth * bonus / (1 + w_focus + w_simple)


SENTENCE_VALUE = Exercise(
    title="Put a value on a sentence",
    minutes=5,
    question="""
        A sentence has this `truth`. It is about the share `covered` of all frames, and uses the
        share `complexity` of the columns. The reader's weights on focus and simplicity are
        `w_focus` and `w_simple`, and the relevancy is 1.

        Return the sentence's value.
    """,
    solution=sentence_value,
    starter="""
        focus = ...
        simplicity = ...
        return ...
    """,
    cases=[(0.8, 0.5, 0.2, 0, 0), (0.8, 0.5, 0.2, 1, 0), (0.6, 0.25, 0.4, 1, 3), (1, 0, 0.2, 3, 3)],
    hints=[
        "Focus is the truth times `covered`, and simplicity is 1 less the complexity.",
        "Take a weighted mean of 1, the focus and the simplicity. Multiply it by the truth.",
    ],
    mistakes=[
        Mistake(
            "truth * covered",
            "covered",
            "You take the share of frames as the focus. Focus is that share times the truth.",
        ),
        Mistake(
            "1 - complexity",
            "complexity",
            "You reward a long sentence. The bonus is for simplicity, which is 1 - complexity.",
        ),
        Mistake(
            " / (1 + w_focus + w_simple)",
            "",
            "You do not divide by the sum of the weights, so a value can pass 1.",
        ),
    ],
    moral="With both weights at 3, a true, short sentence about almost no frames is still worth "
    "nearly a half. Focus is a bonus, and not a requirement.",
)


def searched_p_value(real: np.ndarray, shuffled: np.ndarray) -> float:
    """The p-value of the best sentence that a search found."""
    best_by_luck = shuffled.max(axis=1)
    as_good = (best_by_luck >= real.max()).sum()
    return float((as_good + 1) / (len(shuffled) + 1))


SEARCHED_P_VALUE = Exercise(
    title="Test a search against luck",
    minutes=8,
    question="""
        `real` has a score for each sentence on the real table, and higher is better. `shuffled`
        has a row for each shuffle, with the same sentences' scores on that shuffle.

        You report whichever sentence scores best on the real table. Return its p-value, allowing
        for that search. A tie counts as doing as well.
    """,
    solution=searched_p_value,
    starter="""
        as_good = ...  # how many shuffles do at least as well?
        return ...
    """,
    cases=[
        (np.array([9, 2]), np.array([[1, 3], [4, 2], [0, 5]])),
        (np.array([5, 2]), np.array([[1, 6], [4, 2], [7, 8], [0, 1]])),
        (np.array([1, 4, 2]), np.array([[4, 0, 1], [2, 4, 3], [3, 1, 0]])),
    ],
    hints=[
        "Each shuffle gets the same search, so its score is the best in its row.",
        "Count the rows whose best is at least `real.max()`. That is b in (b + 1) / (m + 1).",
    ],
    mistakes=[
        Mistake(
            "shuffled.max(axis=1)",
            "shuffled[:, real.argmax()]",
            "You look only at the winning sentence in each shuffle. Luck may pick any sentence, "
            "just as you did.",
        ),
        Mistake(
            "(as_good + 1) / (len(shuffled) + 1)",
            "as_good / len(shuffled)",
            "You can return 0, which a few shuffles never show. The real table is one more deal: "
            "add 1 above and below.",
        ),
        Mistake(
            ">=", ">", "You leave out ties. A shuffle that equals the real score does as well."
        ),
    ],
    moral="The more sentences you try, the better the luckiest one looks. So the test must repeat "
    "the whole search.",
)


def g_statistic(observed: np.ndarray) -> float:
    """G, for a 2 x 2 table of counts."""
    row_totals = observed.sum(axis=1)
    column_totals = observed.sum(axis=0)
    expected = np.outer(row_totals, column_totals) / observed.sum()
    terms = observed * np.log(observed / expected)
    return float(2 * terms.sum())


G_STATISTIC = Exercise(
    title="Weigh the evidence for a slice",
    minutes=8,
    question="""
        The first row of `observed` counts the slice's failures and successes. The second counts
        those of all the other rows. No count is 0.

        Work out the four counts that you would expect if the slice made no difference, and
        return G.
    """,
    solution=g_statistic,
    starter="""
        expected = ...  # a 2 x 2 table with the same totals
        return ...
    """,
    cases=[
        (np.array([[8, 12], [12, 68]]),),
        (np.array([[2, 8], [20, 80]]),),
        (np.array([[30, 10], [5, 55]]),),
    ],
    hints=[
        "An expected count is its row's total times its column's total, over the grand total.",
        "`np.outer` makes all four products. Then add up O ln(O / E) over all four, and double it.",
    ],
    mistakes=[
        Mistake("2 * terms", "terms", "You have half of G. Double the sum."),
        Mistake(
            "terms.sum()",
            "terms[0].sum()",
            "You add only the slice's two counts. The other rows' two are evidence as well.",
        ),
        Mistake(
            "np.outer(row_totals, column_totals) / observed.sum()",
            "observed.mean()",
            "You expect four equal counts. Keep the slice's size, and the overall failure rate.",
        ),
    ],
    moral="Double all four counts and G doubles, though no rate has changed. Unlike truth, it "
    "knows how much evidence there is.",
)


def corrected_p_values(
    p_values: np.ndarray,
    kinds: np.ndarray,
    budgets: np.ndarray,
) -> np.ndarray:
    """Each slice's p-value after Bonferroni's correction, with weights."""
    slices_of_kind = np.bincount(kinds)
    shares = budgets[kinds] / slices_of_kind[kinds]
    return np.asarray(np.minimum(p_values / shares, 1))


CORRECTED_P_VALUES = Exercise(
    title="Share out the risk",
    minutes=8,
    question="""
        Slice `i` has the p-value `p_values[i]`, and is of kind number `kinds[i]`, counting from 0.
        Kind `k` gets the share `budgets[k]` of the level, and splits it equally among its slices.

        Return each slice's corrected p-value, ready to compare with the level. Cap it at 1.
    """,
    solution=corrected_p_values,
    starter="""
        shares = ...  # each slice's share of the level
        return ...
    """,
    cases=[
        (np.array([0.01, 0.02]), np.array([0, 0]), np.array([1.0])),
        (np.array([0.01, 0.01, 0.01]), np.array([0, 1, 1]), np.array([0.5, 0.5])),
        (np.array([0.001, 0.03, 0.4]), np.array([1, 0, 1]), np.array([0.75, 0.25])),
    ],
    hints=[
        "`np.bincount(kinds)` counts the slices of each kind. Index it, and `budgets`, by `kinds`.",
        "Divide each p-value by its share, so that a smaller share makes it harder to pass.",
    ],
    mistakes=[
        Mistake(
            " / slices_of_kind[kinds]",
            "",
            "You give each slice its kind's whole budget, so the shares add up to more than 1.",
        ),
        Mistake(
            "p_values / shares",
            "p_values * shares",
            "You multiply by the share, which makes passing easier. Divide by it.",
        ),
        Mistake(
            "p_values / shares",
            "p_values * len(p_values)",
            "You give every slice the same share. That is the plain correction, without weights.",
        ),
    ],
    moral="The same p-value can pass in a small family of simple slices, and fail in a large one.",
)


def matched_confidences(
    iou: np.ndarray,
    confidences: np.ndarray,
) -> np.ndarray:
    """The confidence with which each true object was found, or 0."""
    found = np.zeros(iou.shape[1])
    for guess in np.argsort(-confidences):
        free = np.where(found == 0, iou[guess], 0)
        if free.max() >= 0.5:
            found[free.argmax()] = confidences[guess]
    return found


MATCHED_CONFIDENCES = Exercise(
    title="Match the guesses",
    minutes=10,
    question="""
        `iou[g, t]` is the IoU of guess `g` with true object `t`. `confidences` has each guess's
        confidence: all differ, all are above 0, and they are in no order.

        Match them greedily. A match needs an IoU of at least 0.5. Return each object's confidence,
        with 0 for a miss.
    """,
    solution=matched_confidences,
    starter="""
        found = np.zeros(iou.shape[1])
        ...  # each guess in turn takes an object, if it can
        return found
    """,
    cases=[
        (np.array([[0.8, 0.1], [0.0, 0.3]]), np.array([0.9, 0.4])),
        (np.array([[0.9], [0.6]]), np.array([0.3, 0.8])),
        (np.array([[0.8, 0.2], [0.7, 0.5]]), np.array([0.9, 0.6])),
    ],
    hints=[
        "`np.argsort(-confidences)` lists the guesses, surest first.",
        "Set the IoU of each object that is already taken to 0, and then look for the best.",
    ],
    mistakes=[
        Mistake(
            "np.argsort(-confidences)",
            "range(len(confidences))",
            "You take the guesses as they are listed. The surest must choose first.",
        ),
        Mistake(
            "np.where(found == 0, iou[guess], 0)",
            "iou[guess]",
            "You let a later guess take an object that is already matched.",
        ),
        Mistake(
            "free.max() >= 0.5", "free.max() > 0", "You accept any overlap. It must reach 0.5."
        ),
    ],
    moral="Now there is a row and a score for each true object, which is all that a summary needs.",
)


def two_error_rates(
    truth: np.ndarray,
    flagged: np.ndarray,
    in_slice: np.ndarray,
) -> tuple[float, float]:
    """The slice's miss rate, and its false alarm rate."""
    truth, flagged = truth[in_slice], flagged[in_slice]
    misses = (truth & ~flagged).sum()
    false_alarms = (~truth & flagged).sum()
    return misses / truth.sum(), false_alarms / (~truth).sum()


TWO_ERROR_RATES = Exercise(
    title="Ask about each error apart",
    minutes=6,
    question="""
        Three Boolean arrays have an entry for each payment: whether it is truly a fraud, whether
        the model flagged it, and whether it is in the slice. The slice has both frauds and honest
        payments.

        Return the slice's miss rate and its false alarm rate, in that order.
    """,
    solution=two_error_rates,
    starter="""
        miss_rate = ...  # among which payments can a miss happen?
        false_alarm_rate = ...
        return miss_rate, false_alarm_rate
    """,
    cases=[
        tuple(np.array(rows, bool))
        for rows in (
            [[1, 1, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1]],
            [[1, 1, 0, 0, 0, 1], [1, 0, 1, 0, 0, 0], [1, 1, 1, 1, 1, 0]],
            [[1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 0, 1], [1, 1, 1, 1, 1, 0]],
        )
    ],
    hints=[
        "Keep only the slice's payments first: `truth[in_slice]`, and the same for `flagged`.",
        "Misses are a share of the frauds. False alarms are a share of the honest payments.",
    ],
    mistakes=[
        Mistake(
            "truth.sum(), false_alarms / (~truth).sum()",
            "len(truth), false_alarms / len(truth)",
            "You divide by all of the slice's payments. Only a fraud can be missed, and only an "
            "honest payment can be a false alarm.",
        ),
        Mistake(
            "(~truth).sum()",
            "flagged.sum()",
            "You give the share of the alarms that are false. Divide by the honest payments.",
        ),
        Mistake(
            "truth[in_slice], flagged[in_slice]",
            "truth, flagged",
            "You count every payment. Keep only those in the slice.",
        ),
    ],
    moral="Two slices can have the same share of errors, while one bears the false alarms and the "
    "other the misses.",
)
