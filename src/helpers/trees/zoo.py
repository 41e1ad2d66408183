"""The study of the RL Zoo's agents, as tables."""

import pandas as pd

from xaibook.studies.trees.zoo import AGENTS


def _label(agent: str) -> str:
    algorithm, _, task = agent.partition("/")
    task = task.rpartition("-")[0].replace("Continuous", ", continuous").replace("Lunar", "")
    return f"{task} ({algorithm.upper()})"


def _by_agent(table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(AGENTS).rename(_label).rename_axis("Agent")


def rules_table(scores: pd.DataFrame) -> pd.DataFrame:
    """The range over the seeds of each agent's leaves, score and agreement."""
    ours = scores.query("method == 'explain'").groupby("agent")

    def ends(column: str, form: str) -> pd.Series:
        def text(values: pd.Series) -> str:
            return " to ".join(dict.fromkeys(map(form.format, (values.min(), values.max()))))

        return ours[column].agg(text)

    forms = {"leaves": "{}", "score": "{:.2f}", "agreement": "{:.0%}"}
    return _by_agent(pd.DataFrame({name.title(): ends(name, form) for name, form in forms.items()}))


def method_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean score: with as many leaves as ours (two at least), and with 32."""
    runs = scores.sort_values("leaves").groupby(["method", "agent", "seed"])["score"]
    alike = runs.first().groupby(["method", "agent"]).mean()
    large = runs.last().groupby(["method", "agent"]).mean()
    columns = {"Ours": alike["explain"], "VIPER": alike["viper"], "Cloning": alike["cloning"]}
    columns |= {"VIPER, 32": large["viper"], "Cloning, 32": large["cloning"]}
    return _by_agent(pd.DataFrame(columns))
