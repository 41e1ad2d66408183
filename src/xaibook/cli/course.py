"""``xaibook exercises`` and ``xaibook mark``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson
from xaibook.cli.output import print_report, print_result
from xaibook.core.outputs import require_outputs, write_text
from xaibook.core.progress import log


def exercises(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write them.")],
) -> None:
    """Write the exercises as notebooks for students, one for each chapter, with no solutions."""
    from xaibook.course.handouts import write_handouts

    for path in write_handouts(folder):
        print_result(f"Wrote {path}")


def mark(
    folder: Annotated[Path, typer.Argument(help="Students' notebooks, at any depth.")],
    seconds: Annotated[
        float, typer.Option(min=1, max=3600, help="The time that each answer may take.")
    ] = 20,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a column for each exercise.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Mark students' notebooks. This RUNS THEIR CODE, with your rights: it is not a sandbox."""
    from xaibook.course.marking import find_notebooks, mark_folder

    require_outputs([csv], find_notebooks(folder))
    log(f"Marking runs the code in {folder}, with your rights, for up to {seconds:g} s an answer.")
    marks = mark_folder(folder, seconds)
    if csv:
        write_text(csv, marks.as_csv())
        print_report(marks, as_json, csv=csv)
    else:
        print_report(marks, as_json)
