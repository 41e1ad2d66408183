"""The study of the RL Zoo's agents, as tables."""

import pandas as pd

from xaibook.core.formatting import percent
from xaibook.studies.trees.zoo import AGENTS


def _label(agent: str) -> str:
    algorithm, _, task = agent.partition("/")
    task = task.rpartition("-")[0].replace("Continuous", ", continuous").replace("Lunar", "")
    return f"{task} ({algorithm.upper()})"


def _by_agent(table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(AGENTS).rename(_label).rename_axis("Agent")


def rules_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each agent's rules, and the verdict on them."""
    ours = scores.query("method == 'explain'").set_index("agent")
    columns = {
        "Leaves": ours["leaves"],
        "Score": ours["score"].map("{:.2f}".format),
        "Agreement": ours["agreement"].map(percent),
        "Verdict": ours["verdict"],
    }
    return _by_agent(pd.DataFrame(columns))


def method_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's score: with as many leaves as ours (two at least), and with 32."""
    runs = scores.sort_values("leaves").groupby(["method", "agent", "seed"])["score"]
    alike = runs.first().groupby(["method", "agent"]).mean()
    large = runs.last().groupby(["method", "agent"]).mean()
    columns = {"Ours": alike["explain"], "VIPER": alike["viper"], "Cloning": alike["cloning"]}
    columns |= {"VIPER, 32": large["viper"], "Cloning, 32": large["cloning"]}
    return _by_agent(pd.DataFrame(columns))
