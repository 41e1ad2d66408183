"""What pruning a pretrained network takes, and what it gives beside int8.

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
from xaibook.pruning import Pretrained, Pruner
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.vision.photos import image_files
from xaibook.studies.pruning.imagenet import RESNET, sample_folder, sample_labels


def measure(name: str, images: int, tested: int, keep_macs: float, steps: int, threads: int) -> str:
    """Time the pruning, and then the rest of the report, against a pass over the same images."""
    use_one_thread()
    torch.set_num_threads(threads)
    source = Pretrained(name)
    folder = sample_folder()
    inputs = source.inputs(*image_files(folder / "unlabelled")[:images])
    labels = sample_labels()
    files = list(labels)[:: len(labels) // tested]
    test = source.inputs(*files), torch.tensor([labels[file] for file in files])

    start = time.perf_counter()
    with torch.no_grad():
        for batch in Inputs.of(inputs).batches():
            batch.through(source.model)
    one_pass = time.perf_counter() - start

    began = {}
    start = time.perf_counter()
    pruner = Pruner(
        source.model,
        inputs,
        test=test,
        progress=lambda step: began.setdefault(step.split()[0], time.perf_counter() - start),
    )
    result = pruner.prune(keep_macs=keep_macs, distill_steps=steps)
    total = time.perf_counter() - start
    repaired = began.get("Distilling", began["Comparing"])
    table = result.candidates.filter(["agreement", "accuracy_loss", "milliseconds", "megabytes"])
    table["speed-up"] = table["milliseconds"].iloc[0] / table["milliseconds"]
    return (
        f"{name}, {len(inputs)} images, threads: {threads}. A pass takes {one_pass:.1f} s. "
        f"Pruning takes {repaired:.0f} s, or {repaired / one_pass:.1f} passes; {steps} steps of "
        f"distilling {began['Comparing'] - repaired:.0f} s; and scoring it and the candidates on "
        f"{len(files)} images {total - began['Comparing']:.0f} s. "
        f"Peak memory {peak_bytes() / 1e9:.2f} GB.\n{table.to_string(float_format='{:.3f}'.format)}"
    )


def save_tiny_resnet(folder: str) -> None:
    """An untrained one. Pruning a real one takes a minute, however few the images."""
    import transformers

    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[64], depths=[1])
    transformers.ResNetForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)


def main(
    models: Annotated[list[str] | None, typer.Argument(show_default="ResNet-18")] = None,
    images: int = 995,
    keep_macs: float = 0.7,
    distill_steps: int = 0,
    threads: int = 2,
    tiny: Tiny = False,
) -> None:
    """Prune each model in a process of its own, so that each has its own peak of memory."""
    names = models or [RESNET]
    tested = 1000
    with TemporaryDirectory() as scratch:
        if tiny:
            save_tiny_resnet(scratch)
            names = [scratch]
            images = 32
            tested = 20
        with skip_if_missing():
            sample_folder()
        for name in names:
            choices = images, tested, keep_macs, distill_steps, threads
            typer.echo(in_new_process(measure, name, *choices))
    typer.echo(environment())


if __name__ == "__main__":
    typer.run(main)
