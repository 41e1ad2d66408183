"""Our pruning beside Torch-Pruning's, at one MAC budget, with no fine-tuning.

Run it on a quiet machine: ``python benchmarks/pruning.py``. ``docs/benchmarks.md`` has the figures.
"""

from typing import Annotated

import pandas as pd
import typer

from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.pruning import count_macs
from xaibook.pruning.latency import milliseconds
from xaibook.studies.sign_networks import evaluation_sets
from xaibook.studies.sign_whole_network import STUDY, accuracy, contenders
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.splits import load_data


def compare(network: str, keep_macs: float, rounds: int) -> pd.DataFrame:
    """Each method's MACs, accuracy and speed, as against the unpruned network's."""
    data = load_data(stored.source_of(network))
    models = contenders(stored.load_network(network), data, keep_macs, **STUDY.settings)
    signs = evaluation_sets(data)["signs"]
    batch = prepare(signs.images[:64])
    macs = pd.Series({name: count_macs(model, batch) for name, model in models.items()})
    right = pd.Series({name: 100 * accuracy(model, signs) for name, model in models.items()})
    table = {
        "MACs kept (%)": 100 * macs / macs["original"],
        "accuracy (%)": right,
        "points lost": right["original"] - right,
    }
    for size in (64, 1):
        times = pd.Series(milliseconds(models, batch[:size], rounds))
        table |= {f"ms for {size}": times, f"speed-up at {size}": times["original"] / times}
    return pd.DataFrame(table)


def main(
    networks: Annotated[
        list[str] | None, typer.Argument(show_default="the chapter's, and residual-0")
    ] = None,
    keep_macs: float = 0.4,
    rounds: int = 200,
) -> None:
    """Prune stored sign classifiers with each method, then score and time the results."""
    use_one_thread()
    for network in networks or [stored.main_network("gtsrb"), "residual-0"]:
        table = compare(network, keep_macs, rounds).to_string(float_format="{:.2f}".format)
        typer.echo(f"{network}\n{table}\n")
    typer.echo(environment())


if __name__ == "__main__":
    typer.run(main)
