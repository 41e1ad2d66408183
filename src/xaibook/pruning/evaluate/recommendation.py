"""Which of the candidates to ship, and why not the others."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from xaibook.core.formatting import percent
from xaibook.pruning.evaluate.classes import Coverage
from xaibook.pruning.settings import Settings

_CLEARLY_FASTER = 1.1
"""A smaller gain may be the clock's noise, and is not worth any changed answer."""
_ADVICE = {
    "original": "Do not prune. Ship the original.",
    "int8": "Do not prune. Ship the original in int8 (8-bit integers).",
    "pruned": "Ship the pruned model.",
    "pruned int8": "Ship the pruned model in int8 (8-bit integers).",
}


@dataclass(frozen=True)
class Recommendation:
    """The fastest candidate that is close enough to the original."""

    ship: str
    """``original``, ``int8``, ``pruned`` or ``pruned int8``."""
    reason: str
    rejected: dict[str, str]
    """What is wrong with each of the others but the original."""


def _objection(row: Any, coverage: Coverage | None, settings: Settings) -> str:
    """Why a candidate is not close enough to the original, if it is not."""
    least = settings.min_agreement or settings.ship_agreement
    under = f"under the {percent(least, figures=2)} needed"
    if row.agreement < least:
        return f"its agreement is {percent(row.agreement, figures=2)}, {under}"
    if settings.task == "unknown" and row.explained_variance < least:
        return f"it explains {percent(row.explained_variance, figures=2)} of the variance, {under}"
    has_labels = hasattr(row, "accuracy")
    if has_labels and row.accuracy_loss > settings.ship_loss and row.accuracy_loss_low > 0:
        return (
            f"it loses {100 * row.accuracy_loss:.1f} points of accuracy, "
            f"over the {100 * settings.ship_loss:g} allowed"
        )
    if row.Index.startswith("pruned") and coverage and coverage.is_narrow:
        return "most classes are absent from the inputs, so what they lose to pruning is unknown"
    return ""


def recommend(table: pd.DataFrame, coverage: Coverage | None, settings: Settings) -> Recommendation:
    """From the closest to the original to the least close, each must be clearly faster to win."""
    times = table["milliseconds"]
    others = table.drop("original").sort_values("agreement", ascending=False, kind="stable")
    objections = {row.Index: _objection(row, coverage, settings) for row in others.itertuples()}
    ship = "original"
    for name, objection in objections.items():
        if not objection and times[name] * _CLEARLY_FASTER <= times[ship]:
            ship = name
    rejected = {
        name: objections[name] or f'it is not clearly faster than "{ship}"'
        for name in table.index
        if name not in ("original", ship)
    }
    sentences = [_ADVICE[ship]]
    if ship != "original":
        sentences.append(
            f"It is {times['original'] / times[ship]:.1f} times as fast as the original, with "
            f"{percent(table.loc[ship, 'agreement'], figures=2)} agreement."
        )
    if "pruned" in times and times["pruned"] * _CLEARLY_FASTER > times["original"]:
        share = percent(times["pruned"] / times["original"])
        sentences.append(f"Pruning alone gains little or no speed: it takes {share} of the time.")
    elif ship == "original":
        sentences.append("Nothing else is both faster and close enough to it.")
    return Recommendation(ship, " ".join(sentences), rejected)
