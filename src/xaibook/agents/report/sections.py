"""An explanation in words: returns, inputs, rules, where the agent fails, and the method."""

from collections.abc import Mapping, Sequence
from typing import Any

from xaibook.agents.report.verdict import input_names
from xaibook.core.formatting import number, percent
from xaibook.core.rates import chance
from xaibook.core.report import Section

_MOST_RULES = 8
_MOST_INPUTS = 10
_LONGEST_NAME = 36
_PLAYERS = {"agent": "The agent", "rules": "The rules", "random": "Random"}


def returns_section(returns: Mapping[str, Any], rule: str) -> Section:
    scale = max(abs(player["mean"]) for player in returns.values())

    def spread(estimate: Mapping[str, float]) -> str:
        mean, low, high = (number(estimate[name], scale) for name in ("mean", "low", "high"))
        return f"{mean} ({low} to {high})"

    rows = [
        [label, spread(returns[player]), percent(returns[player]["solved"])]
        for player, label in _PLAYERS.items()
    ]
    return Section(
        f"The return is the sum of an episode's rewards. An episode succeeds if {rule}. From the "
        f"same starts, the rules' return less the agent's is {spread(returns['rules']['gap'])}. "
        "Brackets hold 95% intervals.",
        rows=[["Player", "Mean return", "Succeeds"], *rows],
    )


def reliance_section(reliance: Sequence[Mapping[str, Any]]) -> Section:
    def share(row: Mapping[str, Any], player: str) -> str:
        if not row[player]:
            return "0%"
        return chance(row[player], row[f"{player}_low"], row[f"{player}_high"])

    ways = {
        "given its value from another state" if row["swatch"] is None else "painted out"
        for row in reliance
    }
    text = (
        f"The share of actions that change when one input is spoilt: {', or '.join(sorted(ways))}. "
        "That shows what is read, and not what matters in the world."
    )
    if unread := [row for row in reliance if not row["read"]]:
        text += f" Not read, and so kept from the tree: {input_names(unread)}."
        if any(row["rules"] for row in unread):
            text += " The rules still depend on some, through other features that change with them."
    if rare := [row for row in reliance if row["rare"]]:
        text += f" Seldom read, and yet needed for the return: {input_names(rare)}."
    leading = sorted(reliance, key=lambda row: (row["rare"], max(row["agent"], row["rules"])))
    shown = [row for row in reliance if row in leading[-_MOST_INPUTS:]]
    if len(shown) < len(reliance):
        text += f" These are the {len(shown)} of {len(reliance):,} that count most."
    rows = [[_cut(row["feature"]), share(row, "agent"), share(row, "rules")] for row in shown]

    items = []
    for row in shown:
        if spoilt := row["spoilt"]:
            mean, low, high, usual = (
                number(spoilt[name], spoilt["unspoilt"])
                for name in ("mean", "low", "high", "unspoilt")
            )
            items.append(
                f"With {row['feature']} spoilt, the agent earns {mean} ({low} to {high}) in place "
                f"of {usual}, over {spoilt['episodes']:,} episodes."
            )
    header = ["Input", "The agent", "The rules"]
    return Section(text, "What the agent reads", [header, *rows], items)


def _cut(name: str) -> str:
    """Short enough for a table in a terminal."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def rules_section(rules: Sequence[Mapping[str, Any]], continuous: bool) -> Section:
    busiest = sorted(range(len(rules)), key=lambda place: -rules[place]["share"])[:_MOST_RULES]
    items = []
    for place in sorted(busiest):
        rule = rules[place]
        agree = "" if rule["agreement"] is None else f", {percent(rule['agreement'])} agree"
        items.append(f"Rule {place + 1} ({percent(rule['share'])} of steps{agree}). {rule['text']}")
    text = (
        "Exactly one applies at any step. Each has its share of the agent's steps, and how often "
        "the agent agrees there."
    )
    if continuous:
        text += " Actions are clipped to their bounds."
    if len(busiest) < len(rules):
        covered = sum(rules[place]["share"] for place in busiest)
        text += (
            f" These {len(busiest)} cover {percent(covered)} of "
            f"the steps. The diagram and the saved rules have all {len(rules)}."
        )
    return Section(text, "The rules", items=items)


def failure_sections(success: Mapping[str, Any]) -> list[Section]:
    def rate(counts: Mapping[str, Any]) -> str:
        return chance(counts["probability"], counts["low"], counts["high"])

    count = f"{success['successes']:,} of {success['episodes']:,}"
    text = f"It succeeds in {count} episodes: {rate(success)}. "
    if success["relative"]:
        text = (
            "This task has no success or failure of its own, so the agent's lowest returns count "
            f"as failures: an episode succeeds if {success['rule']}. {text}"
        )
    if success["regions"]:
        text += "Its chance depends on where it starts:"
    elif success["same_start"]:
        text += "Every episode starts from the same observation."
    elif 0 < success["successes"] < success["episodes"]:
        text += "No region of starts was found in which it clearly does worse."
    rows = [
        f"{region['text']}: {rate(region)} of {region['episodes']:,} episodes succeed"
        for region in success["regions"]
    ]
    sections = [Section(text.strip(), "Where the agent fails", items=rows)]

    worst = success["worst"]
    some_fail = success["successes"] < success["episodes"]
    returns_differ = len({episode["return"] for episode in worst}) > 1
    if some_fail or returns_differ:
        seeds = [f"{episode['seed']} (return {number(episode['return'])})" for episode in worst]
        advice = "To replay its worst episodes, pass these seeds to the environment's reset"
        sections.append(Section(f"{advice}: {', '.join(seeds)}."))
    return sections


def method_section(episodes: int, drove: bool) -> Section:
    how = (
        "Trees of growing size were fitted to the agent's actions, in its own states and in those "
        "that the trees drove into (DAgger). Any that came close were also tuned by return, "
        "where that cost no agreement. "
        if drove
        else "A tree was fitted to the agent's actions. "
    )
    return Section(
        f"{how}That used {episodes:,} starts. The figures are from {episodes:,} others, which "
        "chose nothing.",
        "How this was tested",
    )
