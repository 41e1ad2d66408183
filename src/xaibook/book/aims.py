"""Each page's aim, its minutes, and whether it is core: the quotation under its title."""

import re
from dataclasses import dataclass
from pathlib import Path

from xaibook.book.notebook import read
from xaibook.core.errors import InputError

_OPENING = re.compile(
    r"# (?P<title>.+)\n\n> \*\*Aim\.\*\* (?P<aim>(?:.|\n>)+?)\s*"
    r"\*(?P<kind>Core|Optional), (?P<minutes>\d+) minutes\.\*"
)


@dataclass(frozen=True)
class Aim:
    """``minutes`` is for reading the page and using its lab and quiz, without its exercises."""

    title: str
    aim: str
    core: bool
    minutes: int


def aim_of(page: Path) -> Aim:
    found = _OPENING.match(read(page).cells[0].source)
    if not found:
        raise InputError(f"{page} needs, under its title: > **Aim.** … *Core, 20 minutes.*")
    aim = " ".join(found["aim"].replace("\n>", " ").split())
    return Aim(found["title"], aim, found["kind"] == "Core", int(found["minutes"]))
