"""The study of the RL Zoo's agents, as tables."""

import pandas as pd

from xaibook.core.formatting import counted, percent
from xaibook.studies.trees.zoo import AGENTS


def _label(agent: str) -> str:
    algorithm, _, task = agent.partition("/")
    task = task.rpartition("-")[0].replace("Continuous", ", cont.").replace("Lunar", "")
    return f"{task} ({algorithm.upper()})"


def rules_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each agent's rules, and the verdict on them."""
    ours = scores.query("method == 'explain'").set_index("agent")
    columns = {
        "Score": ours["score"].map("{:.2f}".format),
        "Agrees": ours["agreement"].map(percent),
        "Verdict": ours["verdict"],
    }
    names = [f"{_label(agent)}, {counted(ours['leaves'][agent], 'rule')}" for agent in AGENTS]
    return pd.DataFrame(columns).reindex(AGENTS).set_axis(pd.Index(names, name="Agent"))


def method_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's score: with as many leaves as ours (two at least), and with 32."""
    runs = scores.sort_values("leaves").groupby(["method", "agent", "seed"])["score"]
    alike = runs.first().groupby(["method", "agent"]).mean()
    large = runs.last().groupby(["method", "agent"]).mean()
    columns = {"Ours": alike["explain"], "VIPER": alike["viper"], "Cloning": alike["cloning"]}
    columns |= {"VIPER, 32": large["viper"], "Cloning, 32": large["cloning"]}
    return pd.DataFrame(columns).reindex(AGENTS).rename(_label).rename_axis("Agent")
