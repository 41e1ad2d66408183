"""One linguistic summary: a sentence about some rows, with its measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One place where the model fails more often than it does overall.

    Attributes:
        conditions: A word for each column.
        support: How many rows meet them, where a row that partly does counts in part.
        rate: The share of those that fail.
        p_value: The chance of such a rate with no real effect, corrected for all that was tried.
        folded: How many other significant statements added nothing to this one.
        same_rows: Conditions on other columns that pick out the same rows.
        quantifier: The truest of few, some and many. ``truth``, ``focus``, ``simplicity``,
            ``relevancy`` and ``value`` are the paper's measures for it, with every weight at 1.
    """

    text: str
    conditions: dict[str, str]
    support: float
    rate: float
    p_value: float
    folded: int
    same_rows: list[dict[str, str]]
    quantifier: str
    truth: float
    focus: float
    simplicity: float
    relevancy: float
    value: float
