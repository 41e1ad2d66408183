"""Checking a user's environment, and the potential that training starts from."""

from typing import Any

import numpy as np

from xaibook.core.errors import InputError
from xaibook.vrail.learner import Shaper
from xaibook.vrail.potential import MAX_QUADRATIC_FEATURES, Potential
from xaibook.vrail.settings import Settings


def require_discrete(environment: Any) -> None:
    from gymnasium.spaces import Discrete

    if not hasattr(environment, "action_space"):
        raise InputError(f"{environment!r:.60} is not an environment. Use gymnasium.make(name).")
    space = environment.action_space
    if not isinstance(space, Discrete) or space.start != 0:
        raise InputError(
            f"The actions are {space}, and VRAIL needs Discrete(n), counted from 0. Wrap the "
            "environment in a gymnasium.ActionWrapper that offers a few fixed actions."
        )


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
