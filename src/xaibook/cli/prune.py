"""``xaibook prune``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs
from xaibook.core.progress import log, progress

_SIGN_IMAGES, _SIGN_BUDGET, _BUDGET = 4000, 0.4, 0.7


def _refuse(reason: str, **options: object) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(f"--{name.replace('_', '-')} {reason}")


def _neighbours(keep_macs: float) -> list[float]:
    """A smaller and a larger budget, to draw a curve through."""
    return [round(share, 3) for share in (0.75 * keep_macs, (1 + keep_macs) / 2) if keep_macs < 1]


def prune(
    model: Annotated[
        str | None,
        typer.Argument(
            help="Such as timm/resnet18.a1_in1k, microsoft/resnet-50 or torchvision/resnet18; "
            "a folder; or module:function.",
            show_default="the book's sign classifier",
        ),
    ] = None,
    images: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER",
            help="Typical images, with no labels. With no model: how many training images to use.",
        ),
    ] = None,
    keep_macs: Annotated[
        float | None,
        typer.Option(
            help="The share of multiply-accumulates to keep.",
            show_default=f"{_BUDGET}; {_SIGN_BUDGET} with no model",
        ),
    ] = None,
    min_agreement: Annotated[
        float | None, typer.Option(help="Instead: cut as far as keeps this share of the answers.")
    ] = None,
    distill: Annotated[
        float | None,
        typer.Option(
            metavar="MINUTES",
            help="Then tune it towards the original. 0 takes no gradient step.",
            show_default="brief, and only for a small model",
        ),
    ] = None,
    test: Annotated[Path | None, typer.Option(help="A folder of other images to score on.")] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A table with the columns file and label, for accuracy.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="A safetensors file with the model's weights.")
    ] = None,
    most_images: Annotated[
        int | None, typer.Option(min=16, help="Use at most this many.", show_default="1024")
    ] = None,
    multiple_of: Annotated[
        int | None, typer.Option(min=1, help="The step between widths.", show_default="16 or finer")
    ] = None,
    network: Annotated[
        str | None,
        typer.Option(
            help="With no model: a stored network, such as prystine-1, residual-0 or drawn-0.",
            show_default="the chapter's",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses among the images.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for weights, ONNX and report. With no model: a weights file."),
    ] = None,
    onnx: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Export the pruned network to this file.")
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Make a trained image model smaller, and say what that costs."""
    if keep_macs is not None:
        _refuse("chooses the budget itself. Leave out --keep-macs.", min_agreement=min_agreement)
    elif min_agreement is None:
        keep_macs = _BUDGET if model else _SIGN_BUDGET
    options: dict[str, Any] = {"min_agreement": min_agreement, "distill": distill}
    options |= {"keep_macs": keep_macs, "multiple_of": multiple_of, "seed": seed}
    if model is None:
        own = {"test": test, "labels": labels, "weights": weights, "most_images": most_images}
        _refuse("needs a model: xaibook prune MODEL --images FOLDER.", **own)
        _prune_signs(network, images, out, onnx, as_json, html, options)
        return
    _refuse("names one of the book's networks. Leave it out, or the model.", network=network)
    if images is None:
        raise InputError("Give --images a folder of a few hundred typical images, or more.")
    require_outputs([onnx, html], [Path(model), Path(images), test, labels, weights])
    with progress("Pruning"):
        from xaibook.pruning import Pretrained
        from xaibook.pruning.folder import require_folder
        from xaibook.pruning.vision.pretrained import MOST_IMAGES

        if out and out.resolve() == Path(model).resolve():
            raise InputError(f"{out} is an input. Give the output another name.")
        if out:
            require_folder(out)
        result = Pretrained(model, weights).prune(
            images,
            test=test,
            labels=labels,
            most_images=most_images or MOST_IMAGES,
            compare=_neighbours(keep_macs) if html and keep_macs else (),
            progress=log,
            **options,
        )
        try:
            if out:
                result.save_folder(out)
            if onnx:
                result.export_onnx(onnx)
        except InputError:  # The findings took minutes, and still hold.
            print_report(result, as_json, html)
            raise
    print_report(result, as_json, html, **{k: p for k, p in (("out", out), ("onnx", onnx)) if p})


def _prune_signs(
    network: str | None,
    images: str | None,
    out: Path | None,
    onnx: Path | None,
    as_json: bool,
    html: Path | None,
    options: dict[str, Any],
) -> None:
    if images is not None and not images.removeprefix("-").isdecimal():
        raise InputError(
            f"--images is {images}. Name the model to prune with that folder, such as "
            "timm/resnet18.a1_in1k. With no model, give a number of training images."
        )
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. With no model, --out names a safetensors file.")
    require_outputs([out, onnx, html])
    with progress("Pruning"):
        from xaibook.studies.pruning.report import prune_stored

        report = prune_stored(network, images=int(images or _SIGN_IMAGES), **options)
        if out:
            report.pruned.save(out)
        if onnx:
            report.pruned.export_onnx(onnx)
    print_report(report, as_json, html)
