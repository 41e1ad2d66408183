"""A table of pairs, arranged by state for showing."""

from collections.abc import Iterable

import pandas as pd

from xaibook.core.text import as_text
from xaibook.success.sentences import Option

_FEW_ACTIONS = 12


def busiest(pairs: pd.DataFrame, count: int, also: Iterable[object] = ()) -> pd.DataFrame:
    """The rows of the ``count`` states with the most visits, and of the states ``also``."""
    visits = pairs.groupby("state", sort=False)["visits"].sum()
    return pairs[pairs["state"].isin([*visits.nlargest(count).index, *also])]


def options_by_state(
    pairs: pd.DataFrame, actions: pd.Series | None = None
) -> dict[str, list[Option]]:
    """One task's options. Any of ``actions`` that a state lacks is added, if they are few."""
    states: dict[str, list[Option]] = {}
    columns = [pairs[name].tolist() for name in ("state", *Option._fields)]
    for state, action, *rest in zip(*columns, strict=True):
        states.setdefault(as_text(state), []).append(Option(as_text(action), *rest))
    if actions is not None and actions.nunique() <= _FEW_ACTIONS:
        names = [as_text(action) for action in actions.unique()]
        for options in states.values():
            tried = {option.action for option in options}
            options += [Option(name) for name in names if name not in tried]
    return states
