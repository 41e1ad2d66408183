"""Reading a notebook's parameters, and running it with papermill."""

import ast
import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode

from xaibook.book.strict import set_strict
from xaibook.core.datasets import data_folder
from xaibook.core.errors import InputError, RunError, unknown
from xaibook.core.extras import MissingExtraError
from xaibook.core.outputs import atomic
from xaibook.core.parameters import parse_overrides
from xaibook.core.progress import hide_progress
from xaibook.core.results import reruns_folder

PROFILES = ("book", "quick")
TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"
_MAX_SOCKET_FOLDER = 90
"""In bytes. A socket's whole path may have 104 on macOS, and its own name needs the rest."""


def read(path: Path) -> NotebookNode:
    """A notebook, or an error that says why the file is not one."""
    if not path.is_file():
        raise InputError(f"There is no notebook {path}.")
    try:
        notebook: NotebookNode = nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook, or is damaged.") from error
    return notebook


def _assignment(statement: ast.stmt) -> tuple[str, Any]:
    """The name and the value in ``seed = 0`` or ``seed: int = 0``."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)], value=value):
            return name, ast.literal_eval(value)
        case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
            return name, ast.literal_eval(value)
    raise ValueError("not an assignment")


def defaults(path: Path) -> dict[str, Any]:
    """The names and values in the cell tagged ``parameters``."""
    cells = [cell for cell in read(path).cells if "parameters" in cell.metadata.get("tags", ())]
    values: dict[str, Any] = {}
    for cell in cells:
        try:
            values.update(map(_assignment, ast.parse(cell.source).body))
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"{path}: the parameters cell may hold only lines like `seed = 0`."
            ) from error
    return values


def parameters(
    path: Path, profile: str, overrides: Sequence[tuple[str, str]] = ()
) -> dict[str, Any]:
    """The values to inject: the profile's, then the user's.

    The ``book`` profile is the notebook's own defaults. ``quick`` is in its metadata, under
    ``xaibook``.
    """
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    known = defaults(path)
    chosen: dict[str, Any] = dict(read(path).metadata.get("xaibook", {}).get(profile, {}))
    if strays := chosen.keys() - known.keys():
        raise InputError(
            f"{path}: its {profile} profile sets {min(strays)}, which is not a parameter."
        )
    return chosen | parse_overrides(overrides, known)


def _without_live_widgets(notebook: NotebookNode) -> NotebookNode:
    """The kernel is gone, so keep only each widget's HTML, which needs none."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop(_LIVE_WIDGET, None)
    return notebook


def _channels(folder: str) -> dict[str, str]:
    """Socket files, where possible: kernels that start together can pick the same TCP port."""
    possible = os.name == "posix" and len(os.fsencode(folder)) < _MAX_SOCKET_FOLDER
    return {"transport": "ipc", "ip": f"{folder}/kernel"} if possible else {}


def execute(
    path: Path, target: Path, values: Mapping[str, Any], strict: bool = True, fork: bool = False
) -> None:
    """Run a notebook in its own folder, and write it with its outputs to ``target``.

    Unless ``strict``, a failed check of the page's prose is a note on the page, not an error.
    With ``fork``, the kernel is a fork of this process: see :mod:`xaibook.book.kernels`.
    """
    import papermill
    from nbclient.exceptions import DeadKernelError
    from traitlets.config import Config

    from xaibook.book.kernels import ForkingManager

    set_strict(strict and not reruns_folder())  # The user's results need not be the book's.
    hide_progress()  # The executed copy would keep a bar that has no kernel.
    os.environ["XAIBOOK_DATA"] = str(data_folder())  # The kernel starts in another folder.
    for name in ("papermill", "blib2to3"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # papermill takes the path for a template, in which a brace is written twice.
    template = str(path.resolve()).replace("{", "{{").replace("}", "}}")
    manager = {"kernel_manager_class": ForkingManager} if fork else {}
    try:
        with TemporaryDirectory() as scratch:
            executed = papermill.execute_notebook(
                template,
                None,
                dict(values),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                config=Config(KernelManager=_channels(scratch)),
                **manager,
                resources={"metadata": {"path": str(path.resolve().parent)}},
                extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False"],
            )
    except papermill.PapermillExecutionError as error:
        raise _failure(path, error) from error
    except DeadKernelError as error:
        raise RunError(f"{path}: Python died while running it. Was memory short?") from error
    with atomic(target) as draft:
        nbformat.write(_without_live_widgets(executed), draft)


def _failure(path: Path, error: Any) -> Exception:
    if error.ename in (InputError.__name__, MissingExtraError.__name__):
        return InputError(f"{path}: {error.evalue}")
    sources = [cell.source for cell in read(path).cells]
    place = f"cell {sources.index(error.source) + 1}" if error.source in sources else "a cell"
    frames = error.traceback[2:]  # IPython opens with a rule and a heading.
    trace = TERMINAL_COLOUR.sub("", "\n".join(frames))
    return RunError(f"{path} failed in {place} with {error.ename}: {error.evalue}\n\n{trace}")
