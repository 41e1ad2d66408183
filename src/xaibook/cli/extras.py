"""Which extra a command needs, and how to install it."""

import json
from importlib import metadata

_OF_COMMAND = {
    **dict.fromkeys(("train", "record", "convert", "trees"), "trees"),
    **dict.fromkeys(("build", "run", "sweep", "reproduce"), "book"),
    "explain": "agents",
    "prune": "pruning",
    "summarize": "pretrained",
}
_OF_STUDY = {
    "arena": "trees",
    "zoo": "agents",
    "escape": "tabular",
    "sign": "pruning",
    "imagenet": "pruning",
    "taxi": "vrail",
    "drone": "pretrained",
}


def _install(extra: str) -> str:
    """xaibook is on no index, so the command names the place that this copy came from."""
    origin = json.loads(metadata.distribution("xaibook").read_text("direct_url.json") or "{}")
    if not origin or "dir_info" in origin:
        return f'In xaibook\'s folder, run: pip install ".[{extra}]"'
    url = origin["url"]
    if "vcs_info" in origin:  # The pip that comes with Python 3.11 refuses this URL with no host.
        url = f"{origin['vcs_info']['vcs']}+{url.replace('file:///', 'file://localhost/')}"
    return f'Run: pip install "xaibook[{extra}] @ {url}"'


def _extra_for(words: list[str]) -> str | None:
    command, *arguments = words
    if command == "reproduce":
        for argument in arguments:
            subject = argument.partition("-")[0]  # A study's name opens with its subject.
            if subject in _OF_STUDY:
                return _OF_STUDY[subject]
    return _OF_COMMAND.get(command)


def advice(module: str, words: list[str]) -> str | None:
    """What to say when the command with these words cannot import ``module``."""
    package = module.partition(".")[0]
    extra = "cluster" if package == "distributed" else _extra_for(words)
    if not extra or package in ("", "xaibook"):
        return None
    return f"this command needs {package}, from the {extra} extra. {_install(extra)}"
