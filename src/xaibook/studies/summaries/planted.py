"""Made-up tables of many shapes and sizes, each with one weak slice or none."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from xaibook.summaries.slices.significance import z_score

SHAPES = (
    *("label", "several labels", "one of many", "code", "missing", "tail", "band", "both ends"),
    *("since a date", "two ranges", "label and range", "three conditions"),
)
STRENGTHS = {"clear": (8.0, 40.0), "faint": (5.0, 8.0)}
"""The z-score that a planted slice is expected to have, for one who knows where to look."""
_ROWS = (500, 1000, 2000, 4000, 8000, 16_000)
_REGIONS = [f"region {letter}" for letter in "ABCDEFGHIJKL"]


@dataclass(frozen=True, eq=False)
class Planted:
    """``table`` has its score last. ``failing`` is that score as a peer gets it: 0 or 1."""

    table: pd.DataFrame
    inside: np.ndarray
    failing: np.ndarray
    group: str | None

    @property
    def score(self) -> str:
        """The score's column, whose name says which end is bad."""
        return str(self.table.columns[-1])


def in_units(random: np.random.Generator, rows: int, unit: np.ndarray | None) -> np.ndarray:
    """A standard normal value for each row, which is fixed in a unit, leans with it, or is free."""
    shared = 0 if unit is None else random.choice([0, 0.5, 1], p=[0.4, 0.3, 0.3])
    of_rows: np.ndarray = (1 - shared) ** 0.5 * random.normal(size=rows)
    if unit is None:
        return of_rows
    return np.asarray(of_rows + shared**0.5 * random.normal(size=rows)[unit])


