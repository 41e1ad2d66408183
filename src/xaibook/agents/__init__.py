"""The rules that anyone's trained agent follows, tested by letting them drive and by intervention.

:func:`explain` takes a Stable-Baselines3 zip or model, an ONNX file, a torch module or a function.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.agents.api import explain
    from xaibook.agents.report.explanation import Explanation
    from xaibook.agents.settings import Settings

__all__ = ["Explanation", "Settings", "explain"]

_HOMES = {"Explanation": "report.explanation", "Settings": "settings", "explain": "api"}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
