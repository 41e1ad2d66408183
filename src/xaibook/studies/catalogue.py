"""Every study, by name. A study's libraries load only when it is asked for."""

from importlib import import_module

from xaibook.core.errors import unknown
from xaibook.studies.runner import Study

_MODULES = {
    "arena-agents": "trees.agents",
    "arena-mlagents": "trees.mlagents",
    "arena-mlagents-seeds": "trees.mlagents_seeds",
    "arena-ablation": "trees.ablation",
    "arena-trees": "trees.fidelity",
    "arena-drivers": "trees.distillation",
    "zoo-rules": "trees.zoo",
    "visual-agents": "trees.visual_agents",
    "visual-rules": "trees.visual_rules",
    "planted-reasons": "trees.planted",
    "escape-agents": "success.agents",
    "escape-authors": "success.replication",
    "escape-estimates": "success.accuracy",
    "escape-mean": "success.merging",
    "sign-networks": "pruning.networks",
    "sign-last-layer": "pruning.rankings",
    "sign-whole-network": "pruning.budgets",
    "imagenet-pruning": "pruning.imagenet",
    "pruning-ablation": "pruning.ablation",
    "taxi-arms": "vrail.taxi_arms",
    "taxi-schedules": "vrail.taxi_schedules",
    "taxi-transfer": "vrail.taxi_transfer",
    "drone-sweep": "summaries.drone_sweep",
    "drone-loop": "summaries.drone_loop",
    "drone-readers": "summaries.drone_readers",
    "drone-samples": "summaries.drone_samples",
    "drone-planted": "summaries.drone_planted",
    "drone-rewrites": "summaries.drone_rewrites",
    "sea-summaries": "summaries.sea_summaries",
    "summary-trials": "summaries.summary_trials",
    "summary-nulls": "summaries.summary_nulls",
    "summary-peers": "summaries.summary_peers",
}
NAMES = tuple(_MODULES)


def find_study(name: str) -> Study:
    """The study with this name."""
    if name not in NAMES:
        raise unknown("study", name, NAMES)
    study: Study = import_module(f"xaibook.studies.{_MODULES[name]}").STUDY
    return study
