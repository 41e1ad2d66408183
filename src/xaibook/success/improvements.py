"""The states in which another action clearly does better than the agent's choice."""

import pandas as pd

from xaibook.core.formatting import percent
from xaibook.core.rates import compare
from xaibook.core.statistics import wilson_interval

_COLUMNS = ["task", "state", "action", "probability", "usual_action", "usual_probability"]


def improvements(pairs: pd.DataFrame) -> pd.DataFrame:
    """The best such action of each state. Those that would save the most episodes come first.

    A large log makes thousands of comparisons, so the 5% risk is shared among them all.
    """
    others = pairs[~pairs["usual"]]
    usual = pairs[pairs["usual"]].drop(columns="usual").add_prefix("usual_")
    both = others.merge(usual, left_on=["task", "state"], right_on=["usual_task", "usual_state"])
    confidence = 1 - 0.05 / max(len(both), 1)

    def figures(side: str) -> tuple[object, ...]:
        ends = wilson_interval(both[f"{side}successes"], both[f"{side}visits"], confidence)
        return both[f"{side}probability"].to_numpy(), *ends

    both = both[compare(figures(""), figures("usual_")) > 0]
    both = both[both["probability"].map(percent) != both["usual_probability"].map(percent)]
    saved = (both["probability"] - both["usual_probability"]) * both["usual_visits"]
    ranked = both.loc[saved.sort_values(ascending=False, kind="stable").index]
    return ranked.drop_duplicates(["task", "state"])[_COLUMNS].reset_index(drop=True)
