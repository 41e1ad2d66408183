"""What :func:`train` returns, and what several such runs say together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.vrail.attribution import across_runs, main_effects, pair_effects
from xaibook.vrail.features import Features, distinct
from xaibook.vrail.potential import Potential


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """A trained agent, and the potential that explains it. Print it for a summary."""

    episodes: pd.DataFrame
    """Each episode's ``return``, which is the sum of its unshaped rewards, and ``steps``."""
    _potentials: list[Potential]
    """One for each cycle."""
    _states: np.ndarray
    """The different states in the last fit, as (state, feature)."""
    _visits: np.ndarray
    _features: Features
    _q: Callable[[np.ndarray], np.ndarray]

    @property
    def potential(self) -> Callable[[np.ndarray], np.ndarray]:
        """The last Φ, from an array of (state, feature) to one number a state."""
        return self._potentials[-1]

    @property
    def weights(self) -> pd.Series:
        """What one unit of each feature adds to Φ, in identifiable form.

        One-hot groups are centred on zero. A feature that never varied has NaN.
        """
        return self._weights_over(self._states)

    @property
    def interactions(self) -> pd.DataFrame:
        """What each product of two features adds to a quadratic Φ, beyond :attr:`weights`."""
        if self._potentials[-1].weights.ndim == 1:
            raise InputError('A linear potential has no interactions. Use form="quadratic".')
        effects = pair_effects(self._states, self.potential(self._states))
        return pd.DataFrame(effects, self._features.names, self._features.names)

    def q(self, observation: Any) -> np.ndarray:
        """The agent's value of each action, with the shaping taken out. It prefers the largest."""
        values: np.ndarray = self._q(self._features(observation)[None])[0]
        return values

    def _weights_over(self, states: np.ndarray) -> pd.Series:
        weights = main_effects(states, self.potential(states))
        return pd.Series(weights, self._features.names, name="weight").rename_axis("feature")

    def __repr__(self) -> str:
        last = self.episodes["return"].tail(50)
        ranked = self.weights.dropna().sort_values(key=abs, ascending=False).head(8)
        lines = [
            f"{len(self.episodes):,} episodes, {self.episodes['steps'].sum():,} steps. "
            f"Mean return of the last {len(last)}: {last.mean():.2f}",
            "Largest weights:",
        ]
        return "\n".join([*lines, *(f"{value:+9.2f}  {name}" for name, value in ranked.items())])


def weight_intervals(runs: Iterable[Run], confidence: float = 0.95) -> pd.DataFrame:
    """Each feature's mean ``weight`` over runs with different seeds, from ``low`` to ``high``.

    ``first`` is the share of runs in which it is the largest. The interval covers the luck of
    training. It does not cover a bias that every run shares.
    """
    runs = list(runs)
    if len(runs) < 2:
        raise InputError(f"An interval needs two runs or more, and there are {len(runs)}.")
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence}. Give a share, such as 0.95.")
    if any(run._features.names != runs[0]._features.names for run in runs):
        raise InputError("These runs have different features, so their weights do not compare.")
    states, _ = distinct(np.concatenate([run._states for run in runs]))
    return across_runs(pd.DataFrame([run._weights_over(states) for run in runs]), confidence)
