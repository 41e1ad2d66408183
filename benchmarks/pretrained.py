"""The time and memory that pruning a pretrained network takes, against one forward pass.

Run it on a quiet machine: ``python benchmarks/pretrained.py``.
``docs/benchmarks.md`` has the figures.
"""

import time
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer
from _shared import Tiny, in_new_process, peak_bytes, skip_if_missing

from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.pruning import Pretrained, prune
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.vision.photos import image_files
from xaibook.studies.pruning.imagenet import RESNET, sample_folder


def measure(name: str, images: int) -> str:
    """One call of ``prune``, its report included, against a float32 pass over the same images."""
    use_one_thread()
    source = Pretrained(name)
    inputs = source.inputs(*image_files(sample_folder() / "unlabelled")[:images])
    start = time.perf_counter()
    with torch.no_grad():
        for batch in Inputs.of(inputs).batches():
            batch.through(source.model)
    one_pass = time.perf_counter() - start
    result = prune(source.model, inputs, keep_macs=0.7)
    taken = time.perf_counter() - start - one_pass
    return (
        f"{name}, {len(inputs)} images: a pass takes {one_pass:.1f} s and pruning {taken:.0f} s, "
        f"or {taken / one_pass:.1f} passes. Peak memory {peak_bytes() / 1e9:.2f} GB. "
        f"Held-out agreement {result.agreement.value:.1%}."
    )


def save_tiny_resnet(folder: str) -> None:
    """An untrained one. Pruning a real one takes a minute, however few the images."""
    import transformers

    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[64], depths=[1])
    transformers.ResNetForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)


def main(
    models: Annotated[list[str] | None, typer.Argument(show_default="two ResNets")] = None,
    images: int = 512,
    tiny: Tiny = False,
) -> None:
    """Prune each model in a process of its own, so that each has its own peak of memory."""
    names = models or [RESNET, "microsoft/resnet-50"]
    with TemporaryDirectory() as scratch:
        if tiny:
            save_tiny_resnet(scratch)
            names = [scratch]
            images = 32
        with skip_if_missing():
            sample_folder()
        for name in names:
            typer.echo(in_new_process(measure, name, images))
    typer.echo(environment())


if __name__ == "__main__":
    typer.run(main)
