"""``xaibook prune``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.files import require_outputs
from xaibook.core.progress import progress


def prune(
    keep_macs: Annotated[
        float, typer.Option(help="The share of multiply-accumulates to keep.")
    ] = 0.4,
    network: Annotated[
        str | None,
        typer.Option(
            help="A stored network, such as prystine-1, residual-0 or drawn-0.",
            show_default="the chapter's",
        ),
    ] = None,
    images: Annotated[int, typer.Option(help="Training images to calibrate on, at most.")] = 4000,
    seed: Annotated[int, typer.Option(min=0, help="Chooses those images.")] = 0,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the pruned weights (safetensors).")
    ] = None,
    onnx: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Export the pruned network to ONNX.")
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Prune the book's sign classifier. For your own network, use xaibook.pruning.prune."""
    require_outputs([out, onnx, html])
    with progress("Pruning"):
        from xaibook.studies.pruning.report import prune_stored

        report = prune_stored(network, keep_macs, images, seed)
        if out:
            report.pruned.save(out)
        if onnx:
            report.pruned.export_onnx(onnx)
    print_report(report, as_json, html)