def uneven_units(random: np.random.Generator, rows: int) -> tuple[int, np.ndarray, np.ndarray]:
    """15 to 400 units of unequal size: how many, each row's, and its unit's luck in log odds."""
    count = int(np.clip(rows // random.integers(8, 120), 15, 400))
    sizes = random.lognormal(0, random.uniform(0.3, 1.2), count)
    unit = random.choice(count, rows, p=sizes / sizes.sum())
    return count, unit, random.normal(0, random.uniform(0.5, 1.5), count)[unit]


def unit_names(random: np.random.Generator, count: int) -> np.ndarray:
    """Numbers from 0, long numbers, or texts."""
    names: list[Any] = [
        np.arange(count),
        random.integers(10**5, 10**6, count),
        [f"S{n}" for n in range(count)],
    ]
    return np.asarray(random.permutation(names[random.integers(3)]))


def everyday_columns(
    random: np.random.Generator, rows: int, normal: Callable[[], np.ndarray]
) -> pd.DataFrame:
    """8 to 13 columns, most of which are made of values that ``normal`` draws."""

    def labels(names: list[str] | np.ndarray, evenness: float) -> np.ndarray:
        shares = random.dirichlet(np.full(len(names), evenness)).cumsum()[:-1]
        return np.asarray(names)[np.searchsorted(ndtri(shares), normal())]

    age = normal()
    shops = int(np.clip(rows // random.integers(30, 80), 10, 300))
    table = pd.DataFrame(
        {
            "age": np.clip(52 + 17 * age, 18, 99).round(),
            "income": np.exp(10 + 0.3 * age + 0.5 * normal()).round(-2),
            "speed": np.exp(normal()).round(3),
            "light": labels(["day", "dusk", "night"], 10),
            "region": random.permutation(_REGIONS)[labels(np.arange(12), 5)],
            "shop": random.choice([f"shop {n}" for n in range(shops)], rows),
            "camera": random.integers(1, 17, rows),
            "date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(366, size=rows), "D"),
        }
    )
    table.loc[random.random(rows) < random.uniform(0.03, 0.15), "income"] = np.nan
    return table.assign(**{f"x{n}": normal().round(3) for n in range(random.integers(0, 6))})


def _slice(random: np.random.Generator, table: pd.DataFrame, shape: str) -> pd.Series:
    first, second = (table[c] for c in random.permutation(["age", "income", "speed"])[:2])

    def end(values: pd.Series, least: float, most: float) -> pd.Series:
        values = values * random.choice([-1, 1])
        return values <= values.quantile(random.uniform(least, most))

    def among(column: str, count: int = 1) -> pd.Series:
        return table[column].isin(random.permutation(table[column].unique().tolist())[:count])

    start = random.uniform(0.15, 0.75)
    width = random.uniform(0.03, 0.12)
    return {
        "label": lambda: among(str(random.choice(["light", "region"]))),
        "several labels": lambda: among("region", int(random.integers(2, 5))),
        "one of many": lambda: among("shop"),
        "code": lambda: among("camera"),
        "missing": lambda: table["income"].isna(),
        "tail": lambda: end(first, 0.01, 0.12),
        "band": lambda: first.between(*first.quantile([start, start + width])),
        "both ends": lambda: (first < first.quantile(width)) | (first > first.quantile(1 - width)),
        "since a date": lambda: table["date"] >= table["date"].quantile(random.uniform(0.6, 0.95)),
        "two ranges": lambda: end(first, 0.15, 0.45) & end(second, 0.15, 0.45),
        "label and range": lambda: among("light") & end(first, 0.1, 0.45),
        "three conditions": lambda: among("light") & end(first, 0.3, 0.55) & end(second, 0.3, 0.55),
    }[shape]()


def planted_table(
    seed: int, shape: str | None = None, grouped: bool = False, strength: str = "clear"
) -> Planted:
    """A table of 500 to 16,000 rows and 8 to 13 columns, with a score of one of three kinds.

    Args:
        shape: One of :data:`SHAPES`, for a slice with 4 to 30 times the odds of failure. With None,
            no column has any effect.
        grouped: Rows come in 15 to 400 units of unequal size and difficulty. Their column,
            ``source``, has texts or numbers.
        strength: One of :data:`STRENGTHS`. Tables are drawn until the slice has it.
    """
    random = np.random.default_rng(seed)
    kind = random.choice(["correct", "loss", "residual"], p=[0.6, 0.2, 0.2])
    while True:
        rows = int(random.choice(_ROWS))
        count, unit, luck = uneven_units(random, rows) if grouped else (0, None, np.zeros(1))
        table = everyday_columns(random, rows, partial(in_units, random, rows, unit))
        inside = _slice(random, table, shape).to_numpy() if shape else np.zeros(rows, bool)
        usual = np.exp(random.uniform(*np.log([0.02, 0.3]))) if kind == "correct" else 0.2
        effect = random.uniform(*np.log([4, 30])) * inside
        risk = expit(logit(usual) + effect + luck)
        if shape is None or (inside.sum() >= 25 and _has(strength, risk, inside, unit, luck)):
            break
    badness = logit(risk) + random.logistic(size=rows)
    failing = badness > (0 if kind == "correct" else np.quantile(badness, 0.75))
    if unit is not None:
        table.insert(0, "source", unit_names(random, count)[unit])
    size = np.exp(1 + badness / 4).round(4)
    scores = {"correct": 1 - failing, "loss": size, "residual": size * random.choice([-1, 1], rows)}
    table[str(kind)] = scores[kind]
    return Planted(table, inside, failing, "source" if grouped else None)


def _has(
    strength: str, risk: np.ndarray, inside: np.ndarray, unit: np.ndarray | None, luck: np.ndarray
) -> bool:
    """Whether the expected z-score, less what the units' luck would blur, is of this strength."""
    z = z_score(inside.sum(), risk[inside].sum(), len(risk), risk.sum())
    if unit is not None:
        loads = inside - inside.mean()
        rate = risk.mean()
        between = (expit(logit(rate) + luck).var() / (rate * (1 - rate))).clip(max=1)
        z /= np.sqrt(
            1 - between + between * np.square(np.bincount(unit, loads)).sum() / (loads @ loads)
        )
    low, high = STRENGTHS[strength]
    return bool(low <= z < high)


def is_planted(found: np.ndarray, inside: np.ndarray) -> bool:
    """Whether its size is within 25%, and the two share three quarters of the smaller's rows."""
    sizes = found.sum(), inside.sum()
    return bool(
        abs(sizes[0] / sizes[1] - 1) <= 0.25 and (found & inside).sum() >= 0.75 * min(sizes)
    )
