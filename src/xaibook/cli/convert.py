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
    policy = policy_file(model)
    require_outputs([out], [policy])
    with progress("Converting"):
        from xaibook import trees

        result = trees.convert(policy)
        result.save(out)
    print_report(result, as_json, out=out)
