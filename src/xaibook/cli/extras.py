"""Which extra a command needs."""

from xaibook.core.extras import lacking

_OF_COMMAND = {
    **dict.fromkeys(("train", "record", "convert", "trees"), "trees"),
    **dict.fromkeys(("build", "reproduce"), "book"),
    **dict.fromkeys(("run", "sweep"), "course"),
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
    return f"this command {lacking(package, extra)}"
