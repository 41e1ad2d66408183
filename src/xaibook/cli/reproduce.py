"""``xaibook reproduce``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import Parameters, parameter_pairs
from xaibook.cli.output import print_result
from xaibook.core.errors import InputError
from xaibook.core.progress import log


def reproduce(
    study: Annotated[str | None, typer.Argument(help="Leave it out to list the studies.")] = None,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The results go in a folder inside this one.")
    ] = Path("results"),
    parameters: Parameters = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="UNIT", help="Run just this unit. Repeatable.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes to use.", show_default="one for each core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Run a study. Finished units are skipped, so the same command resumes it."""
    from xaibook.core.cluster import cluster_pool
    from xaibook.core.workers import local_pool
    from xaibook.studies.catalogue import NAMES, find_study
    from xaibook.studies.runner import run_study

    if study is None:
        for known in map(find_study, NAMES):
            settings = ", ".join(f"{name}={value}" for name, value in known.settings.items())
            print_result(f"{known.name}: {known.description}.")
            print_result(f"  units: {', '.join(known.units)}\n  parameters: {settings}")
        return
    if scheduler and workers:
        raise InputError("--workers is for this machine. Leave it out, or leave out --scheduler.")
    chosen = find_study(study)
    overrides = parameter_pairs(parameters)
    pool = cluster_pool(scheduler, log) if scheduler else local_pool(workers)
    with pool as executor:
        computed = run_study(chosen, out, executor, overrides, only or (), log)
    if not computed:
        log("Nothing to do. To compute the study afresh, give another folder with --out.")
    print_result(out / study)
