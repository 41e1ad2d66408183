"""Every choice in a run of ``summarize``."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Literal

from xaibook.core.errors import InputError, unknown
from xaibook.core.parameters import require_within

TASKS = ("auto", "classes", "amounts", "sets")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Name either ``score``, or ``truth`` and ``prediction``. All else has a default."""

    score: str | None = None
    """The column that says how well each row went, in numbers or in words such as pass."""
    truth: str | None = None
    """The true class, amount or set of classes."""
    prediction: str | None = None
    """The predicted one. For two classes it may be a probability or a score."""
    compare: str | None = None
    """The old model's score or prediction. The findings are then where the new one is worse."""
    sheet: str | None = None
    """Which sheet of a workbook."""

    task: Literal["auto", "classes", "amounts", "sets"] = "auto"
    """What the truth and the prediction are. By default their values decide."""
    positive: str | float | None = None
    """Of two classes, the one that can be missed, and that a probability is of."""
    threshold: float | None = None
    """A score beyond this fails, and so does an amount's error over it. For two classes, a
    prediction over it is positive."""
    high_is_bad: bool | None = None
    """Which end of the score is bad. By default its name says, or else you are asked."""
    by_size: bool = False
    """For a signed score, of which 0 is best. A residual is read so by default."""

    by: Sequence[str] = ()
    """Columns to audit. Each of their groups gets its rates, whether or not it is a finding."""
    images: str | PathLike[str] | None = None
    """The folder of the pictures that a column names. Their measurements become conditions."""
    ignore: Sequence[str] = ()
    """Columns to leave out."""
    group: str | Literal[False] | None = None
    """A column whose rows are not independent, such as a video or a patient. By default it is
    seen from the data. False takes every row as independent, even copies and neighbours."""

    depth: int = 3
    """The most conditions in a finding."""
    min_support: float | Literal["auto"] = "auto"
    """The fewest rows behind one. It is 20, or under 400 rows a twentieth, and at least 5."""
    level: float = 0.05
    """With no real effect, the chance of any finding, for all questions together."""
    top: int = 10
    """The most findings to give."""
    graph_size: int | Literal["auto"] = "auto"
    """About how many slices the graph has. It is 1,000, and fewer from 10,000 rows, for speed."""
    noun: str = "rows"
    """What a sentence calls the rows."""

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise unknown("task", self.task, TASKS)
        for name in ("depth", "min_support", "level", "top", "graph_size"):
            value = getattr(self, name)
            if not (isinstance(value, Real) or value == getattr(Settings, name)):
                raise InputError(f"{name} is {value!r}. Give a number.")
        require_within(1e-9, 0.5, level=self.level)
        require_within(1, 100, top=self.top, depth=self.depth)
        if self.min_support != "auto":
            require_within(1, 10**9, min_support=self.min_support)
        if self.graph_size != "auto":
            require_within(0, 100_000, graph_size=self.graph_size)
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"The threshold is {self.threshold}. Give a finite number.")

    def fewest_rows(self, rows: int) -> float:
        """``min_support``, in a table with so many rows."""
        if self.min_support == "auto":
            return float(min(max(rows // 20, 5), 20))
        return float(self.min_support)

    def graph_slices(self, rows: int) -> int:
        """``graph_size``, in a table with so many rows."""
        if self.graph_size == "auto":
            return min(max(10**7 // rows, 25), 1000)
        return self.graph_size
