"""``xaibook prune``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, HtmlFile, progress
from xaibook.core.errors import InputError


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
    from xaibook.studies.pruning.report import prune_stored, pruning_lab
    from xaibook.subjects.signs.stored import describe, load_network

    if html and network and describe(network)["architecture"] != "prystine":
        raise InputError(
            f"--html shows the paper's method, which needs a global max-pool, and {network} has "
            "none. Leave --html out, or choose a PRYSTINE network."
        )
    report = prune_stored(network, keep_macs, images, seed, progress)
    if out:
        report.pruned.save(out)
    if onnx:
        report.pruned.export_onnx(onnx)
    if html:
        summary = f"{report}\n\nBelow, for comparison: pruning only the last convolution."
        lab = pruning_lab(load_network(report.network), report.data, seed)
        lab.save_html(html, "Pruning the sign classifier", summary)
    typer.echo(json.dumps(report.document(), indent=2) if as_json else report)
