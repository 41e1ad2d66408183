"""What chapter 1's lab needs from libraries that the browser lacks."""

from typing import Any

import numpy as np
import onnx

from helpers.trees import driving
from helpers.trees.figures import coloured
from helpers.trees.numpy_network import LAYERS
from xaibook.studies.trees.policies import stored_policy
from xaibook.subjects.arena import scene

AGENT = "simple-48"
"""The stored agent with the smallest camera, which is the quickest to draw."""
_SHADES = 32  # Of a Grad-CAM map.


def arrays() -> dict[str, np.ndarray]:
    """The network's weights and biases."""
    graph = onnx.load(stored_policy(AGENT)).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    weights = {}
    for layer, node in zip(LAYERS, nodes, strict=True):
        _, weight, bias = node.input
        weights[f"{layer}_weight"] = stored[weight]
        weights[f"{layer}_bias"] = stored[bias]
    return weights


def scenery() -> dict[str, Any]:
    """The names, sizes and colours for the drawing."""
    return {
        "actions": scene.ACTIONS,
        "things": dict(zip(driving.THINGS, driving.FLAT_COLOURS.tolist(), strict=True)),
        "regions": driving.THIRDS.names,
        "bounds": scene.STRAY_DISTANCE,
        "reach": driving.REACH,
        "heat": coloured(np.linspace(0, 1, _SHADES)).tolist(),
    }
