"""A game: guess a network's reason from a map, and then see the interventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from helpers.foundations.gallery import heat, pixels
from helpers.foundations.planted import OBJECTS, Network, Scenes
from xaibook.core.widget import Widget, module
from xaibook.core.widget.pictures import png_url

UNTRAINED = "untrained"


@dataclass(frozen=True, eq=False)
class Round:
    """One question. The player sees the picture and ``maps[shown]``."""

    network: Network
    reason: str
    """The object that the network was taught to use, or ``UNTRAINED``."""
    picture: int
    maps: Mapping[str, np.ndarray]
    shown: str


def _data(question: Round, scenes: Scenes) -> dict[str, Any]:
    label = int(scenes.look_of("shape")[question.picture])

    def view(version: Scenes) -> dict[str, Any]:
        picture = version.pictures[question.picture][None]
        probability = question.network(picture)[0, label].sigmoid().item()
        return {"image": png_url(pixels(picture)), "probability": round(probability, 4)}

    return view(scenes) | {
        "label": "AB"[label],
        "reason": question.reason,
        "shown": question.shown,
        "maps": {name: png_url(heat(attribution)) for name, attribution in question.maps.items()},
        "swaps": {name: view(scenes.swapped(name)) for name in OBJECTS},
    }


class Game(Widget):
    """``baselines`` names the maps that were made without the network."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    round = traitlets.Int(0).tag(sync=True)
    guesses = traitlets.Dict().tag(sync=True)
    """The player's answer in each round played, by its number."""

    def __init__(self, scenes: Scenes, rounds: Sequence[Round], baselines: Sequence[str]) -> None:
        data = {
            "rounds": [_data(question, scenes) for question in rounds],
            "objects": OBJECTS,
            "untrained": UNTRAINED,
            "baselines": list(baselines),
        }
        super().__init__(data=data)
