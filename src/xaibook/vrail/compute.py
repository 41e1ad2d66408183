"""The two-stage loop: learn with shaped rewards, fit the potential, and go round again."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.core.parameters import require_within
from xaibook.core.progress import progress, track
from xaibook.vrail.features import Features, distinct
from xaibook.vrail.intake import checked_potential, discrete_environment, flat_potential
from xaibook.vrail.learner import Learner, Shaper
from xaibook.vrail.potential import fit
from xaibook.vrail.report import Run
from xaibook.vrail.settings import Settings

FIT_STATES = 10_000
MAX_REMEMBERED = 100_000_000
_ROLLING_CYCLES = 5
"""The authors' quadratic fit pools the values of so many cycles."""
Played = list[tuple[float, int]]
"""Each episode's return and length."""


@progress("Training")
def train(
    environment: Any,
    features: Callable[[Any], Any],
    settings: Settings | None = None,
    *,
    seed: int = 0,
    frozen: Callable[[np.ndarray], np.ndarray] | None = None,
    compiled: bool = False,
) -> Run:
    """Train an agent on rewards shaped by a potential Φ, and fit Φ to its values each cycle.

    ``environment`` is a Gymnasium environment with discrete actions, or its id. ``features`` turns
    one observation into a dict from names to numbers, or a list of numbers. The learner and the
    potential both see only these.

    ``frozen`` shapes the rewards in place of the fitted potential. It takes an array of (state,
    feature) and gives one number a state, as an earlier run's ``potential`` does.

    ``compiled`` runs the same DQN in numba, far faster. It plays from the table ``P`` that
    Gymnasium's toy-text environments have, and never calls ``step``.

    Example:
        On a corridor of five cells, each step nearer the goal is worth more.

        >>> import gymnasium
        >>> corridor = gymnasium.make("FrozenLake-v1", desc=["SFFFG"], is_slippery=False)
        >>> settings = Settings(learner="q-learning", cycles=2, discount=0.9)
        >>> run = train(corridor, lambda cell: {"cell": cell}, settings)
        >>> round(float(run.weights["cell"]), 2)
        0.09
    """
    settings = settings or Settings()
    if not isinstance(settings, Settings):
        raise InputError(f"settings must be a Settings, such as Settings(cycles=5): {settings!r}")
    require_within(0, 2**32, seed=seed)
    environment = discrete_environment(environment)
    read = Features(features, environment.reset(seed=int(seed))[0])
    if settings.memory * len(read.names) > MAX_REMEMBERED:
        raise InputError(
            f"A memory of {settings.memory:,} steps with {len(read.names):,} features is more than "
            f"{MAX_REMEMBERED:,} numbers. Lower memory, or give fewer features."
        )
    learning, sampling = np.random.default_rng(int(seed)).spawn(2)
    flat = flat_potential(settings, len(read.names))
    if frozen is not None and not settings.shaping:
        raise InputError("A frozen potential does nothing with shaping=False. Leave one out.")
    fixed: Shaper | None = None
    if frozen is not None:
        fixed = checked_potential(frozen)
    elif not settings.shaping:
        fixed = flat
    make_learner = _learner(settings, compiled)
    learner = make_learner(environment, read, settings, learning)
    return alternate(learner, read, settings, fixed, sampling)


def alternate(
    learner: Learner,
    features: Features,
    settings: Settings,
    fixed: Shaper | None,
    sampling: np.random.Generator,
    until: Callable[[Played], bool] = lambda _: False,
) -> Run:
    """Learn and fit in turn. Rewards are shaped by ``fixed``, or else by the latest fit.

    After each episode ``until`` sees every return and length so far, and can end the run there.
    """
    potential = flat_potential(settings, len(features.names))
    reads_early = settings.fit_on == "older" and settings.form == "linear"
    pooled_cycles = (
        _ROLLING_CYCLES if settings.fit_on == "older" and settings.form == "quadratic" else 1
    )
    hands_over = settings.handover and fixed is None
    samples: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=pooled_cycles)
    played: Played = []
    potentials = []
    for number in track(range(settings.cycles * settings.episodes), "Training"):
        episode = number % settings.episodes
        if episode == 0:
            shaper = fixed or potential
            learner.shape(shaper)
        epsilon = max(settings.epsilon_decay**number, settings.least_epsilon)
        played.append(learner.play(epsilon))
        over = until(played)
        last = over or episode == settings.episodes - 1
        # After a handover, the network needs time to learn its new values before it is copied.
        is_settling = hands_over and episode == 0
        if last or (episode % settings.refresh == 0 and not is_settling):
            learner.refresh()
        reads_values = episode == 0 if reads_early else last
        if reads_values:
            states = learner.sample_states(FIT_STATES // pooled_cycles, sampling)
            values = learner.q(states).max(1)
            _require_finite(values, played)
            if settings.fit_to == "unshaped":
                values = values + shaper(states)
            samples.append((states, values))
        if last:
            states, values = (np.concatenate(parts) for parts in zip(*samples, strict=True))
            potential = fit(potential, states, values, settings.solver)
            potentials.append(potential)
        if over:
            break

    seen, which = distinct(states)
    return Run(
        episodes=pd.DataFrame(played, columns=["return", "steps"]).rename_axis("episode"),
        _potentials=potentials,
        _states=seen,
        _visits=np.bincount(which),
        _features=features,
        _q=learner.q_function(),
        _shaper=shaper,
        _settings=settings,
    )


def _require_finite(values: np.ndarray, played: Played) -> None:
    if not np.isfinite([total for total, _ in played]).all():
        raise InputError("The environment gave a reward that is not a finite number.")
    if not np.isfinite(values).all():
        raise InputError(
            f"The values overflowed within {len(played):,} episodes. "
            "Scale the features and rewards to about 1, or lower learning_rate."
        )


def _learner(settings: Settings, compiled: bool) -> Callable[..., Learner]:
    """The learner's class. Only now is torch or numba imported."""
    if settings.learner != "dqn":
        if compiled:
            raise InputError(
                f"Only the DQN is compiled. Use compiled=False for {settings.learner}."
            )
        from xaibook.vrail.tabular import Tabular

        return Tabular
    if compiled:
        from xaibook.vrail.compiled import CompiledDQN

        return CompiledDQN
    from xaibook.vrail.dqn import DQN

    return DQN
