"""One picture of each chapter's result, drawn from the stored results, for the welcome page."""

from typing import Any

import numpy as np

from helpers.stored import read_study
from helpers.style import BLUE, GREY, ORANGE
from xaibook.core.formatting import percent
from xaibook.studies.summaries.drone_sweep import stored_frames
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.summaries import Vocabulary


def trees(axes: Any) -> None:
    """How often four explanations name the network's action, on fresh episodes."""
    tests = read_study("arena-trees", "held_out.csv").fillna({"condition": ""})
    fidelity = tests.groupby(["variant", "condition"])["accuracy"].mean()
    for label, variant, colour in [
        ("The commonest action", ("majority", ""), GREY),
        ("Trees", ("naive", ""), BLUE),
        ("With maps, told the action", ("gradcam", "paper"), ORANGE),
        ("With maps, not told", ("gradcam", "fixed action"), ORANGE),
    ]:
        axes.bar_label(axes.barh(label, fidelity[variant], color=colour), fmt=percent, padding=3)
    axes.set(xlabel="Agreement with the network", xlim=(0, 1.05))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.invert_yaxis()
    axes.grid(False)


def pruning(axes: Any) -> None:
    """Accuracy against the share of the work kept, beside the best of Torch-Pruning's methods."""
    scores = read_study("sign-whole-network", "scores.csv", "prystine-2")
    budget = scores["unit"].str.rpartition("-")[2].astype(int) / 100
    means = scores.pivot_table("signs", budget, "method")
    whole = means["original"].mean()
    peers = means[["magnitude", "taylor"]].max(axis=1)
    for label, curve, style in [
        ("Pruned and repaired", means["repaired"], {"color": BLUE, "marker": "o"}),
        ("Torch-Pruning's best", peers, {"color": GREY, "marker": "s"}),
    ]:
        axes.plot([*curve.index, 1], [*curve, whole], label=label, **style)
    axes.set(xlabel="Multiply-accumulates kept", ylabel="Signs read right", ylim=(0, 1.05))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="lower right")


def summaries(axes: Any) -> None:
    """The detector's failure rate by distance and camera elevation."""
    frames = stored_frames()
    low = Vocabulary.load(VOCABULARY).score["confidence"].memberships(frames["confidence"])[0]
    rates = frames.assign(low=low).pivot_table("low", "camera_elevation", "distance")
    axes.imshow(rates, cmap="Oranges", vmin=0, vmax=1, origin="lower", aspect="auto")
    for (row, column), rate in np.ndenumerate(rates):
        ink = "white" if rate > 0.6 else "black"
        axes.text(column, row, f"{100 * rate:.0f}", ha="center", va="center", color=ink)
    axes.set_xticks(range(rates.shape[1]), rates.columns)
    axes.set_yticks(range(rates.shape[0]), rates.index)
    axes.set(xlabel="Distance (m)", ylabel="Camera elevation (°)", title="Frames that fail (%)")
    axes.grid(False)
