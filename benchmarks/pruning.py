"""How fast the sign networks run once pruned, by us and by Torch-Pruning, at one MAC budget.

Run it on a quiet machine: ``python benchmarks/pruning.py``. ``docs/benchmarks.md`` has the figures.
"""

from functools import partial
from typing import Annotated

import pandas as pd
import torch
import typer
from _shared import Tiny, skip_if_missing

from xaibook.core.errors import InputError
from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.pruning import Pruner, count_macs
from xaibook.pruning.evaluate.latency import milliseconds, torch_milliseconds
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.storage.export import to_onnx
from xaibook.studies.pruning.baselines import peer_prune
from xaibook.studies.pruning.budgets import STUDY, accuracy
from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.classes import STOP_LIGHT
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data


def compare(network: str, keep_macs: float, rounds: int, tiny: bool) -> pd.DataFrame:
    """Each method's MACs and speed on 64 images, as against the unpruned network's."""
    with skip_if_missing():
        data = load_data(stored.source_of(network))
    model = stored.load_network(network)
    training = data.training
    signs = data.test[data.test.labels < STOP_LIGHT]
    images = STUDY.units["prystine-2-keep-40"]["images"]
    ways = {"xaibook": {}, "multiples of 16": {"multiple_of": 16}, "repair only": {"distill": 0}}
    if tiny:
        training = training[::100]
        signs = signs[::100]
        images = 64
        del ways["xaibook"], ways["multiples of 16"]
    calibration = calibration_signs(model, training, images, STUDY.settings["seed"])
    inputs = prepare(calibration.images)
    labels = torch.tensor(calibration.labels).long()
    peers = peer_prune(
        model, inputs, labels, int(keep_macs * count_macs(model, inputs)), "magnitude"
    )
    pruner = Pruner(model, inputs, keep_macs=keep_macs, task="classification", candidates=False)
    models = {"original": model}
    for name, choices in ways.items():
        try:
            models[name] = pruner.prune(**choices).model
        except InputError as error:  # Narrow layers cannot meet the budget in steps of 16.
            typer.echo(f"{network}, {name}: {error}")
    models["Torch-Pruning"] = peers["uniform"]
    batch = inputs[:64].contiguous()
    macs = pd.Series({name: count_macs(model, batch) for name, model in models.items()})
    right = pd.Series({name: accuracy(model, signs) for name, model in models.items()})
    table = {
        "MACs kept (%)": 100 * macs / macs["original"],
        "points lost": 100 * (right["original"] - right),
    }
    exported = {name: to_onnx(model, batch) for name, model in models.items()}
    timings = {}
    for count in (len(batch), 1):
        calls = {
            name: partial(model.session.run, None, model.feed(Inputs.of(batch[:count])))
            for name, model in exported.items()
        }
        timings[f"onnxruntime, batch {count}"] = milliseconds(calls, rounds)
        timings[f"torch, batch {count}"] = torch_milliseconds(models, batch[:count], rounds)
    for way, times in pd.DataFrame(timings).items():
        table |= {f"{way}: ms": times, f"{way}: speed-up": times["original"] / times}
    return pd.DataFrame(table)


def main(
    networks: Annotated[
        list[str] | None, typer.Argument(show_default="the chapter's, and the residual one")
    ] = None,
    keep_macs: float = 0.4,
    rounds: int = 40,
    tiny: Tiny = False,
) -> None:
    """Prune stored sign classifiers with each method, then time the results."""
    use_one_thread()
    networks = networks or ["prystine-2", "residual-0"]
    if tiny:
        networks = networks[:1]
        rounds = 1
    for network in networks:
        table = compare(network, keep_macs, rounds, tiny).to_string(float_format="{:.2f}".format)
        typer.echo(f"{network}\n{table}\n")
    typer.echo(environment())


if __name__ == "__main__":
    typer.run(main)
