"""What to say when a package from one of xaibook's extras is not installed."""

import json
from importlib import metadata

from xaibook.core.errors import InputError


class MissingExtraError(InputError):
    """A page cannot run on this install."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows, in place of a traceback."""
        return [str(self)]


def _install(extra: str) -> str:
    """xaibook is on no index, so the command names the place that this copy came from."""
    origin = json.loads(metadata.distribution("xaibook").read_text("direct_url.json") or "{}")
    if not origin or "dir_info" in origin:
        return f'In xaibook\'s folder, run: pip install ".[{extra}]"'
    url = origin["url"]
    if "vcs_info" in origin:  # The pip that comes with Python 3.11 refuses this URL with no host.
        url = f"{origin['vcs_info']['vcs']}+{url.replace('file:///', 'file://localhost/')}"
    return f'Run: pip install "xaibook[{extra}] @ {url}"'


def lacking(package: str, extra: str) -> str:
    """The end of a sentence, such as "this page ...", and then how to install the extra."""
    return f"needs {package}, from the {extra} extra. {_install(extra)}"
