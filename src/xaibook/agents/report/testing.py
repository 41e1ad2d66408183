"""The rules, the agent and random play, compared on episodes that chose nothing."""

from dataclasses import replace
from typing import Any

from xaibook.agents.loading.task import lead, returns
from xaibook.agents.loading.view import View
from xaibook.agents.loading.watching import Watched, baseline
from xaibook.agents.report import measures
from xaibook.agents.report.explanation import Explanation
from xaibook.agents.report.failures import failures
from xaibook.agents.report.interventions import colour_ceiling, reliance_table
from xaibook.agents.report.program import write_program
from xaibook.agents.report.replay import replay
from xaibook.agents.report.verdict import verdict
from xaibook.agents.report.wording import Wording
from xaibook.agents.search.dagger import Found
from xaibook.agents.search.reliance import Screening
from xaibook.agents.settings import Settings


def put_to_the_test(
    watched: Watched, view: View, screening: Screening, found: Found, settings: Settings
) -> Explanation:
    """``view`` is the whole one, and ``found.view`` the part of it that the tree was shown."""
    task, tree = watched.task, found.tree
    seeds = settings.testing_seeds[: len(watched.played)]
    played = task.play(task.agent, seeds, "Testing the agent")
    games = {
        "agent": played,
        "rules": task.play(found.view.driver(tree, task.actions), seeds, "Testing the rules"),
        "random": baseline(task, played),
    }
    is_ahead = returns(played).mean() > returns(games["random"]).mean()
    skilled = watched.lead.is_clear and is_ahead
    words = Wording(found.view.columns, task.actions)
    explanation = Explanation(
        agent=task.agent.name,
        environment=task.name,
        returns=measures.compare_returns(games, watched.rule),
        score=measures.score(games) if skilled else None,
        too_few_episodes=not (skilled or lead(played, games["random"]).is_ruled_out),
        **measures.agreement(task, found, words, played),
        reliance=reliance_table(task, found, screening, played, settings.seed),
        colour_ceiling=colour_ceiling(watched, view, played),
        curve=found.curve if skilled else {},
        most_leaves=settings.leaves,
        success=failures(watched, view, played),
        settings=_chosen(watched, view),
        notes=watched.notes + _hidden_features(view, screening),
        source="",
        _files=task.agent.files,
        _diagram=words.diagram(tree),
        _replay=replay(task, found, played[0], games["rules"][0], settings.pictures),
    )
    heading = f"For {task.agent.name} in {task.name}. {verdict(explanation).text}"
    source = write_program(tree, found.view, task.actions, heading, played[0].observations)
    return replace(explanation, source=source)


def _chosen(watched: Watched, view: View) -> dict[str, Any]:
    """What each setting that may be ``"auto"`` came to."""
    return {
        "episodes": len(watched.played),
        "frame_stack": watched.task.frame_stack,
        "pixels": watched.task.agent.pixels,
        "colours": len(view.picture.palette.names) if view.picture else None,
    }


def _hidden_features(view: View, screening: Screening) -> list[str]:
    if view.function is None or not screening.hidden:
        return []
    names = ", ".join(dict.fromkeys(column.feature.name for column in screening.hidden))
    return [f"Features made only from unread inputs were kept from the tree: {names}."]
