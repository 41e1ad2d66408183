import numpy as np
import onnx
import pytest

from xaibook.core.onnx.runtime import open_session

DOUBLING = """
<ir_version: 8, opset_import: ["": 13]>
doubling (float[N] values) => (float[N] doubled) { doubled = Add(values, values) }
"""


@pytest.mark.parametrize("form", [str, lambda path: path, lambda path: path.read_bytes()])
def test_a_session_runs_a_file_or_its_bytes_on_the_threads_asked_for(tmp_path, form):
    onnx.save(onnx.parser.parse_model(DOUBLING), tmp_path / "model.onnx")
    session = open_session(form(tmp_path / "model.onnx"), threads=2)
    [doubled] = session.run(None, {"values": np.array([1, 2], np.float32)})
    assert doubled.tolist() == [2, 4]
    assert session.get_session_options().intra_op_num_threads == 2
