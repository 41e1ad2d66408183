"""Which axis holds a camera's channels is read from the graph."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image

from xaibook.trees import explain
from xaibook.trees.camera import cameras
from xaibook.trees.policy import Policy


def write_policy(path, shape, last):
    """Action 1 when channel 0 of an 8 × 8 grid of 12 channels is mostly on."""
    stored = {"k": np.eye(1, 12).reshape(1, 12, 1, 1), "w": [[0, 1 / 64]] * 64, "b": [0.5, 0]}
    nodes = [
        helper.make_node(
            "Transpose", ["obs_0"], ["grid"], perm=[0, 3, 1, 2] if last else [0, 1, 2, 3]
        ),
        helper.make_node("Conv", ["grid", "k"], ["maps"]),
        helper.make_node("Flatten", ["maps"], ["flat"]),
        helper.make_node("Gemm", ["flat", "w", "b"], ["z"]),
        helper.make_node("ArgMax", ["z"], ["discrete_actions"], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "grid",
        [helper.make_tensor_value_info("obs_0", 1, ["batch", *shape])],
        [helper.make_empty_tensor_value_info("discrete_actions")],
        [numpy_helper.from_array(np.float32(value), name) for name, value in stored.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)]), path)
    return path


@pytest.mark.parametrize(("shape", "last"), [((12, 8, 8), False), ((8, 8, 12), True)])
def test_a_grid_sensor_with_more_channels_than_rows(tmp_path, shape, last):
    policy = write_policy(tmp_path / "policy.onnx", shape, last)
    [camera] = cameras(Policy(policy))
    assert (camera.channels, camera.size) == (12, (8, 8))

    grids = np.zeros((20, *shape), np.float32)
    grids[::2] = 1
    np.save(tmp_path / "obs_0.npy", grids)
    for number, grid in enumerate(grids):
        for kind in "is":
            picture = Image.new("RGB", (8, 8), "white" if grid.any() else "black")
            picture.save(tmp_path / f"{number:06d}_{kind}.png")
    found = explain(policy, tmp_path, classes={"on": (255,) * 3, "off": (0,) * 3})
    assert (found.branches[0].fidelity, found.branches[0].majority) == (1, 0.5)
