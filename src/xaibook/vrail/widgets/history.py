"""The weights after each cycle, beside the return."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import traitlets

from xaibook.core.widget import Widget, module
from xaibook.vrail.attribution import main_effects

MAX_FEATURES = 30
MAX_CYCLES = 100


class WeightHistory(Widget):
    """Made by :meth:`Run.widget`. ``values`` has each cycle's Φ of the ``states``."""

    _esm = module(Path(__file__).with_suffix(".js"))

    cycle = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        names: Sequence[str],
        values: Sequence[np.ndarray],
        states: np.ndarray,
        returns: np.ndarray,
    ) -> None:
        cycles = np.unique(np.linspace(0, len(values) - 1, MAX_CYCLES).round().astype(int))
        weights = np.array([main_effects(states, values[cycle]) for cycle in cycles])
        varied = np.flatnonzero(~np.isnan(weights[-1]))
        shown = varied[np.argsort(-np.abs(weights[-1, varied]), kind="stable")][:MAX_FEATURES]
        data = {
            "names": [names[feature] for feature in shown],
            "features": len(names),
            "cycles": (cycles + 1).tolist(),
            "weights": weights[:, shown].tolist(),
            "returns": returns[cycles].tolist(),
        }
        super().__init__(data=data, cycle=len(cycles) - 1)
