"""Staging the pages and the executed notebooks, and rendering them with Jupyter Book."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from xaibook.book.contents import Contents, notebooks, read_contents
from xaibook.book.notebook import TERMINAL_COLOUR
from xaibook.book.site import publish
from xaibook.core.errors import RunError

PROSE_FOLDERS = ("book", "docs")


def _stage(project: Path, contents: Contents, executed: Path, stage: Path) -> None:
    config = yaml.safe_load((project / "_config.yml").read_bytes())
    config["execute"] = {"execute_notebooks": "off"}
    if contents != read_contents(project):  # Links to the chapters left out lead nowhere.
        config["sphinx"]["config"].setdefault("suppress_warnings", []).append("myst.xref_missing")
    (stage / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (stage / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")
    for folder in PROSE_FOLDERS:
        shutil.copytree(project / folder, stage / folder)
    for notebook in notebooks(contents):
        (stage / notebook).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(executed / notebook, stage / notebook)


def render(project: Path, contents: Contents, executed: Path, html: Path) -> None:
    """Put the rendered book in ``html``. Any warning is an error, and changes nothing."""
    with TemporaryDirectory(prefix="xaibook-") as scratch:
        stage = Path(scratch).resolve()
        _stage(project, contents, executed, stage)
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        command += ["build", str(stage), "-W", "-n", "--keep-going", "--quiet"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            log = TERMINAL_COLOUR.sub("", run.stderr).replace(str(stage), str(project))
            warnings = [
                line for line in log.splitlines() if re.search("WARNING|ERROR|CRITICAL", line)
            ]
            raise RunError("The pages could not be rendered:\n" + ("\n".join(warnings) or log))
        publish(stage / "_build" / "html", html)
