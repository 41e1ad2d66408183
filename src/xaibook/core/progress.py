"""Progress bars: in a terminal and in a notebook, once work has taken two seconds."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

DELAY = 2.0
_REFRESH = 0.2
_Item = TypeVar("_Item")


@dataclass(eq=False)
class Stage:
    """A piece of work. Add to ``done`` as it goes."""

    description: str
    total: int | None = None
    done: int = 0


_stages: ContextVar[list[Stage] | None] = ContextVar("stages", default=None)


def hide_progress() -> None:
    """Show no bars in this process or its children, whose output no one watches."""
    os.environ["TQDM_DISABLE"] = "1"


def is_watched() -> bool:
    """Whether stderr goes to a terminal or a notebook, and bars are wanted."""
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    in_terminal = sys.stderr is not None and sys.stderr.isatty()
    return (in_terminal or in_notebook) and not os.environ.get("TQDM_DISABLE")


def _draw(stages: list[Stage], finished: threading.Event) -> None:
    """Follow the innermost stage. A thread does it, so that one long step shows a bar too."""
    if finished.wait(DELAY):
        return
    from tqdm.auto import tqdm

    while not finished.is_set():
        stage = stages[-1]
        layout = "{l_bar}{bar}| {elapsed}, {remaining} left" if stage.total else "{desc}: {elapsed}"
        options: dict[str, Any] = {"total": stage.total, "initial": stage.done, "miniters": 0}
        with tqdm(desc=stage.description, bar_format=layout, leave=False, **options) as bar:
            while not finished.wait(_REFRESH) and stages[-1] is stage:
                bar.update(stage.done - bar.n)
            bar.n = stage.total or 0  # A notebook would keep an unfinished bar, in red.


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Stage]:
    """A stage of work. The stages inside it share its bar and its two seconds."""
    stage = Stage(description, total)
    stages = _stages.get()
    if stages is not None:
        stages.append(stage)
        try:
            yield stage
        finally:
            stages.remove(stage)
    elif not is_watched():
        yield stage
    else:
        stages = [stage]
        finished = threading.Event()
        token = _stages.set(stages)
        drawing = threading.Thread(target=_draw, args=(stages, finished), daemon=True)
        drawing.start()
        try:
            yield stage
        finally:
            finished.set()
            drawing.join()
            _stages.reset(token)


def track(items: Iterable[_Item], description: str, total: int | None = None) -> Iterator[_Item]:
    """The items, as a stage. Use it inside :func:`progress`, which ends the bar on an error."""
    if isinstance(items, Sized):
        total = len(items)
    with progress(description, total) as stage:
        for item in items:
            yield item
            stage.done += 1


def log(message: str) -> None:
    """Write a line to stderr, above any bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)
