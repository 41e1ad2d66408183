"""``xaibook convert``."""

from pathlib import Path
from typing import Annotated

import typer

from xaibook.cli.options import AsJson, policy_file
from xaibook.cli.output import print_report
from xaibook.core.outputs import require_outputs
from xaibook.core.progress import progress


def convert(
    model: Annotated[Path, typer.Argument(metavar="MODEL.onnx", help="As ML-Agents exported it.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.keras", help="The file to write.")],
    as_json: AsJson = False,
) -> None:
    """Turn an ML-Agents policy into a differentiable Keras model, checked against onnxruntime."""
    with progress("Converting"):
        from xaibook.trees.policy import Policy

        policy = Policy(policy_file(model))  # A bad file is refused before the wait for TensorFlow.
        require_outputs([out], [model])

        from xaibook.trees import conversion

        result = conversion.convert(policy)
        result.save(out)
    print_report(result, as_json, out=out)
