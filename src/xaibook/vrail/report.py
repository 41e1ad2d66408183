"""What :func:`train` returns, and what several such runs say together."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.formatting import counted
from xaibook.core.report import Report, Section, records
from xaibook.vrail.attribution import across_runs, main_effects, pair_effects
from xaibook.vrail.features import Features, distinct
from xaibook.vrail.learner import Shaper
from xaibook.vrail.potential import Potential
from xaibook.vrail.settings import Settings

if TYPE_CHECKING:
    from xaibook.vrail.widgets import WeightHistory

_SHOWN_WEIGHTS = 8
_RECENT_EPISODES = 50


@dataclass(frozen=True, repr=False, eq=False)
class Run(Report):
    """A trained agent, and the potential that explains it."""

    episodes: pd.DataFrame
    """Each episode's ``return``, which is the sum of its unshaped rewards, and ``steps``."""
    _potentials: list[Potential]
    """One for each cycle."""
    _states: np.ndarray
    """The different states in the last fit, as (state, feature)."""
    _visits: np.ndarray
    _features: Features
    _q: Callable[[np.ndarray], np.ndarray]
    """The learner's own values, which are of the task as ``_shaper`` shaped it."""
    _shaper: Shaper
    _settings: Settings

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        """Whatever a reader should know before trusting the weights."""
        settings = self._settings
        notes = [
            "This is one run. For intervals, train with several seeds, and pass the runs to "
            "vrail.weight_intervals."
        ]
        if settings.shaping and settings.fit_to == "shaped":
            notes.append(
                "The weights are fitted to values that the agent's extra rewards (the shaping) "
                "have shifted, so they are not at their true size. The default settings mend that."
            )
        fixed = [name for name, weight in self.weights.items() if np.isnan(weight)]
        if fixed:
            notes.append(f"These features never varied, so have no weight: {', '.join(fixed)}.")
        return notes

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
        state = self._features(observation)[None]
        values: np.ndarray = self._q(state)[0] + self._shaper(state)[0]
        return values

    def table(self) -> pd.DataFrame:
        """Each feature's ``weight``."""
        return self.weights.to_frame()

    def document(self) -> dict[str, Any]:
        """The ``weights``, each episode's ``returns``, the ``steps`` in all, and the settings."""
        return {
            "weights": records(self.table().reset_index()),
            "returns": self.episodes["return"].tolist(),
            "steps": int(self.episodes["steps"].sum()),
            "settings": records(pd.DataFrame([asdict(self._settings)]))[0],
            "notes": self.notes,
        }

    def widget(self) -> "WeightHistory":
        """Step through the cycles, and see the weights settle as the return rises."""
        from xaibook.vrail.widgets import WeightHistory

        states = self._states
        returns = self.episodes["return"].to_numpy()
        return WeightHistory(
            self._features.names,
            [potential(states) for potential in self._potentials],
            states,
            returns.reshape(len(self._potentials), -1).mean(axis=1),
        )

    def _weights_over(self, states: np.ndarray) -> pd.Series:
        weights = main_effects(states, self.potential(states))
        return pd.Series(weights, self._features.names, name="weight").rename_axis("feature")

    def _title(self) -> str:
        return "What each feature is worth to the agent"

    def _findings(self) -> list[Section]:
        last = self.episodes["return"].tail(_RECENT_EPISODES)
        episodes = counted(len(self.episodes), "episode")
        steps = counted(self.episodes["steps"].sum(), "step")
        return [
            Section(
                f"After {episodes} and {steps}, the mean return (an episode's total reward) "
                f"of the last {len(last)} is {last.mean():.2f}."
            ),
            Section(
                "A state's value is the reward that the agent expects from there on. A weight is "
                "what one unit of a feature adds to it. Where exactly one feature of a group is "
                "on, each is compared with the group's average."
            ),
        ]

    def _widget_caption(self) -> str:
        episodes = counted(self._settings.episodes, "episode")
        return f"A cycle is {episodes} of training, after which the weights are fitted again."

    def _details(self) -> list[Section]:
        ranked = self.weights.dropna().sort_values(key=abs, ascending=False).head(_SHOWN_WEIGHTS)
        rows = [[str(name), f"{weight:+.2f}"] for name, weight in ranked.items()]
        return [Section("Largest weights:", rows=[["feature", "weight"], *rows])]


def weight_intervals(runs: Iterable[Run], confidence: float = 0.95) -> pd.DataFrame:
    """Each feature's mean ``weight`` over runs with different seeds, from ``low`` to ``high``.

    ``first`` is the share of runs in which it is the largest. The interval covers the luck of
    training. It does not cover a bias that every run shares.

    Example:
        >>> import gymnasium
        >>> from xaibook.vrail import train
        >>> corridor = gymnasium.make("FrozenLake-v1", desc=["SFFFG"], is_slippery=False)
        >>> settings = Settings(learner="q-learning", cycles=2, discount=0.9)
        >>> runs = [train(corridor, lambda s: {"cell": s}, settings, seed=n) for n in range(3)]
        >>> weight_intervals(runs).round(2).loc["cell"].to_dict()
        {'weight': 0.09, 'low': 0.09, 'high': 0.09, 'first': 1.0}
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
