"""``xaibook data``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.output import print_result
from xaibook.core.errors import unknown
from xaibook.core.formatting import counted
from xaibook.core.progress import log

app = typer.Typer(help="The real data sets. They are kept in $XAIBOOK_DATA.", no_args_is_help=True)


def _notes(dataset: object) -> tuple[str, ...]:
    from xaibook.subjects.signs.sources import GTSRB, gtsrb_notes, read

    return gtsrb_notes(read(GTSRB)) if dataset is GTSRB and GTSRB.files() else ()


@app.command("list")
def list_datasets() -> None:
    """Show each data set, its terms, and whether it is here."""
    from xaibook.core.datasets import data_folder
    from xaibook.subjects.sources import DATASETS

    print_result(f"Data folder: {data_folder()}")
    for dataset in DATASETS:
        state = "present" if dataset.files() else "not fetched"
        print_result(f"\n{dataset.name} ({state}): {dataset.description}")
        print_result(f"  {dataset.credit}\n  {dataset.homepage}")
        for note in _notes(dataset):
            print_result(f"  Note: {note}")


@app.command("fetch")
def fetch_dataset(
    name: Annotated[str, typer.Argument(help="A name from `xaibook data list`.")],
    source: Annotated[
        Path | None, typer.Option("--from", help="Convert this folder or zip file; no download.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace it if it is here.")] = False,
) -> None:
    """Download a data set, check it and convert it."""
    from xaibook.core.datasets import fetch
    from xaibook.subjects.signs import sources as signs
    from xaibook.subjects.sources import DATASETS

    datasets = {dataset.name: dataset for dataset in DATASETS}
    if not (dataset := datasets.get(name.lower())):
        raise unknown("data set", name, datasets)
    if dataset.files() and not force:
        log(f"{dataset.name} is already here. Pass --force to replace it.")
    else:
        log(f"Fetching {dataset.name}. {dataset.credit}")
        fetch(dataset, source)
    files = dataset.files()
    if dataset in signs.DATASETS:
        held = counted(len(signs.read(dataset)), "image")
    else:
        held = counted(len(files), "file")
    print_result(f"{dataset.name}: {held} in {files[0].parent}")
    for note in _notes(dataset):
        print_result(f"Note: {note}")
