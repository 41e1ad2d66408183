"""What a summary is made of: findings, and slices that only look like findings."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Finding:
    """One place where the model fails more often than chance allows.

    Attributes:
        conditions: Words for each column. There are none if a model changed everywhere.
        support: How many rows meet them, where a row that partly does counts in part.
        rate: The share of those that fail.
        interval: A 95% interval for the rate. It allows for groups, but not for the search.
        share: The share of all failures that are here.
        old_rate: In a comparison, the old model's rate on the same rows.
        p_value: The chance of such a rate with no real effect, corrected for all that was tried.
        folded: How many other columns look bad only through this finding.
        same_rows: Conditions on other columns that pick out the same rows.
        rows: Their places in the table, from 0, as for ``frame.iloc[finding.rows]``. Where a
            word fits in part, they are those that it fits at least by half.
    """

    text: str
    conditions: dict[str, str]
    support: float
    rate: float
    interval: tuple[float, float]
    share: float
    old_rate: float | None
    p_value: float
    folded: int
    same_rows: list[dict[str, str]]
    rows: np.ndarray = field(compare=False, repr=False)


@dataclass(frozen=True)
class Dismissed:
    """A slice that looks bad and is not a finding, with the reason."""

    text: str
    conditions: dict[str, str]
    support: float
    rate: float
    reason: str
