"""How fast the sign networks run once pruned, by us and by Torch-Pruning, at one MAC budget.

Run it on a quiet machine: ``python benchmarks/pruning.py``. ``docs/benchmarks.md`` has the figures.
"""

from typing import Annotated

import pandas as pd
import torch
import typer

from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.pruning import Pruner, count_macs
from xaibook.pruning.latency import milliseconds, onnx_milliseconds
from xaibook.studies.pruning.baselines import peer_prune
from xaibook.studies.pruning.budgets import STUDY, accuracy
from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.classes import STOP_LIGHT
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data


def compare(network: str, keep_macs: float, rounds: int) -> pd.DataFrame:
    """Each method's MACs and speed on 64 images, as against the unpruned network's."""
    data = load_data(stored.source_of(network))
    model = stored.load_network(network)
    calibration = calibration_signs(
        model, data.training, STUDY.settings["images"], STUDY.settings["seed"]
    )
    inputs, labels = prepare(calibration.images), torch.tensor(calibration.labels).long()
    peers = peer_prune(
        model, inputs, labels, int(keep_macs * count_macs(model, inputs)), "magnitude"
    )
    pruner, models = Pruner(model, inputs), {"original": model}
    for name, distill in (("xaibook", None), ("repair only", 0)):
        models[name] = pruner.prune(keep_macs=keep_macs, distill=distill).model
    models["Torch-Pruning"] = peers["uniform"]
    batch = inputs[:64].contiguous()
    macs = pd.Series({name: count_macs(model, batch) for name, model in models.items()})
    signs = data.test[data.test.labels < STOP_LIGHT]
    right = pd.Series({name: accuracy(model, signs) for name, model in models.items()})
    table = {
        "MACs kept (%)": 100 * macs / macs["original"],
        "points lost": 100 * (right["original"] - right),
    }
    timings = {
        "torch": milliseconds(models, batch, rounds),
        "channels last": milliseconds(models, batch.to(memory_format=torch.channels_last), rounds),
        "onnxruntime": onnx_milliseconds(models, batch, rounds),
        "onnxruntime, one image": onnx_milliseconds(models, batch[:1], rounds),
        "torch, one image": milliseconds(models, batch[:1], rounds),
    }
    for way, times in pd.DataFrame(timings).items():
        table |= {f"{way}: ms": times, f"{way}: speed-up": times["original"] / times}
    return pd.DataFrame(table)


def main(
    networks: Annotated[
        list[str] | None, typer.Argument(show_default="all four that were trained on GTSRB")
    ] = None,
    keep_macs: float = 0.4,
    rounds: int = 40,
) -> None:
    """Prune stored sign classifiers with each method, then time the results."""
    use_one_thread()
    for network in networks or ["prystine-0", "prystine-1", "prystine-2", "residual-0"]:
        table = compare(network, keep_macs, rounds).to_string(float_format="{:.2f}".format)
        typer.echo(f"{network}\n{table}\n")
    typer.echo(environment())


if __name__ == "__main__":
    typer.run(main)
