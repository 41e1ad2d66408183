"""``xaibook prune``."""

from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.modules import imported_files, source_files
from xaibook.core.outputs import require_outputs
from xaibook.core.progress import log, progress

_BUDGET = 0.7


def prune(
    model: Annotated[
        str | None,
        typer.Argument(
            help="Such as timm/resnet18.a1_in1k, microsoft/resnet-50 or torchvision/resnet18; "
            "a folder; or module:function.",
            show_default=False,
        ),
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Typical images, with no labels.")
    ] = None,
    keep_macs: Annotated[
        float | None,
        typer.Option(help="The share of multiply-accumulates to keep.", show_default=str(_BUDGET)),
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
    distill_steps: Annotated[
        int | None, typer.Option(min=0, help="Instead: this many steps, which repeats exactly.")
    ] = None,
    compare: Annotated[
        list[float] | None, typer.Option(help="Another share of the MACs to try. Repeatable.")
    ] = None,
    task: Annotated[
        str, typer.Option(help="classification or regression: how the outputs are judged.")
    ] = "auto",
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
        int | None, typer.Option(min=1, help="The step between widths.", show_default="8, or 1")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Chooses the images, and all else that is random.")
    ] = 0,
    out: Annotated[Path | None, typer.Option(help="A folder for weights, ONNX and report.")] = None,
    onnx: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Export the pruned network to this file.")
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Prune a trained image model, set it beside int8, and say which to ship."""
    if model is None:
        raise InputError(
            "This command needs a model. Name the model to prune, as in: "
            "xaibook prune timm/resnet18.a1_in1k --images FOLDER"
        )
    if images is None:
        raise InputError("Give --images a folder of a few hundred typical images, or more.")
    if keep_macs is not None and min_agreement is not None:
        raise InputError("--min-agreement chooses the budget itself. Leave out --keep-macs.")
    if keep_macs is None and min_agreement is None:
        keep_macs = _BUDGET
    require_outputs([onnx, html], [Path(model), images, test, labels, weights])

    with progress("Pruning"):
        from xaibook import pruning

        choices: dict[str, Any] = {"multiple_of": multiple_of, "distill_steps": distill_steps}
        settings = pruning.Settings(
            keep_macs=keep_macs,
            min_agreement=min_agreement,
            compare=tuple(compare or ()),
            task=task,
            distill=distill,
            seed=seed,
            **{name: choice for name, choice in choices.items() if choice is not None},
        )
        in_folder = pruning.folder_files(out) if out else []
        in_models_folder = [Path(model, file.name) for file in in_folder]
        outputs = [onnx, html, *in_folder]
        require_outputs(outputs, [labels, weights, *in_models_folder, *source_files(model)])

        # After each step that runs the user's code, come back to where relative paths start.
        here = Path.cwd()
        with chdir(here):
            pretrained = pruning.Pretrained(model, weights.absolute() if weights else None)
        require_outputs(outputs, imported_files())
        limits: dict[str, Any] = {"most_images": most_images} if most_images else {}
        with chdir(here):
            result = pretrained.prune(
                images, settings, test=test, labels=labels, progress=log, **limits
            )

        written = {}
        try:
            if out:
                with chdir(here):
                    result.save_folder(out)
                written["out"] = out
            if onnx:
                with chdir(here):
                    result.export_onnx(here / onnx)
                written["onnx"] = onnx
        except InputError:  # The findings took minutes, and still hold.
            print_report(result, as_json, html)
            raise
    print_report(result, as_json, html, **written)
