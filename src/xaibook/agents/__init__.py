"""The rules that anyone's trained agent follows, tested by letting them drive.

:func:`explain` takes a Stable-Baselines3 zip or model, an ONNX file, a torch module or a function.
"""

from xaibook.agents.compute import explain
from xaibook.agents.report import Explanation

__all__ = ["Explanation", "explain"]
