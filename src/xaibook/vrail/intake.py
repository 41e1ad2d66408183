"""Checking a user's environment, and the potential that training starts from."""

from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.vrail.learner import Shaper
from xaibook.vrail.potential import MAX_QUADRATIC_FEATURES, Potential
from xaibook.vrail.settings import Settings


def discrete_environment(source: Any) -> Any:
    """The user's environment, with its actions counted from 0."""
    from gymnasium.spaces import Discrete
    from gymnasium.wrappers import TransformAction

    from xaibook.core.environments import open_environment

    environment = open_environment(source)
    space = environment.action_space
    if not isinstance(space, Discrete):
        raise InputError(
            f"The actions are {space}, and VRAIL needs Discrete(n). Wrap the "
            "environment in a gymnasium.ActionWrapper that offers a few fixed actions."
        )
    start = int(space.start)
    if start == 0:
        return environment
    return TransformAction(environment, lambda action: action + start, Discrete(space.n))


def flat_potential(settings: Settings, features: int) -> Potential:
    if settings.form == "linear":
        return Potential(np.zeros(features))
    if features > MAX_QUADRATIC_FEATURES:
        raise InputError(
            f"A quadratic potential takes up to {MAX_QUADRATIC_FEATURES} features, and there are "
            f'{features}. Give fewer, or use form="linear".'
        )
    return Potential(np.zeros((features, features)))


def checked_potential(frozen: Shaper) -> Shaper:
    def potential(states: np.ndarray) -> np.ndarray:
        advice = (
            f"frozen must be a function that takes an array of (state, {states.shape[1]} features) "
            "and gives one finite number a state."
        )
        try:
            phi = np.asarray(frozen(states), float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{advice} It failed with: {error}") from error
        if phi.shape != (len(states),) or not np.isfinite(phi).all():
            raise InputError(f"{advice} For {len(states)} states it gave {phi!r:.60}.")
        return phi

    return potential
