"""An agent's chance of success for each action, after Muñoz and others (2022).

:func:`estimate` counts a log of episodes, and its result answers "why this?" and "why not that?".
:func:`record` makes such a log from a Gymnasium environment and a policy.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.success.compute import estimate
    from xaibook.success.recording import record
    from xaibook.success.report import Estimates

__all__ = ["Estimates", "estimate", "record"]

_HOMES = {"Estimates": "report", "estimate": "compute", "record": "recording"}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
