"""Find the rules that an agent follows, and test them."""

from dataclasses import replace
from typing import Any

from xaibook.agents.loading.assembly import open_task
from xaibook.agents.loading.user_features import load_features
from xaibook.agents.loading.view import open_view
from xaibook.agents.loading.watching import watch
from xaibook.agents.report.explanation import Explanation
from xaibook.agents.report.testing import put_to_the_test
from xaibook.agents.search.dagger import find_tree
from xaibook.agents.search.reliance import screen_inputs
from xaibook.agents.settings import Settings
from xaibook.core.progress import progress


@progress("Explaining the agent")
def explain(
    agent: Any, environment: Any, settings: Settings | None = None, **choices: Any
) -> Explanation:
    """The smallest tree that earns an agent's return, from the inputs that the agent reads.

    Args:
        agent: A Stable-Baselines3 zip or model, an ONNX file, a torch module, or a function
            from an observation to an action.
        environment: A Gymnasium id, ``"module:function"``, or an environment.
        settings: See :class:`Settings`.
        choices: Any of its fields, such as ``leaves=8``.

    Raises:
        InputError: The agent cannot be read, or does not fit the environment.

    Example:
        >>> def walk(cell):
        ...     return 1 if cell % 3 == 2 else 2
        >>> import gymnasium
        >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFF", "HHF", "HHG"], is_slippery=False)
        >>> found = explain(walk, lake, episodes=50)
        >>> [rule["text"] for rule in found.rules]
        ['If column > 1: down', 'If column ≤ 1: right']
        >>> [(row["feature"], row["read"]) for row in found.reliance]
        [('row', False), ('column', True)]
    """
    settings = replace(settings or Settings(), **choices)
    features = load_features(settings.features)
    task = open_task(agent, environment, settings)
    watched = watch(task, settings)
    view = open_view(watched, settings, features)
    screening = screen_inputs(watched, view, settings)
    found = find_tree(watched, view.without(screening.hidden), settings)
    return put_to_the_test(watched, view, screening, found, settings)
